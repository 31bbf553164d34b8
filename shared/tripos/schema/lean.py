"""Lean's text: a problem as its solver sees it, and the code in a response."""

import re
import textwrap
from typing import NamedTuple

from tripos.schema.answer_key import AnswerKey

_FENCED = re.compile(
    r"(?<!`)(?P<fence>```+)(?P<language>[^`\n]*)\n(?P<code>.*?)"
    r"(?:^[ \t]*(?P=fence)|(?P=fence)[ \t]*$|\Z)",
    re.S | re.M,
)
_PART = r"[^\W\d][\w']*"
_IMPORT = re.compile(
    rf"(?:(?:public|meta)\s+)*import\s+(?:all\s+)?({_PART}(?:\.{_PART})*)|module\b"
)
_GAP = re.compile(r"\s+|--.*")
_COMMENT_MARK = re.compile(r"/-|-/|--")
_THEOREM = re.compile(r"(?<![\w.'])(?:theorem|lemma)\s+([^\s:({\[⦃]*[^\s:({\[⦃.])")
_COMMAND = re.compile(r"^\s*(?:import|example|def|axiom|instance)\b", re.M)
_OPEN_END = re.compile(r":=\s*(?:by\b\s*)?(?:sorry\s*)?\Z")


class Source(NamedTuple):
    imports: tuple[str, ...]
    body: str
    """With blank lines in place of the imports, so that Lean's line numbers are the writer's."""


def split(text: str) -> Source:
    imports: list[str] = []
    at, body = 0, ""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    while True:
        if found := _IMPORT.match(text, at):
            imports += filter(None, [found[1]])
            body, at = body + "\n" * found[0].count("\n"), found.end()
            continue
        if gap := _GAP.match(text, at):
            end = gap.end()
        elif text.startswith("/-", at):
            end = _comment_end(text, at)
        else:
            return Source(tuple(imports), body + text[at:])
        body, at = body + text[at:end], end


def statement(key: AnswerKey) -> str:
    """The header and the theorem as one file, which compiles with `sorry` for a proof."""
    parts = [split(key.header or ""), split(key.formal_statement or "")]
    imports = dict.fromkeys(name for part in parts for name in part.imports)
    texts = ["\n".join(f"import {name}" for name in imports), *(part.body for part in parts)]
    text = "\n\n".join(filter(None, map(str.strip, texts)))
    if end := _OPEN_END.search(_without_comments(text)):
        return f"{text[: end.start()]}:= by\n  sorry"
    return text


def with_statement(problem: str, key: AnswerKey) -> str:
    """The problem's words, and then its statement. A text that ends so already stays as it is."""
    code = statement(key)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    block = f"{fence}lean4\n{code}\n{fence}"
    if problem.endswith(block):
        return problem
    words = "" if problem.strip() == (key.formal_statement or "").strip() else problem.strip()
    return f"{words}\n\n{block}".lstrip()


def statement_in(problem: str) -> str | None:
    """What `with_statement` added."""
    fence = problem.rpartition("\n")[2]
    _, opening, code = problem.rpartition(f"{fence}lean4\n")
    return code.removesuffix(f"\n{fence}") if opening and re.fullmatch("```+", fence) else None


def proof_in(response: str, statement: str) -> str | None:
    """The last block of Lean that states the theorem. Failing that it is the last block, or the
    whole of a response that has none, and tactics alone are put under the statement."""
    response = response.replace("\r\n", "\n")
    # A base model goes on inside the block that its prompt opened, and only closes it.
    if response.count("```") == 1 and (closed := re.match(r"(.*?)```\s*\Z", response, re.S)):
        response = closed[1]
    blocks = [
        textwrap.dedent(found["code"])
        for found in _FENCED.finditer(response)
        if found["language"].strip().lower() in ("lean4", "lean", "lean 4", "")
    ]
    blocks = [block for block in blocks or [response] if block.strip()]
    if not blocks:
        return None
    wanted = _theorems(statement)[-1:]
    stating = [block for block in blocks if set(wanted) & set(_theorems(block))]
    # A reply may end by quoting the statement that it was given.
    finished = [block for block in stating if "sorry" not in _without_comments(block).split()]
    code = (finished or stating or blocks)[-1]
    if _theorems(code) or _COMMAND.search(code) or not statement.endswith("sorry"):
        return code
    tactics = re.sub(r"\A\s*(?::=\s*)?by\b", lambda by: " " * len(by[0].split("\n")[-1]), code)
    tactics = textwrap.dedent(tactics).strip("\n")
    return statement.removesuffix("sorry").rstrip() + "\n" + textwrap.indent(tactics, "  ")


def _theorems(code: str) -> list[str]:
    return _THEOREM.findall(_without_comments(code))


def _without_comments(code: str) -> str:
    """Of the same length."""
    kept, at = [], 0
    while mark := _COMMENT_MARK.search(code, at):
        start = mark.start()
        line_end = code.find("\n", start) % (len(code) + 1)
        end = {"--": line_end, "-/": mark.end()}.get(mark[0]) or _comment_end(code, start)
        kept += [code[at:start], " " * (end - start)]
        at = end
    return "".join(kept) + code[at:]


def _comment_end(text: str, start: int) -> int:
    """Lean's comments nest."""
    depth = 0
    for mark in re.compile(r"/-|-/").finditer(text, start):
        depth += 1 if mark[0] == "/-" else -1
        if not depth:
            return mark.end()
    return len(text)
