"""The responses that a row records, with what their harness said of each."""

from tripos.problems import values
from tripos.problems.entries.cells import MappedRow
from tripos.problems.entries.entry import Entry
from tripos.problems.fields import cell
from tripos.problems.layouts.base import PerResponse, as_map, verdict_of
from tripos.problems.layouts.responses import Recorded, recorded
from tripos.schema import limits, metadata
from tripos.schema.problem import NO_RESPONSE


def read(cells: MappedRow) -> None:
    entry, row = cells.entry, cells.row.cells
    several: list[Recorded] = []
    found: list[Recorded] = []
    for column in cells.columns.get("responses", ())[:1]:
        if (value := cells.take(column)) is not None:
            several = recorded(values.as_list(value))
    for column in cells.columns.get("response", ())[:1]:
        if column.partition(".")[0] in row or column in row:
            found = recorded(_unlisted(cells.take(column))) or recorded(None)
    error = _error(row["error"]) if "error" in row and "response" in cells.columns else None
    if error and not any(each.text for each in (*several, *found)):
        several, found = [], [Recorded("", error=error)]
    if several or found:
        _keep(entry, several or found, is_list=bool(several))
    for column in cells.columns.get("verdict", ())[:1]:
        score = cell(row, column)
        entry.metadata[metadata.VERDICT] = (
            PerResponse(map(verdict_of, score)) if isinstance(score, list) else verdict_of(score)
        )


def mark_unanswered(entry: Entry) -> None:
    """For a row with no response among rows that have one."""
    entry.response = ""
    entry.metadata[metadata.ERROR] = NO_RESPONSE


def _unlisted(value: object) -> object:
    """A table holds a list of one response as Python prints it. A longer list may be an answer."""
    printed = values.as_list(value)
    return printed if isinstance(printed, list) and len(printed) == 1 else value


def _error(value: object) -> str | None:
    if not isinstance(value, str | dict) or values.is_gap(value):
        return None
    return f"the request failed ({str(as_map(value).get('message', value))[:200]})"


def _keep(entry: Entry, found: list[Recorded], *, is_list: bool) -> None:
    most = limits.MAX_RESPONSE_CHARS
    texts = [each.text[-most:] for each in found]
    if is_list or len(found) > 1:
        entry.responses = texts
    else:
        entry.response = texts[0]
    if len(found) == 1 and found[0] == Recorded(texts[0]):
        return
    if any(len(each.text) > most for each in found):
        entry.doubts["long response"] = f"only a response's last {most:,} characters are kept"
    if any(each.is_unknown_object for each in found):
        entry.doubts["response object"] = (
            "the response is an object of no known kind, and is judged as JSON text; name the "
            "part that holds the model's words with --field response=a.b"
        )
    for name, of_each in (
        (metadata.FINISH_REASON, [each.finish_reason for each in found]),
        (metadata.PAST_THINKING, [each.past_thinking or None for each in found]),
        (metadata.ERROR, [each.error for each in found]),
        (metadata.USAGE, [each.usage for each in found]),
    ):
        if any(of_each):
            entry.metadata[name] = PerResponse(of_each)
