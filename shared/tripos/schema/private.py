"""Keeping servers' addresses and this machine's paths out of what is stored, which people share."""

import hashlib
import re
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from tripos.schema.fields import Text

_END = r"""[^\s'"`<>()\[\]{},;]"""
_URL = re.compile(rf"\b[a-z][a-z0-9+]{{1,15}}://(?:\[[0-9a-f:.]+\]|{_END})*(?<![.:])", re.I)
_IP = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?::\d+|', \d+)?(?!\.?\d)")
_PATH = re.compile(rf"(?<![^\s'\"`(\[=:])(?:(?:~|\.\.?)?/(?!v1\b)|[A-Z]:\\)[\w.]{_END}*(?<![.:])")
_NAMED_FILE = re.compile(r"[^/\\]+\.(py|jsonl?|csv|ya?ml|txt|lean)$")
_PYTHON_HOME = re.compile(
    r"""(?:(?<=File ")/[^"\n]{1,300}?|(?<![^\s'])/\S{1,300}?)(?=/lib/python3)"""
)
_WEIGHTS_PATH = re.compile(r"^[/~.]|\\|/.*/|\.gguf$")


def without_places(text: str) -> str:
    """An error message with no address or path. Of a source or a data file, the name stays."""
    text = _IP.sub("[address]", _URL.sub("[address]", text))
    return _PATH.sub(
        lambda path: ((file := _NAMED_FILE.search(path[0])) and file[0]) or "[path]", text
    )


Shareable = Annotated[Text, AfterValidator(without_places)]


def without_python_home(output: str) -> str:
    """A traceback names where Python's packages are, which is often in the user's own folder. This
    gives the place that they have in a container."""
    return _PYTHON_HOME.sub("/usr/local", output) if "/lib/python3" in output else output


def replied_name(name: str, asked: str) -> str:
    """A reply's `model`. That is a path on llama.cpp, and `org/model` on gateways."""
    return _digest(name) if name != asked and _WEIGHTS_PATH.search(name) else name


def listed_name(name: str, asked: str) -> str:
    """What a server's list has behind a name. Here `runs/step-100` is as likely as `org/model`."""
    return _digest(name) if name != asked and "/" in name else replied_name(name, asked)


@lru_cache(256)
def _digest(path: str) -> str:
    """The hash is slow, since likely paths are few."""
    digest = hashlib.pbkdf2_hmac("sha256", path.encode(errors="replace"), b"tripos", 50_000)
    return f"weights-{digest.hex()[:12]}"
