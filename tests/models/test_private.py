import pytest

from tests.models.calling import QUICK, asking
from tests.support.scripted_model import error, in_order
from tripos.models import Endpoints, Models, ModelUnavailable
from tripos.runtime.settings import Settings
from tripos.schema.private import replied_name, without_places, without_python_home


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("at http://gpu-7.corp:8000/t0ken/v1.", "at [address]."),
        ("at http://[fd00::7]:8000/v1 (down)", "at [address] (down)"),
        ("failed ('10.1.2.3', 8000) and 10.1.2.4:80", "failed ('[address]) and [address]"),
        ("no file: '/home/ann/ckpt-100'", "no file: '[path]'"),
        ("cannot import /home/ann/mine.py: bad", "cannot import mine.py: bad"),
        ("model=~/runs/a, C:\\runs\\b or ./runs/c", "model=[path], [path] or [path]"),
    ],
)
def test_places_are_taken_out(said, stored):
    assert without_places(said) == stored == without_places(stored)


def test_ordinary_words_stay():
    text = "It often ends in /v1; POST /v1/runs, 3/4, a / b, org/model, 30 tokens/s, version 1.2.3."
    assert without_places(text) == text
    assert replied_name("openai/gpt-5-2026", "m") == "openai/gpt-5-2026"
    assert replied_name("/a/1", "m") != replied_name("/a/2", "m") != "/a/2"


def test_a_traceback_does_not_say_where_python_is():
    said = 'File "{}/lib/python3.11/a.py", line 2\n{}/lib/python3.11/b.py:1: Warning: 3 /4'
    cleaned = without_python_home(said.format("/home/ann/my work/.venv", "/home/ann/.venv"))
    assert cleaned == said.format("/usr/local", "/usr/local")


@pytest.mark.anyio
async def test_an_error_that_echoes_the_address_is_stored_without_it(server):
    url = server.url.replace("/v1", "/tok3n-9/v1")
    server.script = in_order(error(404, f"no route tok3n-9/v1 on port of {url.split('/')[2]}"))
    async with Models(Endpoints(base_url=url), Settings(), patience=QUICK) as models:
        with pytest.raises(ModelUnavailable, match="no route") as raised:
            await models.complete("m", asking())
    assert not any(part in str(raised.value) for part in ("tok3n", "127.0", str(server.port)))
