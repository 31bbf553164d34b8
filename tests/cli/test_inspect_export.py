"""`export --format inspect`, opened by Inspect AI itself and read back."""

import re
from pathlib import Path

import pytest

from tests.support.pictures import image
from tests.support.scripted_model import adds_up, error, says
from tests.support.terminal import sums, write_rows

GRADER = """
def check(submission):
    return {"p1": 0.25, "p2": None}.get(submission.metadata["name"], submission.answer == "100")
"""


@pytest.fixture
def logs():
    """Slow to import, and every process of pytest imports this file."""
    import inspect_ai.log

    return inspect_ai.log


@pytest.fixture
def exported(tripos, model):
    """Right, a quarter, undecided, failed, cut off, empty and wrong, twice each."""

    def script(call):
        special = {
            "3": error(400, "This prompt was flagged.", code="content_filter"),
            "4": says("So far, 4 + 100 is", finish_reason="length"),
            "5": says("No idea.", reasoning="Hmm."),
        }
        return special.get(re.search(r"\d", call.problem)[0]) or adds_up(call)

    model.script = script
    rows = [row | {"name": row["id"]} for row in sums(7)]
    del rows[6]["answer"]
    rows[6]["all_of"] = ["106", "107"]
    write_rows("sums.jsonl", rows)
    Path("quarter.py").write_text(GRADER)
    flags = ["--solver", "tools", "--judge", "quarter:check", "-r", 2, "--json"]
    summary = tripos("run", "sums.jsonl", *flags).json
    assert (summary["counts"]["failed"], summary["accuracy"]) == (2, pytest.approx(2.5 / 12))
    Path("log.json").write_text(tripos("export", "sums", "--format", "inspect").out)
    return summary


def test_inspect_opens_it_and_tripos_reads_back_the_same_scores(tripos, model, exported, logs):
    log = logs.read_eval_log("log.json")
    assert (log.status, log.eval.task, log.eval.model) == ("success", "sums", "scripted")
    header = logs.read_eval_log("log.json", header_only=True)
    assert header.results.scores[0].metrics["accuracy"].value == exported["accuracy"]
    first = [sample for sample in log.samples if sample.epoch == 1]
    values = [[score.value for score in (sample.scores or {}).values()] for sample in first]
    assert (len(log.samples), values) == (14, [[1], [0.25], [0], [], [0], [0], [0]])
    assert "flagged" in first[3].error.message and first[4].output.stop_reason == "max_tokens"
    call, result = first[0].messages[2:4]
    assert (result.role, result.tool_call_id) == ("tool", call.tool_calls[0].id)
    assert first[5].messages[2].content[0].reasoning == "Hmm."

    def attempts(run):
        fields = ("problem_id", "repeat", "status", "verdict", "score", "response", "answer_key")
        rows = tripos("export", run).rows
        return [[row[name] for name in fields] for row in rows if row["status"] != "failed"]

    paid = model.calls
    logs.write_eval_log(log, "converted.eval")
    for file in ("log.json", "converted.eval"):
        back = tripos("run", file, "--name", file, "--json").json
        for figure in ("counts", "accuracy", "interval", "pass_at_k", "by_subject"):
            assert back[figure] == exported[figure]
        assert attempts(file) == attempts("sums")
    afresh = tripos("run", "log.json", "--name", "afresh", "--judge", "rules", "--json").json
    assert (afresh["counts"]["correct"], model.calls) == (6, paid)

    refused = tripos("export", "sums", "--format", "inspect", "--verdict", "correct")
    assert (refused.status, refused.out) == (2, "") and "whole" in refused.err


def test_pictures_go_with_it(tripos, logs):
    row = {"answer": "7", "response": r"\boxed{7}"}
    shown = [("Read <image1> aloud.", image("7")), ("", image("8"))]
    write_rows("seen.jsonl", [row | {"problem": text, "images": [p.url]} for text, p in shown])
    tripos("run", "seen.jsonl", "--solver", "recorded")
    Path("log.json").write_text(tripos("export", "seen", "--format", "inspect").out)
    samples = logs.read_eval_log("log.json").samples
    assert [sample.input[0].content[0].image for sample in samples] == [p.url for _, p in shown]

    assert tripos("run", "log.json", "--name", "back", "--json").json["accuracy"] == 1
    back = [(attempt["problem"], attempt["images"]) for attempt in tripos("export", "back").rows]
    assert back == [(text, [picture.sha256]) for text, picture in shown]
