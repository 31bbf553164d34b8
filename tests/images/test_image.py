import hashlib
import io

import PIL.Image
import pytest
from pydantic import ValidationError

from tests.support.pictures import drawn, image
from tripos.schema import limits
from tripos.schema.image import FORMATS, Image, place
from tripos.schema.problem import Problem


@pytest.mark.parametrize("format", FORMATS)
def test_a_picture_keeps_its_bytes_through_json_and_a_cut_one_is_refused(format):
    data = drawn(format=format)
    problem = Problem(problem="", answer="7", images=[Image.from_bytes(data)])
    [back] = Problem.model_validate_json(problem.model_dump_json()).images
    assert (back.data, back.media_type) == (data, f"image/{format.lower()}")
    assert back.sha256 == hashlib.sha256(data).hexdigest()
    with pytest.raises(ValueError, match="the picture is"):
        Image.from_bytes(data[:-60])


def test_the_bytes_decide_the_media_type():
    assert Image.from_url(image().url.replace("png", "svg+xml", 1)).media_type == "image/png"


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ("figure.png", "must be a data URL"),
        ("http://127.0.0.1:1/figure.png", "must be a data URL"),
        ({"sha256": "0" * 64, "media_type": "image/png", "data": ""}, "must be a data URL"),
        ("data:image/png;base64,é!", "not valid base64"),
        ("data:image/svg+xml;base64,PHN2Zy8+", "none of PNG"),
    ],
)
def test_a_request_gives_only_raster_pictures_as_data_urls(given, error):
    with pytest.raises(ValidationError, match=error):
        Problem(problem="", answer="7", images=[given])


def test_the_limits():
    with pytest.raises(ValueError, match="20 MiB"):
        Image.from_bytes(drawn() + bytes(limits.MAX_IMAGE_BYTES))
    for side in (7000, 14000):
        PIL.Image.new("1", (side, side)).save(file := io.BytesIO(), "PNG", compress_level=1)
        with pytest.raises(ValueError, match="40 million pixels"):
            Image.from_bytes(file.getvalue())


@pytest.mark.parametrize(
    ("text", "images", "parts"),
    [
        ("a <image1>", [], ["a <image1>"]),
        ("a", [1, 2], [1, 2, "a"]),
        ("", [1], [1]),
        ("a<image2>b<image 1>", [1, 2], ["a", 2, "b", 1]),
        ("a<image2>", [1, 2], [1, "a", 2]),
        ("a<img_3409>b<img_12>", [1, 2], ["a", 1, "b", 2]),
        ("<image>a<image>", [1, 2], [1, "a", 2]),
        ("a<image1>b<image2>c<image1>", [1], ["a", 1, "b<image2>c<image1>"]),
    ],
)
def test_pictures_go_where_the_text_marks_them(text, images, parts):
    assert place(text, images) == parts
