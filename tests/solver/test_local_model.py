import asyncio
import subprocess
import sys
from importlib.util import find_spec

import psutil
import pytest

from tests.solver.solving import job
from tests.support.needs import lacking
from tripos.broker.memory import MemoryBroker
from tripos.models import Endpoints
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError, TriposError
from tripos.schema.settings import Sampling
from tripos.solver import local_model
from tripos.solver.worker import open_solver

SMALL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def installed():
    if not (find_spec("transformers") and find_spec("torch")):
        lacking("transformers and torch", "pip install -e '.[local]'")


@pytest.mark.parametrize("name", ["hf:", "hf:--help", "hf:../up", "hf:a/b/c"])
def test_a_name_that_is_no_repository(name):
    with pytest.raises(InputError, match="hf:ORG/NAME"), local_model.serve(name, Endpoints()):
        pass


def test_with_a_base_url_nothing_is_started(server):
    with local_model.serve("local", Endpoints(base_url=server.url), say=pytest.fail) as endpoints:
        assert endpoints.find("local").address == server.url


@pytest.mark.model
@pytest.mark.timeout(900)
def test_a_real_model_writes_code_that_is_run(installed):
    async def solve(endpoints):
        role = open_solver(Settings(sandbox="local"), MemoryBroker(), endpoints)
        async with role as (_, handle):
            usual = {"model": SMALL, "max_turns": 1, "call_timeout": 600}
            coded = await handle(
                job(
                    problem="Write Python code that prints 17 * 23.",
                    prompts={"system": "Reply with one short Python code block."},
                    sampling=Sampling(temperature=0, max_tokens=100),
                    **usual,
                )
            )
            cut = await handle(job("direct", sampling=Sampling(max_tokens=3), **usual))
            return coded, cut, await handle(job("direct", problem="1 + " * 9000, **usual))

    others = set(psutil.Process().children())
    with local_model.serve(SMALL, Endpoints()) as endpoints:
        assert endpoints.resolve(SMALL) == SMALL
        coded, cut, overlong = asyncio.run(solve(endpoints))
    assert set(psutil.Process().children()) <= others
    assert "391" in coded.messages[3].content
    assert (coded.usage.executions, coded.usage.unmetered_calls) == (1, 0)
    assert (cut.ending, cut.usage.completion_tokens) == ("truncated", 3)
    assert overlong.kind == "failed" and "context" in overlong.error


@pytest.mark.model
def test_a_model_that_cannot_be_loaded_says_why(installed, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with (
        pytest.raises(TriposError, match=r"nobody/nothing could not be started: .*cache"),
        local_model.serve("hf:nobody/nothing", Endpoints()),
    ):
        pass


@pytest.mark.model
def test_the_server_does_not_outlive_its_parent(installed, monkeypatch):
    """However a parent ends, the server's standard input closes."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [sys.executable, "-m", local_model.__name__, "nobody/nothing", "0"]
    assert subprocess.run(command, input=b"", timeout=120).returncode == 0
