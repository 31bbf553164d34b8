import os
import subprocess
import sys
from contextlib import suppress

from tests.support.summaries import summary
from tests.support.terminal import sums, write_rows
from tripos.client.progress import Meter, Notices


def running(pending, **changes):
    counts = {"total": 1000, "pending": pending} | changes.pop("counts", {})
    return summary(**{"status": "running", "counts": counts} | changes)


def test_the_time_left_follows_the_pace_of_this_sitting():
    meter = Meter(iter([0, 30, 60]).__next__)
    assert meter.line(running(400)) == "600/1,000 done, 0 failed"
    assert meter.line(running(400)) == "600/1,000 done, 0 failed"
    assert meter.line(running(300)) == "700/1,000 done, 0 failed, 3 min left"


def test_an_accuracy_comes_with_what_leaves_it_open():
    counts = {"correct": 5, "incorrect": 3, "undecided": 1, "failed": 1}
    paused = running(
        990, counts=counts, accuracy=5 / 9, bounds=(0.5, 0.7), status="paused", in_flight=4
    )
    assert Meter().line(paused) == (
        "10/1,000 done, accuracy 55.6% (50.0-70.0%), 1 failed, 1 undecided, 4 still in flight"
    )


def test_a_terminal_gets_a_live_bar_and_its_cursor_back(tmp_path, model):
    write_rows(tmp_path / "sums.jsonl", sums(2))
    command = [sys.executable, "-m", "tripos.cli", "run", "sums.jsonl", "--solver", "direct"]
    screen, terminal = os.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(
        command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, stderr=terminal
    ) as run:
        os.close(terminal)
        drawn = b""
        with suppress(OSError), open(screen, "rb", buffering=0) as reading:
            while piece := reading.read(4096):
                drawn += piece
        table = run.stdout.read()
    assert b"2/2 done, accuracy 100.0%" in drawn
    assert drawn.index(b"\x1b[?25l") < drawn.index(b"\x1b[?25h")
    assert b"Accuracy 100.0%" in table
    assert b"\x1b" not in table


def test_a_wait_is_told_once_a_minute_and_a_new_cause_at_once(capsys):
    now = 0
    notices = Notices(lambda: now)
    for now in range(20, 100):
        notices.tell(f"It has been waiting for a reply for {now} s.")
    notices.tell("Waiting for a solver worker.", "step 200")
    assert capsys.readouterr().err.splitlines() == [
        "It has been waiting for a reply for 20 s.",
        "It has been waiting for a reply for 80 s.",
        "step 200: Waiting for a solver worker.",
    ]
