"""A user's grader, and a problem's own checker, from the command line and over REST."""

import sys
from pathlib import Path

import pytest

from tests.judge.proofs import juror, recorded
from tests.support.scripted_model import ScriptedModel, adds_up
from tests.support.terminal import sums, write_rows
from tripos.client import InputError
from tripos.local import connect
from tripos.schema.settings import Judging

MINE = """
from tripos.judge import Grade, Grader

def check(submission):
    return Grade(submission.metadata["worth"], f"{submission.answer} for {submission.reference}")

def each(submission):
    return eval(submission.response)

async def asking(submission):
    said = await submission.ask("What is 2 + 3?")
    ran = await submission.run(f"print({submission.answer} * 2)")
    return Grade(True, f"{said} {ran.output.strip()}")

picky = Grader(check, needs=("reference",))
"""
PRIME = "def check(answer):\n    n = int(answer)\n    return all(n % d for d in range(2, n))"
RUN = ("run", "rows.jsonl", "-m", "m", "--solver", "direct")
RECORDED = ("run", "rows.jsonl", "--solver", "recorded")


@pytest.fixture
def model(tripos, monkeypatch):
    Path("mine.py").write_text(MINE)
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("TRIPOS_SANDBOX", "local")
    with ScriptedModel() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server
    sys.modules.pop("mine", None)


def attempts(tripos):
    return tripos("export", "rows").rows


def test_a_new_or_edited_grader_grades_the_stored_responses(tripos, model):
    write_rows("rows.jsonl", [{**row, "worth": 0.25} for row in sums(2)])
    first = tripos(*RUN, "--json").json
    own = tripos(*RUN, "--judge", "mine:check", "--json").json
    assert (first["accuracy"], own["accuracy"], own["id"]) == (1, 0.25, first["id"])
    row = attempts(tripos)[0]
    assert (row["verdict"], row["score"], row["reason"]) == ("incorrect", 0.25, "100 for 100")
    assert "already finished" in tripos(*RUN, "--judge", "mine:check").err

    Path("mine.py").write_text(MINE.replace('submission.metadata["worth"]', "0.5"))
    del sys.modules["mine"]
    assert tripos(*RUN, "--judge", "mine:check", "--json").json["accuracy"] == 0.5
    assert tripos("rejudge", "rows", "--judge", "mine:picky", "--json").json["accuracy"] == 0.5
    assert model.calls == 2


def test_what_a_grader_may_give(tripos, model):
    given = ["True", "False", "0.5", "None", "1 / 0", "2", "'1'", "float('nan')", "exit()"]
    write_rows("rows.jsonl", [{"problem": f"Say {text}.", "response": text} for text in given])
    tripos(*RECORDED, "--judge", "mine:each")
    rows = attempts(tripos)
    assert [row["score"] for row in rows] == [1, 0, 0.5, *[None] * 6]
    assert [row["status"] for row in rows] == ["judged"] * 4 + ["failed"] * 5
    assert "ZeroDivisionError" in rows[4]["error"] and "It gave 2," in rows[5]["error"]
    assert [row["response"] for row in rows] == given

    ran = tripos("grade", "rows.jsonl", "--judge", "mine:each")
    assert [row["score"] for row in ran.rows] == [1, 0, 0.5, *[None] * 6]


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        ("cascade", "answer"),
        ("mine:picky", "has no `answer`"),
        ("mine:missing", "cannot be loaded: AttributeError"),
        ("mine:Grade", "must be a function"),
        ("nobody", "There is no grader named 'nobody'"),
        ("mine-each", "or set TRIPOS_GRADERS=mine-each=MODULE:NAME."),
    ],
)
def test_a_run_that_could_not_be_graded_is_refused_before_any_call(tripos, model, judge, message):
    write_rows("rows.jsonl", [{"problem": "What is 1 + 1?"}])
    ran = tripos(*RUN, "--judge", judge)
    assert (ran.status, model.calls) == (2, 0) and message in ran.err


def test_an_async_grader_has_the_judge_model_and_the_sandbox(tripos, model):
    write_rows("rows.jsonl", [{"problem": "?", "response": "\\boxed{21}"}])
    tripos(*RECORDED, "--judge", "mine:asking")
    assert "give --judge-model" in attempts(tripos)[0]["error"]
    summary = tripos(*RECORDED, "--judge", "mine:asking", "--judge-model", "j", "--json").json
    assert summary["judge_usage"]["calls"] == model.calls == 1
    assert attempts(tripos)[0]["reason"] == "The sum is \\boxed{5}. 42"


def test_a_request_names_the_operators_grader_and_never_an_import(model, monkeypatch):
    monkeypatch.setenv("TRIPOS_GRADERS", "ours=mine:check")
    model.script = juror
    item = {"problem": "?", "response": "\\boxed{1}", "metadata": {"worth": 0.75}}
    with connect() as client:
        assert client.grade([item], Judging(judge="ours"))[0].score == 0.75
        with pytest.raises(InputError, match="judge"):
            client.submit({"problems": [item], "solver": "recorded", "judge": "mine:check"})
        marked = client.grade(recorded("a=7", "a=0"), Judging(judge_model="a"))
        assert [(v.decided_by, v.score) for v in marked] == [("rubric", 1), ("rubric", 0)]
        forged = {"problems": [item], "solver": "recorded", "judge": "ours", "judge_code": "0"}
        assert client.wait(client.submit(forged).summary.id).accuracy == 0.75


def test_a_suite_has_a_grader_for_each_benchmark(tripos, model, monkeypatch):
    monkeypatch.setenv("TRIPOS_GRADERS", "ours=mine:check")
    model.script = lambda call: juror(call) if call.body["model"] == "a" else adds_up(call)
    write_rows("own.jsonl", [{**row, "worth": 0.25} for row in sums(2)])
    write_rows("primes.jsonl", [{"problem": f"Add 1 and {n}.", "checker": PRIME} for n in (6, 7)])
    write_rows("proofs.jsonl", [{"problem": "Prove it.", "solution": "So.", "rubric": "All."}])
    Path("s.yaml").write_text(
        "models: [m]\ndefaults: {solver: direct, judge_model: a}\nbenchmarks:\n"
        "  - {source: own.jsonl, judge: ours}\n  - primes.jsonl\n  - proofs.jsonl\n"
    )
    ran = tripos("suite", "s.yaml")
    assert ran.status == 0, ran.err
    runs = tripos("list", "--json").json
    scores = {run["settings"]["judge"]: run["accuracy"] for run in runs}
    assert scores == {"ours": 0.25, "checker": 0.5, "rubric": 0}


def test_a_checker_decides_in_the_sandbox(tripos, model):
    outside = Path("outside").absolute()
    cases = [
        (PRIME, "\\boxed{13}", 1),
        (PRIME, "\\boxed{15}", 0),
        (PRIME, "\\boxed{x}", None),
        (PRIME, "I give up.", 0),
        (PRIME, "The product is 72, which is 9 more than 63.", None),
        ("print('.' * 10**6)\ncheck = lambda answer: 0.5", "\\boxed{1}", 0.5),
        ("import sympy\ncheck = lambda answer: sympy.S(answer) > 1", "\\boxed{2}", 1),
        (f"check = lambda answer: open({str(outside)!r}, 'w').write('1')", "\\boxed{1}", None),
        ("check = lambda answer: eval(answer) == 2", "\\boxed{print(True) or exit(0)}", None),
        ("def check(answer:", "\\boxed{1}", "failed"),
        ("check = lambda answer: 'yes'", "\\boxed{1}", "failed"),
    ]
    rows = [{"problem": f"{n}?", "checker": c, "response": r} for n, (c, r, _) in enumerate(cases)]
    tripos(*RECORDED[:1], write_rows("rows.jsonl", rows), *RECORDED[2:])
    got = [row["status"] if row["error"] else row["score"] for row in attempts(tripos)]
    assert got == [expected for *_, expected in cases] and not outside.exists()
    graded = [row["score"] for row in tripos("grade", "rows.jsonl").rows]
    assert graded == [*got[:-2], None, None]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"checker": "import nowhere"}, "does not load (ModuleNotFoundError"),
        ({"checker": "x = 1"}, "does not define `check"),
        ({"checker": PRIME, "answer": "9"}, "has the reference '9', and its checker does not"),
        ({"answer": "2"}, "has no `checker`"),
    ],
)
def test_a_broken_checker_refuses_the_run(tripos, model, fields, message):
    good = {"id": "good", "problem": "Give a prime.", "checker": PRIME, "answer": "$7$"}
    write_rows("rows.jsonl", [good, {"id": "bad", "problem": "Give another.", **fields}])
    ran = tripos(*RUN)
    assert (ran.status, model.calls) == (2, 0) and message in ran.err and "'bad'" in ran.err
