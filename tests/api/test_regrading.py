"""A response is paid for once, whatever becomes of its reference, its file or its grader."""

from urllib.parse import unquote

from tests.api.deployment import Deployment, number, problems, solved
from tripos.broker.progress import record_step
from tripos.runtime.settings import Settings
from tripos.schema.grade import Judgement, Verdict, decision_of
from tripos.schema.jobs import Blocked, Failed, Judged
from tripos.schema.usage import Usage


def again(api, rows, **settings):
    body = {"problems": rows, "resume": True, "source": "set", **settings}
    response = api.http.post("/v1/runs", json=body)
    assert response.status_code == 202, response.text
    said = response.headers["Tripos-Submission"], unquote(response.headers["Tripos-Changes"])
    return *said, api.wait(response.json()["id"])


def with_answer(rows, at, answer):
    return [row | {"answer": answer} if n == at else row for n, row in enumerate(rows)]


def review(api, attempt, run="set", **decision):
    return api.request("PUT", f"/v1/runs/{run}/attempts/{attempt['id']}/review", json=decision)


def scored(score):
    verdict = Verdict(verdict=decision_of(score), score=score, reason="So.", decided_by="mine")
    return Judgement(verdict=verdict)


def test_a_corrected_reference_grades_only_its_problem_again(api):
    rows = problems(4)
    assert again(api, with_answer(rows, 2, "99"), repeat=2)[2]["accuracy"] == 0.75
    api.judge.jobs.clear()
    kind, said, summary = again(api, rows, repeat=2)
    assert (kind, summary["name"], summary["accuracy"]) == ("rejudged", "set", 1)
    assert said == "Problems whose reference changed, which are graded again: 1."
    assert (len(api.solver.jobs), sum(len(job.items) for job in api.judge.jobs)) == (8, 2)
    first, _ = api.attempts("set", only="changed")
    [earlier] = first["earlier"]
    assert (first["answer"], first["score"], summary["changed"]) == ("2", 1, 2)
    assert (earlier["answer"], earlier["verdict"], earlier["score"]) == ("99", "incorrect", 0)
    assert again(api, rows, repeat=2)[0] == "resumed"
    assert again(api, with_answer(rows, 0, "99"), repeat=2)[2]["changed"] == 2


def test_an_added_problem_is_the_only_one_paid_for_even_if_it_shifts_the_ids(api):
    rows = [{"problem": f"Say {n}.", "answer": n} for n in range(5)]
    again(api, rows[1:4])
    review(api, api.attempts("set")[0], verdict="incorrect", note="Luck.")
    kind, said, summary = again(api, [rows[0], rows[3], rows[1], rows[2], rows[4]])
    assert (kind, said, summary["name"]) == ("extended", "Problems added: 2.", "set")
    assert sorted(map(number, api.solver.jobs)) == [0, 1, 2, 3, 4]
    listed = [(a["problem_id"], a["extracted"], a["score"]) for a in api.attempts("set")]
    assert listed == [("1", "0", 1), ("2", "3", 1), ("3", "1", 0), ("4", "2", 1), ("5", "4", 1)]


def test_an_edited_or_removed_problem_makes_a_new_run_of_the_stored_responses(api):
    rows = problems(4)
    again(api, with_answer(rows, 0, "99"))
    review(api, api.attempts("set")[1], verdict="incorrect")
    kind, said, summary = again(api, [*rows[:2], rows[2] | {"problem": "Say 2, please."}])
    assert (kind, summary["name"], summary["changed"]) == ("created", "set-2", 1)
    assert said.startswith("Responses reused from run set: 2. Problems whose reference changed")
    assert [a["score"] for a in api.attempts("set-2")] == [1, 0, 1]
    assert [a["score"] for a in api.attempts("set")] == [0, 0, 1, 1]
    assert len(api.solver.jobs) == 5


def test_a_small_run_is_not_extended_with_what_a_larger_one_has_paid_for(sqlite_api):
    api, rows = sqlite_api, problems(4)
    again(api, rows, repeat=3, model="m")
    again(api, rows, subsample=1, model="m")
    suite = {"name": "t", "models": ["m"], "benchmarks": [{"source": "set", "problems": rows}]}
    api.post("/v1/suites", suite, 202)
    assert api.wait(api.get("/v1/suites/t")["cells"][0]["run"])["counts"]["correct"] == 4
    assert again(api, rows, repeat=2, model="m")[2]["counts"]["correct"] == 8
    assert len(api.solver.jobs) == 12


def test_a_copy_that_names_no_model_keeps_that_of_its_responses(tmp_path):
    with Deployment(Settings(home=tmp_path)) as api:
        again(api, problems(2), model="m")
    with Deployment(Settings(home=tmp_path), slots=0) as api:
        copy = api.submit(problems(2, start=1), source="set", resume=True)
        assert (copy["counts"]["correct"], copy["settings"]["model"]) == (1, "m")


def test_a_new_name_or_another_model_reuses_nothing(sqlite_api):
    for settings in ({}, {"name": "fresh"}, {"model": "other"}, {"tags": {"step": "2"}}):
        assert again(sqlite_api, problems(2), **settings)[:2] == ("created", "")
    assert len(sqlite_api.solver.jobs) == 8


def test_lifting_a_filter_leaves_the_filtered_run_as_it_was(sqlite_api):
    rows = problems(2, subject="Algebra") + problems(2, start=2, subject="Geometry")
    again(sqlite_api, rows, subjects=["Algebra"])
    assert again(sqlite_api, rows)[2]["name"] == "set-2"
    assert (sqlite_api.summary("set")["problems"], len(sqlite_api.solver.jobs)) == (2, 4)


def test_a_review_that_only_agreed_with_the_grade_lapses_with_its_reference(api):
    wrong = with_answer(with_answer(problems(2), 0, "98"), 1, "99")
    again(api, wrong)
    agreed, overruled = api.attempts("set")
    review(api, agreed, verdict="incorrect", note="It is not 98.")
    review(api, overruled, score=0.5)
    again(api, problems(2))
    assert [(a["score"], a["decided_by"]) for a in api.attempts("set")] == [
        (1, "rules"),
        (0.5, "human"),
    ]
    again(api, wrong)
    assert api.attempts("set")[0]["review"]["note"] == "It is not 98."


def test_a_command_for_one_run_retries_a_cells_failures_in_a_copy(sqlite_api):
    api, rows = sqlite_api, problems(3)
    api.solver.outcome = lambda job: solved(number(job)) if number(job) else Failed(error="500")
    suite = {"name": "t", "models": ["m"], "benchmarks": [{"source": "set", "problems": rows}]}
    api.post("/v1/suites", suite, 202)
    cell = api.wait("t-m-set")
    api.solver.outcome = lambda job: solved(number(job))
    copy = again(api, rows, model="m")[2]
    assert (copy["counts"]["correct"], cell["counts"]["failed"]) == (3, 1)
    assert api.summary("t-m-set")["counts"] == cell["counts"]
    assert (again(api, rows, model="m")[2]["id"], len(api.solver.jobs)) == (copy["id"], 4)


def test_a_command_for_one_run_never_changes_a_suites_cell(api):
    def suite(rows):
        body = {
            "name": "table",
            "models": ["m"],
            "benchmarks": [{"source": "set", "problems": rows}],
        }
        api.post("/v1/suites", body, 202)
        return api.wait("table-m-set")

    rows = with_answer(problems(2), 0, "99")
    before = suite(rows)
    assert again(api, rows, model="m")[2]["id"] == before["id"]
    for change in ({"repeat": 3}, {"judge": "exact"}):
        assert again(api, rows, model="m", **change)[2]["id"] != before["id"]
    assert again(api, problems(2), model="m")[2]["accuracy"] == 1
    assert api.summary("table-m-set")["counts"] == before["counts"]
    assert (suite(problems(2))["counts"]["total"], len(api.solver.jobs)) == (2, 6)


def test_a_suite_grades_a_corrected_reference_again_in_its_own_run(api):
    for rows, accuracy in ((with_answer(problems(2), 0, "99"), 0.5), (problems(3), 1)):
        body = {"name": "t", "models": ["m"], "benchmarks": [{"source": "set", "problems": rows}]}
        changes = api.post("/v1/suites", body, 202)["changes"]
        assert api.wait("t-m-set")["accuracy"] == accuracy
    assert changes == [
        "set: Problems added: 1.",
        "set: Problems whose reference changed, which are graded again: 1.",
    ]
    assert (len(api.get("/v1/runs")), len(api.solver.jobs)) == (1, 3)


def test_partial_credit_is_stored_listed_and_exported(api):
    scores = {"0": 1.0, "1": 0.25, "2": None}
    api.judge.outcome = lambda job: Judged(judgements=[scored(scores[i.answer]) for i in job.items])
    counts = api.run(problems(3))["counts"]
    assert (counts["correct"], counts["incorrect"], counts["undecided"]) == (1, 1, 1)
    assert [a["score"] for a in api.attempts("run")] == [1, 0.25, None]
    reviewed = review(api, api.attempts("run")[2], run="run", score=0.5)
    assert (reviewed["verdict"], reviewed["score"], reviewed["machine_score"]) == (
        "incorrect",
        0.5,
        None,
    )
    header, _, second, _ = api.http.get("/v1/runs/run/export?format=csv").text.splitlines()
    assert dict(zip(header.split(","), second.split(","), strict=True))["score"] == "0.25"


def test_a_judge_models_replies_are_stored_as_they_come_and_counted_once(api):
    async def first_try(job):
        record_step({"points": 7}, Usage(calls=1, completion_tokens=5))
        return Blocked(reason="No quota.", usage=Usage(calls=1, completion_tokens=5))

    api.judge.outcome = first_try
    assert api.run(problems(1), judge="llm")["judge_usage"]["completion_tokens"] == 5
    api.judge.outcome = lambda job: Judged(judgements=[scored(1)], usage=Usage(calls=1))
    api.post("/v1/runs/run/resume")
    summary = api.wait("run")
    assert (summary["judge_usage"]["calls"], summary["usage"]["calls"]) == (2, 1)
    assert api.judge.jobs[-1].steps == [{"points": 7}]


def test_a_logs_failed_request_is_a_failed_attempt_that_no_retry_solves(api):
    repeats = [
        {"harness_usage": {"calls": 1, "completion_tokens": 9}},
        {"harness_error": "HTTP 500"},
    ]
    rows = problems(1, responses=[r"\boxed{0}", ""], metadata={"_repeats": repeats})
    summary = api.run(rows, solver="recorded")
    assert (summary["counts"]["failed"], summary["usage"]["completion_tokens"]) == (1, 9)
    api.post("/v1/runs/run/retry")
    assert api.wait("run")["counts"] == summary["counts"]
    assert api.attempts("run")[1]["error"] == "HTTP 500"


def test_a_decision_on_an_answer_covers_repeats_that_come_later(api):
    api.solver.outcome = lambda job: solved(714)
    again(api, problems(1), repeat=2)
    review(api, api.attempts("set")[0], verdict="correct", same_answer=True)
    assert again(api, problems(1), repeat=12)[2]["counts"]["correct"] == 12
    last = api.attempts("set")[-1]
    path = f"/v1/runs/set/attempts/{last['id']}/review"
    api.request("DELETE", path, params={"decision": last["review"]["decision"]})
    assert api.summary("set")["counts"]["incorrect"] == 12


def test_undoing_a_decision_brings_back_what_it_replaced(api):
    api.solver.outcome = lambda job: solved(714)
    again(api, problems(1), repeat=3)
    first = api.attempts("set")[0]
    review(api, first, verdict="incorrect", note="Mine.")
    for _ in range(2):
        review(api, first, verdict="correct", same_answer=True, decision="ab")
    assert api.summary("set")["counts"]["correct"] == 3
    api.request("DELETE", f"/v1/runs/set/attempts/{first['id']}/review?decision=ab")
    assert [a["review"] and a["review"]["note"] for a in api.attempts("set")] == [
        "Mine.",
        None,
        None,
    ]
