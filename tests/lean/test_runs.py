"""Proofs in Lean from the command line, in a suite and over REST."""

from pathlib import Path

import pytest

from tests.cli import conftest
from tests.lean.proofs import FALSE, TRUE
from tests.support.needs import need_lean
from tests.support.scripted_model import ScriptedModel, turns
from tests.support.terminal import write_rows
from tripos.local import connect

tripos = conftest.tripos


@pytest.fixture
def model(tripos, monkeypatch):
    need_lean()
    monkeypatch.setenv("TRIPOS_SANDBOX", "local")
    with ScriptedModel() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def test_the_solver_is_shown_the_statement_and_then_leans_errors(tripos, model):
    asked = []
    replies = turns("```lean4\nexact nothing\n```", "```lean4\nexact ⟨h.2, h.1⟩\n```")
    model.script = lambda call: asked.append(call.last) or replies(call)
    Path("s.yaml").write_text("models: [m]\nbenchmarks: [{source: lean-demo, ids: [lean-demo/1]}]")
    ran = tripos("suite", "s.yaml")
    assert ran.status == 0, ran.err
    [run] = tripos("list", "--json").json
    assert (run["settings"]["solver"], run["settings"]["judge"]) == ("lean", "lean")
    assert "```lean4\ntheorem and_swap" in asked[0] and "identifier `nothing`" in asked[1]
    [row] = tripos("export", run["id"]).rows
    assert (row["score"], model.calls) == (1, 2)
    assert row["details"]["lean_version"].startswith("4.")


def test_a_statement_that_does_not_compile_is_never_a_verdict(tripos, model):
    bad = {"id": "bad", "formal_statement": "theorem t : 1 + := by", "response": "rfl"}
    ran = tripos("run", write_rows("rows.jsonl", [bad]), "-m", "m", "--solver", "lean")
    assert (ran.status, model.calls) == (2, 0) and "Problem 'bad' has a statement" in ran.err
    with connect() as client:
        problems = [bad, {"formal_statement": FALSE, "response": "omega"}]
        run = client.submit({"problems": problems, "solver": "recorded"}).summary
        counts = client.wait(run.id).counts
    assert (counts.failed, counts.incorrect) == (1, 1)


def test_only_what_follows_the_thinking_is_graded(tripos, model):
    proof = f"```lean4\n{TRUE} omega\n```"
    rows = [{"formal_statement": TRUE, "response": r} for r in (proof, f"<think>{proof}")]
    graded = tripos("grade", write_rows("rows.jsonl", rows)).rows
    assert [(row["decided_by"], row["score"]) for row in graded] == [("lean", 1), ("lean", 0)]


def test_without_lean_nothing_is_paid_for_or_graded(tripos, model, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    rows = write_rows("rows.jsonl", [{"formal_statement": TRUE, "response": "omega"}])
    for ran in (tripos("run", "lean-demo", "-m", "m"), tripos("grade", rows)):
        assert ran.status and "`lean` is not on the path" in ran.err
    assert model.calls == 0
