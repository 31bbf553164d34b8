import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.support.scripted_model import HANG, ScriptedModel, adds_up, error
from tests.support.servers import until
from tests.support.terminal import Process, sums, write_rows
from tripos.client import Client, InputError
from tripos.problems import load_suite
from tripos.suites import file as suite_file
from tripos.suites import yaml_text as suite_yaml
from tripos.suites.cells import SuiteRequest

EXAMPLES = Path(__file__).parents[2] / "examples"
SUITE = """\
name: release
defaults: {solver: direct, temperature: 6e-1}
models:
  - {model: base}
  - {model: policy, label: step 200, tags: {step: 200}}
benchmarks:
  - {source: easy.jsonl}
  - {source: data/hard.jsonl, repeat: 2, template: boxed.txt}
"""


@pytest.fixture
def file(tmp_path):
    folder = tmp_path / "paper"
    (folder / "data").mkdir(parents=True)
    write_rows(folder / "easy.jsonl", sums(4))
    write_rows(folder / "data/hard.jsonl", sums(5, wrong={0, 1}))
    (folder / "boxed.txt").write_text("{problem} Use \\boxed{}.\n")
    (folder / "suite.yaml").write_text(SUITE)
    return folder / "suite.yaml"


def accuracies(table):
    return {r["label"]: {b: c["accuracy"] for b, c in r["cells"].items()} for r in table["rows"]}


RIGHT = {label: {"easy": 1, "hard": 0.6} for label in ("base", "step 200")}


def test_a_file_becomes_a_table_of_ordinary_runs(tripos, model, file):
    plan = tripos("suite", file, "--dry-run")
    assert "4 cells, 28 attempts, 0 stored" in plan.out
    assert not Path("Results").exists()

    done = tripos("suite", file, "--json")
    assert (done.status, accuracies(done.json), model.calls) == (0, RIGHT, 28)
    assert {call.body["temperature"] for call in model.log} == {0.6}
    assert model.chats["What is 4 + 100? Use \\boxed{}."] == 4
    assert tripos("table", "release", "--json").json["rows"] == done.json["rows"]
    assert (
        "| step 200 | **100.0**" in tripos("table", "Results/release", "--format", "markdown").out
    )
    assert tripos("suite", file, "--dry-run", "--json").json["stored"] == 28
    assert "already finished" in tripos("suite", file).err

    flags = ["-m", "base", "--solver", "direct", "--temperature", "0.6", "-r", 2, "--json"]
    alone = tripos("run", "paper/data/hard.jsonl", "--template", "paper/boxed.txt", *flags)
    assert (alone.json["id"], model.calls) == (done.json["rows"][0]["cells"]["hard"]["run"], 28)
    assert len(tripos("list", "--tag", "step=200", "--json").json) == 2
    assert "step 200" in Path("Results/release/report.html").read_text()


def test_the_resolved_file_runs_again_elsewhere_and_refuses_other_data(tripos, model, file):
    first = tripos("suite", file, "--json").json
    sent = Counter(json.dumps(call.body, sort_keys=True) for call in model.log)
    resolved = Path("Results/release/resolved.yaml")
    assert model.url not in resolved.read_text() and str(Path.cwd()) not in resolved.read_text()
    assert tripos("suite", resolved, "--json").json["rows"] == first["rows"]
    assert model.calls == 28

    Path("paper").rename("colleague")
    Path("colleague/boxed.txt").unlink()
    shutil.copy(resolved, "colleague")
    shutil.rmtree("Results")
    assert accuracies(tripos("suite", "colleague/resolved.yaml", "--json").json) == RIGHT
    assert Counter(json.dumps(call.body, sort_keys=True) for call in model.log[28:]) == sent

    write_rows("colleague/easy.jsonl", sums(4, wrong={1}))
    refused = tripos("suite", "colleague/resolved.yaml")
    assert (refused.status, model.calls) == (2, 56)
    assert "benchmarks[0].problems_hash: the problems of easy are not those" in refused.err


def test_one_models_refusal_leaves_the_other_to_finish(tripos, model, file):
    wrong_key = error(401, "Incorrect API key provided", code="invalid_api_key")
    model.script = lambda call: wrong_key if call.body["model"] == "base" else adds_up(call)
    stopped = tripos("suite", file)
    assert stopped.status == 1
    assert "! base on easy: unfinished (paused)" in stopped.out
    assert "! step 200" not in stopped.out
    model.script = adds_up
    assert accuracies(tripos("suite", file, "--json").json) == RIGHT
    assert sum(call.body["model"] == "policy" for call in model.log) == 14


def test_every_fault_is_told_at_once_by_key_and_line(tripos, model, file):
    faulty = SUITE.replace("temperature", "temprature").replace("repeat: 2", "repeat: 0")
    faulty = faulty.replace("easy.", "esy.").replace("boxed.txt", "no.txt")
    file.write_text(faulty.replace("{model: base}", "{model: base, base_url: x}"))
    refused = tripos("suite", file)
    assert (refused.status, model.calls, Path("Results").exists()) == (2, 0, False)
    for told in (
        "line 2: defaults.temprature: there is no such key; did you mean `temperature`?",
        "line 4: models[0].base_url: a suite cannot hold this setting",
        "line 7: benchmarks[0].source: there is no file",
        "line 8: benchmarks[1].repeat: input should be greater than or equal to 1",
        "line 8: benchmarks[1].template: Cannot read",
    ):
        assert told in refused.err


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("{model: base}", "{model: base, solver: nope}", "models[0].solver: There is no solver"),
        ("{model: base}", "{model: base, prompts: {x: boxed.txt}}", "models[0].prompts:"),
        ("name: release", "cost_budget: 5", "needs `prices`"),
        ("easy.jsonl}", "easy.jsonl, subject: Music}", "no problem has the subject 'Music'"),
        ("name: release", "models: [a]", "line 3: models: this key is a duplicate"),
        ("name: release", "repeat: 4", "belongs under `defaults`"),
        ("  - {model: base}", "\t- {model: base}", "spaces, not tabs"),
        ("easy.jsonl}", "{model}.jsonl}", "quotes"),
        ("easy.jsonl}", "data/hard.jsonl}", "benchmarks[1].label: 'hard' is a duplicate"),
        (SUITE, "", "is not a suite file"),
    ],
)
def test_a_fault_is_found_before_any_call(tripos, model, file, old, new, told):
    file.write_text(SUITE.replace(old, new))
    refused = tripos("suite", file)
    assert (refused.status, model.calls, Path("Results").exists()) == (2, 0, False)
    assert told in refused.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_their_writer_meant(file, encoding):
    text = """\
defaults: &all {seed: 010, tolerance: 1e-3, max-tokens: 32_768, stop: 42, prices: [1, 2]}
models:
  - {<<: *all, model: 3.10, label: no, tags: {lr: 1e-5, on: 2024-01-02, v: 1.10}}
  - {model: m, strict: yes, extra_body: {think: no, k: 2e1}, template: "Solve {problem}"}
benchmarks: [{source: easy.jsonl, label: 2024, id: [p1], shots: data/hard.jsonl, prompt: boxed.txt}]
"""
    file.write_text(text.replace("\n", "\r\n"), encoding)
    first, second = load_suite(file).expand()
    assert (first.row, first.column, first.values["model"]) == ("no", "2024", "3.10")
    assert first.values["tags"] == {"lr": "1e-5", "on": "2024-01-02", "v": "1.10"}
    wanted = {"seed": 10, "tolerance": 0.001, "max_tokens": 32768, "stop": ["42"], "strict": True}
    assert {key: second.values[key] for key in wanted} == wanted
    assert second.values["extra_body"] == {"think": False, "k": 20}
    assert second.values["prompts"] == {"system": "{problem} Use \\boxed{}.\n"}
    assert len(second.values["shots"]) == 5


def test_what_is_written_is_read_back(tmp_path):
    document = {"extra_body": {"a": "1e3", "b": 1e-7, "c": "no", "d": "010", "e": " x\r\n\x85é "}}
    (tmp_path / "f").write_text(suite_yaml.write(document), "utf-8")
    assert suite_yaml.read(tmp_path / "f", None)[0] == document


@pytest.mark.parametrize(("name", "size"), [("release", 24), ("agents-on-math", 4)])
def test_the_examples_are_valid_suites(name, size):
    document, _ = suite_yaml.read(EXAMPLES / f"{name}.yaml", None)
    request = SuiteRequest.model_validate(document)
    assert len(request.expand()) == size
    assert {b.source for b in request.benchmarks} <= {d.name for d in suite_file.datasets()}


def test_the_demo_gives_a_table_a_comparison_and_a_suspect_with_no_model(tripos):
    done = tripos("suite", "demo", "--json")
    assert (done.status, "Warning" in done.err) == (0, False)
    small, large = done.json["rows"]
    assert [cell["best"] for cell in small["cells"].values()] == [True, False, False]
    assert (small["best"], large["best"]) == (False, True)
    runs = [row["cells"]["algebra"]["name"] for row in (small, large)]
    assert "more than noise" in tripos("compare", *runs).out
    suspects = [row for row in tripos("problems", runs[1], "--json").json if row["suspect"]]
    assert "algebra-3" in [row["problem_id"] for row in suspects]
    for command in ("tabulate", "export"):
        assert "is a suite, not a run" in tripos(command, "demo").err


def test_a_server_runs_a_suite_for_the_command_and_for_python(tripos, file, tmp_path_factory):
    with ScriptedModel() as model:
        flags = ["--port", 0, "--base-url", model.url, "--sandbox", "none"]
        with Process(tmp_path_factory.mktemp("server"), "serve", *flags) as server:
            done = tripos("suite", file, "--server", server.url(), "--json")
            assert (done.status, accuracies(done.json)) == (0, RIGHT)
            with Client(server.url()) as client:
                suite = client.run_suite(load_suite(file))
                assert [row.mean for row in suite.rows] == [0.8, 0.8]
                records = client.table("release", metric="pass@k").records()
                assert [(r["benchmark"], r["k"]) for r in records[:2]] == [("easy", 1), ("hard", 2)]
                with pytest.raises(InputError, match=r"models\[0\].temp: there is no such key"):
                    client.submit_suite({"models": [{"temp": 1}], "benchmarks": ["demo"]})
        assert model.calls == 28
    assert Path("Results/release/resolved.yaml").is_file()


@pytest.mark.parametrize("more", [["-m", "a", "-m", "b"], ["paper/data/hard.jsonl"]])
def test_run_points_to_suites_for_several_models_or_sources(tripos, model, file, more):
    refused = tripos("run", "paper/easy.jsonl", *more)
    assert (refused.status, model.calls) == (2, 0)
    assert "tripos suite FILE" in refused.err


def test_list_names_the_range_that_undecided_attempts_leave_open(tripos):
    right = {"problem": "a", "answer": "1", "response": "\\boxed{1}"}
    unclear = {"problem": "b", "answer": "a convex kite", "response": "\\boxed{\\text{a deltoid}}"}
    tripos("run", write_rows("r.jsonl", [right, unclear]), "--solver", "recorded")
    header, _, row, *_ = tripos("list").out.splitlines()
    assert header.rstrip().endswith("Open range")
    assert row.split()[-4:] == ["50.0%", "1", "0", "50.0-100.0%"]


def test_a_suites_folder_follows_what_is_done_to_its_runs(tripos, model, file):
    Path("Results/release").mkdir(parents=True)
    tripos("suite", file)
    assert not any(Path("Results/release").iterdir())
    tripos("delete", "release-base-hard")
    table = json.loads(Path("Results/release-2/table.json").read_text())
    assert accuracies(table)["base"] == {"easy": 1, "hard": None}
    assert "base on hard: there is no run" in Path("Results/release-2/report.html").read_text()


def test_one_log_of_several_models_gives_each_its_row(tripos):
    answers = {"a": lambda row: row["answer"], "b": lambda row: 100}
    rows = [
        row | {"model": name, "response": f"\\boxed{{{answer(row)}}}"}
        for name, answer in answers.items()
        for row in sums(8)
    ]
    write_rows("log.jsonl", rows)
    Path("s.yml").write_text(
        "defaults: {solver: recorded, subject: Algebra}\nmodels: [a, b]\nbenchmarks: [log.jsonl]"
    )
    for file in ("s.yml", "Results/s/resolved.yaml"):
        assert accuracies(tripos("suite", file, "--json").json) == {
            "a": {"log": 1},
            "b": {"log": 0.25},
        }
    assert len(tripos("list", "--json").json) == 2
    assert tripos("table", "s.yml").out == tripos("table", "s-a-log", "s-b-log").out
    assert "The suites are: s." in tripos("table", "nope").err


def test_ctrl_c_pauses_every_cell_and_nothing_is_paid_for_twice(tripos, model, file, tmp_path):
    model.delay = 1
    with Process(tmp_path, "suite", file, "--concurrency", 1) as command:
        command.says("Running suite")
        until(lambda: model.calls >= 3)
        command.signal()
        stopped = command.result()
    assert (stopped.status, stopped.out.count("unfinished (paused)") >= 2) == (1, True)
    model.delay = 0
    assert (accuracies(tripos("suite", file, "--json").json), model.calls) == (RIGHT, 28)


def test_a_model_whose_server_hangs_holds_up_no_other(model, file, tmp_path):
    model.script = lambda call: HANG if call.body["model"] == "base" else adds_up(call)
    with Process(tmp_path, "suite", file, "--concurrency", 2):
        until(lambda: sum(call.body["model"] == "policy" for call in model.log) == 14)
        assert model.calls == 14 + 2


def test_a_folder_beside_the_suite_comes_before_a_data_set_of_its_name(file):
    (file.parent / "data").rename(file.parent / "mgsm")
    file.write_text("models: [a]\nbenchmarks: [mgsm]")
    assert len(load_suite(file).benchmarks[0].problems) == 5
