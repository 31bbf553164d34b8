"""A row's pictures: noted as the row is read, and opened only if its problem is chosen."""

import base64
import hashlib
import os
import posixpath
import re
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from tripos.schema import limits
from tripos.schema.errors import InputError
from tripos.schema.image import Image, check_size

Opener = Callable[[str], IO[bytes]]
"""Opens a picture by the path that one file's rows give. Raises `ValueError` with the cause."""

_DATA_URL = re.compile(r"data:[^,]{0,200};base64,", re.I)
# How JPEG, PNG, GIF and WebP start in base64, which VLMEvalKit's tables hold with no prefix.
_BARE_BASE64 = ("/9j/", "iVBORw0KGgo", "R0lGOD", "UklGR")
_FOLDER_ABOVE = re.compile(r"^\.\./(?=(?:images?|imgs?|figures?|pictures?)/)", re.I)
_OUTSIDE = "the picture's path leads out of the data set's folder"
_MISSING = "the picture is not in the file's folder or the one above"


class Picture(NamedTuple):
    """Where a picture is. It is small, so it can wait in a database with its row."""

    name: str
    """Its path, or the hash of the bytes that the row holds."""
    opener: int | None = None
    start: int = 0
    size: int = 0
    """Its place in the temporary file, if the row holds it."""
    fault: str | None = None


class BadPicture(Exception):
    def __init__(self, picture: Picture, cause: str) -> None:
        is_path = picture.opener is not None or (picture.fault and picture.name)
        self.example = f"{picture.name[:100]}: " if is_path else ""
        self.cause = cause


class Pictures:
    def __init__(self, open_files: ExitStack, most_bytes: int) -> None:
        self._open_files, self._most_bytes = open_files, most_bytes
        self._openers: list[Opener] = []
        self._loaded: dict[tuple[str, int | None], Image] = {}
        self._loaded_bytes = 0

    @cached_property
    def _held(self) -> IO[bytes]:
        return self._open_files.enter_context(tempfile.TemporaryFile())

    def note(self, given: object, opener: Opener | None) -> Picture:
        """`given` is a path, a data URL or bytes."""
        if isinstance(given, str) and (url := _DATA_URL.match(given)):
            return self._decoded(given[url.end() :])
        if isinstance(given, str) and given.startswith(_BARE_BASE64) and len(given) > 60:
            return self._decoded(given)
        if isinstance(given, bytes):
            return self._hold(given)
        if not isinstance(given, str):
            return Picture("", fault="a picture must be a path, a data URL or bytes")
        path = given.strip().replace("\\", "/")[:1000]
        if "://" in path:
            fault = "a picture is a URL, and Tripos fetches none: save it, and give its path"
            return Picture(path, fault=fault)
        if opener is None:
            fault = "a picture is a path: upload a zip that holds the file and its pictures"
            return Picture(path, fault=fault)
        if not self._openers or self._openers[-1] is not opener:
            self._openers.append(opener)
        return Picture(path, len(self._openers) - 1)

    def _decoded(self, text: str) -> Picture:
        if len(text) * 3 // 4 > 2 * limits.MAX_IMAGE_BYTES:
            return Picture("", size=len(text))
        try:
            return self._hold(base64.b64decode("".join(text.split()), validate=True))
        except ValueError:
            return Picture("", fault="a picture's data URL is not valid base64")

    def _hold(self, data: bytes) -> Picture:
        if len(data) > limits.MAX_IMAGE_BYTES:
            return Picture("", size=len(data))
        start = self._held.seek(0, os.SEEK_END)
        self._held.write(data)
        return Picture(hashlib.sha256(data).hexdigest(), None, start, len(data))

    def load(self, pictures: Iterable[Picture]) -> list[Image]:
        images = []
        for picture in pictures:
            try:
                images.append(self._image(picture))
            except ValueError as error:
                raise BadPicture(picture, str(error)) from None
        return images

    def _image(self, picture: Picture) -> Image:
        """One that many rows share is loaded once."""
        if picture.fault:
            raise ValueError(picture.fault)
        if (key := (picture.name, picture.opener)) not in self._loaded:
            image = self._loaded[key] = Image.from_bytes(self._read(picture))
            self._loaded_bytes += len(image.data)
            if self._loaded_bytes > self._most_bytes:
                raise InputError(
                    f"the pictures are over the limit of {self._most_bytes >> 20:,} MiB in all; "
                    "choose fewer problems with -s, --subject or --level"
                )
        return self._loaded[key]

    def forget(self) -> None:
        """For a caller that keeps no problem once it has handed it on."""
        self._loaded, self._loaded_bytes = {}, 0

    def _read(self, picture: Picture) -> bytes:
        if picture.opener is None:
            check_size(picture.size)
            self._held.seek(picture.start)
            return self._held.read(picture.size)
        with self._openers[picture.opener](picture.name) as file:
            return file.read(limits.MAX_IMAGE_BYTES + 1)


def _inside(path: str) -> tuple[str, bool]:
    """A path that cannot climb, and whether it is meant from the folder above alone."""
    relative, is_above = _FOLDER_ABOVE.subn("", posixpath.normpath(path))
    if relative.partition("/")[0] == ".." or "\0" in relative:
        raise ValueError(_OUTSIDE)
    return relative, bool(is_above)


def on_disk(file: Path) -> Opener:
    """For the rows of a file on this machine."""

    def open_picture(path: str) -> IO[bytes]:
        relative, is_above = _inside(path)
        folders = [file.parent, file.parent.parent][is_above : 1 if os.path.isabs(path) else 2]
        for folder in folders:
            real = Path(os.path.realpath(folder / relative))
            # In the hub's cache, a data file and its pictures are all links into one folder.
            is_beside = real.parent == Path(os.path.realpath(file)).parent
            if not (is_beside or real.is_relative_to(os.path.realpath(folder))):
                raise ValueError(_OUTSIDE)
            if os.path.isfile(real):
                try:
                    return real.open("rb")
                except OSError as error:
                    raise ValueError(f"the picture cannot be read: {error.strerror}") from None
        raise ValueError(_MISSING)

    return open_picture


def among(file: str, has: Callable[[str], bool], open_member: Opener) -> Opener:
    """For the rows of one file of an archive or a repository."""

    def open_picture(path: str) -> IO[bytes]:
        relative, is_above = _inside(path)
        if relative.startswith("/"):
            raise ValueError(_OUTSIDE)
        own = posixpath.dirname(file)
        for folder in [own, posixpath.dirname(own)][is_above:]:
            if has(member := posixpath.join(folder, relative)):
                return open_member(member)
        raise ValueError(_MISSING)

    return open_picture
