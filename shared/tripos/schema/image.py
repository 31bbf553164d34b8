"""A problem's picture: checked once as it is read, and known from then on by its hash."""

import base64
import binascii
import hashlib
import io
import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from pydantic_core import CoreSchema, core_schema

from tripos.schema import limits

if TYPE_CHECKING:
    import PIL.Image

T = TypeVar("T")

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
"""Raster formats only. An SVG can hold a script, and Pillow reads EPS by running Ghostscript."""
WEB_TYPES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})
"""Those that every browser and every maker's API takes."""
MARK = re.compile(r"<(?:image|img)[ _]?(\d{0,9})>")
"""A picture's place in a problem's text, such as MATH-Vision's `<image1>` and OlympiadBench's
`<img_3408>`."""
_DATA_URL = re.compile(r"data:[^,]{0,200};base64,", re.IGNORECASE)
_in_use: WeakValueDictionary[str, "Image"] = WeakValueDictionary()
"""A picture is checked and held once, however many problems and parts of a process have it."""


@dataclass(frozen=True)
class Image:
    """In JSON it is a data URL. Make one with `from_bytes` or `from_url`, which check it."""

    sha256: str
    media_type: str
    data: bytes = field(repr=False, compare=False)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Image":
        """Raises `ValueError`, whose message says what is wrong with the picture."""
        check_size(len(data))
        sha256 = hashlib.sha256(data).hexdigest()
        image = _in_use.get(sha256) or cls(sha256, _checked_media_type(data), data)
        return _in_use.setdefault(sha256, image)

    @classmethod
    def from_url(cls, url: str) -> "Image":
        if not (start := _DATA_URL.match(url)):
            raise ValueError(
                "a picture must be a data URL, such as data:image/png;base64,... "
                "Tripos fetches no URL, and a request cannot name a file"
            )
        check_size((len(url) - start.end()) * 3 // 4 - 2)
        try:
            data = base64.b64decode("".join(url[start.end() :].split()), validate=True)
        except (binascii.Error, ValueError):
            raise ValueError("the picture's data URL is not valid base64") from None
        return cls.from_bytes(data)

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.data).decode()}"

    def open(self) -> "PIL.Image.Image":
        """The picture in Pillow."""
        return _open(self.data)

    def fitted(self, media_types: Collection[str], most_bytes: int, most_side: int) -> "Image":
        """This very picture if it is a still one within these limits, or else a PNG or a JPEG of
        it that is."""
        from PIL import ImageOps

        with self.open() as picture:
            is_still = self.media_type == "image/jpeg" or not getattr(picture, "is_animated", False)
            is_small = len(self.data) <= most_bytes and max(picture.size) <= most_side
            if self.media_type in media_types and is_still and is_small:
                return self
            picture.thumbnail((most_side, most_side))
            upright = ImageOps.exif_transpose(picture)
        if upright.mode not in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16"):
            upright = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
        kind = "jpeg" if self.media_type == "image/jpeg" else "png"
        while True:
            upright.save(file := io.BytesIO(), kind, quality=90)
            if len(data := file.getvalue()) <= most_bytes:
                return Image(hashlib.sha256(data).hexdigest(), f"image/{kind}", data)
            side = max(1, int(max(upright.size) * 0.9 * (most_bytes / len(data)) ** 0.5))
            upright.thumbnail((side, side))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        def validate(value: object) -> "Image":
            return value if isinstance(value, Image) else cls.from_url(str(value))

        def serialize(image: Image, info: core_schema.SerializationInfo) -> str:
            """A context of `{"image": function}` puts something else in each picture's place."""
            stand_in = (info.context or {}).get("image")
            return str(stand_in(image)) if stand_in else image.url

        as_url = core_schema.str_schema(pattern="^data:")
        return core_schema.no_info_plain_validator_function(
            validate,
            json_schema_input_schema=as_url,
            serialization=core_schema.plain_serializer_function_ser_schema(
                serialize, info_arg=True, return_schema=as_url
            ),
        )


def check_size(size: int) -> None:
    """Call this with a file's size before reading the file."""
    if size > limits.MAX_IMAGE_BYTES:
        raise ValueError(f"the picture is over the limit of {limits.MAX_IMAGE_BYTES >> 20} MiB")


def place(text: str, images: Sequence[T]) -> list[str | T]:
    """A problem's text and pictures, in the order in which they are read.

    A picture replaces its mark, and one that has no mark goes before the text. `<image2>` means
    the second picture. Where the numbers are not positions, as in OlympiadBench, the marks take
    the pictures in order. MATH-Vision has one picture for several marks, with the marks drawn in
    it as labels, so a mark that has no picture of its own stays in the text."""
    marks = list(MARK.finditer(text)) if images else []
    names = [mark[0] if mark[1] else str(mark.start()) for mark in marks]
    distinct = list(dict.fromkeys(names))
    if all(mark[1] and 1 <= int(mark[1]) <= len(images) for mark in marks):
        positions = [int(mark[1]) - 1 for mark in marks]
    else:
        order = {name: position for position, name in enumerate(distinct)}
        positions = [order[name] for name in names]
    parts: list[str | T] = [image for at, image in enumerate(images) if at not in positions]
    start, placed = 0, set()
    for mark, position in zip(marks, positions, strict=True):
        if position < len(images) and position not in placed:
            parts += [text[start : mark.start()], images[position]]
            start = mark.end()
            placed.add(position)
    parts.append(text[start:])
    return [part for part in parts if not images or not isinstance(part, str) or part.strip()]


def place_in(prompt: str, problem: str, images: Sequence[T]) -> list[str | T]:
    """As `place`, for a prompt that has the problem inside it. One that does not is taken whole."""
    before, found, after = prompt.partition(problem) if problem else ("", "", "")
    if not (found and images):
        return place(prompt, images)
    parts: list[str | T] = []
    for part in (before, *place(problem, images), after):
        if isinstance(part, str) and parts and isinstance(last := parts[-1], str):
            parts[-1] = last + part
        else:
            parts.append(part)
    return [part for part in parts if not isinstance(part, str) or part.strip()]


def as_content(parts: Sequence[str | Image]) -> list[dict[str, Any]]:
    """A message's content, in the form of chat completions."""
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": part.url}}
        for part in parts
    ]


def _open(data: bytes) -> "PIL.Image.Image":
    import PIL.Image  # The judge's own wheel does without it.

    with warnings.catch_warnings(action="ignore"):
        return PIL.Image.open(io.BytesIO(data), formats=FORMATS)


def _checked_media_type(data: bytes) -> str:
    from PIL import UnidentifiedImageError
    from PIL.Image import DecompressionBombError

    try:
        with _open(data) as picture:
            if picture.width * picture.height > limits.MAX_IMAGE_PIXELS:
                raise DecompressionBombError
            if picture.format == "PNG":
                picture.verify()  # Its checksums show damage without the cost of decoding.
            else:
                picture.draft(None, (1, 1))  # A JPEG then decodes at an eighth of its size.
                picture.load()
            # A camera's JPEG with a preview inside it is called MPO.
            return f"image/{picture.format}".lower().replace("mpo", "jpeg")
    except DecompressionBombError:
        limit = limits.MAX_IMAGE_PIXELS // 10**6
        raise ValueError(f"the picture is over the limit of {limit} million pixels") from None
    except UnidentifiedImageError:
        raise ValueError(f"the picture is none of {', '.join(FORMATS)}") from None
    except Exception as error:  # Pillow's decoders raise errors of many kinds.
        raise ValueError(f"the picture is damaged ({error})") from None
