"""Pictures travel apart from jobs, which name them by hash, so that repeats send them only once."""

import os
import tempfile
from collections.abc import Collection, Sequence
from typing import IO

from tripos.schema.errors import TriposError
from tripos.schema.image import Image

_MOST_BYTES = 2 * 2**30


class ImagesGone(TriposError):
    """The job goes back to the API, which sends its pictures again."""


class ImageCache:
    """The pictures that this process has been given. They are kept in a file that has no name, so
    they take no memory, and nothing is left behind if the process is killed."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._places: dict[str, tuple[str, int, int]] = {}
        self._end = 0

    async def lacking(self, hashes: Collection[str]) -> list[str]:
        """Those that must be `put` before a job that names them is sent."""
        return [sha256 for sha256 in hashes if sha256 not in self._places]

    async def put(self, images: Sequence[Image]) -> None:
        for image in images:
            self._keep(image)

    async def get(self, hashes: Sequence[str]) -> list[Image]:
        """Raises `ImagesGone`."""
        return [self._kept(sha256) or await self._fetch(sha256) for sha256 in hashes]

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file, self._places, self._end = None, {}, 0

    async def _fetch(self, sha256: str) -> Image:
        raise ImagesGone(sha256)

    def _keep(self, image: Image) -> None:
        if self._end > _MOST_BYTES:
            self.close()
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        self._file.seek(self._end)
        self._file.write(image.data)
        self._file.flush()
        self._places[image.sha256] = image.media_type, self._end, len(image.data)
        self._end += len(image.data)

    def _kept(self, sha256: str) -> Image | None:
        if not self._file or sha256 not in self._places:
            return None
        media_type, start, size = self._places[sha256]
        return Image(sha256, media_type, os.pread(self._file.fileno(), size, start))
