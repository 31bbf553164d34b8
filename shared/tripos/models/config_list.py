"""Reading AutoGen's two files of model settings: `OAI_CONFIG_LIST` and `ENV.json`."""

import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from stat import S_ISREG
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SecretStr, ValidationError

from tripos.models.providers import Api
from tripos.runtime.text import read_text
from tripos.schema.errors import InputError
from tripos.schema.fields import Label, Record
from tripos.schema.settings import Amount

log = logging.getLogger(__name__)

_DEFAULT = "OAI_CONFIG_LIST"
_ENV_FILE = Path("ENV.json")
_Tags = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v or [])]


class ModelEntry(Record):
    """One model of a config list. Fields that mean nothing here are ignored."""

    model: Label
    tags: _Tags = Field(default_factory=list)
    api_key: SecretStr | None = None
    base_url: str | None = None
    api_base: str | None = None
    """What `base_url` was called before AutoGen 0.2."""
    api_type: str | None = None
    organization: str | None = None
    default_headers: dict[str, SecretStr] | None = None
    api_version: str | None = None
    azure_endpoint: str | None = None
    azure_deployment: str | None = None
    azure_ad_token: SecretStr | None = None
    price: list[Amount] | None = Field(None, min_length=2, max_length=4)
    """Per thousand tokens: of input, of output and, if given, of a cache's reads and writes."""
    requests_per_minute: float | None = Field(None, gt=0)
    api: Api | None = None
    stream: bool | None = None
    batch: bool | None = None


def read_environment() -> dict[str, str]:
    """The variables that are set. `ENV.json` supplies those that the shell does not."""
    saved = _parse(read_text(_ENV_FILE), _ENV_FILE.name) if _ENV_FILE.is_file() else {}
    if not isinstance(saved, dict):
        raise InputError("ENV.json must be a JSON object of variables and their values.")
    pairs = [(k, v if isinstance(v, str) else json.dumps(v)) for k, v in saved.items() if v]
    return {name: value.strip() for name, value in [*pairs, *os.environ.items()] if value.strip()}


class ConfigList:
    """`config` names a variable or a file. A variable holds the list itself, or a file's path."""

    def __init__(self, config: str | Path | None, variables: Mapping[str, str]) -> None:
        name = str(config or _DEFAULT)
        value = variables.get(name, name)
        self.entries: list[ModelEntry] = []
        self._file: Path | None = None
        if value.lstrip().startswith(("[", "{")):
            self.entries = _entries(value, name if name in variables else "given")
            return
        is_optional = config is None and name not in variables
        if is_optional:
            value = variables.get("TRIPOS_CONFIG_FILE", value)
        self._file, self._origin = Path(os.path.expanduser(value)).absolute(), value
        self._stamp = _stamp(self._file)
        if self._stamp:
            self.entries = _entries(read_text(self._file), value)
        elif name in variables:
            # The value is not shown: it may be a key that was put in the wrong variable.
            raise InputError(
                f"The variable {name} holds neither a JSON list nor the path of a file."
            )
        elif not is_optional:
            raise InputError(
                f"The config list {name} is neither a file nor a variable that is set."
            )

    def refresh(self) -> bool:
        """Read the file again if it has changed. While it is missing or faulty, as it may be in
        the middle of an edit, the entries stay as they were."""
        if not self._file or (stamp := _stamp(self._file)) in (None, self._stamp):
            return False
        self._stamp = stamp
        try:
            self.entries = _entries(read_text(self._file), self._origin)
        except InputError as error:
            log.warning("%s The previous config list is still in use.", error)
            return False
        log.info("The config list %s was read again.", self._origin)
        return True


def _stamp(file: Path) -> tuple[int, ...] | None:
    try:
        status = file.stat()
    except (OSError, ValueError):
        return None
    # A pipe, as from `-c <(...)`, can be read only once.
    return (status.st_ino, status.st_size, status.st_mtime_ns) if S_ISREG(status.st_mode) else (0,)


def _entries(text: str, origin: str) -> list[ModelEntry]:
    document = _parse(text, f"The config list {origin}")
    if isinstance(document, dict):
        document = document.get("config_list", [document])
    if not isinstance(document, list):
        raise InputError(
            f"The config list {origin} must be a JSON list, with one object for each model."
        )
    return [
        _entry(row, f"Entry {n} of the config list {origin}") for n, row in enumerate(document, 1)
    ]


def _entry(row: object, where: str) -> ModelEntry:
    if not isinstance(row, dict):
        raise InputError(f"{where} must be a JSON object with a `model`.")
    try:
        return ModelEntry.model_validate({k.strip().lower(): v for k, v in row.items() if v != ""})
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise InputError(f"{where}: `{first['loc'][0]}`: {first['msg'].lower()}.") from None


def _parse(text: str, what: str) -> Any:
    # AutoGen's sample config list opens with lines of comment.
    lines = ("" if line.lstrip().startswith(("//", "#")) else line for line in text.split("\n"))
    try:
        return json.loads("\n".join(lines))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{what} is not valid JSON: {error.msg} ({place}).") from None
