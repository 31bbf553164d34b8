"""A problem's pictures reach the model, whatever the solver and the API."""

import base64
import os

import PIL.Image
import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat

from tests.solver.solving import FakeSandbox, Steps, fenced, solve
from tests.support.pictures import encoded, image, sent
from tests.support.scripted_model import ScriptedModel, error, in_order, turns
from tripos.schema.image import Image
from tripos.schema.settings import Shot
from tripos.schema.solvers import BUILT_IN
from tripos.solver import Strategy

pytestmark = pytest.mark.anyio
ONE, TWO, PLOT = image(1, "JPEG"), image(2, "WEBP"), image(3)
PROBLEM = {"problem": "Add <image2> to this.", "images": [ONE, TWO]}
APIS = ["chat", "responses", "messages"]


async def unaware(chat):
    await chat.ask(f"Please solve: {chat.problem}")


def team(chat):
    agents = [AssistantAgent(name, chat.model_client) for name in ("author", "critic")]
    return RoundRobinGroupChat(agents, max_turns=2)


async def rewords(chat):
    await chat.ask("What is shown?")
    plot = {"type": "image_url", "image_url": {"url": PLOT.url}}
    await chat.ask([{"role": "user", "content": [plot]}], images=False)


blind = Strategy(lambda chat: chat.record("\\boxed{3}"), needs_model=False)
seeing = Strategy(lambda chat: chat.record(f"\\boxed{{{len(chat.images)}}}"), needs_model=False)


@pytest.fixture
def server():
    with ScriptedModel(turns("\\boxed{3}")) as model:
        yield model


def run(server, solver, **fields):
    own = "" if solver in BUILT_IN else f"{solver}=tests.images.test_solvers:{solver}"
    return solve(server, solver, FakeSandbox(), solvers=own, **PROBLEM | fields)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    "solver", [*sorted(BUILT_IN.keys() - {"recorded", "lean"}), "unaware", "team"]
)
async def test_every_call_has_the_very_bytes_in_their_places(server, solver, api):
    solved = await run(server, solver, api=api, max_turns=None)
    assert solved.kind == "solved" and server.calls
    for call in server.log:
        parts = sent(call)
        at = parts.index(ONE)
        assert parts[at + 1 : at + 3] == ["Add ", TWO] and parts[at + 3].startswith(" to this.")
        assert sum(isinstance(part, Image) for part in parts) == 2
    shown = [p.sha256 for m in solved.messages for p in m.parts if p.type == "image"]
    assert (shown[:2], solved.images) == ([ONE.sha256, TWO.sha256], [])


@pytest.mark.parametrize("solver", ["two-agents", "mathchat", "direct"])
@pytest.mark.parametrize("problem", ["", "Find x."])
async def test_a_worked_example_is_not_given_the_problems_picture(server, solver, problem):
    shots = [Shot(problem="Find x. <image1>", solution="\\boxed{1}")]
    await run(server, solver, problem=problem, images=[ONE], shots=shots)
    expected = list(filter(None, ["\\boxed{1}", ONE, problem]))
    assert sent(server.log[0])[-len(expected) :] == expected


async def test_a_chat_with_pictures_goes_on_after_a_pause(server):
    server.script, steps = in_order(fenced("print(3)"), error(402), "\\boxed{3}"), Steps()
    await run(server, "two-agents", steps=steps)
    solved = await run(server, "two-agents", steps=steps)
    assert (server.calls, len(solved.messages), sent(server.log[-1]).count(ONE)) == (3, 5, 1)
    assert ONE.url not in str(steps)


async def test_a_solver_may_reword_the_problem_and_send_pictures_of_its_own(server):
    solved = await run(server, "rewords")
    assert [sent(call) for call in server.log] == [[ONE, TWO, "What is shown?"], [PLOT]]
    assert solved.images == [PLOT]


async def test_an_agent_elsewhere_must_take_the_pictures(server):
    assert "--no-images" in (await run(server, "blind")).reason
    assert (await run(server, "seeing")).response == "\\boxed{2}"


async def test_only_what_an_api_would_refuse_is_changed(server):
    noise = PIL.Image.frombytes("L", (2000, 2000), os.urandom(4_000_000))
    heavy, wide = Image.from_bytes(encoded(noise, "PNG")), image(size=(9000, 64))
    given = [heavy, wide, image(format="TIFF"), ONE]
    for api in ("chat", "messages"):
        solved = await run(server, "direct", problem="?", images=given, api=api)
        assert "converted or made smaller" in str(solved.provenance.notes)
    openai, anthropic = ([p for p in sent(call) if isinstance(p, Image)] for call in server.log)
    assert (openai[:2], openai[2].media_type, openai[3]) == ([heavy, wide], "image/png", ONE)
    assert len(base64.b64encode(anthropic[0].data)) <= 5_000_000
    assert (anthropic[1].open().width, anthropic[3]) == (8000, ONE)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "m is not a multimodal model"),
        error(422, "unknown variant at position 7"),
        error(500, "image input is not supported - hint: you may need to provide the mmproj"),
    ],
)
async def test_a_model_that_refuses_pictures_pauses_the_run(server, refusal):
    server.script = lambda call: refusal if "base64" in str(call.body) else "OK"
    blocked = await run(server, "direct")
    assert blocked.kind == "blocked" and "--no-images" in blocked.reason


async def test_one_picture_that_is_refused_fails_only_its_attempt(server):
    server.script = lambda call: error(400, "Bad image.") if ONE in sent(call) else "OK"
    assert (await run(server, "direct")).kind == "failed"


async def test_a_base_model_is_not_asked_without_its_pictures(server):
    blocked = await run(server, "direct", api="completions")
    assert ("--no-images" in blocked.reason, server.calls) == (True, 0)
