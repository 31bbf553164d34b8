"""Pictures for pages and reports."""

from tripos.schema import limits
from tripos.schema.image import WEB_TYPES, Image, place
from tripos.schema.message import ImagePart, Part, TextPart


def problem_parts(text: str, hashes: list[str]) -> list[Part]:
    """A problem's text, with its pictures in their places."""
    placed = place(text, [ImagePart(sha256=sha256) for sha256 in hashes])
    return [TextPart(text=part) if isinstance(part, str) else part for part in placed]


def for_browser(image: Image, most_bytes: int = limits.MAX_IMAGE_BYTES) -> Image:
    return image.fitted(WEB_TYPES, most_bytes, limits.MAX_IMAGE_PIXELS)
