"""Programs that follow the manual of an earlier release: its commands, names, variables and routes.

They are written as that manual shows them. Change one only with an upgrade step in the changelog.
"""

import csv
import re
import shlex
import shutil
from pathlib import Path

import httpx
import pytest

from tests.support.terminal import Process, sums, write_rows
from tripos.client import ApiError, Client, InputError, Unreachable
from tripos.judge import compute_score, grade, reward
from tripos.local import connect
from tripos.problems import load_suite
from tripos.runtime.settings import Settings

PROGRAMS = Path(__file__).parent / "programs"
COMMANDS = (PROGRAMS / "flags.txt").read_text().splitlines()
FLAGS = {name: flags for name, *flags in map(str.split, COMMANDS)}
SUITE = """
name: release
defaults: {solver: direct, temperature: 0.6}
models:
  - {model: base}
  - {model: policy, label: step 200, tags: {step: 200}}
benchmarks:
  - {source: ours.jsonl, template: boxed.txt, repeat: 2}
"""


@pytest.fixture(autouse=True)
def folder(tripos, model):
    write_rows("ours.jsonl", sums(4, wrong=[3]))
    Path("boxed.txt").write_text("{problem}\nBox it.\n")
    Path("release.yaml").write_text(SUITE)
    Path("quiz.csv").write_text("Frage,answer,response\nWhat is 1 + 2?,3,\\boxed{3}\n")


@pytest.fixture
def shell(tripos):
    def run(line):
        done = tripos(*shlex.split(line)[1:])
        assert done.status == 0, done.err
        return done

    return run


@pytest.mark.parametrize("name", FLAGS)
def test_every_flag_is_still_there(shell, name):
    listed = re.findall(r"(?m)^  (-.*?)(?:  |$)", shell(f"tripos {name} --help").out)
    assert set(FLAGS[name]) <= set(re.findall(r"--?[a-z][a-z-]*", " ".join(listed)))


def test_measuring_a_model(shell, model):
    assert "What is" in shell("tripos run ours.jsonl -m qwen3 --level 1,2 -s 2 --dry-run").out
    assert not model.calls
    usual = "ours.jsonl --solver direct --temperature 0.6 --repeat 2 --max-tokens 50"
    shell(f"tripos run {usual} -m qwen3 --name first --tag step=100 --prices 2.5,10")
    shell(f"tripos run {usual} -m new --name second --tag step=200 --against first --max-drop 90")
    assert [run["name"] for run in shell("tripos list --json").json] == ["second", "first"]
    summary = shell("tripos tabulate Results/first --json").json
    assert (summary["status"], summary["accuracy"]) == ("finished", 0.75)
    assert summary["usage"]["cost"] > 0 and summary["settings"]["max_tokens"] == 50
    assert "p3" in shell("tripos problems first").out
    rows = csv.DictReader(shell("tripos export first --format csv").out.splitlines())
    assert [row["verdict"] for row in rows] == ["correct"] * 6 + ["incorrect"] * 2
    hard = shell("tripos export first --format problems --min-pass-rate 0 --max-pass-rate 0.9")
    assert [row["id"] for row in hard.rows] == ["p3"]
    chats = shell("tripos export first --format chat --per-problem 1").rows
    assert [chat["messages"][-1]["role"] for chat in chats] == ["assistant"] * 3
    assert shell("tripos compare first second --json").json["difference"] == 0
    assert "75.0" in shell("tripos table --tag step").out
    assert shell("tripos rejudge first --judge exact --json").json["accuracy"] == 0.75
    assert shell("tripos grade quiz.csv --field problem=Frage").rows[0]["verdict"] == "correct"


def test_a_suite_by_command_and_from_python(shell, model):
    shell(f"tripos suite release.yaml --base-url {model.url}")
    assert "step 200" in shell("tripos table release --format latex").out
    shell("tripos suite Results/release/resolved.yaml")
    with connect() as client:
        client.run_suite(load_suite("release.yaml"))
        records = client.table("release").records()
    cells = [(cell["label"], cell["benchmark"], cell["score"]) for cell in records]
    assert (cells, model.calls) == ([("base", "ours", 0.75), ("step 200", "ours", 0.75)], 16)


def test_the_python_client(model):
    problems = [{"problem": "What is 2 + 3?", "answer": "5"}]
    flags = {"api": "chat", "stream": False, "concurrency": 2, "requests_per_minute": 6000}
    with connect(model="my-model", base_url=model.url, sandbox="local", **flags) as client:
        client.submit({"problems": problems, "name": "first", "repeat": 4})
        summary = client.wait("first")
        assert (summary.status, summary.accuracy, summary.message) == ("finished", 1, None)
        assert summary.interval[0] < 1
        assert [a.model_dump()["verdict"] for a in client.attempts("first")] == ["correct"] * 4
        assert client.table(runs=["first"]).records()[0]["score"] == 1
        with pytest.raises(InputError):
            client.submit({"problems": problems, "repeat": 0})
        with pytest.raises(ApiError):
            client.summary("second")


def test_the_judge_and_the_rewards():
    verdict = grade("So the side is 2*sqrt(3) cm.", r"\sqrt{12}", problem="Find the side.")
    assert verdict.verdict == "correct" and verdict.reason
    assert grade(r"\boxed{3}", "4").fault == "wrong_answer"
    chat = [{"role": "assistant", "content": r"\boxed{6}"}]
    earned = reward(prompts=["Say 7."] * 2, completions=[r"\boxed{7}", chat], answer=["7", "7"])
    assert earned == [1.0, 0.0]
    score = compute_score(
        data_source="math",
        solution_str=r"\boxed{70}",
        ground_truth="70",
        extra_info={"question": "In how many ways can 4 of 8 be chosen?"},
    )
    assert score == 1.0


@pytest.mark.parametrize(
    ("solver", "correct"), [("checked:strategy", 2), ("remote:strategy", 1), ("pair:team", 2)]
)
def test_solvers_of_your_own(shell, model, solver, correct):
    shutil.copytree(PROGRAMS, ".", dirs_exist_ok=True)
    model.script = lambda call: f"\\boxed{{{sum(map(int, re.findall('[0-9]+', call.problem)))}}}"
    ran = shell(f"tripos run ours.jsonl --id p0 --id p1 --solver {solver} --json")
    assert ran.json["counts"]["correct"] == correct


@pytest.mark.parametrize(
    ("name", "text"),
    {
        "HOME": "elsewhere",
        "DATABASE_URL": "postgresql://tripos@127.0.0.1/tripos",
        "REDIS_URL": "redis://127.0.0.1",
        "API_KEY": "a-key",
        "MODEL": "policy",
        "JUDGE_MODEL": "referee",
        "CONCURRENCY": "64",
        "REQUESTS_PER_MINUTE": "0.5",
        "ONLY_MODELS": "a,b",
        "SOLVERS": "checked=checked:strategy",
        "LEASE_SECONDS": "1.5",
        "HEALTH_FILE": "healthy",
        "PUBLISH_HOST": "0.0.0.0",
        "LOG_FORMAT": "text",
        "LOG_LEVEL": "debug",
        "SANDBOX": "docker",
        "SANDBOX_IMAGE": "mine",
        "SANDBOX_REQUIREMENTS": "more.txt",
        "SANDBOX_RUNTIME": "runsc",
        "SANDBOX_MEMORY_MB": "512",
        "SANDBOX_POOL": "3",
    }.items(),
)
def test_a_variable_is_still_read(monkeypatch, name, text):
    monkeypatch.setenv(f"TRIPOS_{name}", text)
    value = getattr(Settings(), name.lower())
    assert str(getattr(value, "get_secret_value", lambda: value)()) == text


def test_the_routes_of_a_server(shell, monkeypatch):
    monkeypatch.setenv("TRIPOS_API_KEY", "the-teams-own-key")
    problem = {"problem": "What is 17 + 25?", "answer": "42"}
    with Process(".", "serve", "--port", 0) as server, httpx.Client(trust_env=False) as http:
        http.base_url, http.timeout = (url := server.url()), 60
        assert [http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
        assert http.get("/v1/runs").status_code == 401
        http.headers["Authorization"] = "Bearer the-teams-own-key"

        run = {"name": "first", "repeat": 4, "solver": "direct", "problems": [problem]}
        started = http.post("/v1/runs", json=run, headers={"Idempotency-Key": "once"})
        assert started.headers["Tripos-Submission"] == "created"
        assert '"finished"' in http.get("/v1/runs/first/events").text
        assert http.post("/v1/runs", json=run).headers["Tripos-Submission"] == "resumed"
        page = http.get("/v1/runs/first/attempts?verdict=correct&limit=1").json()
        assert (page["total"], len(page["attempts"])) == (4, 1)

        files = {"file": Path("ours.jsonl").read_bytes()}
        form = {"settings": '{"repeat": 2, "solver": "direct"}'}
        assert http.post("/v1/runs/upload", files=files, data=form).json()["counts"]["total"] == 8
        items = [{"answer": r"\frac{1}{2}", "response": "The answer is 0.5."}]
        [verdict] = http.post("/v1/grade", json={"items": items}).json()["verdicts"]
        assert verdict["verdict"] == "correct"
        suite = {"models": ["a"], "benchmarks": [{"problems": [problem], "solver": "direct"}]}
        assert http.post("/v1/suites", json=suite).status_code == 202
        assert isinstance(http.post("/v1/runs", json={}).json()["detail"], str)
        assert {http.get(path).status_code for path in ("/v1/models", "/metrics", "/docs")} == {200}

        with Client(url) as client:
            assert client.wait("first").accuracy == 1
        monkeypatch.setenv("TRIPOS_SERVER", url)
        assert shell("tripos tabulate first --json").json["accuracy"] == 1
    with pytest.raises(Unreachable), Client(url, patience=0) as client:
        client.runs()
