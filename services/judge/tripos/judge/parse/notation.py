"""Brings the spellings of one notation together, and removes what is only typesetting."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from tripos.judge.languages import Language
from tripos.judge.parse.units import is_unit
from tripos.judge.parse.vocabulary import spell_out

# A string that was not raw turns the start of \frac, \binom, \times or \right into a control code.
_SWALLOWED = re.compile(
    r"\x0c(?=[a-z])|\x08(?=[a-z])|\t(?=ext|imes|frac|an\b|heta)|\r(?=ight)|\x07(?=pprox|lpha|ngle)"
)
_ESCAPES = {"\x0c": "\\f", "\x08": "\\b", "\t": "\\t", "\r": "\\r", "\x07": "\\a"}
_DOUBLED = re.compile(r"\\\\(?:[a-zA-Z]{2}|[({\[%$])")
_SINGLE = re.compile(r"(?<!\\)\\[a-zA-Z]{2}")
_CODE_POINT = re.compile(r"\\u(?!d[89a-f])([0-9a-f]{4})", re.IGNORECASE)

_RAISED = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣᵏ]+")
_LOWERED = re.compile("[₀-₉ₙₖ]+")
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_CIRCLED = re.compile("[①-⑳]+")
_BEFORE_NFKC = str.maketrans(
    {"º": "°", "˚": "°", "℃": "°", "℉": "°", "″": "''", "′": "'", "’": "'"}
    | {letter: f" \\mathbb{{{unicodedata.normalize('NFKC', letter)}}} " for letter in "ℝℤℕℚℂ"}
    | dict.fromkeys("−–—‐‑‒", "-")
    | dict.fromkeys("\u200b\u200c\u200d\u2060\u2061\u2062\ufeff“”", "")
    | {"⁄": "/", "∕": "/", "、": ", ", "。": ".", "，": ", ", "∶": ":", "।": "."}
)

_TEXT = re.compile(
    r"\\(?:text(?:bf|it|rm|sf|tt|normal|up|sc)?|[mh]box|math(?:rm|bf|it|sf|tt)|operatorname\*?|emph"
    r"|boldsymbol|bm)\s*\{((?:[^{}]|\{[^{}]*\})*)\}"
)
_LETTER_UNIT = re.compile(r"[\s~]*(?:\\[, ]\s*)?[mslghtLNJWVAKCF](?:/[a-z]+|\^\{?\d\}?)?\.?\s*")
_SYMBOL = re.compile(r"[a-zA-Zμ]+")
_UNIT_SPACING = re.compile(r"\\[,;:! ]|\\cdotp?|[~()·⋅.]")
_AFTER_VALUE = re.compile(r"(?:[\d})°/·]|\\(?:pi|mu|cdot))(?:\s|~|\\[,;:! ])*$")

_DERIVATIVE = (
    r"(?:\\[dt]?frac ?\{|(?<![a-zA-Z{])) ?d ?(?:\^\{?([2-6])\}?)? ?([a-z]) ?(?:\} ?\{|/) ?"
    r"d ?[a-z](?(1)\^\{?\1\}?)(?: ?\})?(?=.*=)"
)

# What a text must hold for a rule to be worth trying, the pattern, and what takes its place.
_SPELLINGS: tuple[tuple[str, str, str | Callable[[re.Match[str]], str]], ...] = (
    ("\\ {,} ~ _", r"(?<=\d)(?:,\\!\s*|\{,\}\s*|\\,|\\ |~|_(?=\d{3}(?:\b|_)))(?=\d{3}(?!\d))", ""),
    ("{,}", r"(?<=\d)\{,\}(?=\d)", "."),
    ("$", r"(?<!\\)\$\s*,\s*\$", ", "),
    (
        "begin",
        r"(?s)\\left\\\{\s*\\begin\{(array|aligned"
        r"|matrix)\}(?:\{l+\})?(.*?)\\end\{\1\}\s*\\right\.?",
        r"\\begin{cases}\2\\end{cases}",
    ),
    ("\\", r"\\(?:left|right)\.|\\(?:left|right|middle|[bB]igg?[lrm]?)(?![a-zA-Z])", ""),
    ("\\", r"\\(?:(?:display|text|script)style|(?:no)?limits|rm|bf|it|[lL]arge)(?![a-zA-Z])", ""),
    (
        "\\",
        r"\\(?:text)?color\{\w+\}|\\(?:boxed|fbox|underline|cancel|vec|hat|overrightarrow)\b",
        "",
    ),
    ("}_ {} sqrt[", r"\{([a-zA-Z]|\\log ?)\}(?=_)|\{\}(?=\^)|(?<=sqrt)\[ ?\]", r"\1"),
    ("mathbb Bbb", r"\\(?:mathbb|Bbb) ?(?:([A-Z])|\{ ?([A-Z]) ?\})", r"\\mathbb{\1\2}"),
    ("C", r"(?:\{\})?[_^]\{?(\d+)\}? ?C_\{?(\d+)\}?", r"\\binom{\1}{\2}"),
    ("renew", r"\\renewcommand\{\\\w+\}\{[\d.]+\}", ""),
    ("\\", r"\\(?:[hv]space|phantom|tag|label)\*?\{[^{}]*\}|\\checkmark|\\blacksquare", " "),
    ("begin \\end", r"\\(?:begin|end)\{(?:align(?:ed)?|equation|gather(?:ed)?|split)\*?\}", " "),
    ("\\ ~", r"(\\\\)(?:\[[\d.]+[a-z]{2}\])?|\\[,;:> ()\[\]]|~", r"\1 "),
    ("", r"\\!|\\?\$|[€£¥₹₽₺₩৳`\"]|\\(?:textdollar|pounds|euro)\b|\\(?=[\d*])", ""),
    ("circ °", r"\^\s*\{\s*(?:\\(?:text)?circ|°)\s*\}|\^\s*(?:\\(?:text)?circ|°)", "°"),
    (
        "degree circ ^o ^{o",
        r"\\(?:text)?degree|(?<=\d)\s*\\circ(?!\s*\d)|(?<=\d)\^(?:o\b|\{o\})",
        "°",
    ),
    ("°", r"°\s*§?[CF]\b", "°"),
    ("prime", r"\^\s*\{\s*(?:\\prime\s*){2}\}", "''"),
    ("prime", r"\^\s*\{\s*\\prime\s*\}|\^?\\prime", "'"),
    ("dot", r"\\ddot(?![a-z]) ?\{?([a-z])(?:(?<=\{.)\})?", r"\1''"),
    ("dot", r"\\dot(?![a-z]) ?\{?([a-z])(?:(?<=\{.)\})?", r"\1'"),
    ("^{(", r"(?<=y)\^\{\(([1-6])\)\}", lambda order: "'" * int(order[1])),
    ("d", _DERIVATIVE, lambda found: " " + found[2] + "'" * int(found[1] or 1)),
    ("y'", r"(?<=y)('*) ?\([xt]\)", r"\1"),
    ("const", r"(?<=\+) *(?:a )?const(?:ant|\.)? *$", " C"),
    ("circ", r"^\s*\(([fgh]) ?\\circ ?([fgh])\)\((\w+)\)", r"\1(\2(\3))"),
    ("frac{", r"(?<=\d)\s*\\[dt]?frac\{ +([a-z]{2,12}) +\}\{ +([a-z]{2,12}) +\}", r" \1/\2"),
    ("top intercal", r"\^\s*(?:\{\s*\\(?:top|intercal)\s*\}|\\(?:top|intercal)\b)", "^T"),
    ("st nd rd th", r"(?<=\d)\s*\^\{\s*(?:st|nd|rd|th)\s*\}|(?<=\d)(?:st|nd|rd|th)\b", ""),
    ("°", r"(\d+)\s*°\s*(\d+)\s*'\s*(\d[\d.]*)\s*(?:'')?", r"(\1+\2/60+\3/3600)°"),
    ("°", r"(\d+)\s*°\s*(\d[\d.]*)\s*'", r"(\1+\2/60)°"),
    ("_", r"(?<=\d\d)_(?:[bn]\b|\{[bn]\})", ""),
    (".", r"\b(?:math|sympy|sp|numpy|np|cmath)\.(?=[a-zA-Z])", ""),
    ("I j", r"(?<=\*)I\b|\bI(?=\*)|(?<=\d)j\b(?!\s*[-+])", "i"),
    ("E", r"(?<=[*+/-])( ?)E\b(?![_(])|\bE(?=\*\*)", r"\1e"),
    ("/", r"\+\s*/\s*-", "±"),
    ("pi^", r"(?<=\\pi)\^(?:c\b|\{c\})", ""),
    ("dots", r"\\(?:[lc]?dots[bcm]?)(?:\s*\\[lc]?dots)*", r"\\dots "),
    ("...", r"(?m)\s*\.{3,}\s*\((?:\d|i{1,3})\)\s*$", ""),
    ("§", r"(?:\\mu|μ)\s*§", "§μ"),
    ("", r"(?<=\d )(?=(?:[kMGT](?:B|Hz|W|J|Pa|eV|N|V)|eV)$)", "§"),
    ("Omega Ω", r"(?<=\d)\s*(?:\\Omega|Ω)\s*$", " ohm"),
    ("%", r"^\s*\\?%\s*(\d[\d.,]*)\s*$", r"\1%"),
    ("R USD", r"\b(?:Rs|USD|INR|EUR)\b\.?(?=\s*\d)", ""),
    ("mid |", r"^\s*(\d+)\s*(?:\\mid|\|)\s*[a-z]\s*$", r"multiples of \1"),
    ("x", r"(?<=[\d)%]) x +(?=[\d.]+(?![\d.]*[a-z]))", " * "),
    ("* _", r"^\s*[*_]{1,3}(?=\S)(.+?)(?<=\S)\.?[*_]{1,3}[.\s]*$", r"\1"),
)
_SIZED_FRACTION = re.compile(r"\\[dtc]frac")
_BRACED_SIGN = re.compile(r"([_^])\{(\w)\}")
_LOOSE_SPACE = re.compile(r"(?<!\d)\s+|\s+(?!\d)")
_NUMBERED = re.compile(r"(?s)\s*\((?:1\).*\(2|a\).*\(b|i\).*\(ii)\)")
_PLAIN = re.compile(
    r"(?:[-+0-9./(){}^=, ]|\\(?:d?frac|sqrt|pi)(?![a-z])|(?<![a-z])[abcknxyz](?![a-z ])"
    r"|(?<!\d )[abcknxyz] )*+"
)


def repair(text: str) -> str:
    """Undo what JSON and string literals do to LaTeX."""
    text = _SWALLOWED.sub(lambda code: _ESCAPES[code[0]], text)
    for _ in range(2):
        if "\\\\" in text and _DOUBLED.search(text) and not _SINGLE.search(text):
            text = text.replace("\\\\", "\\")
    return _CODE_POINT.sub(lambda code: chr(int(code[1], 16)), text) if "\\u" in text else text


@lru_cache(maxsize=256)
def normalize(text: str, language: Language) -> str:
    if text.isascii() and text.isdigit():
        return text
    if text.count("$") == 2 and text[0] == text[-1] == "$":
        text = text[1:-1]
    if (
        not (language.is_english and _PLAIN.fullmatch(text))
        or "{,}" in text
        or "+/" in text
        or "pi^" in text
        or text.startswith("(1) ")
    ):
        text = repair(text)
        if not text.isascii():
            text = _from_unicode(text)
        text = without_text_commands(text.replace("{\\rm ", "\\mathrm{"), _unwrap)
        for hints, pattern, replacement in _SPELLINGS:
            if any(map(text.__contains__, hints.split(" "))):
                text = re.sub(pattern, replacement, text)
        text = spell_out(text, language)
        if _NUMBERED.match(text):
            text = re.sub(
                r"[,;.]?\s*(?:\\q?quad\s*)?(?<![\w)}])\((?:[1-5a-e]|i{1,3})\)", ", ", text
            )
    text = re.sub(r"[^\S\n]+", " ", text).strip(" \n,;")
    return text if text.endswith("..") else text.rstrip(". \n")


def without_text_commands(
    text: str, unwrap: Callable[[re.Match[str]], str] = lambda command: f" {command[1]} "
) -> str:
    for _ in range(3):
        text, found = _TEXT.subn(unwrap, text)
        if not found:
            break
    return text


def squeeze(normal: str) -> str:
    """A form in which two texts that say the very same thing are equal, read or not."""
    if normal.isdigit():
        return normal
    text = _BRACED_SIGN.sub(r"\1\2", _SIZED_FRACTION.sub(r"\\frac", normal))
    return _LOOSE_SPACE.sub("", text)


def _from_unicode(text: str) -> str:
    def plain(match: re.Match[str]) -> str:
        return unicodedata.normalize("NFKC", match[0])

    text = _RAISED.sub(lambda run: f"^{{{plain(run)}}}", text)
    text = _LOWERED.sub(lambda run: f"_{{{plain(run)}}}", text)
    text = _VULGAR.sub(lambda sign: "\\frac{" + plain(sign).replace("⁄", "}{") + "}", text)
    text = _CIRCLED.sub(lambda run: ", ".join(str(unicodedata.digit(c, 0)) for c in run[0]), text)
    text = re.sub(r"(?<=\d)，(?=\d{3}(?!\d))", ",", text)
    text = unicodedata.normalize("NFKC", text.translate(_BEFORE_NFKC)).replace("−", "-")
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)


def _unwrap(match: re.Match[str]) -> str:
    """A letter set as text after a value is a unit, where in italics it would be a variable."""
    before = match.string[max(0, match.start() - 12) : match.start()]
    symbol = match[1].strip(" ~,\\")
    is_symbol = _LETTER_UNIT.fullmatch(match[1]) or (1 < len(symbol) < 5 and is_unit(symbol))
    is_symbol = is_symbol or (before.endswith(" ") and bool(re.fullmatch("[A-Z]{3,4}", symbol)))
    if is_symbol and _AFTER_VALUE.search(before) and not match.string.startswith("_", match.end()):
        return f" §{match[1].strip(' ~,.' + chr(92))} "
    if (unit := _compound_unit(match[1])) and _AFTER_VALUE.search(before):
        return unit
    if before[-1:].isdigit() and re.match(r"(?:st|nd|rd|th)\b", match[1]):
        return f"{match[1]} "
    return f"{{{match[1]}}}" if before.endswith(("_", "^")) else f" {match[1]} "


def _compound_unit(text: str) -> str | None:
    """Symbols of units in one group, as in `m\\,s^{-1}` or `J/(kg K)`, each marked as a unit."""
    text = _UNIT_SPACING.sub(" ", text).replace("\\Omega", "ohm ").replace("\\mu ", "μ")
    symbols = _SYMBOL.findall(text)
    is_known = all(is_unit(symbol) or _LETTER_UNIT.fullmatch(symbol) for symbol in symbols)
    is_compound = len(symbols) > 1 or (symbols and "^" in text)
    if not (is_known and is_compound) or "\\" in text or any(len(s) > 4 for s in symbols):
        return None
    return " " + _SYMBOL.sub(r" §\g<0>", text)
