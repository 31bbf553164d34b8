"""`tripos grade` on a file of mixed rows, and when it is stopped."""

import re
import threading
import time

import pytest

from tests.judge.proofs import juror, recorded
from tests.judge.test_model_runs import PAIRS, honest
from tests.support.scripted_model import HANG, ScriptedModel, error
from tests.support.servers import until
from tests.support.terminal import Process, write_rows

SUMS = [{"id": n, "answer": "1", "response": r"\boxed{1}"} for n in range(70)]
CHECKED = {
    "id": "odd",
    "problem": "Give an odd number.",
    "answer": "1",
    "checker": "def check(answer): return int(answer) % 2 == 1",
    "response": r"\boxed{3}",
}


@pytest.fixture
def judge(monkeypatch):
    with ScriptedModel(juror) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def test_a_late_row_gets_the_grader_that_it_calls_for(tripos, judge):
    marked, unmarked = recorded("a=1", "a=7")
    del unmarked["rubric"]
    write_rows("rows.jsonl", [*SUMS, marked, CHECKED, unmarked, {**SUMS[0], "id": "last"}])
    ran = tripos("grade", "rows.jsonl", "--judge-model", "a", "--sandbox", "none")
    assert [(row["decided_by"], row["score"]) for row in ran.rows[len(SUMS) - 1 :]] == [
        ("rules", 1),
        ("rubric", 1 / 7),
        ("checker", 1),
        ("rubric", 1),
        ("rules", 1),
    ]


def test_a_late_rubric_is_refused_without_a_judge_model(tripos, judge):
    ran = tripos("grade", write_rows("rows.jsonl", [*SUMS, *recorded("a=7")]))
    assert (ran.status, len(ran.rows), judge.calls) == (2, len(SUMS), 0)
    assert "'p2'" in ran.err and "--judge-model" in ran.err


def test_a_grader_that_was_named_is_kept_and_scores_no_misfit(tripos):
    ran = tripos("grade", write_rows("rows.jsonl", [*SUMS, CHECKED]), "--judge", "rules")
    assert ran.rows[-1]["score"] is None and "--judge checker" in ran.rows[-1]["reason"]


def by_model(folder, concurrency):
    rows = [{"id": n, "answer": "7", "response": f"Row {n}: 7"} for n in range(8)]
    flags = ("--judge", "llm", "--judge-model", "j", "--concurrency", concurrency)
    return Process(folder, "grade", write_rows(folder / "rows.jsonl", rows), *flags)


def test_ctrl_c_waits_for_the_calls_in_flight_and_begins_no_more(tmp_path, judge):
    released = threading.Event()

    def script(call):
        assert "Row " not in call.last or released.wait(60)
        return honest(call)

    judge.script = script
    with by_model(tmp_path, 4) as process:
        until(lambda: judge.calls > len(PAIRS))
        process.signal()
        process.says("Ctrl-C again")
        released.set()
        ran = process.result()
    assert [(row["id"], row["score"]) for row in ran.rows] == [(n, 1) for n in range(4)]
    assert (ran.status, judge.calls) == (130, len(PAIRS) + 4)
    assert "Stopped after 4 rows" in ran.err


def test_a_second_ctrl_c_keeps_the_verdicts_behind_a_call_that_hangs(tmp_path, judge):
    judge.script = lambda call: HANG if re.search("Row [03]", call.last) else honest(call)
    with by_model(tmp_path, 2) as process:
        until(lambda: judge.calls == len(PAIRS) + 4)
        process.signal()
        process.says("Ctrl-C again")
        time.sleep(0.1)  # Sooner, it would be taken for an echo of the first.
        process.signal()
        ran = process.result()
    assert (ran.status, [row["id"] for row in ran.rows]) == (130, [1, 2])


def test_a_fault_keeps_the_verdicts_of_the_other_calls_in_flight(tmp_path, judge):
    judge.script = lambda call: error(401, "Bad key.") if "Row 0" in call.last else honest(call)
    with by_model(tmp_path, 4) as process:
        ran = process.result()
    assert ran.status == 1 and "Bad key" in ran.err
    assert len(ran.rows) == sum(bool(re.search("Row [1-7]", c.last)) for c in judge.log) > 0
