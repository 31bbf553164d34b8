"""Text that a user saved, in whichever encoding."""

from collections.abc import Callable
from pathlib import Path

import chardet

from tripos.schema.errors import InputError


def encoding_of(data: bytes) -> str:
    """The encoding of a file, or of its start."""
    found = chardet.detect(data, max_bytes=len(data) + 1)["encoding"] or "ascii"
    # What follows a start in ASCII may be any of UTF-8.
    return "utf-8" if found == "ascii" else found


def is_guess(encoding: str) -> bool:
    """Unicode shows itself, whereas most bytes are valid in many code pages."""
    return not encoding.lower().startswith(("utf-8", "utf-16", "utf-32"))


def read_text(path: Path, warn: Callable[[str], None] | None = None) -> str:
    """A small file's text, with no byte-order mark and with `\\n` for `\\r\\n`."""
    try:
        data = path.read_bytes()
        text = data.decode(encoding := encoding_of(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"Cannot read {path} as text: save it as UTF-8.") from None
    if warn and is_guess(encoding):
        warn(
            f"{path} is not UTF-8 and was read as {encoding}, which is a guess; if its accents or "
            "signs look wrong, save the file as UTF-8"
        )
    return text.replace("\r\n", "\n")
