"""Templates, worked examples, stop strings and seeds, for chat models and for base models."""

import pytest

from tests.solver.solving import FakeSandbox, fenced, solve
from tests.support.scripted_model import says, turns
from tests.support.terminal import sums, write_rows
from tripos.schema.settings import Sampling, Shot
from tripos.solver.prompting import next_question_marks, plain_text

SOLVERS = ["two-agents", "direct", "tools", "mathchat", "cumulative"]
TEMPLATE = "Q: {problem}\nUse \\boxed{} and {braces}.\nA:"
SHOTS = [Shot(problem="One {problem}?", solution="\\boxed{1}"), Shot(problem="Two?", solution="2")]


@pytest.fixture
def paper(tmp_path):
    (tmp_path / "template.txt").write_text("Q: {problem}\nA:\n")
    write_rows(tmp_path / "shots.jsonl", [{"problem": "One?", "solution": "It is \\boxed{1}."}])
    write_rows(tmp_path / "sums.jsonl", sums(1))
    return ["run", "sums.jsonl", "--template", "template.txt", "--shots", "shots.jsonl"]


@pytest.mark.anyio
@pytest.mark.parametrize("solver", SOLVERS)
async def test_every_solver_sends_the_whole_prompt_on_every_call(server, solver):
    settings = {"template": TEMPLATE, "shots": SHOTS, "seed": 7, "sampling": Sampling(stop=["Q:"])}
    server.script = turns("DONE \\boxed{5}")
    solved = await solve(server, solver, FakeSandbox(), max_turns=2, **settings)
    for call in server.log:
        sent = "\n".join(message["content"] for message in call.messages)
        asked = [TEMPLATE.replace("{problem}", p) for p in ("One {problem}?", "What is 2 + 3?")]
        assert sent.index(asked[0]) < sent.index("\\boxed{1}") < sent.index(asked[1])
        assert (call.body["seed"], call.body["stop"]) == (7, ["Q:"])
    first = server.log[0].messages
    assert [{"role": m.role, "content": m.content} for m in solved.messages[: len(first)]] == first


@pytest.mark.anyio
@pytest.mark.parametrize("solver", ["two-agents", "direct", "tools"])
async def test_a_worked_example_is_never_the_response(server, solver):
    server.script = turns("TERMINATE")
    assert (await solve(server, solver, FakeSandbox(), shots=SHOTS)).response == ""


@pytest.mark.parametrize(
    ("template", "marks"),
    [
        ("Q: {problem}\nA:", ["\nQ:"]),
        ("Solve it.\nBe exact.\n\nProblem:\n$$\n{problem}", ["\nSolve it.", "\nProblem:"]),
        ("{problem}\nAnswer:", []),
    ],
)
def test_where_an_invented_question_begins(template, marks):
    assert next_question_marks(template) == marks


@pytest.mark.parametrize(("question", "gap"), [("A:", " "), ("A:\n", ""), ("Why?", "\n")])
def test_a_solution_follows_its_question_as_the_model_would_write_it(question, gap):
    turns = [("user", question), ("assistant", "1"), ("user", question)]
    text = plain_text([{"role": role, "content": content} for role, content in turns])
    assert text == f"{question}{gap}1\n\n{question}"


def test_a_base_model_gets_the_papers_text_and_nothing_else(tripos, model, paper):
    model.script = turns(" So \\boxed{100}.\nQ: And 1 + 1?\nA: \\boxed{2}")
    command = [*paper, "--api", "completions", "--solver", "direct", "--sampling-seed", 0, "--json"]
    planned = tripos(*command, "--dry-run").json["request"]
    assert model.calls == 0
    assert tripos(*command).json["accuracy"] == 1
    assert planned["body"]["prompt"] == "Q: One?\nA: It is \\boxed{1}.\n\nQ: What is 0 + 100?\nA:"
    assert planned["body"]["stop"] == ["\nQ:"]
    assert planned["body"] == model.log[0].body


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
@pytest.mark.parametrize("solver", ["two-agents", "tools"])
def test_a_dry_run_shows_the_request_that_is_then_sent(tripos, model, paper, solver, api):
    model.script = turns("\\boxed{100}")
    command = [*paper, "--solver", solver, "--api", api, "--stop", "Q:", "--sampling-seed", 3]
    assert "--- user\nQ: What is 0 + 100?\nA:\n--- end" in tripos(*command, "--dry-run").out
    planned = tripos(*command, "--dry-run", "--json").json["request"]
    assert tripos(*command).status == 0
    assert planned["body"] == model.log[0].body


def test_a_dry_run_needs_no_model(tripos, paper):
    result = tripos(*paper, "--api", "completions", "--solver", "direct", "--dry-run")
    assert result.status == 0 and "--- prompt\nQ: One?\nA: It is" in result.out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--solver", "direct", "--session"], "runs no code"),
        (["--solver", "recorded"], "calls no model"),
        (["--solver", "tools", "--api", "completions"], "needs tool calls"),
        (["--solver", "tests.solver.own_strategies:samples_twice"], "takes_shots"),
        (["--sampling-seed", 1, "--extra-body", '{"seed": 1}'], "not both"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(tripos, model, paper, flags, words):
    result = tripos(*paper, *flags)
    assert (result.status, model.calls) == (2, 0) and words in result.err


def test_likely_slips_are_warned_of_before_and_after(tripos, model, paper):
    command = ["run", "sums.jsonl", "--solver", "direct", "--prompt", "template.txt", "-r", 2]
    planned, ran = tripos(*command, "--dry-run"), tripos(*command)
    for text in (planned.err, ran.err, ran.out):
        assert "holds {problem}" in text


def test_a_cut_off_reply_scores_only_past_its_thinking_and_can_be_barred(tripos, model, tmp_path):
    write_rows(tmp_path / "sums.jsonl", sums(4))
    replies = {
        0: says("\\boxed{100}"),
        1: says("<think>Add.</think>So \\boxed{101}. As a check, we", finish_reason="length"),
        2: says("<think>Maybe \\boxed{102}, but", finish_reason="length"),
        3: says("That gives \\boxed{103}. To check it, expand", finish_reason="length"),
    }
    model.script = lambda call: replies[int(call.problem.split()[2])]
    command = ["run", "sums.jsonl", "--solver", "direct", "--json"]
    summary = tripos(*command).json
    assert (summary["counts"]["correct"], summary["losses"]) == (2, {"truncated": 2})
    summary = tripos(*command, "--cut-off", "wrong").json
    assert (summary["counts"]["correct"], summary["losses"]) == (1, {"truncated": 3})
    assert model.calls == 4


@pytest.mark.anyio
@pytest.mark.parametrize("solver", ["two-agents", "tools", "mathchat"])
async def test_the_prompt_tells_the_truth_about_variables(server, solver):
    for session in (False, True):
        solved = await solve(server, solver, FakeSandbox(), session=session)
        told = " ".join(solved.provenance.prompts.values())
        assert ("As in a notebook" in told) == session
        assert not (session and "do not" in told)


@pytest.mark.anyio
async def test_in_a_session_mathchat_runs_nothing_twice(server):
    server.script, sandbox = turns(fenced("x = 1"), fenced("print(x)"), "\\boxed{1}"), FakeSandbox()
    await solve(server, "mathchat", sandbox, session=True)
    assert sandbox.ran == ["x = 1", "print(x)"]
