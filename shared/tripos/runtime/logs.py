"""Structured logs on standard error, with keys taken out.

Pass ids as `extra={"run": ..., "attempt": ...}`; every such field is written with the message.
"""

import json
import logging
import os
import re
import sys
from datetime import UTC, datetime

from tripos.runtime.settings import Settings

_HIDDEN = "[redacted]"
# A placeholder such as "EMPTY" or "none" is no secret, and hiding it would mangle ordinary words.
_SHORTEST_SECRET = 8
_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_SECRET_SHAPES = re.compile(
    r"""(://[^/\s:@]*:)[^/\s]+(?=@)
      | (\bBearer\s+)[\w.~+/=-]{8,}
      | ((?:api[-_]?key|password)["']?\s*[:=]\s*["']?)[^\s"',&}]+
      | \bsk-[\w*-]{8,}""",
    re.VERBOSE | re.IGNORECASE,
)
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
# At `info` these write a line for each request, and AutoGen whole conversations.
_CHATTY = (
    *("alembic", "anthropic", "autogen_agentchat", "autogen_core", "docker"),
    *("httpcore", "httpx", "httpx2", "openai", "urllib3"),
)

_secrets: set[str] = set()


def conceal(secret: str | None) -> None:
    """Have `redact` hide a key that it cannot find in the environment."""
    if secret and len(secret) >= _SHORTEST_SECRET:
        _secrets.add(secret)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, _HIDDEN)
    return _SECRET_SHAPES.sub(lambda found: "".join(found.groups("")) + _HIDDEN, text)


def configure(settings: Settings) -> None:
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name):
            conceal(value)
    conceal(settings.api_key.get_secret_value() if settings.api_key else None)
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Json() if settings.log_format == "json" else _Text())
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.WARNING)


def _extras(record: logging.LogRecord) -> dict[str, object]:
    fields = vars(record).items()
    return {name: value for name, value in fields if name not in _STANDARD_FIELDS}


def _clean(value: object) -> object:
    if isinstance(value, list):
        return [_clean(item) for item in value]
    return value if isinstance(value, int | float | None) else redact(str(value))


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
        }
        said = {"message": record.getMessage(), **_extras(record)}
        if record.exc_info:
            said["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry | {name: _clean(value) for name, value in said.items()})


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        time = self.formatTime(record, "%H:%M:%S")
        fields = "".join(f" {name}={value}" for name, value in _extras(record).items())
        return f"{time} {record.levelname.lower():7} {record.message}{fields}"

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))
