"""The rows of a benchmark that has a name. They come from its one source, or not at all."""

from collections.abc import Iterable, Iterator

from tripos.problems import values
from tripos.problems.fields import cell
from tripos.problems.layouts.base import without
from tripos.problems.math_ids import task_id
from tripos.problems.rows import Reading, Row
from tripos.problems.sources import local
from tripos.problems.sources.catalog import Benchmark
from tripos.schema.errors import InputError


def read_benchmark(name: str, benchmark: Benchmark, reading: Reading) -> Iterator[Row]:
    try:
        rows = _fetched(benchmark, reading)
        for column, start in benchmark.keep.items():
            keyed = [(str(row.cells.get(column)), n, row) for n, row in enumerate(rows)]
            rows = [row for key, _, row in sorted(keyed) if key.startswith(start)]
        rows = _checked((_adjusted(row, benchmark) for row in rows), benchmark, reading)
        yield from _only(rows, benchmark, reading) if benchmark.ids else rows
    except InputError as error:
        advice = (
            "To use a local copy of MATH, write these 17 problems to a file with `tripos clone "
            "MATH --from PATH`."
            if name == "math-17"
            else "To use a local copy, give its file or folder in place of the name."
        )
        raise InputError(f"{name} cannot be loaded: {error}. {advice}") from None


def _fetched(benchmark: Benchmark, reading: Reading) -> Iterable[Row]:
    if benchmark.path:
        return local.read_path(str(benchmark.path), reading)
    from tripos.problems.sources import hub

    if benchmark.repository is None:
        return hub.read_url(str(benchmark.url), str(benchmark.sha256), reading)
    files, revision = benchmark.files, benchmark.revision
    if not files:
        revision, parts = hub.plan(benchmark.repository, benchmark.part, reading, revision)
        files = [file for of_part in parts.values() for file in of_part]
    return hub.read_known_files(benchmark.repository, files, reading, revision)


def _adjusted(row: Row, benchmark: Benchmark) -> Row:
    cells = without(row.cells, *benchmark.drop)
    if benchmark.folders_are_subjects:
        cells["subject"] = row.part.partition("/")[0]
    return row._replace(cells=cells)


def _value(row: Row, field: str, reading: Reading) -> object:
    return next(
        (cell(row.cells, c) for c in reading.fields.columns(row.cells).get(field, ())), None
    )


def _checked(rows: Iterable[Row], benchmark: Benchmark, reading: Reading) -> Iterator[Row]:
    """Each row once, where a copy has one again under the same id, and then their number."""
    seen: set[int] = set()
    count = copies = 0
    for row in rows:
        count += 1
        label, *texts = (_value(row, f, reading) for f in ("id", "problem", "answer", "solution"))
        if (known := hash(repr([label, texts]))) in seen and label is not None:
            copies += 1
            continue
        seen.add(known)
        yield row
    if not benchmark.ids and benchmark.size not in (count, count - copies):
        raise InputError(f"its source has {count - copies:,} problems, not {benchmark.size:,}")
    if copies and not benchmark.ids and count == benchmark.size:
        reading.warn(f"{copies:,} of its {count:,} rows are copies of others, and are left out")


def _only(rows: Iterable[Row], benchmark: Benchmark, reading: Reading) -> list[Row]:
    by_id: dict[str, Row] = {}
    for position, row in enumerate(rows, 1):
        label = values.as_text(_value(row, "id", reading)) or row.default_id or str(position)
        by_id.setdefault(task_id(label), row._replace(default_id=label))
    return benchmark.pick(by_id, "its source")
