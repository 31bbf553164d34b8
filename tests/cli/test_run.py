"""`tripos run` on this machine: real API, workers and sandbox, and a scripted model."""

import json
from pathlib import Path

import pytest

from tests.support.scripted_model import adds_up, error
from tests.support.terminal import sums, write_rows

DIRECT = ("run", "sums.jsonl", "--solver", "direct", "--json")


@pytest.fixture(autouse=True)
def problems(tripos):
    write_rows("sums.jsonl", sums(6, wrong=[5]))


def test_a_run_prints_its_table_and_leaves_its_reports(tripos, model):
    ran = tripos("run", "sums.jsonl", "-r", 2, "--prices", "1000,5000")
    assert ran.status == 0, ran.err
    assert "Starting run sums" in ran.err
    assert "12/12 done" in ran.err
    rows = [line.split() for line in ran.out.splitlines()]
    assert ["Geometry", "4/6", "0", "0", "66.7%"] in [row[:5] for row in rows]
    assert ["Level", "3", "2/4"] in [row[:3] for row in rows]
    assert "Accuracy 83.3%" in ran.out
    assert "cost 7.20; 24 snippets" in ran.out
    assert "pass@k" in ran.out

    reports = Path("Results/sums")
    assert json.loads((reports / "summary.json").read_text())["counts"]["correct"] == 10
    assert (reports / "attempts.jsonl").read_text() == tripos("export", "sums").out
    assert "What is 5 + 100?" in (reports / "report.html").read_text()
    assert tripos("tabulate", reports).out == ran.out


def test_the_demo_is_kept_short_on_the_tiny_model_alone(tripos, model):
    def limits(*flags):
        plan = tripos("run", "demo", "-m", "local", "--dry-run", "--json", *flags).json
        return plan["settings"]["max_turns"], plan["settings"]["max_tokens"]

    assert limits() == (1, 128)
    assert limits("--max-turns", 3) == (3, 128)
    assert limits("--base-url", model.url) == (10, None)


def test_the_same_again_resumes_more_extends_and_anything_else_is_new(tripos, model):
    first = tripos(*DIRECT, "-s", 3).json
    again = tripos(*DIRECT, "-s", 3, "--concurrency", 2, "--code-timeout", 5)
    assert (again.status, again.json["id"], model.calls) == (0, first["id"], 3)
    assert "already finished" in again.err

    more = tripos(*DIRECT, "-s", "1.0", "-r", 2)
    assert (more.json["id"], more.json["counts"]["total"], model.calls) == (first["id"], 12, 12)
    assert "Extending run sums" in more.err

    judged = tripos(*DIRECT, "-r", 2, "--judge", "exact")
    assert (judged.json["id"], judged.json["status"], model.calls) == (first["id"], "finished", 12)

    other = tripos(*DIRECT, "--temperature", 0)
    assert "Starting run sums-2" in other.err
    assert other.json["name"] == "sums-2"


def test_settings_reach_the_model_and_are_omitted_unless_set(tripos, model):
    tripos(*DIRECT, "--id", "p1")
    assert model.log[0].body.keys() == {"model", "messages", "stream", "stream_options"}

    Path("prompt.txt").write_text("Be brief.\r\nBox it.", encoding="utf-16", newline="")
    Path("models").write_text(json.dumps([{"model": "a"}, {"model": "b", "tags": ["cheap"]}]))
    flags = ["--temperature", 0, "--reasoning-effort", "low", "--extra-body", '{"top_k": 5}']
    ran = tripos(
        *DIRECT, "--id", "p1", *flags, "--prompt", "prompt.txt", "-c", "models", "-m", "cheap"
    )
    sent = model.log[1].body
    assert sent.pop("messages")[0]["content"] == "Be brief.\nBox it."
    assert sent.pop("stream") and sent.pop("stream_options")
    assert sent == {"model": "b", "temperature": 0, "reasoning_effort": "low", "top_k": 5}
    assert ran.json["settings"]["model"] == "b"


def test_a_bad_key_pauses_the_run_and_the_same_command_goes_on(tripos, model, monkeypatch):
    model.key = "the-right-key"
    monkeypatch.setenv("OPENAI_API_KEY", "the-wrong-key")
    paused = tripos(*DIRECT)
    assert (paused.status, paused.json["status"]) == (1, "paused")
    assert paused.json["counts"]["pending"] == 6
    assert paused.err.count(paused.json["message"]) == 1
    assert "the-wrong-key" not in paused.out + paused.err

    monkeypatch.setenv("OPENAI_API_KEY", model.key)
    resumed = tripos(*DIRECT)
    assert (resumed.status, resumed.json["id"]) == (0, paused.json["id"])


def test_a_failed_attempt_is_explained_and_retried_alone(tripos, model):
    model.script = lambda call: error(400, "Flagged.") if "2 +" in call.problem else adds_up(call)
    ran = tripos(*DIRECT)
    assert (ran.status, ran.json["counts"]["failed"]) == (1, 1)
    assert "Flagged." in ran.err
    assert "Open range 66.7-83.3%" in tripos("tabulate", "sums").out

    model.script = adds_up
    retried = tripos("retry", "sums", "--json")
    assert (retried.status, retried.json["counts"]["correct"], model.calls) == (0, 5, 8)


def test_a_budget_pauses_and_looking_or_rejudging_solves_nothing(tripos, model):
    write_rows("sums.jsonl", sums(40))
    paused = tripos(*DIRECT, "--concurrency", 1, "--token-budget", 200)
    assert (paused.status, paused.json["status"]) == (1, "paused")
    assert "budget" in paused.err
    calls = model.calls
    for command in ("tabulate", "export", "pause"):
        assert tripos(command, "sums").status == 0
    rejudged = tripos("rejudge", "sums", "--judge", "exact", "--json")
    assert (rejudged.status, rejudged.json["counts"]["correct"]) == (0, calls)
    assert model.calls == calls < 40

    resumed = tripos("resume", "sums", "--token-budget", 10**6, "--json")
    assert (resumed.status, resumed.json["counts"]["correct"], model.calls) == (0, 40, 40)


def test_a_folder_that_tripos_did_not_make_is_left_alone(tripos, model):
    Path("Results/sums").mkdir(parents=True)
    assert tripos(*DIRECT).json["name"] == "sums-2"
    assert not list(Path("Results/sums").iterdir())
    assert tripos("tabulate", "Results/sums").status == 2


def test_a_run_that_cannot_start_leaves_its_name_free(tripos, model):
    Path("prompt.txt").write_text("Be brief.")
    refused = tripos(*DIRECT, "--prompt", "sytsem=prompt.txt")
    assert refused.status == 2
    assert "sytsem" in refused.err
    refused = tripos(*DIRECT, "-m", "hf:not a name")
    assert refused.status == 2
    assert "hf:ORG/NAME" in refused.err
    assert tripos(*DIRECT).json["name"] == "sums"


def test_the_users_own_solver_is_named_by_its_path(tripos, model):
    Path("my_guess.py").write_text("async def solve(chat):\n    return r'\\boxed{101}'\n")
    ran = tripos("run", "sums.jsonl", "--solver", "my_guess:solve", "--json")
    assert (ran.status, ran.json["counts"]["correct"]) == (0, 1), ran.err
    assert ran.json["settings"]["solver"] == "my_guess-solve"


def test_a_dry_run_shows_the_problems_that_the_run_then_solves(tripos, model):
    write_rows("odd.jsonl", [{"gold": row.pop("answer"), **row} for row in sums(30)])
    flags = ["--field", "answer=gold", "--subject", "algebra", "--level", "1,2", "-s", 4, "-r", 2]
    command = ["run", "odd.jsonl", "--solver", "direct", *flags]
    assert "Would run odd: 4 problems, 8 attempts." in tripos(*command, "--dry-run").out
    planned = {row["id"] for row in tripos(*command, "--dry-run", "--json").json["problems"]}
    assert not Path("Results").exists()
    assert model.calls == 0
    tripos(*command)
    assert {row["problem_id"] for row in tripos("export", "odd").rows} == planned


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ([], "No model is set"),
        (["-m", "nowhere"], "No endpoint"),
        (["-r", 0], "--repeat"),
        (["-s", "1.5"], "--subsample"),
        (["-s", "0"], "--subsample"),
        (["--name", "../up"], "--name"),
        (["--temperature", "nan"], "--temperature"),
        (["--extra-body", "{top_k: 1}"], "--extra-body is not JSON"),
        (["--extra-body", '{"model": "x"}'], "--extra-body: may not set model"),
        (["-m", "local", "--cost-budget", 1], "needs --prices"),
        (["--prices", "3"], "--prices"),
        (["--prompt", "absent.txt"], "absent.txt"),
        (["--level", "hard"], "--level"),
        (["--field", "answer"], "--field"),
        (["--subject", "Topology"], "Geometry"),
        (["--judge", "kind"], "cascade"),
        (["--concurrency", 0], "--concurrency"),
        (["--native", "-d", "image"], "different sandboxes"),
        (["--dry-run", "--solver", "guess"], "no solver named"),
        (["--dry-run", "--solver", "recorded"], "needs a `response`"),
        (["--detach"], "--server"),
    ],
)
def test_bad_usage_exits_with_2_before_anything_is_made(tripos, flags, said):
    refused = tripos("run", "sums.jsonl", *flags)
    assert (refused.status, refused.out) == (2, "")
    assert said in refused.err
    assert not Path("Results").exists()
