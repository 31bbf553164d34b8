"""No figure, finding or mark is surer than its attempts allow."""

import csv
import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from scipy import stats

from tests.api.deployment import Deployment, by_the_rules, number, problems, solved
from tests.support.servers import until
from tripos.runtime.settings import Settings
from tripos.schema.grade import Judgement, Verdict
from tripos.schema.jobs import Failed, Judged
from tripos.schema.served import Served
from tripos.schema.usage import Usage


@pytest.fixture
def api(sqlite_api):
    return sqlite_api


def recorded(api, name, rows, responses, **settings):
    rows = [row | {"responses": each} for row, each in zip(rows, responses, strict=True)]
    return api.run(rows, solver="recorded", name=name, **settings)


def answering(rows, right):
    return [[rf"\boxed{{{row['answer'] if right(n) else -1}}}"] for n, row in enumerate(rows)]


def wilson(right, of):
    return tuple(stats.binomtest(right, of).proportion_ci(method="wilson"))


def steady_and_flaky(job):
    """The first solves 80%. The second breaks on the hard 40%, and solves the rest."""
    if job.model == "flaky" and number(job) % 10 >= 6:
        return Failed(error="The stream broke.")
    return solved(number(job) if number(job) % 10 < 8 else -1)


def test_failures_flatter_no_interval_finding_mark_or_ranking(api):
    api.solver.outcome = steady_and_flaky
    api.run(problems(100), model="steady", name="steady")
    flaky = api.run(problems(100), model="flaky", name="flaky", against="steady", max_drop=5)
    assert flaky["accuracy"] == 1
    assert flaky["interval"] == pytest.approx([wilson(60, 100)[0], 1])
    assert (flaky["gate"]["outcome"], flaky["gate"]["incomplete"]) == ("not_shown", True)

    compared = api.get("/v1/compare", a="steady", b="flaky", max_drop=5)
    assert compared["interval"][0] < -0.2 and compared["interval"][1] > 0.2
    assert (compared["outcome"], compared["incomplete"]) == ("not_shown", True)
    assert "tripos retry" in compared["to_settle"]["advice"]
    assert api.get("/v1/compare", a="flaky", b="steady", max_drop=5)["outcome"] == "not_shown"

    for metric in ("accuracy", "pass@1", "maj@1"):
        rows = api.get("/v1/table", run=["steady", "flaky"], metric=metric)["rows"]
        assert [(row["best"], *(c["best"] for c in row["cells"].values())) for row in rows] == [
            (True, True),
            (False, False),
        ]
        assert rows[1]["interval"] == pytest.approx(flaky["interval"], abs=1e-6)
    page = api.http.get("/?sort=best").text
    assert page.index(">steady</a>") < page.index(">flaky</a>")


def test_a_baseline_s_failures_do_not_let_a_run_pass(api):
    api.solver.outcome = steady_and_flaky
    api.run(problems(100), model="flaky", name="flaky")
    steady = api.run(problems(100), model="steady", against="flaky", max_drop=10)
    assert (steady["gate"]["outcome"], steady["counts"]["pending"]) == ("not_shown", 0)


def test_the_slow_attempts_of_a_cancelled_run_could_have_been_wrong(api):
    api.run(problems(60), model="whole", name="whole")
    api.solver.hold(lambda job: number(job) % 2)
    api.add_worker("solver", 60)
    run = api.submit(problems(60), model="cut", name="cut")["id"]
    until(lambda: api.summary(run)["counts"]["correct"] == 30)
    summary = api.post(f"/v1/runs/{run}/cancel")
    assert summary["accuracy"] == 1 and summary["interval"][0] < 0.5
    compared = api.get("/v1/compare", a="whole", b="cut", max_drop=15)
    assert (compared["outcome"], compared["incomplete"]) == ("not_shown", True)
    assert [row["best"] for row in api.get("/v1/table", run=["whole", "cut"])["rows"]] == [1, 0]
    api.solver.release()


def by_the_response(job):
    """Each response is its own score, or `?` for none."""

    if job.task == "controls":
        return by_the_rules(job)

    def verdict(text):
        score = None if text == "?" else float(text)
        decision = "undecided" if score is None else "correct" if score == 1 else "incorrect"
        return Verdict(verdict=decision, score=score, extracted=text, reason="", decided_by="mine")

    return Judged(judgements=[Judgement(verdict=verdict(item.response)) for item in job.items])


def test_partial_credit_reaches_summaries_comparisons_gates_and_tables(api):
    api.judge.outcome = by_the_response
    rows = problems(40, subject="Algebra")
    high = recorded(api, "high", rows, [["0.75", "0.75"]] * 40)
    assert (high["accuracy"], high["by_subject"]["Algebra"]["accuracy"]) == (0.75, 0.75)
    assert high["partial_credit"] and high["counts"]["incorrect"] == 80
    assert (high["pass_at_k"]["1"], high["rerun_error"]) == (0, 0)
    low = recorded(api, "low", rows, [["0", "0.5"]] * 40, against="high", max_drop=10)
    assert low["gate"]["outcome"] == "worse" and low["gate"]["difference"] <= -0.5
    api.post("/v1/runs/low/resume")
    assert api.wait("low")["rerun_error"] == pytest.approx((0.125 / 80) ** 0.5)

    compared = api.get("/v1/compare", a="high", b="low")
    assert compared["difference"] == -0.5 and compared["p_value"] < 0.001
    table = api.get("/v1/table", run=["high", "low"])
    assert [(row["mean"], row["best"]) for row in table["rows"]] == [(0.75, True), (0.25, False)]
    assert api.get("/v1/runs/low/problems")["problems"][0]["score"] == 0.25
    assert api.http.get("/compare/flip?a=high&b=low&id=p0").status_code == 200


def test_undecided_attempts_make_no_rival_better(api):
    api.judge.outcome = by_the_response
    recorded(api, "unread", problems(50), [["?"]] * 20 + [["1"]] * 30)
    recorded(api, "read", problems(50), [["0"]] * 5 + [["1"]] * 45)
    compared = api.get("/v1/compare", a="unread", b="read")
    assert compared["difference"] == pytest.approx(0.3) and compared["p_value"] == 1
    assert "review the undecided" in compared["to_settle"]["advice"]


@pytest.mark.parametrize("alike", ["text", "cluster"])
def test_copies_and_translations_of_a_problem_are_one_cluster(api, alike):
    rows = [
        {"id": f"{n}-{copy}", "problem": f"Say {n}.", "answer": str(n), "subject": f"s{copy}"}
        | ({"problem": f"Say {n}, {copy}.", "metadata": {"cluster": n}} if alike != "text" else {})
        for copy in range(8)
        for n in range(30)
    ]
    a = recorded(api, "a", rows, answering(rows, lambda n: n % 30 < 15))
    assert (a["problems"], a["clusters"]) == (240, 30)
    assert a["interval"] == pytest.approx(wilson(15, 30))
    assert a["by_subject"]["s3"]["interval"] == pytest.approx(wilson(15, 30))
    b = recorded(api, "b", rows, answering(rows, lambda n: n % 30 < 11), against="a", max_drop=0)
    assert b["gate"]["outcome"] == "not_shown"
    assert api.get("/v1/compare", a="a", b="b")["p_value"] == pytest.approx(0.125)
    table = api.get("/v1/table", run=["a", "b"])["rows"]
    assert table[0]["interval"] == pytest.approx(a["interval"])
    assert table[1]["best"] and table[1]["p_value"] == pytest.approx(0.125)


def test_the_copies_in_a_run_of_an_earlier_format_are_one_cluster(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "released/0.2.0/tripos.db", tmp_path)
    with closing(sqlite3.connect(tmp_path / "tripos.db")) as db, db:
        db.execute("UPDATE problems SET problem = 'Say it.', digest = 'same' WHERE position < 3")
    with Deployment(Settings(home=tmp_path), slots=0) as api:
        summary = api.summary("solved")
    assert summary["clusters"] == summary["problems"] - 2


def test_a_reworded_copy_is_paired_by_id_on_request(api):
    rows = problems(20)
    reworded = [row | {"problem": f"Kindly {row['problem']}"} for row in rows]
    recorded(api, "a", rows, answering(rows, lambda n: True))
    recorded(api, "b", reworded, answering(rows, lambda n: n >= 8))
    refusal = api.request("GET", "/v1/compare?a=a&b=b", 422)
    assert "--pair-by id" in refusal["detail"]
    compared = api.get("/v1/compare", a="a", b="b", pair_by="id")
    assert (compared["shared"], compared["difference"]) == (20, -0.4)
    assert "Kindly" in api.http.get("/compare/flip?a=a&b=b&id=p0&pair_by=id").text


def suite(api):
    def outcome(job):
        right = number(job) % 10 < (9 if job.model == "large" else 3)
        usage = Usage(completion_tokens=100, calls=1, cost=0.5 if job.model == "large" else 0.01)
        ending = "truncated" if job.model == "small" and number(job) % 10 == 9 else "answered"
        return solved(number(job) if right else -1, ending, usage)

    api.solver.outcome = outcome
    benchmarks = [
        {"label": "easy", "problems": problems(20), "repeat": 2},
        {"label": "hard", "problems": problems(10, 100)},
    ]
    request = {"models": ["small", "large"], "benchmarks": benchmarks}
    api.post("/v1/suites", request | {"defaults": {"temperature": 0.6}}, 202)
    until(lambda: api.get("/v1/suites/suite/state")["status"] == "finished")


def test_two_rows_of_a_suite_are_compared_by_their_means_and_on_each_benchmark(api):
    suite(api)
    compared = api.get("/v1/compare", suite="suite", a="small", b="large")
    parts = [part["difference"] for part in compared["benchmarks"].values()]
    assert parts == pytest.approx([0.6, 0.6])
    assert compared["difference"] == pytest.approx(0.6) and compared["p_value"] < 0.001
    assert "By benchmark" in api.http.get("/compare?suite=suite&a=small&b=large").text
    refusal = api.request("GET", "/v1/compare?suite=suite&a=small&b=huge", 404)
    assert "small, large" in refusal["detail"]


def test_a_table_says_how_it_was_made_and_its_report_plots_the_cost(api):
    suite(api)
    for format in ("text", "markdown", "latex"):
        text = api.http.get(f"/v1/suites/suite/table?format={format}").text.replace("\\%", "%")
        assert "Attempts at each problem: 2 on easy; 1 on hard." in text
        assert "Sampling: temperature 0.6." in text
        assert "token limit: 10.0% for small; none for large." in text
    sheet = api.http.get("/v1/suites/suite/table?format=csv").text
    small = next(csv.DictReader(io.StringIO(sheet)))
    assert (small["easy repeat"], float(small["easy cut_off"])) == ("2", 0.1)
    report = api.http.get("/v1/suites/suite/report").text
    assert "Mean by cost per problem" in report and ">0.01<" in report and ">0.5<" in report


def test_halves_round_up_on_pages_and_in_tables(api):
    rows = problems(80)
    for right, shown in ((51, "63.8"), (47, "58.8"), (49, "61.3")):
        recorded(api, f"r{right}", rows, answering(rows, lambda n, right=right: n < right))
        assert f">{shown}%<" in api.http.get(f"/runs/r{right}").text
        assert f" {shown}" in api.http.get(f"/v1/table?run=r{right}&format=text").text


def test_an_upload_s_doubts_are_stored(api):
    file = {"file": ("mine.csv", "problem,question,answer\nSay 1.,Dis 1.,1\n")}
    run = api.request("POST", "/v1/runs/upload", 202, files=file)["id"]
    [doubt] = api.wait(run)["warnings"]
    assert "could both be the problem" in doubt
    assert "could both be the problem" in api.http.get(f"/runs/{run}").text


def test_a_sweep_on_one_served_model_is_warned_of_once(api):
    api.solver.outcome = lambda job: solved(number(job), served=Served(replied="weights-7"))
    for step in range(8):
        api.run(problems(1), model="m", source="test", tags={"step": step})
    [warning] = api.get("/v1/table", tag="step")["warnings"]
    assert warning.endswith("differ only in tags: the server says all were weights-7.")
