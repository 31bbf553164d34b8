import csv
import io
import json

import pytest

from tests.api.deployment import number, problems, solved
from tripos.api.db import runs
from tripos.api.scoring import tally
from tripos.runtime.csv_safe import cell
from tripos.schema.jobs import Failed


def recorded(*answers, **fields):
    """A problem whose answer is 1/2 for each list of boxed answers."""
    return [
        {"id": f"p{n}", "problem": f"Half, {n}?", "answer": "1/2", **fields}
        | {"responses": [rf"\boxed{{{answer}}}" for answer in given]}
        for n, given in enumerate(answers)
    ]


def review(api, attempt, verdict, note=""):
    path = f"/v1/runs/run/attempts/{attempt['id']}/review"
    return api.request("PUT", path, json={"verdict": verdict, "note": note})


@pytest.fixture
def mixed(api):
    """Eight attempts, each lost in a way of its own but for the first two."""
    outcomes = [solved(0), solved(1), solved(9), solved(None), solved(None, "truncated")]
    outcomes += [solved(9, "turn_cap"), Failed(error="HTTP 400"), solved(r"\aleph_0")]
    api.solver.outcome = lambda job: outcomes[number(job)]
    rows = problems(4, subject="Algebra", level="Level 1") + problems(4, 4, subject="Sets", level=2)
    api.run(rows)
    return api


def test_the_summary_says_where_and_why_attempts_were_lost(mixed):
    summary = mixed.summary("run")
    counts = {"total": 8, "pending": 0, "correct": 2, "incorrect": 4, "undecided": 1, "failed": 1}
    assert (summary["counts"], summary["accuracy"]) == (counts, 2 / 7)
    assert summary["bounds"] == [2 / 8, 4 / 8]
    assert summary["interval"][0] < 2 / 7 < summary["interval"][1]
    losses = ["wrong_answer", "no_answer", "truncated", "turn_cap", "failed", "undecided"]
    assert summary["losses"] == dict.fromkeys(losses, 1)
    assert [attempt["loss"] for attempt in mixed.attempts("run")] == [None, None, *losses]
    assert summary["endings"] == {"answered": 5, "truncated": 1, "turn_cap": 1}
    assert summary["by_subject"]["Algebra"]["accuracy"] == 0.5
    assert summary["by_level"]["2"] == summary["by_subject_and_level"]["Sets"]["2"]
    assert summary["by_level"]["2"]["counts"]["failed"] == 1
    assert (summary["effort"]["tokens"], summary["usage"]["cost"]) == (100, None)
    assert summary["effort"]["median_seconds"] == pytest.approx(2, rel=0.05)


def test_attempts_are_filtered_and_paged(mixed):
    def page(**params):
        found = mixed.get("/v1/runs/run/attempts", **params)
        return "".join(attempt["problem_id"][1] for attempt in found["attempts"]), found["total"]

    assert page(verdict="incorrect") == ("2345", 4)
    assert page(verdict="incorrect", subject="Sets") == ("45", 2)
    assert page(level=1, offset=1, limit=2) == ("12", 4)
    assert page(offset=6) == ("67", 8)
    assert page(offset=60) == ("", 8)
    assert page(loss="truncated") == page(problem_id="p4") == ("4", 1)
    assert page(only="to_review") == ("7", 1)
    assert mixed.attempts("run", transcripts=False)[0]["messages"] == []
    refused = mixed.request("GET", "/v1/runs/run/attempts?verdikt=correct", 422)
    assert "verdikt" in refused["detail"]


def test_equal_answers_vote_together(api):
    rows = recorded(["0.5", r"\frac{1}{2}", "3"], ["1/2", "0.25", r"\frac14"], ["2", "3", "1/2"])
    summary = api.run(rows, solver="recorded")
    assert summary["pass_at_k"] == pytest.approx({"1": 4 / 9, "2": 7 / 9, "3": 1})
    assert summary["maj_at_k"]["3"] == pytest.approx((1 + 0 + 1 / 3) / 3)


def test_a_review_counts_survives_rejudging_and_can_be_undone(mixed):
    (doubtful,) = mixed.attempts("run", only="to_review")
    reviewed = review(mixed, doubtful, "correct", "It is meant.")
    assert (reviewed["verdict"], reviewed["machine_verdict"]) == ("correct", "undecided")
    assert (reviewed["decided_by"], reviewed["review"]["note"]) == ("human", "It is meant.")
    mixed.post("/v1/runs/run/rejudge", {"judge": "rules"})
    summary = mixed.wait("run")
    assert (summary["counts"]["correct"], summary["reviewed"], summary["to_review"]) == (3, 1, 0)
    mixed.request("DELETE", f"/v1/runs/run/attempts/{doubtful['id']}/review")
    summary = mixed.summary("run")
    assert (summary["counts"]["correct"], summary["reviewed"], summary["to_review"]) == (2, 0, 1)
    (failed,) = mixed.attempts("run", status="failed")
    path = f"/v1/runs/run/attempts/{failed['id']}/review"
    mixed.request("PUT", path, 409, json={"verdict": "correct"})


def test_the_running_tally_equals_a_count_from_scratch(mixed):
    review(mixed, mixed.attempts("run")[0], "incorrect")
    mixed.post("/v1/runs/run/retry")
    mixed.post("/v1/runs/run/rejudge", {"judge": "exact"})
    mixed.wait("run")
    with mixed.app.state.store.write() as db:
        run = runs.find(db, "run")
        kept, run.tally = run.tally, {}
        db.execute(tally.scores.update().values(tally=None))
        tally.recount(db, run, range(8))
    assert run.tally == kept


def test_an_audit_is_seeded_blind_and_measures_the_judge(api):
    api.run(recorded(*[["0.5"]] * 20, *[["7"]] * 20), solver="recorded")

    def draw(size, seed):
        api.post("/v1/runs/run/audit", {"size": size, "seed": seed})
        return api.attempts("run", only="to_audit")

    assert draw(10, 2) != draw(10, 1) == draw(20, 1)[:10]
    sample = draw(20, 1)
    assert {(a["verdict"], a["machine_verdict"], a["reason"], a["loss"]) for a in sample} == {
        (None,) * 4
    }
    for attempt in sample:
        review(api, attempt, "correct")
    rejected = sum("7" in attempt["response"] for attempt in sample)
    audit = api.summary("run")["audit"]
    assert (audit["reviewed"], audit["false_accepts"], audit["false_rejects"]) == (20, 0, rejected)
    assert audit["corrected_accuracy"]["value"] == 1
    labels = api.http.get("/v1/runs/run/export?format=labels").text.splitlines()
    assert [json.loads(line)["correct"] for line in labels] == [True] * 20


def test_runs_are_compared_on_the_problems_that_they_share(api):
    api.run(recorded(["0.5"], ["7"], ["7"], ["7"]), solver="recorded", name="a")
    renamed = [row | {"id": row["id"] + "b"} for row in recorded(["7"], ["1/2"], ["1/2"])]
    api.run(renamed[::-1], solver="recorded", name="b", strict=True)
    comparison = api.get("/v1/compare", a="a", b="b")
    assert (comparison["shared"], comparison["difference"]) == (3, pytest.approx(1 / 3))
    flips = [[flip["problem_id"] for flip in comparison[way]] for way in ("gained", "lost")]
    assert flips == [["p1", "p2"], ["p0"]]
    assert [warning.split(":")[0] for warning in comparison["warnings"]] == [
        "The problems differ",
        "The judges differ",
    ]
    api.run(problems(2), name="same-ids-other-problems")
    api.request("GET", "/v1/compare?a=a&b=same-ids-other-problems", 422)


def test_exports_hold_every_attempt_once_and_no_formula(api):
    rows = problems(150, problem="=1+1", responses=["@cmd", "a\u2028b", "-3"])
    api.run(rows, solver="recorded")
    lines = api.http.get("/v1/runs/run/export").text.splitlines()
    assert list(map(json.loads, lines)) == api.attempts("run", limit=1000)
    assert len(lines) == 450
    text = api.http.get("/v1/runs/run/export?format=csv&problem_id=p3").text
    table = [(row["problem"], row["response"]) for row in csv.DictReader(io.StringIO(text))]
    assert table == [("'=1+1", "'@cmd"), ("'=1+1", "a\u2028b"), ("'=1+1", "-3")]
    api.request("GET", "/v1/runs/nothing/export", 404)


@pytest.mark.parametrize("text", ["=1", "+1", "-1+2", "@a", "\t1", "\r1", "  =1", "＝1", "-1\n=2"])
def test_what_could_start_a_formula_is_quoted(text):
    assert cell(text) == "'" + text


def test_grading_gives_verdicts_in_order_and_makes_no_run(sqlite_api):
    items = [{"id": n, "answer": n, "response": rf"\boxed{{{n - n % 2}}}"} for n in range(150)]
    verdicts = sqlite_api.post("/v1/grade", {"items": items})["verdicts"]
    assert [(v["id"], v["verdict"] == "correct") for v in verdicts] == [
        (n, n % 2 == 0) for n in range(150)
    ]
    assert sqlite_api.get("/v1/runs") == []
    sqlite_api.judge.outcome = lambda job: Failed(error="no such model")
    assert "no such model" in sqlite_api.post("/v1/grade", {"items": items}, 424)["detail"]
