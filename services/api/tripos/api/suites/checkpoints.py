"""Which rows of a suite their server can answer for now. A row is one model, and in a sweep the
rows of one name take turns at one server."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from tripos.api.db.runs import Run
from tripos.schema.served import ANY, Served
from tripos.schema.settings import RunSettings, Solving
from tripos.suites.cells import refuse

_BUT_TAGS = set(Solving.model_fields) - {"tags"}


class Row(NamedTuple):
    label: str
    key: str
    """Its place in the suite's file."""
    settings: RunSettings
    runs: list[Run]
    """Those that are stored."""
    calls_model: bool

    @property
    def served(self) -> list[Served]:
        return [served for run in self.runs for served in run.served]


def waits(
    rows: Sequence[Row], serving: Mapping[str, Served], listed_before: Collection[str]
) -> dict[str, str]:
    """Why a row may not be solved now, by its label. A row whose model has changed, and which is
    no part of a sweep, is refused. `listed_before` has the labels that the suite already had."""
    reasons, faults = {}, []
    tags: defaultdict[str | None, set[Hashable]] = defaultdict(set)
    for row in rows:
        tags[row.settings.model].add(frozenset(row.settings.tags.items()))
    alike: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        model = row.settings.model
        now = serving.get(model or "")
        if not (conflict := now and now.conflict(model, row.served)):
            alike[row.settings.model_dump_json(include=_BUT_TAGS)].append(row)
        elif len(tags[model]) == 1:
            faults.append(f"{row.key}: {conflict}")
        else:
            reasons[row.label] = (
                f"The server of {model} no longer serves the model of {row.label}, whose "
                "unfinished cells wait until it does."
            )
    for group in alike.values():
        reasons |= _all_but_the_newest(group, listed_before)
    for row in rows:
        model = row.settings.model
        now, is_used = serving.get(model or ""), row.calls_model or len(tags[model]) == 1
        if now and is_used and row.runs and row.label not in reasons:
            is_busy = not now.address and any(run.status == "running" for run in row.runs)
            if not (is_busy or now.conflict(model, row.served)):
                doubt = now.doubt(model, row.served, row.runs[0].name)
                faults += [f"{row.key}: {doubt}"] if doubt else []
    refuse(faults)
    return reasons


def _all_but_the_newest(group: Sequence[Row], listed_before: Collection[str]) -> dict[str, str]:
    """For rows that differ only in their tags, any of which the server may be serving."""

    def newness(row: Row) -> tuple[float, list[float]]:
        if began := [run.created_at for run in row.runs]:
            return min(began), []
        # A row that was listed before and has no run was passed over then, and is no newer now.
        return -math.inf if row.label in listed_before else math.inf, _numbers(row)

    group = [row for row in group if ANY not in row.settings.tags.items()]
    if not group:
        return {}
    newest = max(reversed(group), key=newness)
    return {
        row.label: (
            f"{row.label} and {newest.label} differ only in their tags, and the server of "
            f"{row.settings.model} does not tell them apart. Only the newest, {newest.label}, is "
            f"solved, and the unfinished cells of {row.label} wait. To solve those cells, serve "
            "that row's model and run the suite without the other rows. If the rows are all one "
            "model, give them the tag `served: any`."
        )
        for row in group
        if row.settings.tags != newest.settings.tags
    }


def _numbers(row: Row) -> list[float]:
    numbers = []
    for _, value in sorted(row.settings.tags.items()):
        with suppress(ValueError):
            numbers.append(float(value))
    return numbers
