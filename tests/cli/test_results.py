"""Looking at results, and grading: commands that need no solver."""

import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scripted_model import error
from tests.support.terminal import write_rows


def record(tripos, name, answers):
    """A run in which the answer to every problem is 2."""
    rows = [
        {"id": id, "problem": f"Halve 4 ({n}).", "answer": "2", "subject": "[red]A\x1b[2J"}
        | {"responses": [rf"\boxed{{{answer}}}" for answer in given]}
        for n, (id, given) in enumerate(answers.items())
    ]
    ran = tripos("run", write_rows(f"{name}.jsonl", rows), "--solver", "recorded", "--json")
    assert ran.status == 0, ran.err
    return ran.json


@pytest.fixture
def run(tripos):
    return record(tripos, "old", {"a,b": ["2", "3"], "=1+1": ["2.00"], "c": ["3", "3"]})


def test_a_run_is_found_by_name_id_or_folder_from_anywhere(tripos, run, monkeypatch):
    for name in ("old", run["id"], "Results/old", "./Results/old/"):
        assert tripos("tabulate", name, "--json").json == run
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert tripos("tabulate", "../Results/old", "--json").json == run
    assert not list(Path().iterdir())
    monkeypatch.chdir("../Results")
    assert tripos("tabulate", "old", "--json").json == run


def test_reports_that_were_copied_away_are_tabulated_alone(tripos, run):
    expected = tripos("tabulate", "old", "--grid").out
    shutil.move("Results/old", "shared")
    shutil.rmtree("Results")
    assert tripos("tabulate", "shared", "--grid").out == expected
    assert "not in Results's database" in tripos("export", "shared").err


def test_an_unknown_run_gets_the_names_that_there_are(tripos, run):
    for name in ("new", "Results/new"):
        refused = tripos("export", name)
        assert (refused.status, refused.out) == (2, "")
        assert "The latest are: old." in refused.err


@pytest.mark.parametrize(
    ("command", "status"),
    [("tabulate x", 2), ("export Results/x", 2), ("compare x y", 2), ("pause x", 2), ("list", 0)],
)
def test_looking_makes_no_folder(tripos, command, status):
    assert tripos(*command.split()).status == status
    assert not list(Path().iterdir())


def test_the_grid_is_autogenbenchs_and_holds_no_formula(tripos, run):
    assert tripos("tabulate", "old", "-c").out.splitlines() == [
        "Task Id,Trial 0 Success,Trial 1 Success",
        '"a,b",True,False',
        "'=1+1,True,",
        "c,False,False",
    ]
    shown = tripos("tabulate", "old", "--grid").out
    rows = [line.split() for line in shown.splitlines()]
    for totals in ("Successes 2 0", "Failures 1 2", "Missing 0 1", "Total 3 3"):
        assert totals.split() in rows
    assert "[red]A?[2J" in shown


def test_export_filters_and_formats(tripos, run):
    wrong = tripos("export", "old", "--verdict", "incorrect").rows
    assert [(row["problem_id"], row["repeat"]) for row in wrong] == [("a,b", 1), ("c", 0), ("c", 1)]
    table = csv.DictReader(io.StringIO(tripos("export", "old", "--format", "csv", "--id", "c").out))
    assert [row["verdict"] for row in table] == ["incorrect", "incorrect"]


def test_compare_gives_b_minus_a_and_the_flips(tripos, run):
    record(tripos, "new", {"a,b": ["2", "2"], "=1+1": ["3"], "c": ["2", "2"]})
    compared = tripos("compare", "old", "Results/new", "--json").json
    assert compared["difference"] == pytest.approx(1 / 6)
    shown = tripos("compare", "old", "new").out
    for said in (
        "16.7 points higher",
        compared["conclusion"],
        "better on 2 problems",
        "worse on 1",
    ):
        assert said in shown


def test_rejudge_shows_what_changed_and_renews_the_reports(tripos, run):
    shown = tripos("rejudge", "old", "--judge", "exact").out
    assert "1 verdict changed." in shown
    assert ["=1+1", "0", "correct", "incorrect"] in [s.split()[:4] for s in shown.splitlines()]
    assert json.loads(Path("Results/old/summary.json").read_text())["counts"]["correct"] == 1
    again = tripos("rejudge", "old", "--json").json
    assert (again["settings"]["judge"], again["changed"]) == ("exact", 0)


def test_delete_removes_only_what_tripos_wrote(tripos, run):
    record(tripos, "new", {"a": ["2"]})
    Path("Results/old/notes.txt").write_text("mine")
    assert [summary["name"] for summary in tripos("list", "--json").json] == ["new", "old"]
    assert [tripos("delete", name, "--yes").status for name in ("old", "new")] == [0, 0]
    assert tripos("list", "--json").json == []
    assert [path.name for path in Path("Results/old").iterdir()] == ["notes.txt"]
    assert not Path("Results/new").exists()


def test_autogenbenchs_results_are_tabulated_as_they_stand_and_imported(tripos):
    for task, reply in (("t1", r"\boxed{2}"), ("t2", r"\boxed{3}"), ("t3", None)):
        trial = Path("Results/theirs", task, "0")
        trial.mkdir(parents=True)
        (trial / "prompt.txt").write_text(f"Halve 4 ({task}).")
        (trial / "expected_answer.txt").write_text(r"It is $\boxed{2}$.")
        for agent, said in (("assistant", reply), ("checker", "The answer is correct.")):
            messages = {"proxy": [{"role": "assistant", "content": said}]}
            if reply:
                (trial / f"{agent}_messages.json").write_text(json.dumps(messages))
    before = sorted(Path().rglob("*"))
    for name in ("Results/theirs", "theirs"):
        assert tripos("tabulate", name, "--csv").out.split()[-3:] == ["t1,True", "t2,True", "t3,"]
    assert "Accuracy 100.0%" in tripos("tabulate", "Results/theirs").out
    assert sorted(Path().rglob("*")) == before

    imported = tripos("run", "Results/theirs", "--json").json
    assert (imported["name"], imported["accuracy"]) == ("theirs-2", 0.5)
    shutil.rmtree("Results/theirs-2")
    assert tripos("tabulate", "Results/theirs-2", "--json").json["id"] == imported["id"]


def test_clone_writes_tasks_that_run_reads(tripos):
    rows = [
        {"id": f"test/algebra/{n}.json", "problem": f"{n}?", "solution": r"\boxed{1}"}
        for n in (1, 2)
    ]
    assert tripos("clone", "MATH", "--all", "--from", write_rows("copy.jsonl", rows)).status == 0
    plan = tripos("run", "Tasks/math_two_agents.jsonl", "--dry-run", "--json").json
    assert (plan["name"], plan["attempts"]) == ("math_two_agents", 2)
    assert tripos("clone", "HumanEval").status == 2
    assert "math-500" in tripos("datasets").out


def test_grade_gives_every_row_a_verdict_in_order(tripos):
    write_rows("rows.jsonl", [{"id": 7, "answer": "1/2", "response": r"\boxed{0.5}"}])
    with Path("rows.jsonl").open("a") as file:
        file.write('{broken\n{"id": "x", "answer": "3", "response": null}\n')
    graded = tripos("grade", "rows.jsonl")
    assert graded.status == 0
    assert [row["verdict"] for row in graded.rows] == ["correct", "undecided", "undecided"]
    assert "no response was recorded" in graded.rows[2]["reason"]
    assert (graded.rows[0]["id"], graded.rows[2]["id"]) == (7, "x")
    assert "Warning" in graded.err
    assert not Path("Results").exists()


def test_grade_stops_on_a_bad_key_for_the_judge_model(tripos, model):
    write_rows("rows.jsonl", [{"answer": "2", "response": "It is two."}])
    model.script = lambda call: error(401, "Bad key.")
    graded = tripos("grade", "rows.jsonl", "--judge", "llm", "--judge-model", "referee")
    assert graded.status == 1
    assert model.log[0].body["model"] == "referee"


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        (["--help"], {"httpx", "pydantic_settings", "rich", "tripos.schema.fields"}),
        (["grade", "rows.jsonl"], {"fastapi", "httpx", "pydantic_settings", "rich"}),
        (["tabulate", "old"], {"aiohttp", "redis", "sympy", "tripos.judge", "tripos.solver"}),
    ],
)
def test_a_command_imports_only_what_it_needs(run, command, unneeded):
    write_rows("rows.jsonl", [{"answer": "2", "response": r"\boxed{2}"}])
    python = [sys.executable, "-X", "importtime", "-m", "tripos.cli"]
    done = subprocess.run([*python, *command], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unneeded
