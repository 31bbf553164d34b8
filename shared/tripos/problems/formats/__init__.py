"""Bytes to rows. The content decides the format; the extension only breaks a tie."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from tripos.problems.formats import archives
from tripos.problems.formats.delimited import read_delimited
from tripos.problems.formats.folders import Folder, stem
from tripos.problems.formats.json_text import read_json, starts_as_json
from tripos.problems.rows import Reading, Row
from tripos.runtime.text import encoding_of, is_guess
from tripos.schema.errors import InputError

# How much of a file, and of a stream, tells its encoding.
_FILE_HEAD = 2**24
_STREAM_HEAD = 2**22


def open_file(file: IO[bytes], name: str, reading: Reading) -> Iterator[Row] | Folder:
    """A file's rows, as they are read, or else the files of an archive."""
    file = archives.decompressed(file, name, reading)
    head = file.read(_FILE_HEAD if file.seekable() else _STREAM_HEAD)
    file = archives.rejoined(head, file)
    if head.startswith(b"PAR1"):
        from tripos.problems.formats.parquet import read_parquet

        reading.refuse_split(name)
        return read_parquet(archives.seekable(file), name, reading)
    if head.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        from tripos.problems.formats.arrow import read_arrow

        reading.refuse_split(name)
        return read_arrow(archives.seekable(file), name, reading)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old .xls workbook or has a password; save it as plain xlsx")
    if head.startswith(b"PK\x03\x04"):
        file = archives.seekable(file)
        folder = archives.open_zip(file, name, reading)
        if "[Content_Types].xml" in folder.paths:
            from tripos.problems.formats.workbook import read_workbook

            return read_workbook(file, folder, reading)
        if "mimetype" in folder.paths:
            raise InputError(f"{name} is an OpenDocument file; save it as xlsx or CSV")
        return folder
    if head[257:262] == b"ustar" and b"\x00" in head[:100]:
        return archives.open_tar(archives.seekable(file), name, reading)
    encoding = _encoding(head, name, reading)
    if name.endswith(".lean"):
        cells = {"name": stem(name).rpartition("/")[2]}
        return iter([Row(name, cells | {"formal_statement": head.decode(encoding, "replace")})])
    # Bytes that do not fit it stay as lone surrogates, to be reported with their rows.
    text = io.TextIOWrapper(file, encoding, "surrogateescape")
    return _read_text(text, head[: 2**16].decode(encoding, "replace"), name, reading)


def read_member(folder: Folder, path: str, reading: Reading) -> Iterator[Row]:
    name = f"{folder.name}/{path}"
    with folder.open(path) as file:
        rows = open_file(file, name, reading)
        if isinstance(rows, Folder):
            raise InputError(f"{name} is an archive among other files; unpack it first")
        yield from rows


def member_text(folder: Folder, path: str, reading: Reading) -> str:
    with folder.open(path) as file:
        data = file.read(_STREAM_HEAD)
    return data.decode(_encoding(data, f"{folder.name}/{path}", reading), "replace")


def _encoding(head: bytes, name: str, reading: Reading) -> str:
    if reading.encoding:
        # Python keeps a byte-order mark as text, unless the encoding's name says that there is one.
        is_utf8 = codecs.lookup(reading.encoding).name == "utf-8"
        return "utf-8-sig" if is_utf8 else reading.encoding
    if is_guess(encoding := encoding_of(head)):
        reading.warn(
            f"{name} is not UTF-8 and was read as {encoding}, which is a guess; if its accents or "
            "signs look wrong, name its encoding with --encoding",
            once=f"encoding {encoding}",
        )
    return encoding


def _read_text(text: IO[str], start: str, name: str, reading: Reading) -> Iterator[Row]:
    if start.startswith("version https://git-lfs"):
        raise InputError(f"{name} is only a Git LFS pointer; fetch the file with `git lfs pull`")
    if re.match(r"\s*<(?:!doctype|html|\?xml)", start[:100], re.I):
        raise InputError(f"{name} is a web page or XML, not a table of problems")
    start = start.replace("\r", "\n")
    try:
        if starts_as_json(start) or (
            not name.lower().endswith((".csv", ".tsv"))
            and re.search(r'^\{ ?"[^"\n]+" ?:', start, re.M)
        ):
            yield from read_json(text, name, reading)
        else:
            reading.refuse_split(name)
            yield from read_delimited(text, name, reading)
    except UnicodeError:
        raise InputError(
            f"{name} is cut short or mixes encodings; name one with --encoding"
        ) from None
