"""Pictures that the tests draw."""

import io

import PIL.Image
from PIL import ImageDraw, ImageFont

from tripos.schema.image import Image


def drawn(text="7", format="PNG", size=(64, 64)):
    """The bytes of a picture of `text`."""
    picture = PIL.Image.new("RGB", size, "white")
    font = ImageFont.load_default(min(size) * 0.5)
    ImageDraw.Draw(picture).text((size[0] / 2, size[1] / 2), str(text), "black", font, "mm")
    picture.save(file := io.BytesIO(), format)
    return file.getvalue()


def image(*args, **options):
    return Image.from_bytes(drawn(*args, **options))
