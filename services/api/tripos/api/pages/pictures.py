"""Pictures for pages and reports."""

from collections import Counter
from collections.abc import Iterable

import sqlalchemy as sa

from tripos.api.db import images
from tripos.schema import limits
from tripos.schema.attempts import Attempt
from tripos.schema.image import WEB_TYPES, Image

_BYTES_OF_EACH, _BYTES_OF_ALL = 500_000, 15_000_000
"""In a report."""


def for_browser(image: Image, most_bytes: int = limits.MAX_IMAGE_BYTES) -> Image:
    return image.fitted(WEB_TYPES, most_bytes, limits.MAX_IMAGE_PIXELS)


def embedded(db: sa.Connection, attempts: Iterable[Attempt]) -> dict[str, str]:
    """The data URLs of as many of their pictures as a report has room for, by hash."""
    shown: Counter[str] = Counter()
    for attempt in attempts:
        shown.update(attempt.images)
        shown.update(sha256 for message in attempt.messages for sha256 in message.images)
    urls, room = {}, _BYTES_OF_ALL
    for sha256, times in shown.items():
        if room > 0 and (found := images.load(db, [sha256])):
            image = for_browser(found[sha256], _BYTES_OF_EACH)
            urls[sha256] = image.url
            room -= times * len(image.data)
    return urls
