"""What a key declares about its answer, and references of several values."""

import pytest

from tests.judge.casebook import mark
from tripos.judge import grade, rules
from tripos.schema.answer_key import AnswerKey


def judged(response, problem="Find it.", *, strict=False, **key):
    response = response if "boxed" in response else f"\\boxed{{{response}}}"
    return mark(rules.judge(response, AnswerKey(**key), problem, strict=strict))


@pytest.mark.parametrize(
    ("answer", "key", "undeclared", "declared"),
    [
        ("1.23e3", {"answer": "1234", "answer_kind": "integer"}, "~", "-"),
        ("073", {"answer": "73", "answer_kind": "integer"}, "+", "+"),
        ("1.54", {"answer": "1.5", "answer_kind": "number"}, "-", "~"),
        ("1.56", {"answer": "1.5", "answer_kind": "number"}, "-", "-"),
        ("2.998\\times10^8", {"answer": "3e8", "answer_kind": "number"}, "-", "~"),
        ("0.47", {"answer": "1/2", "answer_kind": "number"}, "-", "-"),
        ("120000", {"answer": "100000", "answer_kind": "number"}, "-", "-"),
        ("41.3", {"answer": "41", "answer_kind": "number"}, "-", "?"),
        ("(x+1)^2", {"answer": "x^2+2x", "answer_kind": "antiderivative"}, "-", "+"),
        ("(x+2)^2", {"answer": "x^2+2x", "answer_kind": "antiderivative"}, "-", "-"),
        ("9, 4", {"answer": "4, 9", "answer_kind": "blanks"}, "+", "-"),
        ("4, 9", {"answer": "4, 9", "answer_kind": "blanks"}, "+", "+"),
        ("C\\,(12)", {"answer": "C", "answer_kind": "choice"}, "?", "+"),
        ("13", {"answer": "11", "answer_kind": "example"}, "-", "?"),
        ("101", {"answer": "100", "relative_tolerance": 0.02}, "-", "~"),
        ("103", {"answer": "100", "relative_tolerance": 0.02}, "-", "-"),
        ("0.05", {"answer": "0", "absolute_tolerance": 0.1}, "-", "~"),
        ("1.24", {"answer": "1.2", "decimal_places": 1}, "-", "~"),
        ("1.25", {"answer": "1.2", "decimal_places": 1}, "-", "-"),
        ("0.05\\text{ m}", {"answer": "5", "answer_unit": "cm"}, "-", "+"),
        ("5\\text{ m}", {"answer": "5", "answer_unit": "cm"}, "+", "-"),
        ("20\\%", {"answer": "20", "answer_unit": "%"}, "-", "+"),
    ],
)
def test_a_declaration_takes_the_place_of_a_guess(answer, key, undeclared, declared):
    assert (judged(answer, answer=key["answer"]), judged(answer, **key)) == (undeclared, declared)


def test_a_declared_kind_outranks_the_problems_words():
    assert judged("13", "Name a prime.", answer="11", answer_kind="integer") == "-"
    assert judged("x^2+1", "Find $\\int 2x\\,dx$.", answer="x^2", answer_kind="expression") == "-"


def test_a_declared_rounding_is_no_fault_of_the_answer():
    assert judged("\\pi/2", answer="1.6", strict=True) == "f"
    assert judged("\\pi/2", answer="1.6", answer_kind="number", strict=True) == "~"


def test_the_runs_kind_holds_only_where_the_key_has_none():
    assert grade("\\boxed{9, 4}", "4, 9", answer_kind="blanks").verdict == "incorrect"
    key = AnswerKey(answer="4, 9", answer_kind="expression")
    assert rules.judge("\\boxed{9, 4}", key, answer_kind="blanks").verdict == "correct"


@pytest.mark.parametrize(
    ("response", "all_of", "any_of", "blanks"),
    [
        ("1", "-", "+", "-"),
        ("234", "-", "+", "-"),
        ("234, 1", "+", "-", "-"),
        ("1234", "-", "-", "-"),
        ("One is \\boxed{1}. With more work, \\boxed{234}.", "+", "+", "+"),
    ],
)
def test_several_values(response, all_of, any_of, blanks):
    values = ["1", "234"]
    assert judged(response, all_of=values) == all_of
    assert judged(response, any_of=values) == any_of
    assert judged(response, all_of=values, answer_kind="blanks") == blanks


@pytest.mark.parametrize("key", [{"answer": "1", "any_of": ["2"]}, {"all_of": ["1", " "]}])
def test_a_key_has_one_reference(key):
    with pytest.raises(ValueError, match=r"any_of|all_of"):
        AnswerKey(**key)


def test_a_solution_may_end_in_its_answer():
    solution = "She has 20*13 = <<20*13=260>>260 beads\nA: 260"
    assert grade("So 26 tens.\nA: 260", solution).verdict == "correct"
    assert grade("So 25 tens.\nA: 250", solution).verdict == "incorrect"
