"""Exports for training, and `metadata` in every format."""

import csv
import io
import json

import pytest

from tests.api.deployment import number, problems, solved
from tripos.schema.message import Message


def export(api, **params):
    response = api.http.get("/v1/runs/run/export", params=params)
    assert response.status_code == 200, response.text
    if params.get("format") == "csv":
        return list(csv.DictReader(io.StringIO(response.text)))
    return [json.loads(line) for line in response.text.splitlines()]


def record(api, rows):
    api.run(rows, solver="recorded")


def test_a_range_of_pass_rates_includes_its_ends_and_follows_reviews(api):
    rows = problems(11)
    for n, row in enumerate(rows):
        row["responses"] = [rf"\boxed{{{n if k < n else -1}}}" for k in range(10)]
    record(api, rows)

    def kept(**rates):
        return [row["id"] for row in export(api, format="problems", **rates)]

    assert kept(min_pass_rate=0.3, max_pass_rate=0.7) == ["p3", "p4", "p5", "p6", "p7"]
    assert (kept(max_pass_rate=0), kept(min_pass_rate=1)) == (["p0"], ["p10"])
    assert len(export(api, min_pass_rate=0.9)) == 20
    assert api.get("/v1/runs/run/attempts", min_pass_rate=0.9, limit=1)["total"] == 20
    first = api.attempts("run", problem_id="p0")[0]["id"]
    api.request("PUT", f"/v1/runs/run/attempts/{first}/review", json={"verdict": "correct"})
    assert kept(max_pass_rate=0) == []


def test_chats_are_correct_distinct_and_capped(sqlite_api):
    said = [r"No. \boxed{9}", r"A \boxed{0}", "A\n \\boxed{0} ", r"B \boxed{0}", r"C \boxed{0}"]
    record(sqlite_api, problems(1, responses=said))
    chats = export(sqlite_api, format="chat")
    assert [chat["messages"][-1]["content"][0] for chat in chats] == ["A", "B", "C"]
    assert chats[0]["messages"] == [
        {"role": "user", "content": "Say 0."},
        {"role": "assistant", "content": r"A \boxed{0}"},
    ]
    assert export(sqlite_api, format="chat", per_problem=2) == chats[:2]
    assert len(export(sqlite_api, per_problem=2)) == 2


def test_a_chat_that_was_cut_anywhere_is_left_out(sqlite_api):
    def outcome(job):
        n = number(job)
        done = solved(n, ["answered", "truncated", "turn_cap", "answered"][n])
        reason = "length" if n == 3 else "stop"
        done.messages.insert(0, Message.of("assistant", "So", finish_reason=reason))
        if n == 1:
            done.response = f"Hm.</think>{done.response}"
        return done

    sqlite_api.solver.outcome = outcome
    assert sqlite_api.run(problems(4))["counts"]["correct"] == 4
    assert [chat["problem_id"] for chat in export(sqlite_api, format="chat")] == ["p0"]


def test_tool_calls_and_reasoning_take_the_form_of_chat_apis(sqlite_api):
    def outcome(job):
        call = {"id": f"call-{len(sqlite_api.solver.jobs)}", "name": "python", "arguments": "{}"}
        done = solved(0)
        done.messages = [
            Message.of("assistant", "", reasoning="Hm.", tool_calls=[call], name="a"),
            Message.of("tool", "0", name="executor", seconds=1),
            *done.messages,
            Message.of("user", "Anything else?"),
        ]
        return done

    sqlite_api.solver.outcome = outcome
    sqlite_api.run(problems(1), repeat=3)
    ((asked, result, answer),) = [chat["messages"] for chat in export(sqlite_api, format="chat")]
    function = {"name": "python", "arguments": "{}"}
    assert asked == {
        "role": "assistant",
        "content": "",
        "reasoning_content": "Hm.",
        "tool_calls": [{"id": result["tool_call_id"], "type": "function", "function": function}],
    }
    assert answer == {"role": "assistant", "content": r"\boxed{0}"}


@pytest.mark.parametrize(
    "params",
    [
        {"min_pass_rate": 25},
        {"min_pass_rate": "nan"},
        {"min_pass_rate": 0.8, "max_pass_rate": 0.2},
        {"per_problem": 0},
        {"format": "chat", "verdict": "incorrect"},
        {"format": "chat", "transcripts": False},
    ],
)
def test_an_export_that_makes_no_sense_is_refused(sqlite_api, params):
    record(sqlite_api, problems(1, response="0"))
    sqlite_api.request("GET", "/v1/runs/run/export", 422, params=params)


def test_metadata_comes_back_in_every_format(sqlite_api):
    metadata = {"source": "=AIME 数学", "tags": ["a", 1]}
    record(sqlite_api, problems(1, response=r"\boxed{0}", metadata=metadata))
    first = sqlite_api.attempts("run")[0]["id"]
    sqlite_api.request("PUT", f"/v1/runs/run/attempts/{first}/review", json={"verdict": "correct"})
    for kind in ("jsonl", "labels", "chat", "problems"):
        assert [row["metadata"] for row in export(sqlite_api, format=kind)] == [metadata]
    assert json.loads(export(sqlite_api, format="csv")[0]["metadata"]) == metadata


def test_of_the_solutions_that_a_verifier_saw_only_the_chosen_one_is_exported(sqlite_api):
    done = solved(0)
    done.messages = [
        Message.of("user", "Say 0."),
        Message.of("assistant", "\\boxed{1}", name="assistant"),
        Message.of("assistant", done.response, name="assistant"),
        Message.of("assistant", "Score: 9", name="verifier", model="v"),
    ]
    sqlite_api.solver.outcome = lambda job: done
    sqlite_api.run(problems(1))
    [chat] = export(sqlite_api, format="chat")
    assert [message["content"] for message in chat["messages"]] == ["Say 0.", done.response]
