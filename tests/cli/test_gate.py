import shutil
from pathlib import Path

from tests.support.terminal import write_rows


def file(name, right):
    rows = [
        {"problem": f"Halve 4 ({n}).", "answer": "2", "response": rf"\boxed{{{2 + (n >= right)}}}"}
        for n in range(200)
    ]
    return write_rows(f"{name}.jsonl", rows)


def test_compare_exits_with_3_only_on_a_drop_beyond_the_margin_and_noise(tripos):
    for name, right in {"a": 200, "b": 160}.items():
        assert tripos("run", file(name, right), "--solver", "recorded").status == 0
    assert tripos("compare", "a", "b").status == 0
    assert tripos("compare", "a", "b", "--max-drop", 10).status == 3
    assert tripos("compare", "a", "b", "--max-drop", 18).status == 0
    assert tripos("compare", "b", "a", "--max-drop", 0).status == 0
    assert tripos("compare", "a", "b", "--max-drop", -1).status == 2
    strict = "--unsettled", "fail"
    unsettled = tripos("compare", "a", "b", "--max-drop", 18, *strict)
    assert unsettled.status == 3 and "settle it" in unsettled.out
    assert (unsettled.out + unsettled.err).count("95% interval") == 1
    assert tripos("compare", "a", "b", "--max-drop", 30, *strict).status == 0
    assert tripos("compare", "a", "b", *strict).status == 2


def test_failures_that_could_hide_a_drop_do_not_exit_with_0(tripos):
    tripos("run", file("a", 160), "--solver", "recorded")
    rows = [
        {"problem": f"Halve 4 ({n}).", "answer": "2", "response": "2" if n < 120 else None}
        for n in range(200)
    ]
    tripos("run", write_rows("b.jsonl", rows), "--solver", "recorded")
    compared = tripos("compare", "a", "b", "--max-drop", 5)
    assert compared.status == 1 and "80 failed" in compared.out


def test_a_folder_from_another_machine_is_compared_with_or_without_its_database(
    tripos, monkeypatch
):
    with monkeypatch.context() as there:
        there.setenv("TRIPOS_HOME", "theirs")
        tripos("run", file("a", 160), "--solver", "recorded")
    tripos("run", file("a", 200), "--solver", "recorded")
    shutil.copytree("theirs/a", "reports")
    for folder in ("theirs/a", "theirs", "reports", Path("reports").resolve()):
        assert tripos("compare", "a", folder, "--json").json["difference"] == -0.2
    assert tripos("compare", "reports", "a", "--json").json["difference"] == 0.2
    assert tripos("compare", "theirs/a", "Results/a", "--json").json["difference"] == 0.2


def test_two_rows_of_a_suite_are_compared(tripos):
    file("a", 200), file("b", 160)
    Path("s.yaml").write_text(
        "defaults: {solver: recorded}\nmodels: [a, b]\n"
        "benchmarks: [{label: halves, source: '{model}.jsonl'}]"
    )
    tripos("suite", "s.yaml")
    compared = tripos("compare", "a", "b", "--suite", "s", "--max-drop", 5)
    assert compared.status == 3 and "halves" in compared.out


def test_run_against_stops_paying_and_resume_finishes_it(tripos, model):
    tripos("run", file("a", 200), "--solver", "recorded")
    model.script = lambda request: r"\boxed{3}"
    command = "run", "a.jsonl", "--solver", "direct", "--name", "b", "--against", "a"
    ran = tripos(*command, "--max-drop", 2, "--concurrency", 2)
    assert ran.status == 3
    assert "worse than a by more than 2 points" in ran.out
    assert model.calls < 100
    assert tripos(*command).status == 0
    assert tripos("resume", "b").status == 0
    assert model.calls == 200


def test_a_run_that_stays_unsettled_fails_on_request(tripos):
    tripos("run", file("a", 200), "--solver", "recorded")
    command = "run", file("b", 190), "--solver", "recorded", "--against", "a", "--max-drop", 5
    assert tripos(*command).status == 0
    assert tripos(*command, "--unsettled", "fail").status == 3
    gate = "solver: recorded, against: a, max_drop: 5, unsettled: fail"
    Path("s.yaml").write_text(f"models: [{{{gate}}}]\nbenchmarks: [b.jsonl]")
    assert tripos("suite", "s.yaml").status == 3
