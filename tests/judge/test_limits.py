"""Hostile input gets a verdict. A hang fails by the suite's timeout."""

import pytest

from tripos.judge import rules

MEGABYTE = 2**20


def judged(answer, reference="7"):
    return rules.judge(f"\\boxed{{{answer}}}", reference)


@pytest.mark.parametrize(
    "answer",
    [
        "9^{9^{9^{9}}}",
        "(10^{100})!",
        "\\binom{10^9}{10^8}",
        "e^{e^{e^{e^{e}}}}",
        "x^{x^{x^{x}}}",
        "(1+i)^{10^{30}}",
        "\\sinh(10^{10})",
        "\\sqrt[10^{-9}]{3}",
        "\\sqrt[0]{2}",
        "19_2",
        "__import__('os').getpid()",
    ],
)
def test_what_cannot_be_worked_out_is_not_accepted(answer):
    assert judged(answer).verdict != "correct"
    assert judged(answer, answer).verdict == "correct"


@pytest.mark.parametrize(
    "answer",
    [
        "\\sum_{k=1}^{10^9} k",
        "\\sin(10^{5000})",
        "*".join(["1e9999"] * 400),
        "(" * 500 + "7" + ")" * 500,
        "\\sqrt" * 500 + "7",
        "-" * 500 + "7",
        "7" + "!" * 500,
        "\\pm1" * 100,
        "9" * 5000,
        "9" * MEGABYTE,
    ],
    ids=lambda answer: answer[:20],
)
def test_beyond_a_limit_is_undecided(answer):
    verdict = judged(answer)
    assert verdict.verdict == "undecided", verdict.reason


@pytest.mark.parametrize(
    "unit",
    [
        "\\boxed{",
        "\\boxed{$",
        "\\\\",
        "$1 ",
        "\\[",
        "1, ",
        " ",
        "\n",
        "**a ",
        '"answer": "',
        "```\n",
        "<answer>",
        "<answer>1</answer>",
        "Answer: 1 ",
        "\nQuestion: 1",
        "一万",
        "Yes, ",
    ],
)
def test_a_megabyte_of_repetition_gets_a_verdict(unit):
    flood = unit * (MEGABYTE // len(unit))
    assert rules.judge(flood, "7").verdict != "correct"
    assert rules.judge("\\boxed{7}", flood[:100_000] + "8", flood).verdict != "correct"


def test_the_answer_at_the_end_of_a_long_reply_is_found():
    reply = "Let me think about 8. " * (MEGABYTE // 20)
    assert rules.judge(reply + "\\boxed{7}", "7").verdict == "correct"
    assert rules.judge(reply + "So the total is 7.", "7").verdict == "correct"


@pytest.mark.parametrize(
    ("response", "reference", "expected"),
    [
        ("\\boxed{ is ab+ac}", "a(b+c)", "correct"),
        ("\\boxed{2x=6}", "is6", "incorrect"),
    ],
)
def test_what_fuzzing_found(response, reference, expected):
    assert rules.judge(response, reference).verdict == expected
