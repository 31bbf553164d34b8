"""Untrusted text as HTML, with its mathematics typeset and its code highlighted.

This is not Markdown on purpose: that would take the stars out of `2*3*4`, renumber lists and make
links. Whatever is not mathematics, code, a heading or bold stays exactly as it was written.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from html import escape
from itertools import groupby
from typing import Any

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from tripos.api.pages.mathml import typeset
from tripos.schema.fields import storable

SHOWN_CHARS = 60_000
"""Of one text. A longer one keeps its head and its tail, where the answer is."""

_BRACED = r"\{(?:[^{}]++|" * 7 + r"\{[^{}]*+\}" + r")*+\}" * 7
"""Balanced braces, up to eight deep."""
_WITH_DOLLARS = (
    rf"\\(?:text[a-z]*+|[mhf]box)\s*+{_BRACED}"
    r"|\\begin\{tabular\}(?:[^\\]|\\(?!(?:begin|end)\{tabular\}))*+\\end\{tabular\}"
)
"""Text inside a formula, in which a dollar begins another formula and does not end this one."""
# Each pattern stops at its own next opener, so that unclosed ones cannot make the search quadratic.
_PIECE = re.compile(
    r"^[ \t]*+```(?P<language>[\w+-]*+)[ \t]*+\r?\n(?P<fenced>.*?)(?:```|\Z)"
    r"|\[asy\](?P<drawing>(?:[^\[]|\[(?!/?asy\]))*+)\[/asy\]"
    r"|`(?P<code>[^`\n]++)`"
    rf"|\$\$(?P<dollars>(?:[^$\\]++|{_WITH_DOLLARS}|\\.)*+)\$\$"
    r"|(?<!\\)\\\[(?P<brackets>(?:[^\\]|\\[^\[\]])++)\\\]"
    r"|(?P<environment>\\begin\{(?P<name>(?:align|alignat|eqnarray|equation|gather|multline"
    r"|tabular)\*?)\}"
    r"(?:[^\\]|\\(?!(?:begin|end)\{(?P=name)\}))*+\\end\{(?P=name)\})"
    r"|(?<!\\)\\\((?P<parens>(?:[^\\]|\\[^()])++)\\\)"
    r"|(?P<escaped>\\\$|\$\\\$\$)"
    rf"|\$(?P<dollar>(?:[^$\\\n]|{_WITH_DOLLARS}|\\.|\n(?!\n))++)\$(?![0-9]|<<)"
    rf"|(?P<box>\\boxed{_BRACED})"
    r"|^\#{1,6}\ (?P<heading>[^\n]++)"
    r"|(?<![\w*)])\*\*(?P<bold>[^\s*][^*\n]*+)\*\*(?![\w(])",
    re.DOTALL | re.MULTILINE,
)
_BLOCKS = frozenset({"fenced", "drawing", "dollars", "brackets", "environment"})
_BOX = re.compile(rf"\\(?:boxed|fbox)\s?({_BRACED})|^#### ?(.+)", re.MULTILINE)
_WORDS = re.compile(r"(?<![\\{\w])[A-Za-z]{2,} [A-Za-z]{2,} ")
_LATEX = re.compile(r"[\\^]|\{,\}|_\{")
_DELIMITED = re.compile(r"(?<!\\)\$|(?<!\\)\\[(\[]")
_WORD = re.compile(r"(?:[^\W\d_][\w'’-]*[^\W\d_]|a|A|I)[,.:;]?\s*")
_JSON_OBJECT = re.compile(r'\s*+\{\s*+"')
_JSON_STRING = re.compile(r'(?<!\\)"((?:[^"\\]|\\.)*+)("|\Z)', re.DOTALL)
# A lone backslash before `neq` or `nu` begins a command, whatever JSON says.
_JSON_ESCAPE = re.compile(
    r'\\["\\/]|(?:\\u[0-9a-fA-F]{4})+|\\n(?!(?:eq?|eg|u|ot|otin|mid|abla|leq|geq)(?![A-Za-z]))'
)
_LEXERS = {"": "python", "py": "python", "python": "python", "python3": "python"} | {
    "sh": "bash",
    "bash": "bash",
    "shell": "bash",
    "json": "json",
}


def clip(text: str, most: int = SHOWN_CHARS) -> str:
    if len(text) <= most:
        return text
    gap = f"[… {len(text) - most:,} characters are left out here; an export has them all …]"
    return f"{text[: most // 2]}\n\n{gap}\n\n{text[-(most // 2) :]}"


def prose(text: str, most: int = SHOWN_CHARS) -> Markup:
    """A problem, a solution or a message."""
    if _JSON_OBJECT.match(text):
        return _json(clip(text, most))
    return _prose(clip(text, most))


def reason(text: str, most: int = 4000) -> Markup:
    """A verdict's reason, in which the judge's rules quote answers with no dollars around them."""
    text = clip(text, most)
    if _DELIMITED.search(text):
        return _prose(text)
    parts = []
    for is_word, tokens in groupby(_tokens(text), lambda token: bool(_WORD.fullmatch(token))):
        stretch = "".join(tokens)
        bare = stretch.rstrip(" ,.:;")
        formula = None if is_word or not _LATEX.search(bare) else typeset(bare)
        parts.append(formula + escape(stretch[len(bare) :]) if formula else escape(stretch))
    return Markup("".join(parts))


def _tokens(text: str) -> Iterator[str]:
    """Each with the space after it. A space between braces parts nothing."""
    token = ""
    for piece in re.findall(r"\S*\s*", text):
        token += piece
        if token.count("{") <= token.count("}"):
            yield token
            token = ""
    yield token


def _json(text: str) -> Markup:
    """As it was written, with each string read as prose. Models' JSON is often not valid, and a
    decoder would take the `\\f` of `\\frac` for a form feed."""
    first, *rest = _JSON_STRING.split(text.strip())
    parts = [escape(first)]
    for string, closing, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        inner = _JSON_ESCAPE.sub(_unescape, string)
        shown = answer(inner) if len(inner) < 80 and "\n" not in inner else _prose(inner)
        parts.append(f'"<span class="string">{shown}</span>{closing}{escape(after)}')
    return Markup(f'<div class="json">{"".join(parts)}</div>')


def _unescape(found: re.Match[str]) -> str:
    return storable(json.loads(f'"{found[0]}"'))


def _prose(text: str) -> Markup:
    parts = []
    after_block = True
    for before, piece in pieces(text):
        block = piece is None or piece.lastgroup in _BLOCKS
        # A block brings its own margins.
        before = before.lstrip("\r\n") if after_block else before
        parts.append(escape(before.rstrip() if block else before))
        if piece:
            parts.append(render(piece))
        after_block = block
    return Markup("".join(parts))


def preview(text: str, most: int = 140) -> Markup:
    """The opening of a text on one line, never cut inside a formula."""
    parts: list[str] = []
    for before, piece in pieces(text[: 10 * most]):
        if len(before) > most:
            return Markup("".join(parts) + escape(before[: max(most, 0)]) + "…")
        parts.append(escape(before))
        most -= len(before)
        if piece is None:
            break
        if most < 0 or piece.lastgroup in ("fenced", "drawing"):
            return Markup("".join(parts) + " …")
        parts.append(render(piece, inline=True))
        most -= len(piece[0]) // 2
    return Markup("".join(parts))


def answer(text: str, most: int = 400) -> Markup:
    """A final answer, which is often LaTeX with no dollars around it."""
    bare = _LATEX.search(text) and not _DELIMITED.search(text)
    if bare and len(text) <= most and not _WORDS.search(text) and (formula := typeset(text)):
        return Markup(formula)
    return preview(text, most)


def boxes(reference: str) -> list[str]:
    """What a worked solution marks as its answer."""
    return [box[1:-1] if box else last for box, last in _BOX.findall(reference)]


def code(source: str, language: str = "python") -> Markup:
    if language.lower() not in _LEXERS:
        kind = "output" if language == "output" else "code"
        return Markup(f'<pre class="{kind}" tabindex="0">{escape(source.rstrip())}</pre>')
    spans = highlight(source, *_highlighter(_LEXERS[language.lower()]))
    return Markup(f'<pre class="code" tabindex="0">{spans.rstrip()}</pre>')


@cache
def _highlighter(name: str) -> tuple[Any, Any]:
    return get_lexer_by_name(name), HtmlFormatter(nowrap=True)


def pieces(text: str) -> Iterator[tuple[str, re.Match[str] | None]]:
    """Each stretch of plain text, with the special piece that follows it."""
    start = position = 0
    while piece := _PIECE.search(text, position):
        ends_a_clause = text.startswith((", ", ". "), piece.end())
        if piece.lastgroup == "dollar" and _is_money(piece["dollar"], ends_a_clause):
            position = piece.start() + 1
            continue
        yield text[start : piece.start()], piece
        start = position = piece.end()
    yield text[start:], None


def _is_money(between_dollars: str, ends_a_clause: bool) -> bool:
    """As in "$5 for the pen and $" or GSM8K's "$3 x 5 = $<<3*5=15>>15"."""
    if "\\" in between_dollars:
        return False
    open_ended = between_dollars[0].isdigit() and between_dollars[-1] in " \n*/"
    open_ended &= not ends_a_clause
    return open_ended or ">>" in between_dollars or bool(_WORDS.search(between_dollars))


def render(piece: re.Match[str], *, inline: bool = False) -> str:
    kind = piece.lastgroup or ""
    body = piece[kind]
    match kind:
        case "fenced" if piece["language"].lower() in ("json", "") and _JSON_OBJECT.match(body):
            return _json(body)
        case "fenced":
            return code(body, piece["language"])
        case "drawing":
            return f"<details><summary>Diagram (Asymptote)</summary>{code(body, 'asy')}</details>"
        case "code":
            return f"<code>{escape(body)}</code>"
        case "escaped":
            return "$"
        case "heading" | "bold":
            # The space keeps a heading from being read as holding another.
            inner = pieces(" " + body)
            text = "".join(escape(t) + (render(p, inline=True) if p else "") for t, p in inner)
            # GSM8K marks its answer with four hashes.
            return f"<strong>{'#### ' * piece[0].startswith('#### ')}{text.lstrip()}</strong>"
    block = kind in _BLOCKS and not inline
    formula = typeset(body, block=block) or f'<code class="tex">{escape(piece[0])}</code>'
    return f'<div class="display">{formula}</div>' if block else formula
