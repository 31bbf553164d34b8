"""Pictures in a request: sent as they are, unless the API would refuse them."""

import io
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from tripos.schema import limits
from tripos.schema.image import WEB_TYPES, Image, as_content

Messages = Sequence[Mapping[str, Any]]

CONVERTED = "Some pictures were converted or made smaller, as the API would refuse the originals."
REFUSED = (
    "Choose a model that takes pictures, or give --no-images (`no_images`) to run without them."
)
_ANY_SIDE = limits.MAX_IMAGE_PIXELS
# Anthropic takes 5 MB of base64 and 8,000 pixels a side, or 2,000 in a request of over 20 pictures.
_ANTHROPIC_BYTES, _ANTHROPIC_SIDE = 3_750_000, 8000
_ANTHROPIC_MANY, _ANTHROPIC_SIDE_OF_MANY = 20, 2000


def url_of(part: object) -> str:
    """Empty for a part of a message that is not a picture."""
    image = part.get("image_url") or "" if isinstance(part, Mapping) else ""
    return image if isinstance(image, str) else str(image.get("url", ""))


def urls_in(messages: Messages) -> Iterator[str]:
    for message in messages:
        if isinstance(content := message.get("content"), list):
            yield from filter(None, map(url_of, content))


def acceptable(messages: Messages, api: str) -> Messages:
    """The very same `messages` if no picture has to change."""
    urls = list(urls_in(messages))
    most_bytes, most_side = limits.MAX_IMAGE_BYTES, _ANY_SIDE
    if api == "messages":
        most_bytes = _ANTHROPIC_BYTES
        most_side = _ANTHROPIC_SIDE_OF_MANY if len(urls) > _ANTHROPIC_MANY else _ANTHROPIC_SIDE
    changed = {url: new for url in urls if (new := _converted(url, most_bytes, most_side))}
    if not changed:
        return messages
    return [
        {
            **m,
            "content": [changed.get(url_of(p), p) for p in content],
        }
        if isinstance(content := m.get("content"), list)
        else m
        for m in messages
    ]


@cache
def blank() -> dict[str, Any]:
    """A picture that any model with eyes accepts."""
    import PIL.Image

    PIL.Image.new("RGB", (64, 64), "white").save(file := io.BytesIO(), "PNG")
    return as_content([Image.from_bytes(file.getvalue())])[0]


@lru_cache(4)
def _converted(url: str, most_bytes: int, most_side: int) -> dict[str, Any] | None:
    try:
        image = Image.from_url(url)
    except ValueError:
        return None  # A user's own solver made this part, and the provider will judge it.
    fitted = image.fitted(WEB_TYPES, most_bytes, most_side)
    return None if fitted is image else as_content([fitted])[0]
