"""Pictures on Redis: the API puts each there once, and each worker fetches it once."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

from tripos.broker.base import BrokerDown
from tripos.broker.images import ImageCache, ImagesGone
from tripos.broker.redis.link import Link
from tripos.schema.image import Image

_KEY = "tripos:image:{}"
_KEPT_SECONDS = 6 * 3600
"""From when a job last named it."""


class RedisImages(ImageCache):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self._fetching: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def lacking(self, hashes: Collection[str]) -> list[str]:
        pipeline = self._link.pipeline()
        for sha256 in hashes:
            pipeline.expire(_KEY.format(sha256), _KEPT_SECONDS)
        found = await self._link.call(pipeline.execute)
        return [sha256 for sha256, is_there in zip(hashes, found, strict=True) if not is_there]

    async def put(self, images: Sequence[Image]) -> None:
        pipeline = self._link.pipeline()
        for image in images:
            value = f"{image.media_type}\n".encode() + image.data
            pipeline.set(_KEY.format(image.sha256), value, ex=_KEPT_SECONDS)
        await self._link.call(pipeline.execute)

    async def _fetch(self, sha256: str) -> Image:
        """The repeats of a problem may all start at once, and only the first asks Redis."""
        try:
            async with self._fetching[sha256]:
                return self._kept(sha256) or await self._download(sha256)
        finally:
            self._fetching.pop(sha256, None)

    async def _download(self, sha256: str) -> Image:
        value = None
        with suppress(BrokerDown):
            value = await self._link.call(lambda: self._link.redis.get(_KEY.format(sha256)))
        if value is None:
            raise ImagesGone(sha256)
        media_type, _, data = value.partition(b"\n")
        image = Image(sha256, media_type.decode(), data)
        with suppress(OSError):  # With no room on disk, it is fetched again.
            self._keep(image)
        return image
