"""Working inside a box: which boxes are only steps, and where the working of one box ends."""

import re

from tripos.judge.asked import Asked
from tripos.judge.extract.working import CLAUSE, IMPLIES, is_calculation, split
from tripos.judge.features import Feature
from tripos.judge.languages import Language
from tripos.judge.parse.literals import has_digit
from tripos.judge.parse.notation import without_text_commands

_LAYOUT = re.compile(
    r"(?<!\\)\\[ ,;]|[~&$]|\\displaystyle"
    r"|\\(?:begin|end)\{(?:align|gather|split|array)\w*\*?\}(?:\{[lcr]+\})?"
)
_NAMED = re.compile(r"\s*(\\?[a-zA-Z]+(?:_\{?\w+\}?)?(?:\(\w+\))?|\([a-z, ]+\))\s*=")
_RELATES = re.compile(r"[=<>≤≥≡]|\\(?:[lg]eq?|equiv|approx)(?![a-z])")


def name_in(statement: str) -> str | None:
    """The x of "x = 3"."""
    named = _NAMED.match(statement)
    return named[1].replace("{", "").replace("}", "").lstrip("\\") if named else None


def is_statement(content: str) -> bool:
    return bool(_RELATES.search(content))


def is_working(content: str, language: Language) -> bool:
    """Whether it argues its way to a result, with arrows or in words."""
    if content.isdecimal() or not (is_statement(content) or "text" in content):
        return False
    return bool(IMPLIES.search(content) or language.argues.search(_plain(content)))


def is_step(content: str, last: str, asked: Asked) -> bool:
    """Whether an earlier box is on the way to the last, and is no answer of its own."""
    if asked.language.answer.search(content):
        return False
    if is_working(content, asked.language) or (content.count("=") > 1 and not is_statement(last)):
        return True
    plain = _plain(content)
    if not is_statement(plain):
        return "text" in content and len(plain.split()) > 3 and len(_plain(last).split()) <= 3
    if (name := name_in(plain)) is None or len(split(plain, CLAUSE)) > 1:
        is_like_last = is_statement(last) and not name_in(_plain(last))
        is_sum = is_calculation(plain)
        return not is_like_last or (
            asked.has(Feature.ONE) and (is_sum or not asked.has(Feature.CURVE))
        )
    # The value of another unknown than the one that is sought.
    sought = {name_in(_plain(last)), *asked.names}
    is_other = name not in sought and bool(asked.text) and asked.letters != {name}
    is_one_of_several = name_in(_plain(last)) and name_in(_plain(last)) != asked.unknown
    return is_other and asked.has(Feature.ONE) and not is_one_of_several


def end_of_working(content: str, asked: Asked) -> str:
    """The result that the working in one box comes to. Any other content is left as it is."""
    language = asked.language
    is_aligned = "\\\\" in content and ("{align" in content or "{gather" in content)
    is_worked = is_working(content, language) or is_aligned or _works_out(content, asked)
    if not is_worked or "{cases}" in content:
        return content
    text = _plain(content)
    reason = language.reason.search(text)
    if (
        reason
        and has_digit(text[: reason.start()])
        and not language.consequence.search(text[reason.end() :])
    ):
        text = text[: reason.start()].rstrip(" ,;(")
    steps = [_clauses(step, language) for step in IMPLIES.split(language.argues.sub("⇒", text))]
    if not (steps := [step for step in steps if step]):
        return content
    if len(asked.names) > 1:
        values = {name_in(clause): clause for step in steps for clause in step}
        if values.keys() >= set(asked.names):
            return ", ".join(values[name] for name in asked.names)
    *earlier, last = steps[-1]
    if language.condition.search(last) or language.negation.search(last):
        return content if len(steps) == 1 else ", ".join(steps[-1])
    if not is_statement(last) and len(last.split()) < 3:  # "x = 2, 3" is one statement
        return ", ".join(steps[-1])
    name = name_in(last)
    is_result = not name or name == asked.unknown or last.count("=") > 1
    if is_result and asked.has(Feature.ONE) and not (name and name in map(name_in, earlier)):
        return last
    return ", ".join(clause for clause in steps[-1] if name_in(clause) or not name)


def _works_out(content: str, asked: Asked) -> bool:
    """As `a = 5, b = 8, a + b = 13` does, where one value is asked for."""
    if content.count("=") < 2 or not asked.has(Feature.ONE):
        return False
    *steps, last = _clauses(_plain(content), asked.language) or [""]
    left = "".join(last.partition("=")[0].replace("{", "").replace("}", "").lower().split())
    is_sought = not name_in(last) and "=" in last and left in asked.squeezed[-60:]
    return bool(steps) and all(map(is_statement, steps)) and (is_calculation(last) or is_sought)


def _plain(content: str) -> str:
    return _LAYOUT.sub(" ", without_text_commands(content))


def _clauses(step: str, language: Language) -> list[str]:
    """A line that begins with an equals sign goes on with the one before it."""
    found: list[str] = []
    for clause in split(language.conjunction.sub(",", step), CLAUSE):
        clause = clause.strip(" .")
        if found and (
            clause.startswith("=")
            or language.disjunction.opens(clause)
            or language.disjunction.closes(found[-1])
        ):
            found[-1] += f" {clause}"
        elif clause:
            found.append(clause)
    return found
