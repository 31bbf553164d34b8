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


SOLVE = ("run", "rows.jsonl", "--solver", "direct", "-m", "m", "--prices", "1e4,0", "--json")


@pytest.fixture
def solver_and_judge(model):
    write_rows("rows.jsonl", [{"problem": "What is 3 + 0?", "answer": "3"}])
    unclear = PROBLEMS[0]["response"]
    model.script = lambda call: honest(call) if "response_format" in call.body else unclear
    return model


@pytest.mark.parametrize(
    ("flags", "cost_of_a_call"),
    [
        (["--judge-model", "m"], 1),
        (["--judge-model", "j"], None),
        (["--judge-model", "j", "--judge-prices", "2e4,0"], 2),
        (["--judge-model", "dear", "--judge-model", "j"], None),
    ],
)
def test_a_judge_model_is_never_costed_at_another_models_prices(
    tripos, solver_and_judge, flags, cost_of_a_call
):
    summary = tripos(*SOLVE, *flags).json
    judge = summary["judge_usage"]
    assert summary["usage"]["cost"] == 1 and judge["calls"] > 0
    assert judge["cost"] == (cost_of_a_call and cost_of_a_call * judge["calls"])
    [row] = tripos("table", "rows", "--json").json["rows"]
    assert row["cost"] == (cost_of_a_call and 1 + judge["cost"])


def test_a_money_budget_waits_for_the_judge_models_prices(tripos, solver_and_judge):
    budgeted = *SOLVE, "--judge-model", "j", "--cost-budget", 100
    summary = tripos(*budgeted).json
    assert summary["status"] == "paused" and "--judge-prices" in summary["message"]
    assert solver_and_judge.calls == 1

    summary = tripos(*budgeted, "--judge-prices", "0,0").json
    assert (summary["status"], summary["usage"]["calls"]) == ("finished", 1)
    assert summary["judge_usage"]["cost"] == 0

    summary = tripos("rejudge", "rows", "--judge-model", "another", "--json").json
    assert summary["status"] == "paused" and "'another'" in summary["message"]


def test_a_suites_money_budget_waits_for_the_judge_models_prices(tripos, solver_and_judge):
    suite = "{name: s, cost_budget: 100, models: [m], benchmarks: [rows.jsonl], defaults: {%s}}"
    settings = "solver: direct, prices: [1, 1], judge_model: j"
    Path("s.yaml").write_text(suite % settings)
    assert "`judge_prices`" in tripos("suite", "s.yaml").err and solver_and_judge.calls == 1
    Path("s.yaml").write_text(suite % f"{settings}, judge_prices: [1, 1]")
    assert tripos("suite", "s.yaml").status == 0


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
