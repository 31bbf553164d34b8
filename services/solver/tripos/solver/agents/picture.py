"""A problem's picture, as AutoGen's agents pass it on."""

import base64

import autogen_core
import PIL.Image

from tripos.schema.image import Image


class Picture(autogen_core.Image):
    """AutoGen's own class decodes a picture, drops its transparency and encodes it again."""

    def __init__(self, original: Image) -> None:
        self._original = original

    @property
    def image(self) -> PIL.Image.Image:  # type: ignore[override]
        return self._original.open().convert("RGB")

    @property
    def data_uri(self) -> str:
        return self._original.url

    def to_base64(self) -> str:
        return base64.b64encode(self._original.data).decode()
