import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.api.deployment import Deployment, problems
from tripos.runtime.settings import Settings


def decide(api, attempt, verdict="correct", status=200, run="run", **fields):
    path = f"/v1/runs/{run}/attempts/{attempt['id']}/review"
    return api.request("PUT", path, status, json={"verdict": verdict, **fields})


def undo(api, attempt, status=200, **params):
    path = f"/v1/runs/run/attempts/{attempt['id']}/review"
    return api.request("DELETE", path, status, params=params)


def doubtful_and_sure(api):
    rounded = problems(10, answer="2/3", response=r"\boxed{0.6667}")
    api.run(rounded + problems(20, 10, answer="1", response=r"\boxed{1}"), solver="recorded")


def test_one_decision_covers_an_answer_but_no_other_persons_review(api):
    responses = [rf"\boxed{{{answer}}}" for answer in ("0.5", "1/2", "2/4", "9")]
    api.run(problems(2, answer="7", responses=responses), solver="recorded")
    first, second, third, *_ = api.attempts("run")
    decide(api, second, "incorrect", note="Mine.")
    decide(api, second, status=409, overwrite=False)
    decision = decide(api, first, same_answer=True)["review"]["decision"]
    assert [a["id"] for a in api.attempts("run", verdict="correct")] == [first["id"], third["id"]]
    undo(api, third, decision=decision)
    assert [a["review"]["note"] for a in api.attempts("run", only="reviewed")] == ["Mine."]
    undo(api, second, 409, decision=decision)


def test_only_blind_decisions_in_the_order_drawn_count(api):
    doubtful_and_sure(api)
    for attempt in api.attempts("run", only="to_review"):
        decide(api, attempt, "incorrect")
    assert api.post("/v1/runs/run/audit", {"size": 30})["audit"]["reviewed"] == 0
    first, *rest = sample = api.attempts("run", only="to_audit")
    assert [attempt["review"] for attempt in sample] == [None] * 30
    exported = api.http.get("/v1/runs/run/export?only=to_audit").text.splitlines()
    assert [json.loads(line)["id"] for line in exported] == [attempt["id"] for attempt in sample]
    for attempt in rest:
        decide(api, attempt, blind=True)
    audit = api.summary("run")["audit"]
    assert (audit["reviewed"], audit["waiting"], audit["corrected_accuracy"]) == (0, 29, None)
    decide(api, first, blind=True)
    decide(api, first, "incorrect", blind=False)
    summary = api.summary("run")
    assert (summary["audit"]["accepted"], summary["audit"]["false_accepts"]) == (30, 0)
    assert summary["counts"]["incorrect"] >= 10


def test_a_program_that_clears_the_queue_leaves_the_audit_to_be_done(sqlite_api):
    api = sqlite_api
    doubtful_and_sure(api)
    api.post("/v1/runs/run/audit", {"size": 30, "seed": 1})
    assert api.attempts("run", only="to_audit")[0]["answer"] == "1"
    for attempt in api.attempts("run", only="to_review"):
        decide(api, attempt, "incorrect")
    sample = api.attempts("run", only="to_audit")
    assert len(sample) == 30
    for attempt in sample:
        decide(api, attempt)
    assert api.summary("run")["audit"]["reviewed"] == 30


def test_no_sample_is_drawn_from_a_part_of_a_run_that_is_being_judged_again(sqlite_api):
    doubtful_and_sure(sqlite_api)
    sqlite_api.judge.hold()
    sqlite_api.post("/v1/runs/run/rejudge")
    assert "judged again" in sqlite_api.post("/v1/runs/run/audit", status=409)["detail"]
    sqlite_api.judge.release()


def test_a_stored_audit_with_a_gap_keeps_its_figures(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "released/0.1.0/tripos.db", tmp_path)
    with closing(sqlite3.connect(tmp_path / "tripos.db")) as db, db:
        # As if the last of the four drawn, which has no review, had come first and been skipped.
        db.execute("UPDATE attempts SET drawn = (drawn + 1) % 4")
    with Deployment(Settings(home=tmp_path)) as api:
        assert api.summary("solved")["audit"]["reviewed"] == 3
        [skipped] = api.attempts("solved", only="to_audit")
        decide(api, skipped, run="solved")
        assert api.summary("solved")["audit"]["reviewed"] == 4


def test_ratings_that_cover_a_file_are_its_audit_and_change_no_score(sqlite_api):
    def rated(*ratings):
        return [
            row | {"response": rf"\boxed{{{row['answer']}}}", "metadata": {"human_score": rating}}
            for row, rating in zip(problems(4), ratings, strict=True)
        ]

    summary = sqlite_api.run(rated(1, 1, 0.5, 0), solver="recorded", name="all")
    audit = summary["audit"]
    assert (summary["accuracy"], summary["reviewed"], audit["reviewed"]) == (1, 0, 4)
    assert (audit["bias"]["value"], audit["corrected_accuracy"]["value"]) == (0.375, 0.625)
    assert sqlite_api.run(rated(1, None, 0.5, 0), solver="recorded", name="some")["audit"] is None
    sqlite_api.post("/v1/runs/some/audit")
    assert [a["problem_id"] for a in sqlite_api.attempts("some", only="to_audit")] == ["p1"]
