"""A problem is corrected or dropped once, in every run, and no model is asked again."""

from tests.api.deployment import number, problems, solved
from tripos.schema.jobs import Blocked

ROWS = [*problems(3), {"id": "p3", "problem": "Say 3.", "answer": "1003"}]


def add(api, run, **correction):
    change = api.post(f"/v1/runs/{run}/errata", {"problem_id": "p3", **correction})
    return change["errata"][0], [api.wait(each) for each in change["runs"]]


def remove(api, erratum):
    return [api.wait(run) for run in api.request("DELETE", f"/v1/errata/{erratum['id']}")["runs"]]


def test_a_corrected_reference_holds_in_every_run_now_and_later_until_it_is_undone(api):
    api.run(ROWS, name="a", repeat=2)
    api.run([row | {"id": None} for row in reversed(ROWS)], name="b", model="other")
    api.run(problems(2), name="apart")
    erratum, changed = add(api, "a", answer="3", reason="A slip of the pen.")
    assert (erratum["was"], erratum["problem"]) == ("1003", "Say 3.")
    assert [(run["name"], run["status"], run["accuracy"]) for run in changed] == [
        ("a", "finished", 1),
        ("b", "finished", 1),
    ]
    assert len(api.solver.jobs) == 8 + 4 + 2
    later = api.run(ROWS, name="later")
    again = api.run(ROWS, name="a", repeat=3)
    for run in (*changed, later, again):
        assert run["accuracy"] == 1
        assert "Errata apply: 1 reference is corrected." in run["warnings"]
    assert len(api.attempts("a", problem_id="p3")[0]["earlier"]) == 1
    assert api.get("/v1/errata", run="b")["errata"][0]["problem_id"] == "1"
    assert [(run["accuracy"], run["warnings"]) for run in remove(api, erratum)] == [(0.75, [])] * 3
    assert api.attempts("later")[3]["answer"] == "1003"


def test_a_dropped_problem_leaves_every_figure_but_the_cost_and_comes_back_whole(api):
    before = api.run(ROWS, name="a", repeat=2)
    attempts = api.attempts("a")
    erratum, [dropped] = add(api, "a", drop=True)
    assert (dropped["problems"], dropped["counts"]["total"], dropped["accuracy"]) == (3, 6, 1)
    assert (dropped["usage"], dropped["losses"]) == (before["usage"], {})
    assert api.attempts("a") == attempts[:6]
    assert api.run(ROWS, name="a", repeat=2)["counts"] == dropped["counts"]
    later = api.run(ROWS, name="later")
    assert (later["status"], later["counts"]["total"], len(api.solver.jobs)) == ("finished", 3, 11)
    assert len(api.get("/v1/runs/later/problem", id="p0")["runs"]) == 2

    restored, unsolved = remove(api, erratum)
    assert (restored["counts"], restored["usage"]) == (before["counts"], before["usage"])
    assert api.attempts("a") == attempts
    assert (unsolved["status"], unsolved["counts"]["pending"]) == ("paused", 1)
    assert len(api.solver.jobs) == 11


def test_a_dropped_problem_comes_back_under_the_runs_present_grader(sqlite_api):
    api = sqlite_api
    api.run(ROWS, name="a")
    erratum, _ = add(api, "a", drop=True)
    api.post("/v1/runs/a/rejudge", {"judge": "exact"})
    assert api.wait("a")["counts"]["total"] == 3
    remove(api, erratum)
    assert {attempt["decided_by"] for attempt in api.attempts("a")} == {"exact"}


def test_a_stopped_run_is_graded_again_and_stays_stopped(sqlite_api):
    api = sqlite_api
    api.run(ROWS, name="a")
    api.solver.outcome = lambda job: Blocked(reason="No quota.")
    api.run(ROWS, name="a", repeat=2)
    api.solver.outcome, calls = lambda job: solved(number(job)), len(api.solver.jobs)
    _, [paused] = add(api, "a", answer="3")
    assert (paused["status"], paused["message"]) == ("paused", "No quota.")
    assert (paused["counts"]["correct"], len(api.solver.jobs)) == (4, calls)


def test_errata_travel_in_an_export_and_in_a_resolved_suite(sqlite_api):
    api = sqlite_api
    suite = {"name": "t", "models": ["m"], "benchmarks": [{"source": "set", "problems": ROWS}]}
    api.post("/v1/suites", suite, 202)
    api.wait("t-m-set")
    erratum, _ = add(api, "t-m-set", answer="3")
    exported, resolved = api.get("/v1/errata"), api.get("/v1/suites/t/resolved")
    remove(api, erratum)
    assert len(api.post("/v1/errata", exported)["runs"]) == 1
    assert api.post("/v1/errata", exported) == {"errata": [], "runs": []}
    other = {"errata": [erratum | {"answer": "4"}]}
    assert "errata remove" in api.post("/v1/errata", other, 409)["detail"]
    remove(api, erratum)
    api.post("/v1/suites", suite | {"errata": resolved["errata"]}, 202)
    assert (api.wait("t-m-set")["accuracy"], len(api.solver.jobs)) == (1, 4)


def test_an_erratum_that_cannot_apply_is_refused(sqlite_api):
    sqlite_api.run(ROWS, name="a")
    for body, status, words in (
        ({"problem_id": "p3"}, 422, "either"),
        ({"problem_id": "p3", "answer": "3", "drop": True}, 422, "either"),
        ({"problem_id": "p9", "drop": True}, 404, "no problem 'p9'"),
    ):
        assert words in sqlite_api.post("/v1/runs/a/errata", body, status)["detail"]
    sqlite_api.request("DELETE", "/v1/errata/0", 404)
    assert sqlite_api.get("/v1/errata") == {"errata": []}


def test_undoing_an_erratum_keeps_a_review_that_it_had_made_needless(api):
    api.run(ROWS, name="a")
    path = f"/v1/runs/a/attempts/{api.attempts('a')[3]['id']}/review"
    api.request("PUT", path, json={"verdict": "incorrect", "note": "First."})
    api.request("PUT", path, json={"verdict": "correct", "decision": "ab", "overwrite": True})
    for _ in range(2):
        [undone] = remove(api, add(api, "a", answer="3")[0])
        assert undone["accuracy"] == 1
    add(api, "a", answer="3")
    api.request("DELETE", path, params={"decision": "ab"})
    assert api.attempts("a")[3]["review"]["note"] == "First."


def test_problems_that_differ_only_in_pictures_that_were_left_out_share_no_erratum(api):
    rows = [row | {"problem": "Say 3, as in <image1>."} for row in problems(2, start=3)]
    api.run(rows, name="a", no_images=True)
    add(api, "a", answer="5")
    assert [attempt["answer"] for attempt in api.attempts("a")] == ["5", "4"]
    refusal = api.post("/v1/runs/a/errata", {"problem_id": "p4", "drop": True}, 422)
    assert "pictures" in refusal["detail"]
    assert add(api, "a", drop=True)[1][0]["problems"] == 1


def test_a_run_whose_every_problem_is_dropped_has_no_score(sqlite_api):
    sqlite_api.run(ROWS[3:], name="a")
    _, [emptied] = add(sqlite_api, "a", drop=True)
    assert (emptied["status"], emptied["accuracy"]) == ("finished", None)
    assert sqlite_api.run(ROWS[3:], name="b")["accuracy"] is None
    for page in ("/", "/runs/a"):
        assert sqlite_api.http.get(page).status_code == 200
