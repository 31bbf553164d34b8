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
    return encoded(picture, format)


def encoded(picture, format):
    picture.save(file := io.BytesIO(), format)
    return file.getvalue()


def image(*args, **options):
    return Image.from_bytes(drawn(*args, **options))


def sent(call):
    """The texts and pictures of a call to the scripted model, as its API lays them out."""
    parts = []
    for message in call.body["input" if call.api == "responses" else "messages"]:
        content = message.get("content") or []
        for part in [{"text": content}] if isinstance(content, str) else content:
            if "text" in part:
                parts.append(part["text"])
            elif (call.api, part["type"]) == ("chat", "image_url"):
                parts.append(Image.from_url(part["image_url"]["url"]))
            elif (call.api, part["type"]) == ("responses", "input_image"):
                parts.append(Image.from_url(part["image_url"]))
            elif (call.api, part["type"]) == ("messages", "image"):
                parts.append(
                    Image.from_url("data:{media_type};{type},{data}".format(**part["source"]))
                )
    return parts
