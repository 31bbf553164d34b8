import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.judge.casebook import cases
from tripos.judge import grade, rules
from tripos.schema.errors import InputError


def test_a_verdict_says_what_was_compared():
    verdict = grade("So $x=\\boxed{0.75}$.", "\\frac{2}{3}")
    assert (verdict.verdict, verdict.extracted) == ("incorrect", "0.75")
    assert verdict.reason == "0.75 differs from the reference, \\frac{2}{3}."
    assert (verdict.decided_by, verdict.fault) == ("rules", "wrong_answer")


def test_strictness_refuses_only_roundings():
    assert grade("\\boxed{0.667}", "2/3").approximate
    assert grade("\\boxed{0.667}", "2/3", strict=True).fault == "wrong_form"
    assert grade("\\boxed{0.75}", "3/4", strict=True).verdict == "correct"


@pytest.mark.parametrize(
    ("response", "answer"), [("5", 5), ("\\boxed{10^{-7}}", 1e-7), (2.5, "5/2")]
)
def test_numbers_are_taken_as_text(response, answer):
    assert grade(response, answer).verdict == "correct"


def test_a_missing_response_is_wrong_and_a_missing_reference_undecided():
    assert grade(None, "1").fault == "no_answer"
    assert grade("\\boxed{1}", " ").verdict == "undecided"


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="`response` must be one text"):
        grade(["1"], "1")
    with pytest.raises(InputError, match="'rules' or 'exact'"):
        grade("1", "1", judge="llm")


@pytest.mark.parametrize(
    ("response", "answer", "expected"),
    [
        ("\\boxed{\\dfrac12}", "\\frac{1}{2}", "correct"),
        ("\\boxed{x = 0.5}", "So $\\boxed{1/2}$.", "correct"),
        ("\\boxed{90^\\circ}", "90", "correct"),
        ("\\boxed{\\sqrt3\\text{ cm}}", "\\sqrt{3}", "correct"),
        ("\\boxed{2.0}", "2", "incorrect"),
        ("\\boxed{2, 1}", "1, 2", "incorrect"),
        ("The answer is 2.", "2", "incorrect"),
    ],
)
def test_exact_mode_keeps_the_quirks_of_the_original(response, answer, expected):
    verdict = grade(response, answer, judge="exact")
    assert (verdict.verdict, verdict.decided_by) == (expected, "exact")


def test_threads_get_the_same_verdicts():
    def judge(case):
        return grade(case.response, case.reference, case.problem)

    every = list(cases())
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(judge, every)) == list(map(judge, every))


def test_rational_answers_load_no_heavy_library():
    program = (
        "import sys; from tripos.judge import grade; grade('1/2', '0.5');"
        "print({'sympy', 'mpmath', 'numpy', 'aiohttp', 'asyncio'} & set(sys.modules))"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert loaded.stdout == "set()\n"


def test_equal_answers_share_a_vote_and_others_do_not():
    pools = [
        ["1/2", "0.5", "x = \\frac12", "\\sin 30^\\circ", "\\frac{1}{2}\\text{ cm}"],
        ["\\sqrt8", "2\\sqrt{2}", "2^{1.5}"],
        ["1, 2", "\\{2, 1\\}", "x=2 \\text{ or } x=1"],
        ["(2, 1)", "y=1, x=2", "\\begin{pmatrix}2\\\\1\\end{pmatrix}"],
        ["(1, 2)", "x=1, y=2"],
        ["[1, 2)", "1 \\le x < 2"],
        ["(x+1)^2", "x^2+2x+1", "f(x) = 1+2x+x^2"],
        ["x+2y=4", "2x+4y-8=0"],
        ["2^{100}", "4^{50}"],
        ["2^{100}-1"],
        ["\\text{(B)}", "B"],
        ["\\text{Odd}", "odd"],
        ["1+i", "i+1"],
        ["1-i"],
        ["\\frac{\\pi}{4}+k\\pi", "x = -\\frac{3\\pi}{4}+n\\pi"],
        ["x \\equiv 3 \\pmod 7", "x \\equiv -4 \\pmod 7"],
        ["a_1+a_2+\\cdots+a_n", "a_n+\\dots+a_1"],
        ["|x|", "\\begin{cases}x & x\\ge0\\\\-x & x<0\\end{cases}"],
        ["5万", "50000"],
        ["4:30 pm", "16:30"],
        ["\\text{Yes, } x=4"],
        ["\\text{Yes, } x=9"],
    ]
    votes = [{rules.judge(f"\\boxed{{{text}}}", "7").vote for text in pool} for pool in pools]
    assert [pool for pool, keys in zip(pools, votes, strict=True) if len(keys) > 1] == []
    assert len(set.union(*votes)) == len(pools)
    assert rules.judge("I give up.", "7").vote is None


def test_an_option_and_its_letter_vote_together():
    problem = "Which is prime?\n\n(A) 21\n(B) 23\n(C) 25"
    letter, value, other = (
        rules.judge(f"\\boxed{{{a}}}", "B", problem).vote for a in ("B", 23, 25)
    )
    assert letter == value != other


@pytest.mark.parametrize(
    ("answer", "reference", "tolerance", "expected"),
    [
        ("101", "100", 0.01, "correct"),
        ("102", "100", 0.01, "incorrect"),
        ("101", "100", None, "incorrect"),
        ("9.7 \\text{ m}", "980 \\text{ cm}", 0.02, "correct"),
        ("(1.01, -2.01)", "(1, -2)", 0.02, "correct"),
        ("3.01+4i", "3+4i", 0.01, "correct"),
        ("2.9\\times10^{8}", "3e8", 0.05, "correct"),
        ("0.001", "0", 0.5, "incorrect"),
        ("-100", "100", 0.5, "incorrect"),
        ("1.01x", "x", 0.05, "incorrect"),
    ],
)
def test_a_tolerance_is_relative_to_the_reference(answer, reference, tolerance, expected):
    verdict = grade(f"\\boxed{{{answer}}}", reference, tolerance=tolerance, strict=True)
    assert (verdict.verdict, verdict.approximate) == (expected, expected == "correct")


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        ("So the total is 9. Next we check", "no_answer"),
        ("We get \\boxed{9}. Hmm, is that so? Let me see: 4 +", "no_answer"),
        ("The answer is \\boxed{9}. To see this, add 4 and", None),
        ("\\boxed{9}\n\nQuestion: What is 7 + 8? Adding them, it is", None),
    ],
)
def test_a_reply_that_was_cut_off_needs_a_marked_answer_that_it_stands_by(response, fault):
    assert rules.judge(response, "9", cut_off=True, past_thinking=True).fault == fault
    assert rules.judge(f"Hm.</think>{response}", "9", cut_off=True).fault == fault
    assert rules.judge(response, "9", cut_off=True).fault == "no_answer"


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        ("So \\boxed{9}. Again, \\boxed{9.0}.", "9.0"),
        ("The answer is 9.", "9"),
        ("<think>\\boxed{8}</think><answer>9</answer>", "9"),
        ("\\boxed{2} and \\boxed{3}", "2, 3"),
        ("So the total is 9.", None),
        ("First \\boxed{8}, which we double to \\boxed{16}.", None),
        ("\\boxed{9}. I was wrong about that.", None),
    ],
)
def test_an_explicit_answer_is_marked_and_single(response, answer):
    explicit = rules.explicit_answer(response)
    assert (explicit and explicit.text) == answer
