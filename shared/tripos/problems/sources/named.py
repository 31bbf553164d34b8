"""Fetching a benchmark by its name."""

from collections.abc import Iterable

from tripos.problems.layouts.base import without
from tripos.problems.layouts.problems import to_problems
from tripos.problems.rows import Reading, Row, Warn
from tripos.problems.selection import Selection
from tripos.problems.sources import catalog, local
from tripos.problems.sources.catalog import Benchmark, Copy
from tripos.schema.errors import InputError, TriposError
from tripos.schema.problem import Problem


def load_named(name: str, warn: Warn | None, *, skip_bad: bool) -> tuple[list[Problem], Reading]:
    benchmark = catalog.find(name)
    if benchmark.path and not benchmark.fallback:
        return _read(benchmark, benchmark, warn, skip_bad)
    from tripos.problems.sources import hub

    def is_at_hand(copy: Copy) -> bool:
        if copy.repository is None:
            return True
        return bool(copy.files) and hub.is_cached(copy.repository, copy.files, copy.revision)

    failures = []
    # A copy that is in the cache comes first, so that a name keeps meaning the same problems.
    copies = [benchmark, *([benchmark.fallback] if benchmark.fallback else [])]
    for copy in sorted(copies, key=is_at_hand, reverse=True):
        try:
            found = _read(benchmark, copy, warn, skip_bad)
        except hub.HubOffline as error:
            failures.append(str(error))
            break
        except TriposError as error:
            failures.append(str(error))
            continue
        if failures and warn:
            warn(f"{failures[0]}; using {copy.repository or copy.path}, whose ids may differ")
        return found
    for copy in copies:
        if copy.revision and is_at_hand(latest := copy.model_copy(update={"revision": None})):
            if warn:
                warn(f"{failures[0]}; using the cached copy, which is not the pinned revision")
            return _read(benchmark, latest, warn, skip_bad)
    advice = (
        "To use a local copy of MATH, write the 17 with `tripos clone MATH --from PATH`."
        if name.lower() == "math-17"
        else hub.LOCAL_COPY
    )
    raise InputError(f"{name} cannot be loaded: {'; '.join(failures)}. {advice}")


def _read(
    benchmark: Benchmark, copy: Copy, warn: Warn | None, skip_bad: bool
) -> tuple[list[Problem], Reading]:
    reading = Reading(copy.layout, copy.split, warn)
    name = copy.repository or str(copy.path)
    rows = _rows(copy, reading)
    for column, start in copy.keep.items():
        keyed = [(str(row.cells.get(column)), n, row) for n, row in enumerate(rows)]
        rows = [row for key, _, row in sorted(keyed) if key.startswith(start)]
    found = to_problems(
        (_adjusted(row, copy) for row in rows),
        reading,
        name,
        Selection(),
        skip_bad=skip_bad or benchmark.skip_bad,
        editable=copy.repository is None,
        gather_repeats=False,
    )
    if benchmark.ids:
        return benchmark.pick(found.problems, name), reading
    if found.rows != benchmark.size:
        raise InputError(f"{name} has {found.rows:,} problems, not {benchmark.size:,}")
    return found.problems, reading


def _adjusted(row: Row, copy: Copy) -> Row:
    cells = without(row.cells, *copy.drop)
    if copy.folders_are_subjects:
        cells["subject"] = row.part.partition("/")[0]
    return row._replace(cells=cells)


def _rows(copy: Copy, reading: Reading) -> Iterable[Row]:
    if copy.repository is None:
        return local.read_path(str(copy.path), reading)
    from tripos.problems.sources import hub

    files, revision = copy.files, copy.revision
    if not files:
        revision, parts = hub.plan(copy.repository, copy.part, reading, revision)
        files = [file for of_part in parts.values() for file in of_part]
    return hub.read_known_files(copy.repository, files, reading, revision)
