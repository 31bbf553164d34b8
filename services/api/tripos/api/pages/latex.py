r"""Rewrites LaTeX into the part of it that latex2mathml reads as TeX does.

That library guesses where an argument ends, so `\binom52` would be 52 in brackets, and it has no
text mode. Here every argument and table cell gets braces, and text is parted from mathematics.
What cannot be rewritten raises ValueError or IndexError.
"""

import re
import unicodedata
from collections import deque
from collections.abc import Callable
from itertools import groupby

from latex2mathml.symbols_parser import convert_symbol

LINE_ABOVE, LINE_BEFORE = "0ex", "0em"
"""The heights of the empty rules that mark a table's lines, which browsers leave to CSS."""

_TOKEN = re.compile(r"\\(?:begin|end)\s*\{[a-zA-Z]+\*?\}|\\[a-zA-Z]+|\\.|\s+|.", re.DOTALL)
_BIG = re.compile(r"\\[bB]igg?[lmr]?")
_ROW_HEIGHT = re.compile(r"\\renewcommand\{\\arraystretch\}\{[\d.]+\}")
_LENGTH = re.compile(r"\s*\[\s*-?[\d.]+\s*[a-z]{2}\s*\]")


def _commands(names: str) -> list[str]:
    return [f"\\{name}" for name in names.split()]


_ONE_ARGUMENT = _commands(
    "sqrt boxed overline underline bar hat widehat tilde widetilde vec dot ddot check breve "
    "overrightarrow overleftarrow overleftrightarrow overarc cancel bcancel xcancel mathbb mathbf "
    "mathcal mathfrak mathscr mathit mathrm mathsf mathtt boldsymbol pmod pod overbrace underbrace"
)
_TWO_ARGUMENTS = _commands("frac dfrac tfrac cfrac binom dbinom tbinom overset underset stackrel")
_ARGUMENTS = dict.fromkeys(_ONE_ARGUMENT, 1) | dict.fromkeys(_TWO_ARGUMENTS, 2)
_TAKE_LIMITS = _commands("overbrace underbrace")
_TEXT = _commands("text textrm textnormal textup textsf texttt textit textbf emph mbox hbox")
_LINES = _commands("hline cline toprule midrule bottomrule")
_SAME_AS = {
    "%": r"\%",  # To LaTeX it starts a comment; a model means per cent.
    r"\bold": r"\mathbf",
    r"\bm": r"\boldsymbol",
    r"\arg": r"\operatorname{arg}",
    r"\cr": "\\\\",
    r"\textdollar": r"\$",
    **dict.fromkeys(_commands("dotsb dotsm"), r"\cdots"),
    **dict.fromkeys(_commands("nonumber notag allowbreak displaybreak"), " "),
}
_IN_TEXT = {
    **{f"\\{symbol}": symbol for symbol in "%$&#_{}"},
    **dict.fromkeys([*_commands(", ; : quad qquad"), "\\ ", "~"], " "),
    **dict.fromkeys(_commands("! rm bf it em small footnotesize large"), ""),
    **dict.fromkeys(_commands("dots ldots"), "…"),
}
_ENVIRONMENTS = {
    **dict.fromkeys(["align", "aligned", "alignat", "eqnarray", "split"], "align*"),
    **dict.fromkeys(["gather", "gathered", "equation", "multline"], "matrix"),
    **{name: name for name in ("cases", "smallmatrix", "matrix", "array")},
    **{f"{bracket}matrix": f"{bracket}matrix" for bracket in "pbBvV"},
    "tabular": "array",
}
_CELL_ENDS = ("&", "\\\\", r"\end")


def rewrite(latex: str) -> str:
    source = _Source(_ROW_HEIGHT.sub("", latex))
    return source.math("") + source.tags()


class _Source:
    def __init__(self, latex: str) -> None:
        tokens = (" " if token.isspace() else token for token in _TOKEN.findall(latex))
        self._tokens = deque(_SAME_AS.get(token, token) for token in tokens)
        self._tokens.append("")
        self._tags = ""

    def tags(self) -> str:
        """The numbers of the line that was just read. They go at its end, set apart."""
        tags, self._tags = self._tags, ""
        return tags

    def math(self, *ends: str) -> str:
        """Up to one of `ends`, which is left to be read."""
        parts = []
        while not self._at(ends):
            if self._tokens[0] == r"\tag":
                self._tokens.popleft()
                brackets = "{}" if self._take("*") else "({})"
                self._tags += r"\qquad" + _Source(brackets.format(self._raw())).text("")
            else:
                parts.append(self._atom())
        return "".join(parts)

    def text(self, *ends: str, style: str = r"\text") -> str:
        parts: list[tuple[bool, str]] = []
        while not self._at(ends):
            token = self._tokens.popleft()
            if closer := {"$": "$", r"\(": r"\)"}.get(token):
                parts.append((False, f"{{{self._closed(self.math, closer)}}}"))
            elif token == "{":
                parts.append((False, self._closed(self.text, "}")))
            elif token in _IN_TEXT or (len(token) == 1 and token not in "}^_"):
                parts.append((True, _IN_TEXT.get(token, token)))
            elif token.startswith("\\"):
                self._tokens.appendleft(token)
                parts.append((False, self._atom()))
            else:
                raise ValueError(f"{token} cannot be in text")
        return "".join(
            _as_text(style, joined) if is_text else joined
            for is_text, group in groupby(parts, lambda part: part[0])
            if (joined := "".join(part for _, part in group))
        )

    def _atom(self) -> str:
        token = self._tokens.popleft()
        if token in ("", "}", "$", "&") or token.startswith(r"\end"):
            raise ValueError(f"{token} ends nothing")
        if token.startswith(r"\begin"):
            return self._environment(token[token.index("{") + 1 : -1].rstrip("*"))
        if token in _TEXT:
            style = token if token == r"\textbf" else r"\text"
            return f"{{{_Source(self._raw()).text('', style=style)}}}"
        if token in _ARGUMENTS:
            if token == r"\sqrt" and self._take("["):
                return f"{{\\sqrt[{{{self._closed(self.math, ']')}}}]{self._argument()}}}"
            whole = token + "".join(self._argument() for _ in range(_ARGUMENTS[token]))
            return whole if token in _TAKE_LIMITS else f"{{{whole}}}"
        if _BIG.fullmatch(token):
            delimiter = self._raw()
            if delimiter in (r"\{", r"\}", r"\lbrace", r"\rbrace"):
                return f"{delimiter} "
            return "" if delimiter == "." else f"{token} {_character(delimiter)}"
        match token:
            case "{":
                return f"{{{self._closed(self.math, '}')}}}"
            case "^" | "_":
                return token + self._argument()
            case r"\not":
                return _negated(self._raw().strip())
            case r"\fbox" | r"\framebox":
                return f"\\boxed{{{_Source(self._raw()).text('')}}}"
            case r"\substack":
                return f"\\substack{{{self._raw()}}}"
            case r"\hspace":
                self._take("*")
                return "" if self._raw().strip().startswith("-") else r"\quad "
            case r"\color" | r"\textcolor" | r"\label" | r"\vspace":
                self._raw()
                return ""
        return f"{token} " if token[1:].isalpha() else token

    def _argument(self) -> str:
        self._take(" ")
        atom = self._atom()
        return atom if atom.startswith("{") else f"{{{atom.strip()}}}"

    def _raw(self) -> str:
        """An argument as it was written, without its braces."""
        if not self._take("{"):
            return self._tokens.popleft()
        tokens, depth = [], 1
        while depth := depth + {"{": 1, "}": -1}.get(self._tokens[0], 0):
            tokens.append(self._tokens.popleft())
        self._tokens.popleft()
        return "".join(tokens)

    def _environment(self, name: str) -> str:
        """The braces keep a matrix's brackets from stretching to the height of its neighbours."""
        if name not in _ENVIRONMENTS:
            raise ValueError(f"{name} is no known environment")
        known, columns = _ENVIRONMENTS[name], "c"
        if known == "array":
            if self._take("["):
                self._closed(self.text, "]")
            columns = _columns(self._raw())
        elif name == "alignat":
            self._raw()
        rows = [self._row(name, columns)]
        while self._tokens.popleft() == "\\\\":
            ahead = "".join(self._tokens[at] for at in range(min(12, len(self._tokens))))
            if _LENGTH.match(ahead):
                self._closed(self.text, "]")
            if not self._take(f"\\end{{{name}}}", f"\\end{{{name}*}}"):
                rows.append(self._row(name, columns))
            else:
                break
        body = "\\\\ ".join(rows)
        return f"{{\\begin{{{known}}}{{{columns.replace('|', '')}}}{body}\\end{{{known}}}}}"

    def _row(self, name: str, columns: str) -> str:
        above = ""
        while line := self._take(*_LINES):
            above = f"\\rule{{0em}}{{{LINE_ABOVE}}}"
            if line == r"\cline":
                self._raw()
        read = _Source.text if name == "tabular" else _Source.math
        cells: list[str] = []
        while not cells or self._take("&"):
            if self._take(r"\multicolumn"):
                span, _, content = min(int(self._raw()), 50), self._raw(), self._raw()
                cells += [read(_Source(content), "") + read(self, *_CELL_ENDS), *[""] * (span - 1)]
            else:
                self._take(" ")
                cells.append(read(self, *_CELL_ENDS))
        if _ENVIRONMENTS[name] == "align*" or name == "gather":
            cells[-1] += self.tags()
        lines = [bool(bars) for bars in re.findall(r"(\|*)[lcr]", columns)]
        for at in range(1, min(len(cells), len(lines))):
            cells[at] = f"\\rule{{0em}}{{{LINE_BEFORE}}}" * lines[at] + f"{{{cells[at]}}}"
        # In a column of an alignment, a leading = or + stands between two things.
        lead = "{}" if _ENVIRONMENTS[name] == "align*" else ""
        return above + "&".join(f"{{{lead * bool(at)}{cell}}}" for at, cell in enumerate(cells))

    def _at(self, ends: tuple[str, ...]) -> bool:
        token = self._tokens[0]
        return token in ends or (r"\end" in ends and token.startswith(r"\end"))

    def _take(self, *wanted: str) -> str:
        """The next token that is no space, if it is wanted."""
        while self._tokens[0] == " ":
            self._tokens.popleft()
        return self._tokens.popleft() if self._tokens[0] in wanted else ""

    def _closed(self, read: Callable[[str], str], closer: str) -> str:
        inside = read(closer)
        self._tokens.popleft()
        return inside


def _as_text(style: str, text: str) -> str:
    """As character references, latex2mathml takes none of the text for syntax."""
    safe = re.sub(r"[{}%&$\\]", lambda found: f"&#x{ord(found[0]):X};", text)
    return f"{style}{{{safe}}}"


def _character(symbol: str) -> str:
    code = convert_symbol(symbol)
    return chr(int(code, 16)) if code else symbol


def _negated(symbol: str) -> str:
    character = _character(r"\mid" if symbol == "|" else symbol)
    struck = unicodedata.normalize("NFC", character + "\u0338")
    if len(struck) > 1:
        raise ValueError(f"{symbol} has no negation")
    return f"\\mathrel{{{struck}}}"


def _columns(specification: str) -> str:
    """Only `l`, `c`, `r` and `|`. What goes between columns can be left out if it is blank."""
    columns = re.sub(r"@\{(?:\\[,;:! ]|\\q?quad|\\hspace\{[^{}]*\}|\s)*\}|\s", "", specification)
    columns = re.sub(r"p\{[^{}]*\}", "l", columns)
    columns = re.sub(r"\*\{?(\d\d?)\}?\{([lcr|]+)\}", lambda it: it[2] * int(it[1]), columns)
    if not re.fullmatch(r"[|lcr]*[lcr]\|*", columns):
        raise ValueError(f"{specification} cannot be laid out")
    return columns
