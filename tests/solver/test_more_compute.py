"""Solvers that make many calls for one problem, side by side and to a second model."""

import pytest

from tests.solver.solving import FakeSandbox, Steps, solve
from tests.support.scripted_model import Reply, error, in_order, says, turns
from tripos.schema.settings import Sampling
from tripos.solver.calls import MOST_CALLS

pytestmark = pytest.mark.anyio


def own(server, name, **fields):
    solvers = f"mine=tests.solver.own_strategies:{name}"
    return solve(server, "mine", FakeSandbox(), solvers=solvers, **fields)


def sampled_and_scored(*samples):
    """The verifier likes only 5."""
    left = list(samples)

    def script(call):
        if "Solution:" in call.last:
            return f"**Score (0-10):** {9 if '{5}' in call.last else 2}/10"
        return left.pop(0)

    return script


async def test_best_of_n_gives_what_the_verifier_scores_highest(server):
    cut = says("\\boxed{5} and so", finish_reason="length")
    server.script = sampled_and_scored("\\boxed{4}", "\\boxed{5}", "\\boxed{4}", cut)
    fields = {"verifier_model": "v", "sampling": Sampling(temperature=0.7), "seed": 1}
    solved = await solve(server, "best-of-n", max_turns=None, **fields)
    assert (solved.response, solved.ending, solved.usage.calls) == ("\\boxed{5}", "answered", 7)
    sent = sorted((call.body["model"], call.body.get("temperature")) for call in server.log)
    assert sent == [("m", 0.7)] * 4 + [("v", None)] * 3
    assert len({call.body["seed"] for call in server.log if call.body["model"] == "m"}) == 4
    assert [m.model for m in solved.messages if m.name == "verifier"] == ["v"] * 3


async def test_when_every_sample_is_cut_off_so_is_the_attempt(server):
    server.script = turns(says("\\boxed{5} and so", finish_reason="length"))
    solved = await solve(server, "best-of-n", max_turns=None, best_of=2)
    assert (solved.ending, server.calls) == ("truncated", 2)


async def test_a_verifier_that_is_cut_off_is_noted_and_is_not_the_attempts_ending(server):
    server.script = in_order("\\boxed{5}", says("Score: 1", finish_reason="length"))
    solved = await solve(server, "best-of-n", max_turns=None, best_of=1)
    assert (solved.response, solved.ending) == ("\\boxed{5}", "answered")
    assert "no score" in solved.provenance.notes[0]


async def test_a_verifiers_short_context_is_not_a_wrong_answer(server):
    server.script = in_order("\\boxed{5}", error(400, code="context_length_exceeded"))
    assert (await solve(server, "self-verify", verifier_model="v")).kind == "failed"


async def test_a_cap_too_low_for_the_samples_is_refused(server):
    blocked = await solve(server, "best-of-n", max_turns=10, best_of=8)
    assert ("takes 16 calls" in blocked.reason, server.calls) == (True, 0)


async def test_self_verify_revises_until_the_verifier_agrees(server):
    server.script = in_order(
        "\\boxed{4}", "2 + 3 is not 4.\nVerdict: incorrect", "\\boxed{5}", "**Verdict**: Correct."
    )
    solved = await solve(server, "self-verify")
    assert (solved.response, server.calls) == ("\\boxed{5}", 4)
    assert "2 + 3 is not 4." in server.log[2].last
    assert [m.name for m in solved.messages if m.name] == ["assistant", "verifier"] * 2
    server.script = lambda call: "Verdict: incorrect" if "Solution:" in call.last else "\\boxed{4}"
    solved = await solve(server, "self-verify")
    assert (solved.response, solved.ending, solved.usage.calls) == ("\\boxed{4}", "answered", 11)


async def test_branches_that_ask_the_same_are_replayed_with_their_own_replies(server):
    server.script = lambda call: Reply(says(f"r{call.number}").body, delay=0.05)
    whole = await own(server, "branches", steps=(steps := Steps()))
    for kept in range(7):
        again = await own(server, "branches", steps=Steps(steps[:kept]))
        assert again.usage.calls == 6 - kept
    assert again.response == whole.response


async def test_a_cap_that_nobody_set_stops_no_solver(server):
    server.script = lambda call: says("\\boxed{5}", finish_reason="stop")
    solved = await own(server, "best_of_eight", max_turns=None)
    assert (solved.response, solved.ending, server.calls) == ("So \\boxed{5}.", "answered", 16)
    assert (await own(server, "best_of_eight", max_turns=10)).ending == "turn_cap"
    assert (await own(server, "spends_what_is_left", max_turns=None)).usage.calls == 11


async def test_a_solver_that_never_stops_fails_and_is_not_scored(server):
    server.script = turns("\\boxed{5}")
    failed = await own(server, "endless", max_turns=None)
    assert ("--max-turns" in failed.error, server.calls) == (True, MOST_CALLS)


async def test_a_worker_with_other_code_does_not_join_a_run(server):
    blocked = await own(server, "best_of_eight", code="0" * 16)
    assert ("not what this run began with" in blocked.reason, server.calls) == (True, 0)
