"""What was left out of a source goes wherever its figure goes, once."""

import csv
import io
from pathlib import Path

from tests.support.terminal import write_rows

DOUBT = "leaving out 1 row"


def damaged(folder):
    folder.mkdir()
    rows = [{"problem": f"Say {n}.", "answer": str(n), "response": str(n)} for n in range(5)]
    write_rows(folder / "set.jsonl", rows)
    with (folder / "set.jsonl").open("a") as file:
        file.write("{broken\n")
    return folder / "set.jsonl"


def test_a_run_keeps_its_doubts_but_not_its_folder(tripos, tmp_path):
    source = damaged(tmp_path / "my secret folder")
    for name in "ab":
        ran = tripos("run", source, "--solver", "recorded", "--skip-bad", "--name", name)
    assert ran.out.count(DOUBT) == ran.err.count(DOUBT) == 1
    for shown in (
        tripos("tabulate", "a").out,
        Path("Results/a/report.html").read_text(),
        Path("Results/a/summary.json").read_text(),
        tripos("compare", "a", "b", "--json").out,
    ):
        assert shown.count(DOUBT) == 1 and "secret" not in shown


def test_a_suite_says_a_doubt_once_in_every_format(tripos, tmp_path):
    damaged(tmp_path / "data")
    models = [{"label": f"step-{n}", "tags": {"step": n}} for n in range(6)]
    Path("s.yaml").write_text(
        f"defaults: {{solver: recorded, skip_bad: true}}\nmodels: {models}\n"
        "benchmarks: [data/set.jsonl]"
    )
    ran = tripos("suite", "s.yaml")
    assert (ran.status, ran.out.count(DOUBT), ran.err.count(DOUBT)) == (0, 1, 1)
    for format in ("text", "markdown", "latex", "csv"):
        shown = tripos("table", "s", "--format", format).out
        assert shown.count(DOUBT) == 1
    assert DOUBT in next(csv.DictReader(io.StringIO(shown)))["table warnings"]
    assert Path("Results/s/report.html").read_text().count(DOUBT) == 1


def test_one_seed_for_every_repeat_is_refused(tripos, model):
    ran = tripos("run", "demo", "-r", 4, "--solver", "direct", "--extra-body", '{"seed": 1}')
    assert ran.status == 2 and "--sampling-seed" in ran.err and not model.calls
