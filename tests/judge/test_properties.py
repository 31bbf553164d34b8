"""An answer matches its own rewritings, and not its perturbations."""

from fractions import Fraction

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tripos.judge import rules

seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)

fractions = st.fractions(-(10**6), 10**6, max_denominator=10**4)
frames = st.sampled_from(
    [
        "\\boxed{%s}",
        "After 3 steps we get $x = \\boxed{%s}$. That uses all 4 facts.",
        "First take 17.\n\n**Final answer:** $%s$",
        "We tried 2 ways. Therefore, the value is \\(%s\\).",
        "<think>Is it \\boxed{999999999}?</think><answer>%s</answer>",
    ]
)
trees = st.recursive(
    st.integers(1, 30) | st.sampled_from(["x", "y", "pi"]),
    lambda inner: (
        st.tuples(st.sampled_from("+*/"), inner, inner)
        | st.tuples(st.sampled_from(["sqrt", "square"]), inner)
    ),
    max_leaves=6,
)
NOTATIONS = {
    "latex": {
        "pi": "\\pi ",
        "+": "\\left({0} + {1}\\right)",
        "*": "\\left({0} \\cdot {1}\\right)",
        "/": "\\dfrac{{{0}}}{{{1}}}",
        "sqrt": "\\sqrt{{{0}}}",
        "square": "({0})^{{2}}",
    },
    "python": {
        "pi": "pi",
        "+": "({1} + {0})",
        "*": "({1}*{0})",
        "/": "({0}/({1}))",
        "sqrt": "sqrt({0})",
        "square": "(({0})**2)",
    },
    "unicode": {
        "pi": "π",
        "+": "({0} + {1})",
        "*": "({0} × {1})",
        "/": "({0} ÷ ({1}))",
        "sqrt": "√({0})",
        "square": "(({0})²)",
    },
}


def written(tree, notation):
    forms = NOTATIONS[notation]
    if not isinstance(tree, tuple):
        return forms.get(tree, str(tree))
    return forms[tree[0]].format(*(written(part, notation) for part in tree[1:]))


def spellings(value: Fraction):
    top, bottom, sign = abs(value.numerator), value.denominator, "-" * (value < 0)
    found = [f"{sign}\\frac{{{top}}}{{{bottom}}}", f"{sign}{3 * top}/{3 * bottom}"]
    if top > bottom > 1:
        found.append(f"{sign}{top // bottom}\\tfrac{{{top % bottom}}}{{{bottom}}}")
    if 10**4 % bottom == 0:
        found.append(f"{float(value):,.4f}")
    return found


def judged(answer, reference, frame="\\boxed{%s}"):
    return rules.judge(frame % answer, reference)


def decision(*arguments):
    return judged(*arguments).verdict


@seeded
@given(fractions, frames)
def test_a_rational_matches_its_spellings_and_they_vote_together(value, frame):
    judgements = [judged(text, str(value), frame) for text in spellings(value)]
    assert {(j.verdict, j.approximate) for j in judgements} == {("correct", False)}
    assert len({j.vote for j in judgements}) == 1


@seeded
@given(fractions, st.integers(0, 60), frames)
def test_a_rational_differs_from_its_nearest_neighbours(value, digits, frame):
    other = value + Fraction(1, 7 * 10**digits)
    near, same = (judged(spellings(v)[0], str(value), frame) for v in (other, value))
    assert near.verdict == "incorrect"
    assert digits > 30 or near.vote != same.vote


@seeded
@given(trees, st.sampled_from(list(NOTATIONS)))
def test_a_formula_matches_itself_in_another_notation(tree, notation):
    reference = written(tree, "latex")
    judgement = judged(written(tree, notation), reference)
    assert judgement.verdict == "correct"
    assert judgement.vote == judged(reference, reference).vote


@seeded
@given(trees, st.sampled_from(list(NOTATIONS)), st.sampled_from(["%s + 10^{-40}", "-%s", "2*%s"]))
def test_a_formula_differs_from_its_perturbations(tree, notation, change):
    assert decision(change % written(tree, notation), written(tree, "latex")) == "incorrect"


@seeded
@given(st.lists(st.integers(-99, 99), min_size=2, max_size=6, unique=True), st.data())
def test_order_matters_in_a_tuple_and_not_in_a_list(items, data):
    shuffled = data.draw(st.permutations(items))
    assume(shuffled != items)
    first, second = (", ".join(map(str, order)) for order in (items, shuffled))
    assert decision(second, first) == "correct"
    assert decision(f"({second})", f"({first})") == "incorrect"
    assert decision(second.rpartition(",")[0], first) == "incorrect"


@seeded
@given(st.integers(-50, 50), st.integers(1, 50), st.tuples(*[st.booleans()] * 4))
def test_an_interval_matches_only_the_inequality_with_the_same_ends(low, width, closed):
    interval = f"{'(['[closed[0]]}{low}, {low + width}{')]'[closed[1]]}"
    signs = [("<", "\\le")[flag] for flag in closed[2:]]
    inequality = f"{low} {signs[0]} x {signs[1]} {low + width}"
    assert (decision(inequality, interval) == "correct") == (closed[:2] == closed[2:])


@seeded
@given(st.text(max_size=60), st.text(min_size=1, max_size=30), st.text(max_size=30))
def test_any_text_gets_a_verdict_with_a_reason(response, reference, problem):
    for framed in (response, f"\\boxed{{{response}}}"):
        assert rules.judge(framed, reference, problem).reason
