"""Reading what a model wrote: its code, and whether it has finished."""

import re
import textwrap
from typing import NamedTuple

from tripos.sandbox.base import Language
from tripos.schema import thinking

_OPENING = re.compile(r"(?<!`)(`{3,}|^[ \t]*~{3,}(?=[A-Za-z]))[ \t]*\{?\.?([\w+-]*)", re.MULTILINE)
_REST_OF_LINE = re.compile(r".{0,2000}")  # bounded, as one long line may hold countless fences
_INDENT_ONLY = re.compile(r"(^|\n)[ \t]*\Z")
_LANGUAGES: dict[str, Language] = {
    **dict.fromkeys(("python", "python3", "py", "py3", "ipython", "sympy", "tool_code"), "python"),
    **dict.fromkeys(("sh", "bash", "shell", "zsh"), "sh"),
}
# Untagged fences also hold quoted output, formulas and final answers.
_PYTHON = re.compile(
    r"^[ \t]*(import \w|from [\w.]+ import |(def|class|for|while|with) .*:[ \t]*(#.*)?$)"
    r"|\bprint\(|^[\w.]+\(.*\)[ \t]*$|^\w+ ?= ?.+\n\w+[ \t]*$|^[\d( ]+\*\*",
    re.MULTILINE,
)
_SHELL = re.compile(r"(pip3?|python3?|echo|ls|cat) ")
_BOX = re.compile(r"\\(boxed|fbox)\s*(\{\s*(?!\.\.\.|\\[lc]?dots|\?|answer\})[^\s}]|\d)")
_STATED = re.compile(r"answer( is\b|[*_]*:)[\s:*_$]*[-\d\\(\[]", re.IGNORECASE)
_TERMINATE = re.compile(
    r"^(?P<indent>[ \t]*)\**TERMINATE[*.! \t]*$|(?<=[);\]])[ \t]+TERMINATE\Z", re.MULTILINE
)
_MOST_TERMINATES = 100


class Block(NamedTuple):
    language: Language
    code: str


class ParsedReply(NamedTuple):
    blocks: list[Block]
    prose: str
    """All that is not code."""

    @property
    def is_boxed(self) -> bool:
        return bool(_BOX.search(self.prose))

    @property
    def has_answer(self) -> bool:
        return self.is_boxed or bool(_STATED.search(self.prose))

    @property
    def signs_off(self) -> bool:
        """Whether it gives an answer and asks for the chat to end."""
        return "TERMINATE" in self.prose and self.has_answer


def read(text: str) -> ParsedReply:
    """Fences are read more loosely than in Markdown: models open and close them mid-line. A
    TERMINATE that strayed into code counts as prose."""
    text = thinking.split(text).answer.replace("\r\n", "\n")
    blocks, prose, kept, position = [], [], 0, 0
    while opening := _OPENING.search(text, position):
        tag, body, position = _fenced(text, opening)
        code = _without_terminate(body)
        if code != body:
            prose.append("TERMINATE")
        if code.strip() and (language := _language(tag, code)):
            blocks.append(Block(language, code))
            prose.append(text[kept : opening.start()])
            kept = position
    return ParsedReply(blocks, "\n".join([*prose, text[kept:]]))


def says_something(text: str) -> bool:
    """Whether a message is more than a bare TERMINATE, however that is dressed."""
    return bool(re.sub(r"TERMINATE|```[a-z]*", "", text).strip(" \t\r\n.!*_`'\"<>[]#"))


def _without_terminate(code: str) -> str:
    """Lines keep their numbers, and a long string keeps its words."""
    if "TERMINATE" not in code:
        return code

    def replacement(found: re.Match[str]) -> str:
        if any(code.count(quotes, 0, found.start()) % 2 for quotes in ('"""', "'''")):
            return found[0]
        return f"{found['indent']}pass" if found["indent"] else ""

    return _TERMINATE.sub(replacement, code, count=_MOST_TERMINATES).rstrip()


def _fenced(text: str, opening: re.Match[str]) -> tuple[str, str, int]:
    """A fence's tag, what it holds, and where it ends. One that is not closed runs to the end."""
    fence, tag = opening[1].strip(), opening[2].lower()
    rest = _REST_OF_LINE.match(text, opening.end())
    assert rest
    if (length := rest[0].find(fence)) >= 0:
        end = opening.end() + length
        if tag in _LANGUAGES:
            return tag, rest[0][:length].strip(), end + len(fence)
        return "", text[opening.end(1) : end].strip(), end + len(fence)
    if rest[0].strip() and not _INDENT_ONLY.search(
        text[max(0, opening.start() - 40) : opening.start()]
    ):
        return tag, "", rest.end()  # a sentence that speaks of a fence
    ending = rf"^[ \t]*{fence}|{fence}(?=[ \t]*(TERMINATE)?$)"
    closing = re.compile(ending, re.MULTILINE).search(text, rest.end())
    stop, end = closing.span() if closing else (len(text), len(text))
    return tag, textwrap.dedent(text[rest.end() : stop]).strip("\n").rstrip(), end


def _language(tag: str, body: str) -> Language | None:
    if tag:
        return _LANGUAGES.get(tag)
    if _SHELL.match(body) and not body.split(maxsplit=1)[-1].startswith("="):
        return "sh"
    return "python" if _PYTHON.search(body) else None
