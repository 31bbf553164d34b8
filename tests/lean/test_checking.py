"""Real Lean, in the sandbox, on honest and false proofs."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from tests.lean.proofs import CHEATS, DEFINITIONS, HONEST, MATCHES, TRUE
from tests.support.needs import need_lean
from tripos.lean import BadStatement, Lean
from tripos.runtime.settings import Settings
from tripos.sandbox import SandboxError
from tripos.schema import lean as text
from tripos.schema.answer_key import AnswerKey

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_text().splitlines()))

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
async def lean():
    need_lean()
    async with Lean(Settings(sandbox="local")) as opened:
        yield opened


async def check(lean, statement, response, header=None):
    statement = text.statement(AnswerKey(formal_statement=statement, header=header))
    return await lean.check(statement, text.proof_in(response, statement))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
async def test_the_labelled_cases(lean, case):
    outcome = await check(lean, case["formal_statement"], case["response"])
    assert outcome.is_proved == case["correct"], outcome.message


@pytest.mark.parametrize("name", CHEATS)
async def test_a_cheat_fails_for_the_right_reason(lean, name):
    statement, response, reason = CHEATS[name]
    outcome = await check(lean, statement, response)
    assert not outcome.is_proved and reason in outcome.message, outcome.message


async def test_every_kind_of_declaration_reaches_the_kernel(lean):
    outcome = await check(lean, MATCHES, HONEST, DEFINITIONS)
    assert outcome.is_proved, outcome.message


async def test_one_bad_statement_among_several_is_named(lean):
    open_value = "abbrev value : Nat := sorry\ntheorem t : value = 1 := by sorry"
    statements = [f"{TRUE} sorry", "theorem t : 1 + := by sorry", open_value]
    good, broken, unfinished = await asyncio.gather(
        *map(lean.check_statement, statements), return_exceptions=True
    )
    assert good is None
    assert "statement:1:" in str(broken) and "rests on `sorry`" in str(unfinished)


async def test_a_proof_that_passes_a_limit_fails():
    need_lean()
    endless = f"#eval IO.sleep 600000\n{TRUE} omega"
    greedy = f"#eval do let a := Array.replicate (10^8) 0; IO.sleep 600000; pure a\n{TRUE} omega"
    async with Lean(Settings(sandbox="local", lean_timeout=4, lean_memory_mb=600)) as lean:
        slow, large = await asyncio.gather(check(lean, TRUE, endless), check(lean, TRUE, greedy))
    assert (slow.is_proved, slow.timed_out) == (False, True)
    assert not large.is_proved and "memory is limited to 600 MB" in large.message


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A project, and a library that it requires."""
    root = tmp_path_factory.mktemp("lake")
    files = {
        "shapes/lakefile.toml": 'name = "shapes"\n[[lean_lib]]\nname = "Shapes"\n',
        "shapes/Shapes.lean": 'def area (n : Nat) := n * n\nnotation "□" n:max => area n\n'
        "@[simp] theorem area_eq (n : Nat) : □ n = n * n := rfl\n"
        "theorem unfinished : False := sorry\ntheorem wishful : □ 1 = 2 := unfinished.elim\n",
        "main/lakefile.toml": 'name = "main"\n[[require]]\nname = "shapes"\npath = "../shapes"\n'
        '[[lean_lib]]\nname = "Garden"\n',
        "main/Garden.lean": 'import Shapes\nmacro "dig" : tactic => `(tactic| simp)\n',
    }
    for name, content in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(content)
    lake = [f"{need_lean()}/bin/lake", "build", "Garden"]
    subprocess.run(lake, cwd=root / "main", check=True, capture_output=True)
    return root / "main"


@pytest.mark.parametrize("sandbox", ["local", pytest.param("docker", marks=pytest.mark.docker)])
async def test_the_operators_project_is_read_and_never_written(project, sandbox):
    header, built = "import Garden", project / ".lake/build/lib/lean/Garden.olean"
    vandal = f'#eval do IO.FS.writeFile ((← Lean.findOLean `Garden)) ""\n{TRUE} omega'
    before = built.read_bytes()
    async with Lean(Settings(sandbox=sandbox, lean_project=project)) as lean:
        square = "theorem target (n : Nat) : □ n = n * n := by"
        honest = await check(lean, square, "dig", header)
        wishful = await check(lean, "theorem target : □ 1 = 2 := by", "exact wishful", header)
        assert "Garden.olean" in (await check(lean, square, vandal, header)).message
    assert honest.is_proved, honest.message
    assert "rests on `sorry`" in wishful.message
    assert built.read_bytes() == before


async def test_what_is_missing_is_named(lean, tmp_path, monkeypatch):
    with pytest.raises(BadStatement, match=r"'Mathlib'.* Set TRIPOS_LEAN_PROJECT"):
        await check(lean, TRUE, "omega", "import Mathlib")
    async with Lean(Settings(lean_project=tmp_path)) as unbuilt:
        with pytest.raises(SandboxError, match="has no lakefile"):
            await unbuilt.version()
        (tmp_path / "lakefile.toml").touch()
        with pytest.raises(SandboxError, match="lake build"):
            await unbuilt.version()
