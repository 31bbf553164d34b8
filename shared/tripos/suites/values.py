"""Settings that people write in a shorter form than a request has, or keep in files.

The flags, suite files and `Client.run` all read them here.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tripos.runtime.terminal import warn
from tripos.runtime.text import read_text
from tripos.schema.errors import InputError
from tripos.schema.settings import Prices


def own_code(text: str) -> tuple[str, str]:
    """For `module:attribute`, a name for the request, and the entry that registers that name."""
    name, _, path = text.rpartition("=")
    name = name or re.sub(r"[^A-Za-z0-9_]+", "-", path).strip("-_")[-64:].lstrip("-_")
    return name, f"{name}={path}"


def prices(given: str | Sequence[Any]) -> dict[str, float]:
    """Amounts in the order of the fields of `Prices`, with commas between or as a list."""
    try:
        amounts = list(map(float, given.split(",") if isinstance(given, str) else given))
        names = list(Prices.model_fields)[: max(2, len(amounts))]
        return dict(zip(names, amounts, strict=True))
    except (TypeError, ValueError):
        raise InputError(
            f"--prices is two prices per million tokens, such as 2.5,10, not {given!r}. The "
            "prices of reading and of writing a cache may follow."
        ) from None


def prompts(texts: list[str]) -> dict[str, str]:
    replaced = {}
    for text in texts:
        name, equals, file = text.partition("=")
        if not equals or Path(text).exists():
            name, file = "system", text
        replaced[name] = _read_prompt(Path(file), "--prompt")
    return replaced


def template(file: str) -> str:
    """The newline that an editor ends a file with is not part of the message."""
    return _read_prompt(Path(file), "--template").removesuffix("\n")


def shots(source: str) -> list[dict[str, str]]:
    from tripos.problems.sources import load_source

    return load_source(source, warn=warn).as_shots()


def _read_prompt(file: Path, flag: str) -> str:
    """One prompt is one run, whichever editor saved it: line endings and marks do not count."""
    try:
        return read_text(file, warn)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None
