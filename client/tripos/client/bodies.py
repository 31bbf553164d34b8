"""A request as JSON. Its pictures are encoded one at a time, as they are sent."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import BaseModel

from tripos.schema.image import Image


@dataclass
class _Chunks:
    """Unlike a generator, it can be sent again."""

    texts: list[str]
    images: list[Image]

    def __iter__(self) -> Iterator[bytes]:
        for text, image in zip(self.texts, self.images, strict=False):
            yield (text + image.url).encode()
        yield self.texts[-1].encode()


def body_of(request: BaseModel) -> str | _Chunks:
    images: list[Image] = []
    gap = secrets.token_hex(16)

    def leave_gap(image: Image) -> str:
        images.append(image)
        return gap

    text = request.model_dump_json(exclude_unset=True, context={"image": leave_gap})
    return _Chunks(text.split(gap), images) if images else text
