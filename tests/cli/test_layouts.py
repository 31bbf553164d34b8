"""Benchmarks' files and other harnesses' logs, through `run`, `grade` and `export`."""

import json
from pathlib import Path

import httpx
import pytest

from tests.support.terminal import Process, write_rows

SAMPLES = Path(__file__).parents[1] / "problems/samples"
EXPECTED = json.loads((SAMPLES / "layouts/expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", [name for name in EXPECTED if "score" in EXPECTED[name]])
def test_a_log_is_graded_with_no_flags(tripos, name):
    graded, score = tripos("grade", SAMPLES / "layouts" / name), EXPECTED[name]["score"]
    verdicts = [row["verdict"] for row in graded.rows]
    assert (graded.status, len(verdicts)) == (0, score["of"])
    assert verdicts.count("correct") == score["correct"]


@pytest.mark.parametrize("name", ["mmlu_index.jsonl", "sat_options_text.jsonl", "aqua.jsonl"])
def test_an_option_is_right_by_its_letter_or_value_and_not_by_its_index(tripos, name):
    row = json.loads((SAMPLES / "layouts" / name).read_text().splitlines()[0])
    write_rows("a.jsonl", [{**row, "responses": [rf"\boxed{{{a}}}" for a in ("C", 37, 2, "A")]}])
    flags = ["--field", "index0=answer"] if name == "mmlu_index.jsonl" else []
    verdicts = [row["verdict"] for row in tripos("grade", "a.jsonl", *flags).rows]
    assert verdicts == ["correct", "correct", "incorrect", "incorrect"]


def test_a_log_is_run_under_its_model_and_the_disagreements_are_listed(tripos):
    log = SAMPLES / "logs/quiz.eval"
    ran, graded = tripos("run", log, "--json"), tripos("grade", log)
    assert (ran.status, ran.json["counts"]["correct"], ran.json["counts"]["failed"]) == (1, 6, 2)
    assert [row["verdict"] for row in graded.rows[8:]] == ["undecided"] * 2
    assert "Inspect recorded an error" in graded.rows[8]["reason"]
    assert "0 undecided, 2 failed" in graded.err
    assert ran.json["settings"]["model"] == "openai-api/loop/scripted"
    for told in (ran.err, graded.err):
        assert "Tripos disagrees on 2: it accepts 2 that Inspect refused" in told
        assert "incorrect there, correct here" in told
    exported = tripos("export", "quiz").rows
    assert [row["metadata"]["epoch"] for row in exported] == [1, 2] * 5
    assert [row["metadata"] for row in exported] == [row["metadata"] for row in graded.rows]
    assert [row["ending"] for row in exported if row["problem_id"] == "3"] == ["truncated"] * 2


def test_responses_are_joined_in_run_grade_and_suites(tripos):
    Path("set.csv").write_bytes("id,problem,answer\na,3²?,9\nb,4²?,16\n".encode("cp1252"))
    write_rows("ours.jsonl", [{"id": n, "response": r"\boxed{9}"} for n in "ba"])
    flags = ["set.csv", "--responses", "ours.jsonl", "--encoding", "cp1252"]
    assert [row["verdict"] for row in tripos("grade", *flags).rows] == ["correct", "incorrect"]
    ran = tripos("run", *flags, "--json").json
    assert (ran["accuracy"], ran["settings"]["solver"]) == (0.5, "recorded")
    assert tripos("export", ran["name"]).rows[0]["problem"] == "3²?"
    Path("both.yaml").write_text(
        "models: [ours]\n"
        "benchmarks: [{source: set.csv, responses: '{model}.jsonl', encoding: cp1252}]"
    )
    for file in ("both.yaml", "Results/both/resolved.yaml"):
        [row] = tripos("suite", file, "--json").json["rows"]
        assert row["cells"]["set"]["accuracy"] == 0.5


def test_a_dry_run_names_the_layout_and_the_unused_columns(tripos):
    shown = tripos("run", SAMPLES / "layouts/aqua.jsonl", "--dry-run").out
    assert "Layout: multiple choice." in shown
    assert "kept as metadata: rationale." in shown


def test_a_bad_row_is_refused_until_it_is_skipped(tripos):
    command = ["run", SAMPLES / "layouts/one_empty_answer.jsonl", "--dry-run", "--json"]
    refused, skipped = tripos(*command), tripos(*command, "--skip-bad")
    assert (refused.status, "--skip-bad" in refused.err) == (2, True)
    assert [problem["id"] for problem in skipped.json["problems"]] == ["1", "3"]
    assert "line 2: the answer is empty" in skipped.err


def test_grade_needs_a_column_of_responses_and_warns_of_no_rows(tripos):
    refused = tripos("grade", SAMPLES / "layouts/svamp.jsonl")
    assert (refused.status, refused.out) == (2, "")
    assert "--field response=NAME" in refused.err
    Path("empty.jsonl").touch()
    empty = tripos("grade", "empty.jsonl")
    assert (empty.status, "holds no rows" in empty.err) == (0, True)


def test_repeated_rows_are_solved_as_repeats_and_metadata_stays_from_the_model(tripos, model):
    rows = [{"problem": f"What is {n} + 1?", "answer": n + 1, "secret": "zebra"} for n in (1, 2)]
    write_rows("a.jsonl", rows * 3)
    summary = tripos("run", "a.jsonl", "--solver", "direct", "--json").json
    assert (summary["problems"], summary["counts"]["correct"]) == (2, 6)
    exported = tripos("export", "a").rows
    assert [row["metadata"] for row in exported] == [{"secret": "zebra"}] * 6
    sent = str([call.body for call in model.log])
    assert "What is 1 + 1?" in sent
    assert "zebra" not in sent


def test_an_upload_reads_logs_and_skips_bad_rows(tmp_path, model):
    with Process(tmp_path, "serve", "--port", 0, "--sandbox", "none") as server:

        def upload(name, **settings):
            form = {"files": {"file": (SAMPLES / name).read_bytes()}, "timeout": 60}
            data = {"settings": json.dumps(settings)}
            return httpx.post(f"{server.url()}/v1/runs/upload", data=data, **form)

        run = upload("logs/quiz.eval").json()
        assert (run["settings"]["solver"], run["counts"]["total"]) == ("recorded", 10)
        refused = upload("layouts/one_empty_answer.jsonl", solver="direct")
        assert (refused.status_code, "skip_bad" in refused.text) == (422, True)
        skipped = upload("layouts/one_empty_answer.jsonl", solver="direct", skip_bad=True)
        assert skipped.json()["problems"] == 2
        assert "leaving out 1 row" in skipped.headers["Tripos-Warning"]
