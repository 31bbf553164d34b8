"""A table in LaTeX that needs no package, and fits the narrowest usual page."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

_PAGE = 345.0
"""In points: the text of the `article` class."""
_GAP = 4.0
_FIGURE = 37.0
"""An interval such as 97.9--100.0 in `\\scriptsize`."""
_LONGEST_WORD = 100.0
_SIGNS = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        # At the start of a row, these would be read as a part of the `\\` before them.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "−": "$-$",
        "†": r"\dag{}",
    }
)
# pdfLaTeX has no Greek letters in text, and labels such as "β=0.1" are common.
_GREEK = re.compile("[α-ξπρσ-ωΓΔΘΛΞΠΣΦΨΩ]")
_WORD = re.compile(r"[^ -]+-?")
"""TeX breaks a line at a space, or after a hyphen."""


def escape(text: str) -> str:
    return _GREEK.sub(_greek, re.sub("-(?=-)", "-{}", text.translate(_SIGNS)))


def stacked(top: str, below: str) -> str:
    """A figure over its interval, which halves a column's width."""
    return rf"\parbox[t]{{{_FIGURE:g}pt}}{{\raggedleft {top}\par{{\scriptsize {below}}}\strut}}"


def tabulars(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The header and each row's first entry are text, and the other entries LaTeX. Columns that do
    not fit are shared out evenly among several tabulars."""
    labels = [header[0], *(row[0] for row in rows)]
    widths = [
        max(_FIGURE, _narrowest(name), *(_width(r[at]) for r in rows if "\\" not in r[at]))
        for at, name in enumerate(header)
    ]
    room = _PAGE - max(map(_narrowest, labels))
    columns = range(1, len(header))
    for count in columns:
        size = math.ceil(len(columns) / count)
        blocks = [columns[start : start + size] for start in range(0, len(columns), size)]
        if all(sum(widths[at] + _GAP for at in block) <= room for block in blocks):
            break
    for block in blocks:
        left = _PAGE - sum(widths[at] + _GAP for at in block)
        spare = max(left - max(map(_width, labels)), 0) / len(block)
        top = [_wrapped(header[at], widths[at] + spare, r"\raggedleft") for at in block]
        yield r"\par\smallskip"
        yield rf"\begin{{tabular}}{{@{{}}l{'r' * len(block)}@{{}}}}"
        yield r"\hline"
        yield " & ".join([_wrapped(header[0], left, r"\raggedright"), *top]) + r" \\"
        yield r"\hline"
        for row in rows:
            label = _wrapped(row[0], left, r"\raggedright")
            yield " & ".join([label, *(row[at] for at in block)]) + r" \\"
        yield r"\hline"
        yield r"\end{tabular}"


def table(lines: Sequence[str], notes: Sequence[str]) -> str:
    start = [
        r"\begin{table}",
        r"\centering\footnotesize",
        rf"\setlength{{\tabcolsep}}{{{_GAP / 2:g}pt}}",
    ]
    below = (rf"\par{{\raggedright {_breakable(note)}\par}}" for note in notes)
    return "\n".join([*start, *lines, r"\par\smallskip", *below, r"\end{table}"]) + "\n"


def _wrapped(text: str, width: float, alignment: str) -> str:
    if _width(text) <= width:
        return escape(text)
    return rf"\parbox[t]{{{int(width)}pt}}{{{alignment} {_breakable(text)}\strut}}"


def _breakable(text: str) -> str:
    """A word that is wider than any column may be broken anywhere."""
    pieces = re.split(f"({_WORD.pattern})", text)
    if all(_width(piece) <= _LONGEST_WORD for piece in pieces):
        return escape(text)
    return "".join(
        r"\allowbreak{}".join(map(escape, piece))
        if _width(piece) > _LONGEST_WORD
        else escape(piece)
        for piece in pieces
    )


def _narrowest(text: str) -> float:
    return min(max(map(_width, _WORD.findall(text)), default=0), _LONGEST_WORD)


def _width(text: str) -> float:
    """In points, at least, in Computer Modern's `\\footnotesize`."""

    def of(letter: str) -> float:
        if letter in "MW":
            return 8.8
        if letter in "mw=+%&#@<>" or letter.isupper() or not letter.isascii():
            return 7.1
        return 3.4 if letter in "fijlrst.,:-() " else 4.8 if letter in "bdhnpu" else 4.5

    return sum(map(of, text))


def _greek(letter: re.Match[str]) -> str:
    name = unicodedata.name(letter[0]).split()[-1].lower().replace("lamda", "lambda")
    return f"$\\{name.title() if letter[0].isupper() else name}$"
