"""LaTeX to MathML that is safe to put in a page.

latex2mathml's own `convert` unescapes its output, so that `\\text{<script>}` becomes a tag, and it
passes `\\href` and `\\style` through. So only its tree is used, written out here from a list of
what is allowed.
"""

import re
import unicodedata
from functools import lru_cache
from html import escape
from itertools import pairwise
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from tripos.api.pages.latex import LINE_ABOVE, LINE_BEFORE, rewrite

MAX_FORMULA_CHARS = 4000

# A macro can expand without bound. The others hide, move or overprint text, and a reviewer must
# see all that the judge saw.
_REFUSED = re.compile(
    r"\\(?:def|newcommand|newenvironment|DeclareMathOperator|href|style|class|unicode|mathchoice"
    r"|[hv]?phantom|(?:math)?[lrc]lap|smash)(?![a-zA-Z])"
)
_REFERENCE = re.compile(r"&#x([0-9A-Fa-f]{1,5});")
_COMMAND = re.compile(r"\\[a-zA-Z]")
_FUNCTION = re.compile(r"[a-z]{2,}")

_BEFORE_A_SIGN = frozenset(f"&#x{ord(symbol):05X};" for symbol in "=<>≤≥≠≈≡([{,+−×·")

_TOKENS = frozenset({"mi", "mn", "mo", "mtext"})
_LAYOUTS = frozenset(
    {"mrow", "mfrac", "msqrt", "mroot", "mstyle", "mspace", "mtable", "mtr", "mtd"}
    | {"msub", "msup", "msubsup", "munder", "mover", "munderover"}
)
_CHILDREN = dict.fromkeys(["mfrac", "mroot", "msub", "msup", "munder", "mover"], 2)
_CHILDREN |= dict.fromkeys(["msubsup", "munderover"], 3)
_BARS = {("mover", "&#x02015;"): "overline", ("munder", "&#x02015;"): "underline"}
_LINES = {"mtr": (LINE_ABOVE, "line-above"), "mtd": (LINE_BEFORE, "line-before")}
_ALPHABETS = ("double-struck", "script", "fraktur")
_FLAG, _LENGTH = re.compile("true|false"), re.compile(r"0|[0-3](?:\.[0-9]{1,4})?e[mx]")
_ATTRIBUTES = {
    **dict.fromkeys(["stretchy", "fence", "accent", "displaystyle", "movablelimits"], _FLAG),
    **dict.fromkeys(["width", "minsize", "maxsize", "linethickness"], _LENGTH),
    "form": re.compile("prefix|infix|postfix"),
    "scriptlevel": re.compile("[012]"),
    "mathvariant": re.compile("normal|bold"),
    "columnalign": re.compile("left|center|right"),
}


def typeset(latex: str, *, block: bool = False) -> str | None:
    """A `<math>` element, or None for what is better shown as it was written."""
    if len(latex) > MAX_FORMULA_CHARS or _REFUSED.search(latex):
        return None
    return _typeset(latex, "block" if block else "inline")


@lru_cache(maxsize=2048)
def _typeset(latex: str, display: str) -> str | None:
    try:
        body = "".join(map(_write, convert_to_element(rewrite(latex), display=display)))
    except Exception:  # Broken LaTeX raises anything from StopIteration to RecursionError.
        return None
    return f'<math display="{display}">{body}</math>'


def _write(element: Element) -> str:
    tag, style = element.tag, ""
    text = _REFERENCE.sub(_character, element.text or "")
    children = list(element)
    if _COMMAND.match(text):
        raise ValueError("latex2mathml passes on what it does not know")
    if len(children) != _CHILDREN.get(tag, len(children)):
        raise ValueError("a browser would show its parts side by side")
    if (alphabet := element.get("mathvariant")) in _ALPHABETS:
        text = "".join(_letter(letter, str(alphabet)) for letter in text)
    if tag == "menclose":
        # Browsers implement MathML Core, which leaves boxes and long bars to CSS.
        notation = element.get("notation", "")
        style = "boxed" if "box" in notation else "struck" if "strike" in notation else ""
    elif children and (bar := _BARS.get((tag, children[-1].text or ""))):
        tag, style, children = "mrow", bar, children[:-1]
    elif tag in _LINES:
        height, line = _LINES[tag]
        style = line if element.find(f"./*/mspace[@height='{height}']") is not None else ""
    elif tag == "mi" and _FUNCTION.fullmatch(text):
        style = "function"
    elif tag == "mspace" and element.get("linebreak"):
        return '<mspace width="2em"></mspace>'
    if tag in ("mrow", "mtd"):
        _mark_signs(children)
    if tag not in _TOKENS and tag not in _LAYOUTS:
        tag = "mrow"
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    )
    if style:
        attributes += f' class="{style}"'
    return f"<{tag}{attributes}>{escape(text)}{''.join(map(_write, children))}</{tag}>"


def _mark_signs(row: list[Element]) -> None:
    """A browser spaces the minus of `x = -1` as a subtraction unless it is told otherwise."""
    for before, sign in pairwise(row):
        if sign.text == "&#x02212;" and before.text in _BEFORE_A_SIGN:
            sign.set("form", "prefix")


def _letter(letter: str, alphabet: str) -> str:
    """Browsers know other alphabets only as characters. The oldest of those have shorter names."""
    if not (letter.isascii() and letter.isalnum()):
        return letter
    name = f"{alphabet} {unicodedata.name(letter).replace('LATIN ', '').replace('LETTER ', '')}"
    try:
        return unicodedata.lookup(f"MATHEMATICAL {name}")
    except KeyError:
        return unicodedata.lookup(name.replace("fraktur", "black-letter"))


def _character(match: re.Match[str]) -> str:
    character = chr(int(match[1], 16))
    return character if character.isprintable() or character.isspace() else "\ufffd"
