import csv
import io
from collections import Counter

import pytest

from tests.api.deployment import number, problems, solved
from tests.support.servers import until
from tripos.schema.jobs import Blocked, Failed
from tripos.schema.requests import RunRequest
from tripos.suites.cells import SuiteBenchmark

SKILL = {"weak": 5, "good": 19, "best": 20}
"""Of each twenty problems, how many a model solves."""


def by_skill(job):
    return solved(number(job) if number(job) % 20 < SKILL.get(job.model, 20) else -1)


def suite(models=("weak", "best"), **more):
    benchmarks = [
        {"label": "a", "problems": problems(20)},
        {"label": "b", "problems": problems(10, start=20), "repeat": 2},
    ]
    return {"name": "s", "models": list(models), "benchmarks": benchmarks} | more


def finish(api, request):
    name = api.post("/v1/suites", request, 202)["name"]
    return rested(api, name)


def rested(api, name):
    def at_rest():
        state = api.get(f"/v1/suites/{name}/state")
        return state["status"] != "running" and not state["in_flight"]

    until(at_rest, every=0.02)
    return api.get(f"/v1/suites/{name}")


def cells(table, field):
    return {row["label"]: [cell[field] for cell in row["cells"].values()] for row in table["rows"]}


@pytest.fixture
def one(sqlite_api):
    sqlite_api.solver.outcome = by_skill
    return sqlite_api


def test_a_suite_gives_its_table_and_pays_only_for_what_is_new(api):
    api.solver.outcome = by_skill
    table = finish(api, suite())
    assert table["status"] == "finished"
    assert cells(table, "accuracy") == {"weak": [0.25, 0.5], "best": [1, 1]}
    assert [row["mean"] for row in table["rows"]] == [0.375, 1]
    assert cells(table, "best") == {"weak": [False, True], "best": [True, True]}
    assert cells(table, "tokens")["weak"] == [2000, 2000]
    cell = table["rows"][0]["cells"]["b"]
    assert cell["interval"] == api.summary(cell["run"])["interval"]
    for metric, figures in (("pass@2", "pass_at_k"), ("maj@2", "maj_at_k")):
        other = api.get("/v1/suites/s/table", metric=metric)["rows"][0]
        assert other["cells"]["b"]["score"] == api.summary(cell["run"])[figures]["2"]
        assert other["cells"]["a"]["score"] is other["mean"] is None
        assert "needs 2 repeats" in other["cells"]["a"]["notes"][0]

    larger = suite(["weak", "good", "best"])
    plan = api.post("/v1/suites/plan", larger)
    assert (plan["attempts"], plan["stored"]) == (120, 80)
    assert Counter(cell["action"] for cell in plan["cells"]) == {"keep": 4, "create": 2}
    assert cells(finish(api, larger), "best")["good"] == [True, True]
    assert Counter(job.model for job in api.solver.jobs) == {"weak": 40, "good": 40, "best": 40}
    assert [each["name"] for each in api.get("/v1/suites")] == ["s"]


def test_every_setting_of_a_run_is_a_key_of_a_suite():
    assert set(RunRequest.model_fields) - set(SuiteBenchmark.model_fields) == {"name", "resume"}


def test_a_benchmark_overrules_a_model_aloud_and_tags_add_up(one):
    request = suite(
        [{"model": "best", "temperature": 1, "tags": {"step": 2}}],
        defaults={"temperature": 0.5, "top_p": 0.9, "tags": {"team": "x"}},
    )
    request["benchmarks"][1]["temperature"] = 0
    started = one.post("/v1/suites", request, 202)
    assert "both set `temperature`" in started["warnings"][0]
    a, b = (one.summary(run)["settings"] for run in cells(started, "run")["best"])
    assert (a["temperature"], b["temperature"], b["top_p"]) == (1, 0, 0.9)
    assert b["tags"] == {"team": "x", "step": "2"}


def test_a_cell_takes_up_a_plain_run_but_never_changes_another_cells(one):
    plain = one.run(problems(20), model="best", subsample=5)
    assert cells(finish(one, suite(["best"])), "run")["best"][0] == plain["id"]
    assert len(one.solver.jobs) == 40

    judges = [{"model": "best", "judge": judge} for judge in ("exact", "cascade")]
    other = finish(one, suite(judges, name="t"))
    assert cells(other, "run")["best judge=cascade"][0] == plain["id"]
    assert one.summary(plain["id"])["settings"]["judge"] == "cascade"
    assert "On a and b, the judges differ: best judge=exact has judge=exact" in other["warnings"][0]
    assert cells(finish(one, suite(judges, name="t")), "run") == cells(other, "run")
    assert len(one.solver.jobs) == 40


@pytest.mark.parametrize(("repeat", "to_pay"), [(1, 0), (3, 10)])
def test_another_suites_responses_are_copied_and_not_paid_for_again(api, repeat, to_pay):
    api.solver.outcome = by_skill
    first = finish(api, suite(["weak"]))
    other = suite(["weak"], name="t")
    other["benchmarks"][1]["repeat"] = repeat
    plan = api.post("/v1/suites/plan", other)
    assert (plan["cells"][1]["action"], plan["attempts"] - plan["stored"]) == ("copy", to_pay)
    judged = sum(len(job.items) for job in api.judge.jobs)
    table = finish(api, other)
    assert (table["status"], cells(table, "accuracy")) == ("finished", {"weak": [0.25, 0.5]})
    assert len(api.solver.jobs) - 40 == sum(len(j.items) for j in api.judge.jobs) - judged == to_pay
    attempts = api.attempts(cells(table, "run")["weak"][1], transcripts=True)
    assert len(attempts) == 10 * repeat
    assert (attempts[0]["response"], len(attempts[0]["messages"])) == ("\\boxed{20}", 1)
    assert api.get("/v1/suites/s")["rows"] == first["rows"]


def test_a_changed_judge_costs_no_call_and_like_cells_are_paid_once(one):
    twice = [{"model": "best", "label": label} for label in "xy"]
    assert "share their runs" in one.post("/v1/suites", suite(twice), 202)["warnings"][0]
    first = rested(one, "s")
    again = finish(one, suite(twice, defaults={"judge": "exact"}))
    assert cells(again, "run") == cells(first, "run")
    assert len(one.solver.jobs) == again["counts"]["total"] == 40


def test_one_models_trouble_marks_its_cells_and_leaves_the_others(one):
    def outcome(job):
        if job.model == "weak":
            return Blocked(reason="The server is down.")
        return Failed(error="Broken.") if number(job) == 3 else by_skill(job)

    one.solver.outcome = outcome
    table = finish(one, suite())
    assert table["status"] == "paused"
    assert cells(table, "status") == {"weak": ["paused"] * 2, "best": ["finished"] * 2}
    text = one.http.get("/v1/suites/s/table?format=text").text
    assert "! weak on a and b: unfinished (paused), with 0 of 20 attempts done." in text
    assert "! best on a: 1 failed and left out of the score, though" in text
    assert table["rows"][0]["mean"] is None

    one.solver.outcome = by_skill
    assert cells(finish(one, suite()), "notes") == {"weak": [[], []], "best": [[], []]}


def test_a_budget_covers_all_cells_together(api):
    table = finish(api, suite(token_budget=2500))
    assert table["status"] == "paused"
    assert 25 <= len(api.solver.jobs) <= 25 + 4 * api.slots
    assert any("budget of suite s, 2,500 tokens" in (c["message"] or "") for c in table["cells"])
    paid = len(api.solver.jobs)
    assert finish(api, suite(token_budget=2500))["status"] == "paused"
    assert len(api.solver.jobs) == paid

    api.post("/v1/suites/s/resume", {"token_budget": None})
    assert rested(api, "s")["status"] == "finished"
    assert len(api.solver.jobs) == 80


def test_a_deleted_run_is_a_missing_cell_and_a_deleted_suite_leaves_its_runs(one):
    gone = cells(finish(one, suite()), "run")["best"][0]
    one.request("DELETE", f"/v1/runs/{gone}", 204)
    table = one.get("/v1/suites/s")
    assert cells(table, "status")["best"] == ["missing", "finished"]
    assert (table["status"], table["rows"][1]["mean"]) == ("incomplete", None)
    one.request("DELETE", "/v1/suites/s", 204)
    one.request("GET", "/v1/suites/s", 404)
    assert len(one.get("/v1/runs")) == 3


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"models": ["a", {"model": "b", "solver": "nope"}]}, "models[1].solver: No worker has"),
        ({"models": ["a", "a"]}, "models[1].label: 'a' is a duplicate"),
        ({"models": [{"model": "a", "base_url": "x"}]}, "models.0.base_url"),
        ({"benchmarks": ["demo", "problems.jsonl"]}, "benchmarks[1].source: a request names a"),
        ({"benchmarks": ["demo", "nope"]}, "benchmarks[1]: there is no data set"),
        ({"benchmarks": [{"label": "x"}]}, "benchmarks[0]: give it a `source`"),
        ({"benchmarks": [{"source": "demo", "problems_hash": "0"}]}, "benchmarks[0].problems_hash"),
        ({"cells": [{"row": "nobody", "column": "a"}]}, "cells[0].row"),
        ({"models": ["a", {"model": "b", "against": "nothing"}]}, "models[1] on a: There is no"),
    ],
)
def test_a_faulty_suite_is_refused_whole_by_key(one, change, told):
    assert told in one.post("/v1/suites", suite() | change, 422)["detail"]
    assert one.get("/v1/runs") == one.get("/v1/suites") == one.solver.jobs == []


def test_any_runs_make_a_table_which_warns_of_unlike_problems(one):
    made = [
        one.run(problems(20), model="weak", source="test", tags={"step": 1}),
        one.run(problems(20)[::-1], model="best", name="mine", tags={"step": 2}),
        one.run(problems(10, start=20), model="weak", source="test", tags={"step": 1}),
        one.run(problems(10, start=20), model="best", subsample=4, tags={"step": 2}),
        one.run(problems(20), model="best", temperature=1),
    ]
    table = one.get("/v1/table", run=[run["id"] for run in made[:4]])
    assert table["benchmarks"] == ["test", "test-2"]
    assert cells(table, "accuracy") == {"weak": [0.25, 0.5], "best": [1, 1]}
    assert cells(table, "best")["weak"] == [False, True]
    [warning] = table["warnings"]
    assert warning.startswith("On test-2, the problems differ: weak has 10, best has 4")
    assert one.get("/v1/table", tag="step") == table
    assert len(one.get("/v1/runs", tag=["step=1", "step=2"])) == 4
    assert [run["id"] for run in one.get("/v1/runs", tag="step=2", source="mine")] == [
        made[1]["id"]
    ]
    one.request("GET", "/v1/table?tag=step=3", 404)


def test_runs_of_one_model_on_one_source_get_a_row_each(one):
    made = [one.run(problems(5), model="m", temperature=t) for t in (0, 1, 1)]
    table = one.get("/v1/table", run=[run["id"] for run in made])
    assert sorted(run for [run] in cells(table, "run").values()) == sorted(r["id"] for r in made)
    assert table["rows"][0]["label"] == "m temperature=0.0"


def test_a_numeric_tag_gives_curves_in_its_order(one):
    models = [
        {"model": model, "tags": {"step": step, "data": "x"}}
        for model, step in (("best", "1e3"), ("weak", 20), ("good", 100))
    ]
    curves = finish(one, suite([*models, "base"]))["curves"]
    assert [(c["tag"], c["benchmark"]) for c in curves] == [("step", b) for b in (None, "a", "b")]
    [series] = curves[1]["series"]
    assert [(p["x"], p["score"]) for p in series["points"]] == [(20, 0.25), (100, 0.95), (1000, 1)]
    assert list(cells(one.get("/v1/suites/s/table", tag="step=20"), "run")) == ["weak"]
    assert "Mean by step" in one.http.get("/v1/suites/s/report").text


def test_a_label_stays_text_in_every_format(one):
    label = "=[a_b] & 5% | <i>\\x{$#~^}*"
    finish(one, suite([{"model": "best", "label": label}, {"model": "weak", "label": "β--1\n2"}]))
    text, markdown, latex, sheet = (
        one.http.get("/v1/suites/s/table", params={"format": format, "usage": True}).text
        for format in ("text", "markdown", "latex", "csv")
    )
    assert label in text
    assert r"| =\[a_b\] \& 5% \| \<i\>\\x{\$#\~^}\* | **100.0** (" in markdown
    assert (
        r"={[}a\_b{]} \& 5\% \textbar{} \textless{}i\textgreater{}\textbackslash{}x\{\$\#"
        r"\textasciitilde{}\textasciicircum{}\}{*}"
    ) in latex
    assert r"\textbf{100.0}" in latex and r"$\beta$-{}-1 2 & " in latex
    best, weak = csv.DictReader(io.StringIO(sheet))
    assert (best["label"], float(weak["mean"]), weak["a tokens"]) == ("'" + label, 0.375, "2000")
    assert "<i>" not in one.http.get("/v1/suites/s/report").text
