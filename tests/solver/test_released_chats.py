"""Chats that release 0.1.0 paused. Its own code wrote both files that are read here."""

import json
import shutil
from pathlib import Path

import pytest

from tests.solver.solving import Steps, fenced, solve
from tests.support.scripted_model import calls_tool, error, in_order
from tests.support.terminal import Process, write_rows
from tripos.schema.jobs import FIRST_EDITION

RELEASE = Path(__file__).parents[1] / "released/0.1.0"
CHATS = {chat["solver"]: chat for chat in json.loads((RELEASE / "checkpoints.json").read_text())}
OLD_PROMPT = CHATS["two-agents"]["refused_request"][0]["content"]


@pytest.mark.anyio
@pytest.mark.parametrize("solver", CHATS)
async def test_a_checkpoint_goes_on_from_the_call_that_was_refused(server, solver):
    chat, code = CHATS[solver], "print(open('n').read())"
    reads = calls_tool("python", {"code": code}) if solver == "tools" else fenced(code)
    server.script = in_order(*([] if solver == "cumulative" else [reads]), error(402), "\\boxed{5}")
    resumed = {"checkpoint": chat["checkpoint"], "edition": FIRST_EDITION, "steps": Steps()}
    assert (await solve(server, solver, **resumed)).kind == "blocked"
    solved = await solve(server, solver, **resumed)

    sent, refused = server.log[0].messages, chat["refused_request"]
    if solver == "tools":  # The error for a malformed call is worded otherwise now.
        sent, refused = sent[:3] + sent[4:], refused[:3] + refused[4:]
    assert sent == refused
    assert (solved.response, solved.usage.calls) == ("\\boxed{5}", 1)
    assert server.calls == (2 if solver == "cumulative" else 3)
    assert solver == "cumulative" or server.log[-1].last == "Exit code: 0\nOutput:\n5"


def test_a_run_with_no_attempt_finished_keeps_its_prompt_and_pays_for_no_turn_again(
    server, tmp_path
):
    """Three of its six chats were paused before their third call."""
    (tmp_path / "Results").mkdir()
    shutil.copy(RELEASE / "paused_mid_chat.db", tmp_path / "Results/tripos.db")
    rows = [{"id": str(n), "problem": f"What is {n} + 3?", "answer": n + 3} for n in range(1, 7)]
    file = write_rows(tmp_path / "sums.jsonl", rows)
    command = ["run", file, "-m", "m", "--base-url", server.url, "--sandbox", "local", "--json"]
    with Process(tmp_path, *command) as process:
        summary = process.result().json
    assert (summary["name"], summary["counts"]["correct"]) == ("sums", 6)
    assert (server.calls, summary["usage"]["calls"]) == (3 * 1 + 3 * 3, 18)
    assert {call.messages[0]["content"] for call in server.log} == {OLD_PROMPT}

    with Process(tmp_path, *command, "--name", "afresh", "-s", "1") as process:
        assert process.result().json["counts"]["correct"] == 1
    assert "TERMINATE" not in server.log[-1].messages[0]["content"]
