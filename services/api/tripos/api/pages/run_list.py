"""Searching, filtering and sorting the list of runs."""

from collections.abc import Callable
from typing import Any, Literal

from tripos.schema.fields import Record
from tripos.schema.summary import Interval, Summary

_KEYS: dict[str, Callable[[Summary], Any]] = {
    "newest": lambda run: -run.created_at.timestamp(),
    "oldest": lambda run: run.created_at,
    "name": lambda run: run.name.casefold(),
    "model": lambda run: (run.settings.model is None, (run.settings.model or "").casefold()),
    "best": lambda run: (run.accuracy is None, -_possible(run)[0]),
    "worst": lambda run: (run.accuracy is None, _possible(run)[1]),
}


class RunFilter(Record):
    search: str = ""
    model: str | None = None
    source: str | None = None
    tag: str | None = None
    sort: Literal["newest", "oldest", "name", "model", "best", "worst"] = "newest"

    def apply(self, runs: list[Summary]) -> list[Summary]:
        return sorted(filter(self._matches, runs), key=_KEYS[self.sort])

    def _matches(self, run: Summary) -> bool:
        facets = _facets(run)
        named = (value for values in facets.values() for value in values)
        text = " ".join([run.name, run.status, run.settings.solver, *named]).casefold()
        # The list shows no ids, and a short word such as `7b` is in many of them.
        is_found = all(word in text or word == run.id for word in self.search.casefold().split())
        return is_found and all(
            getattr(self, name) in (None, *values) for name, values in facets.items()
        )


def choices(runs: list[Summary]) -> dict[str, list[str]]:
    """Every model, source and tag that some run has."""
    facets = list(map(_facets, runs))
    return {
        name: sorted({value for each in facets for value in each[name]}, key=str.casefold)
        for name in ("model", "source", "tag")
    }


def _possible(run: Summary) -> Interval:
    """The least and the most that it can score. A run is ranked by what it is sure of."""
    ended = 1 - run.counts.pending / max(run.counts.total, 1)
    least, most = run.bounds or (0, 1)
    return least * ended, most * ended + 1 - ended


def _facets(run: Summary) -> dict[str, list[str]]:
    return {
        "model": [run.settings.model] if run.settings.model else [],
        "source": [run.source] if run.source else [],
        "tag": [f"{key}={value}" for key, value in run.settings.tags.items()],
    }
