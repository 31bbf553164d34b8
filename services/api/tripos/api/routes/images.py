"""The pictures of problems and transcripts."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from tripos.api.db import images
from tripos.api.errors import NotFound
from tripos.api.pages.pictures import for_browser
from tripos.api.routes.context import Api
from tripos.schema.image import WEB_TYPES

router = APIRouter(tags=["attempts"])


@router.get(
    "/v1/images/{sha256}",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in sorted(WEB_TYPES)}}},
)
def get_image(sha256: Annotated[str, Path(pattern="^[0-9a-f]{64}$")], api: Api) -> Response:
    """A picture, as it was given. A BMP, a TIFF or an animation comes as a PNG."""
    with api.store.read() as db:
        found = images.load(db, [sha256])
    if not found:
        raise NotFound(f"No run has a picture with the hash {sha256}.")
    image = for_browser(found[sha256])
    headers = {"Cache-Control": "private, max-age=86400, immutable"}
    return Response(image.data, media_type=image.media_type, headers=headers)
