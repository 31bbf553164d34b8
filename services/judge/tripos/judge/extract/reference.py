"""The answers that a reference accepts, be it a bare answer or a whole worked solution."""

import re
from contextlib import suppress

from tripos.judge.asked import Asked
from tripos.judge.extract import prose
from tripos.judge.extract.boxes import find_boxes
from tripos.judge.extract.found import NoAnswer, Sureness
from tripos.judge.extract.markers import announcements
from tripos.judge.extract.several import committed
from tripos.judge.extract.statement import stated
from tripos.judge.features import Feature
from tripos.judge.parse.notation import repair
from tripos.judge.parse.readings import is_formula

_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)["]""")
_SENTENCES = re.compile(r"[a-z$\d)]{2}\.\s+[A-Z]|\nA: ")


def printed_list(reference: str) -> list[str]:
    """The items of a list of texts as Python, NumPy or JSON prints it: ['84']."""
    if not reference[:4].replace(" ", "").startswith(("['", '["', "('")):
        return []
    if _QUOTED.sub("", reference).strip("[](), \n"):
        return []
    items = ("".join(item) for item in _QUOTED.findall(reference))
    return [item.replace("\\\\", "\\").strip() for item in items if item.strip()]


def accepted(reference: str, asked: Asked) -> list[str]:
    """Any one of them is right."""
    if reference.isdecimal():
        return [reference]
    language = asked.language
    if boxes := find_boxes(reference):
        if len(boxes) > 1 and (
            language.also_accepted.search(reference) or asked.has(Feature.ANY_ONE)
        ):
            return [box.content for box in boxes]
        return [stated(committed(boxes, reference, asked).text, asked)]
    if "####" in reference:
        return [reference.rpartition("####")[2].strip()]
    reference = repair(reference).strip()
    if _SENTENCES.search(reference) or language.solution.search(reference):
        markers = announcements(reference, language)
        if markers and is_formula(markers[-1].content, asked):
            return [markers[-1].content]
        with suppress(NoAnswer):
            found = prose.conclusion(reference, asked)
            if found.sureness is Sureness.STATED and not found.parts:
                return [found.text]
    return [stated(reference, asked)]
