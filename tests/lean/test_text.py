"""Statements as they are published, and proofs as models write them."""

import pytest

from tripos.schema import lean
from tripos.schema.answer_key import AnswerKey

HEAD = "theorem t : True :="
STATEMENT = f"{HEAD} by\n  sorry"
PROOF = f"{HEAD} by\n  trivial"


@pytest.mark.parametrize("end", ["", " by", " by\r\n", "\nsorry\n", " by sorry -- to do", "by"])
def test_a_statement_may_end_in_any_usual_way(end):
    assert lean.statement(AnswerKey(formal_statement=HEAD + end)) == STATEMENT


def test_imports_come_first_and_once():
    text = "/- a /- nested -/\nimport Not -/\nimport A\nimport B.C -- why\n" + STATEMENT
    key = AnswerKey(header="\ufeffimport A\nopen A", formal_statement=text)
    imports, body = lean.split(lean.statement(key))
    assert imports == ("A", "B.C") and body.strip().startswith("open A")
    assert lean.split(text).body.count("\n") == text.count("\n")


def test_no_import_can_name_a_path():
    assert lean.split("import «../x»\nimport A").imports == ()


def test_the_solver_finds_the_statement_that_it_was_shown():
    key = AnswerKey(formal_statement=f"/-- As in\n```lean4\nrfl\n```\n-/\n{HEAD}")
    shown = lean.with_statement("Like\n```lean4\nthis\n```", key)
    assert lean.statement_in(shown) == lean.statement(key)
    assert lean.with_statement(shown, key) == shown
    assert lean.statement_in("What is 1 + 1?") is None


@pytest.mark.parametrize(
    "response",
    [
        PROOF,
        f"```lean\n{STATEMENT}\n```\nSo:\n```lean4\n{PROOF}\n```\n```lean\n#check t\n```",
        f"```lean4\n{PROOF}\n```\nThis proves\n```lean4\n{STATEMENT}\n```",
        f"```python\nprint(1)\n```\nThen\n```\n{PROOF}```",
        f"1. The proof:\n   ```Lean\n   {HEAD} by\n     trivial\n   ```",
        f"Here: ```lean4\n{PROOF}",
        f"```lean4\r\n{PROOF}\r\n```\r\n",
        "```lean4\nby\n    trivial\n```",
        "  trivial\n```",
        "trivial",
    ],
)
def test_the_proof_is_found(response):
    assert lean.proof_in(response, STATEMENT).strip() == PROOF


def test_tactics_keep_their_columns():
    for response in ("by skip\n   trivial", "  skip\n  trivial"):
        assert lean.proof_in(response, STATEMENT) == f"{HEAD} by\n  skip\n  trivial"
    nested = lean.proof_in("have h : True := by\n  trivial\nexact h", STATEMENT)
    assert nested == f"{HEAD} by\n  have h : True := by\n    trivial\n  exact h"
