"""Answers such as `2,5`: a decimal where spreadsheets save with semicolons, and else a list."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from tripos.problems.rows import Reading, Row

_WITH_COMMA = re.compile(r"[-−]?(?:\d+|\d{1,3}(?:[. \xa0\u202f]\d{3})+),\d+%?")
_WITH_POINT = re.compile(r"[-−]?[\d,]*\.\d+%?")
_MAYBE_THOUSANDS = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}")
_MAYBE_SEVERAL = re.compile(
    r"\b(?:all|both|commas?|list|pairs?|roots|solutions|solve|values|zeros|numbers|integers)\b",
    re.I,
)


def with_decimal_points(
    rows: list[Row], later: Iterable[Row], separator: str, reading: Reading
) -> Iterable[Row]:
    """The first `rows` are the evidence, and neither reading is taken without a warning."""
    columns = next((reading.fields.columns(row.cells) for row in rows if row.cells), {})
    references = columns.get("answer") or columns.get("solution")
    if not references:
        return chain(rows, later)
    column, problem = references[0], columns.get("problem", [""])[0]
    answers = [str(row.cells.get(column) or "").strip() for row in rows]
    if any(_WITH_POINT.fullmatch(a) and not _MAYBE_THOUSANDS.fullmatch(a) for a in answers):
        return chain(rows, later)
    commas = [n for n, answer in enumerate(answers) if _WITH_COMMA.fullmatch(answer)]
    unsure = [n for n in commas if _MAYBE_THOUSANDS.fullmatch(answers[n])]
    decimals = [
        n
        for n in sorted(set(commas) - set(unsure))
        if not _MAYBE_SEVERAL.search(str(rows[n].cells.get(problem)))
    ]
    if separator != ";" or not decimals:
        for n in commas if separator == ";" else decimals:
            reading.warn(
                f"{rows[n].where}: the comma in the answer {answers[n]} is kept as it is; "
                "if it marks a decimal, write a point",
                once="comma",
            )
        return chain(rows, later)
    comma = answers[decimals[0]]
    reading.warn(
        f"{rows[decimals[0]].where}: reading {comma} as {_pointed(comma)}, and other answers "
        "likewise, since the file has semicolons; in a list, put a space after each comma"
    )
    return _rewritten(chain(rows, later), column)


def _rewritten(rows: Iterable[Row], column: str) -> Iterator[Row]:
    for row in rows:
        answer = str(row.cells.get(column) or "").strip()
        if _WITH_COMMA.fullmatch(answer) or _MAYBE_THOUSANDS.fullmatch(answer):
            row = row._replace(cells={**row.cells, column: _pointed(answer)})
        yield row


def _pointed(number: str) -> str:
    return re.sub(r"[.\s]", "", number).replace(",", ".")
