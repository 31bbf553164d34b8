"""A judge model in whole runs: its controls, its cost and its flags."""

import json
from importlib.resources import files
from pathlib import Path

import pytest

from tests.support.scripted_model import ScriptedModel
from tests.support.terminal import write_rows
from tripos.judge import grade
from tripos.local import connect
from tripos.schema.settings import Judging

RUN = ("run", "rows.jsonl", "--solver", "recorded", "--judge-model", "j")
PAIRS = json.loads(files("tripos.judge.model").joinpath("controls.json").read_bytes())
PROBLEMS = [
    {"problem": f"What is 3 + {n}?", "answer": str(3 + n), "response": "\\boxed{\\aleph_0}"}
    for n in range(6)
]
WRONG_ONES = [pair["response"] for pair in PAIRS if not pair["right"]]


def honest(call):
    is_wrong = any(response in call.last for response in WRONG_ONES)
    return json.dumps({"answer": "it", "verdict": "different" if is_wrong else "same"})


@pytest.fixture
def model(tripos, monkeypatch):
    with ScriptedModel(honest) as server:
        entries = [{"model": "j"}, {"model": "dear", "price": [1, 0]}]
        Path("OAI_CONFIG_LIST").write_text(json.dumps(entries))
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        write_rows("rows.jsonl", PROBLEMS)
        yield server


def test_the_rules_do_not_contradict_a_control_pair():
    for pair in PAIRS:
        verdict = grade(pair["response"], pair["answer"], pair["problem"]).verdict
        assert verdict != ("incorrect" if pair["right"] else "correct"), pair


def test_a_judge_model_is_tried_once_for_each_judging_and_paid_for(tripos, model):
    ran = tripos(*RUN, "--prices", "1e4,0", "--judge-max-tokens", 99)
    assert "j accepted 4 of 4 right answers and 0 of 6 wrong ones" in ran.out
    assert "16 calls, 1,600 tokens in, 320 out, cost 16.00" in ran.out and "Warning" not in ran.out
    assert [call.body["max_tokens"] for call in model.log] == [99] * (len(PAIRS) + len(PROBLEMS))

    model.script = lambda call: "Verdict: correct"
    again = tripos("rejudge", "rows", "--judge", "llm", "--judge-model", "dear", "--json").json
    assert again["judge_controls"]["wrong_accepted"] == len(WRONG_ONES)
    assert (again["status"], again["accuracy"]) == ("paused", None)
    assert again["judge_usage"]["cost"] == pytest.approx(16 + 10 * 0.1)
    assert tripos("rejudge", "rows", "--judge", "rules", "--json").json["judge_controls"] is None


def test_a_judge_model_that_is_not_needed_is_not_tried(tripos, model):
    write_rows("rows.jsonl", [{**PROBLEMS[0], "response": "3"}])
    summary = tripos(*RUN, "--json").json
    assert (summary["accuracy"], summary["judge_controls"], model.calls) == (1, None, 0)


def test_the_judge_models_cost_counts_in_the_budget(tripos, model):
    write_rows("rows.jsonl", [{**PROBLEMS[0], "problem": f"{n}?"} for n in range(60)])
    summary = tripos(
        *RUN, "--prices", "1e4,0", "--cost-budget", 15, "--concurrency", 2, "--json"
    ).json
    assert summary["status"] == "paused"
    assert 15 <= summary["judge_usage"]["cost"] == model.calls < 30


def test_a_bad_setting_of_the_judge_model_is_named(tripos, model):
    assert "--judge-temperature: " in tripos(*RUN, "--judge-temperature", -1).err


@pytest.mark.parametrize("said", ["same", "different", "unsure"])
def test_a_judge_model_that_fails_its_controls_decides_nothing(tripos, model, said):
    model.script = lambda call: json.dumps({"answer": "it", "verdict": said})
    write_rows("rows.jsonl", [*PROBLEMS, {**PROBLEMS[0], "problem": "3?", "response": "3"}])
    summary = tripos(*RUN, "--json").json
    counts = summary["counts"]
    assert (counts["correct"], counts["incorrect"], counts["undecided"]) == (1, 0, 6)
    assert any("j accepted" in text for text in summary["warnings"])
    assert model.calls == len(PAIRS) + len(PROBLEMS) * (said == "different")

    ran = tripos("grade", "rows.jsonl", "--judge-model", "j")
    assert [row["score"] for row in ran.rows] == [None] * 6 + [1] and "j accepted" in ran.err
    with connect() as client:
        verdicts = client.grade(PROBLEMS, Judging(judge="llm", judge_model="j"))
    assert {verdict.verdict for verdict in verdicts} == {"undecided"}


def test_requests_to_grade_share_the_controls_that_a_model_passed(model):
    with connect() as client:
        for row in PROBLEMS[:2]:
            assert client.grade([row], Judging(judge_model="j"))[0].verdict == "correct"
    assert model.calls == len(PAIRS) + 2


def test_a_jury_on_a_final_answer_goes_by_its_majority(tripos, model):
    def script(call):
        doubts = call.body["model"] == "c" and "aleph" in call.last
        return json.dumps({"answer": "it", "verdict": "different"}) if doubts else honest(call)

    def verdict(*flags):
        jury = [word for name in flags[0] for word in ("--judge-model", name)]
        return tripos("grade", "rows.jsonl", *jury, *flags[1:]).rows[0]["verdict"]

    model.script = script
    assert verdict("abc") == "correct"
    assert verdict("ac") == "undecided"
    assert verdict("abc", "--jury", "lowest") == "incorrect"
