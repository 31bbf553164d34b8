import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import formulas
from tests.pages import hostile
from tripos.api.pages.prose import SHOWN_CHARS, answer, boxes, preview, prose, reason

HTML = {"div", "pre", "span", "code", "strong", "details", "summary"}
MATHML = re.compile(
    "math|m(i|n|o|text|row|frac|sqrt|root|style|space|table|tr|td|su.*|under.*|over)"
)


class Reader(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.text, self.open = "", []
        self.feed(str(markup.encode().decode()))
        assert not self.open

    def handle_starttag(self, tag, attributes):
        assert tag in HTML or MATHML.fullmatch(tag)
        for name, value in attributes:
            assert not re.match("on|style|href|src|id", name)
            assert re.fullmatch(r"[\w.-]{1,12}( [\w-]+)?", value)
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("show", [prose, preview, answer])
@pytest.mark.parametrize("text", hostile.TEXTS + hostile.FORMULAS, ids=lambda text: text[:24])
def test_hostile_text_makes_only_harmless_markup(show, text):
    assert Reader(show(text)).text


def test_a_tag_inside_mathematics_stays_text():
    html = prose(r"$\text{<b>x</b>}$")
    assert "<math" in html
    assert Reader(html).text == "<b>x</b>"


FRAGMENTS = [
    *("$", "$$", r"\[", r"\]", r"\(", r"\)", "{", "}", "^", "_", "&", "\\\\", "%", "\n", " ", "x"),
    *(r"\frac", r"\sqrt", r"\text{", r"\boxed{", r"\left(", r"\right)", r"\overline", r"\color{"),
    *(r"\begin{array}{c}", r"\end{array}", r"\begin{align}", r"\end{align}", "**", "# ", "`"),
    *("```python\n", "```", "<script>", '" onload="', "&#x3C;", "2"),
]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_any_text_makes_balanced_harmless_markup(text):
    for show in (prose, preview, answer):
        Reader(show(text))
        Reader(show(f"${text}$"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"so $\frac{1}{2}$.", "<mfrac>"),
        (r"so \( \sqrt 2 \).", "<msqrt>"),
        ("\\[\na\n- b\n\\]", 'display="block"'),
        ("$$x^2$$", 'display="block"'),
        (r"\[\begin{aligned} a &= b \\[2pt] &= c \end{aligned}\]", "<mtable"),
        (r"\begin{align*} a &= b \end{align*}", "<mtable"),
        (r"The answer is \boxed{\frac{1}{2}}.", 'class="boxed"'),
        (r"$\overline{AB}$", 'class="overline"'),
        ("```python\nimport os\n```", '<span class="kn">import</span>'),
        ("```py\nimport os", '<span class="kn">import</span>'),
        ("**Step $n$** next", "<strong>Step <math"),
    ],
)
def test_what_is_typeset(text, expected):
    assert expected in prose(text)


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 2**3 + 4**2, a_1 and a_2",
        "It costs $5 and the other costs $7.",
        "She has $3 x 5 = $<<3*5=15>>15\n#### 15",
        "1. one\n1. again\n- a list",
        r"$\left( unbalanced$",
        r"$\unknowncommand{2}$",
        r"$4\phantom{2}$",
    ],
)
def test_what_stays_as_it_was_written(text):
    assert "<math" not in prose(text)
    assert Reader(prose(text)).text == text


def test_one_odd_dollar_does_not_turn_the_words_after_it_into_formulas():
    assert Reader(prose("$0=9+b $, so $b=-9$")).text == "0=9+b, so b=−9"
    assert Reader(prose(r"$\$$1,200 with 5$\%$")).text == "$1,200 with 5%"


def test_a_bare_percent_sign_hides_nothing():
    assert Reader(prose("$50% + 3$")).text == "50%+3"


def test_an_answer_is_typeset_only_if_it_is_latex():
    assert "<mfrac>" in answer(r"\frac{1}{2}")
    assert answer("sqrt(2)*x**2") == "sqrt(2)*x**2"
    assert answer("no real solutions") == "no real solutions"


def test_the_marked_answers_of_a_worked_solution():
    assert boxes(r"So $\boxed{\frac{1}{\sqrt{2}}}$ or \fbox{3}.") == [r"\frac{1}{\sqrt{2}}", "3"]
    assert boxes("Half of 8 is 4.\n#### 4") == ["4"]


def test_a_preview_never_ends_inside_a_formula():
    html = preview("word " * 27 + r"$\frac{a+b+c+d+e}{f+g+h+i}$ " + "word " * 50)
    assert html.count("<math") == 1
    assert Reader(html).text.endswith("…")


def test_a_huge_text_keeps_its_end_and_says_what_is_left_out():
    html = prose("start " + "x" * 4_000_000 + r" \boxed{7}")
    assert len(html) < SHOWN_CHARS + 1000
    assert html.startswith("start") and "left out" in html and "<mn>7</mn>" in html


@pytest.mark.parametrize("opener", [r"\[", r"\\[", r"\\(", r"\boxed{", r"\begin{align}", "[asy]"])
def test_openers_that_never_close_stay_text(opener):
    text = opener * (SHOWN_CHARS // len(opener))
    assert prose(text) == text


@pytest.mark.parametrize("text", [hostile.TAG, hostile.EVERYTHING, *hostile.FORMULAS, "\ud83d"])
def test_hostile_text_stays_text_in_json_and_in_a_reason(text):
    reply = json.dumps({text: text})
    for shown in (prose(reply), prose(f"```json\n{reply}\n```"), prose(reply[:-3]), reason(reply)):
        Reader(shown)


def test_json_is_read_as_its_writer_meant_it_even_when_cut_off():
    shown = prose(r'{"steps": "Say \"no\".\nAs $a \neq \frac{1}{2}$, it is \u221a2 and')
    assert "<mfrac>" in shown
    assert Reader(shown).text == '{"steps": "Say "no".\nAs a≠12, it is √2 and'


def test_only_the_mathematics_in_a_reason_is_typeset():
    shown = reason(r"5 \text{ cm} + x^2 differs from the reference, \frac{1}{2}.")
    assert shown.count("<math") == 2
    assert " differs from the reference, <math" in shown and shown.endswith("</math>.")


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\binom52", "(stack⟦5⟧⟦2⟧)"),
        (r"\binom{n}{k}^2", "(stack⟦n⟧⟦k⟧)^⟦2⟧"),
        (r"\sqrt23 + \frac x23", "root⟦2⟧3+mfrac⟦x⟧⟦2⟧3"),
        (r"2^ 34", "2^⟦3⟧4"),
        (r"a \not= b \not\equiv c \not| d", "a=\u0338b≡\u0338c|\u0338d"),
        (r"\begin{align*} \tag{5} a &= 1 \\ b &= 2 \tag{6} \end{align*}", "a⇥=1⇥(5)⏎b⇥=2⇥(6)"),
        (r"\renewcommand{\arraystretch}{1.5} \biggl\lceil x \bigg\rceil", "⌈x⌉"),
        (r"\root 3 \of {x}", "mroot⟦x⟧⟦3⟧"),
        (r"\tag{1} x = 3", "x=3⇥(1)"),
        (r"1 \text{ if $x^2>0$, \{5\%\}}", "1ifx^⟦2⟧>0,{5%}"),
        (r"\mathbb RN \mathbb{NZ}", "DORNDONDOZ"),
        (r"\begin{pmatrix} {c} & 1 \\ 2 & \end{pmatrix}", "(c⇥1⏎2)"),
        (r"\begin{array}{c@{\,}c} 1 \over 2 & 3 \end{array}", "mfrac⟦1⟧⟦2⟧⇥3"),
        (r"\begin{tabular}{c|c} Age & $x^2$ \\[2pt] \hline 1 & 2 \end{tabular}", "Age⇥x^⟦2⟧⏎1⇥2"),
    ],
)
def test_a_formula_keeps_its_meaning(latex, expected):
    assert formulas.read(prose(f"${latex}$")) == expected
