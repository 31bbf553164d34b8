"""Compressed files, tar and zip. They are read as streams, so no member's path is ever used."""

import bz2
import copy
import gzip
import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from tripos.problems.formats.folders import Folder
from tripos.problems.rows import Reading
from tripos.schema.errors import InputError

_BROKEN = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)
_MEMBER_BYTES = 2048
"""What a member counts for against an upload's room, besides its content."""
_ZIP_ZSTANDARD = 93


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except _BROKEN as error:
        raise InputError(f"{name} cannot be unpacked: {error}") from None


class _Stream(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def rejoined(head: bytes, rest: IO[bytes]) -> IO[bytes]:
    """A file as it was before its `head` was read."""
    if rest.seekable():
        rest.seek(-len(head), io.SEEK_CUR)
        return rest
    start = io.BytesIO(head)
    return io.BufferedReader(_Stream(lambda size: start.read(size) or rest.read(size)), 2**16)


def seekable(file: IO[bytes]) -> IO[bytes]:
    if file.seekable():
        return file
    spool = tempfile.SpooledTemporaryFile(2**22)  # noqa: SIM115
    shutil.copyfileobj(file, spool)
    spool.seek(0)
    return spool


def _unpacked(stream: Any, name: str, reading: Reading) -> IO[bytes]:
    def read(size: int) -> bytes:
        with _unpacking(name):
            data: bytes = stream.read(size)
        reading.spend(len(data))
        return data

    return io.BufferedReader(_Stream(read), 2**16)


def _zstandard(file: IO[bytes]) -> Any:
    """Python's own library reads it only from 3.14."""
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


def decompressed(file: IO[bytes], name: str, reading: Reading) -> IO[bytes]:
    """The content of a gzip, bzip2, xz or Zstandard file. Any other comes back as it is."""
    head = file.read(10)
    file = rejoined(head, file)
    unpack: Callable[[Any], Any]
    if head.startswith(b"\x1f\x8b"):
        unpack = gzip.open
    elif head.startswith(b"BZh") and head[4:] == b"1AY&SY":
        unpack = bz2.open
    elif head.startswith(b"\xfd7zXZ\x00"):
        unpack = lzma.open
    elif head.startswith(b"\x28\xb5\x2f\xfd"):
        unpack = _zstandard
    else:
        return file
    content = _unpacked(unpack(file), name, reading)
    # An upload is unpacked first, so that one that is too large is refused without parsing it.
    return seekable(content) if reading.is_upload else content


def open_tar(file: IO[bytes], name: str, reading: Reading) -> Folder:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    members = {}
    with _unpacking(name):
        archive = tarfile.open(fileobj=file, mode="r:")  # noqa: SIM115
        for member in archive:
            reading.spend(_MEMBER_BYTES)
            if member.isfile():
                members[member.name.removeprefix("./")] = member
        # tarfile takes a cut between two members for the end, which two empty blocks mark.
        if size < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError("it is cut short")
    return Folder(
        name, members, lambda path: _unpacked(archive.extractfile(members[path]), name, reading)
    )


def open_zip(file: IO[bytes], name: str, reading: Reading) -> Folder:
    with _unpacking(name):
        archive = zipfile.ZipFile(file)
    members = {m.filename.replace("\\", "/"): m for m in archive.infolist() if not m.is_dir()}
    reading.spend(_MEMBER_BYTES * len(members))

    def open_member(path: str) -> IO[bytes]:
        member = members[path]
        with _unpacking(name):
            if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                return _unpacked(archive.open(member), name, reading)
            # With any other method, zipfile unpacks without limit however little is read.
            if member.compress_type != _ZIP_ZSTANDARD:
                raise ValueError("only zip's methods deflate and Zstandard are supported")
            packed = copy.copy(member)
            packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
            packed.CRC = cast(int, None)  # It is that of the unpacked bytes.
            return _unpacked(_zstandard(archive.open(packed)), name, reading)

    return Folder(name, members, open_member)
