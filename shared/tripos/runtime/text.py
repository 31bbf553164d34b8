"""Text that a user saved, in whichever encoding."""

from collections.abc import Callable
from pathlib import Path

import chardet

from tripos.schema.errors import InputError

# With another single-byte code page among these, `x²` and `÷` are taken for Cyrillic or Greek.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "cp932"),
)


def encoding_of(data: bytes, name: str, warn: Callable[[str], None] | None = None) -> str:
    """The encoding of a file, or of its start. `warn` is told when that is not Unicode."""
    guess = chardet.detect(
        data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, compat_names=False
    )
    # What follows a start in ASCII may be any of UTF-8.
    encoding = (guess["encoding"] or "ascii").replace("ascii", "utf-8")
    if warn and not encoding.startswith("utf") and not data.isascii():
        warn(
            f"{name} is not UTF-8 and was read as {encoding}, which is a guess; if its accents or "
            "signs look wrong, save the file as UTF-8"
        )
    return encoding


def read_text(path: Path, warn: Callable[[str], None] | None = None) -> str:
    """A small file's text, with no byte-order mark and with `\\n` for `\\r\\n`."""
    try:
        data = path.read_bytes()
        return data.decode(encoding_of(data, str(path), warn)).replace("\r\n", "\n")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"Cannot read {path} as text: save it as UTF-8.") from None
