"""What a table says below its figures. A thing that holds of several cells is said once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from tripos.schema.rounding import per_cent
from tripos.suites.tables.records import Cell, Table

Place = tuple[str, str]
"""A row's label and a benchmark."""


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


class Places:
    """Names some of a table's cells in few words."""

    def __init__(self, every: Iterable[Place]) -> None:
        places = list(every)
        self._count = len(places)
        self._in_row = Counter(row for row, _ in places)
        self._in_column = Counter(column for _, column in places)

    def name(self, places: Sequence[Place]) -> str:
        """As in `on aime25`, `for base` or `for base on aime25`. Empty for every cell."""
        if len(places) == self._count:
            return ""
        in_row, in_column = (Counter(side) for side in zip(*places, strict=True))
        if all(count == self._in_column[column] for column, count in in_column.items()):
            return f"on {listed(list(in_column))}"
        if all(count == self._in_row[row] for row, count in in_row.items()):
            return f"for {listed(list(in_row))}"
        rows, columns = defaultdict(list), defaultdict(list)
        for row, column in places:
            rows[column].append(row)
        for column, labels in rows.items():
            columns[listed(labels)].append(column)
        return ", ".join(f"for {labels} on {listed(names)}" for labels, names in columns.items())

    def before(self, text: str, places: Sequence[Place]) -> str:
        name = self.name(places)
        return f"{name[0].upper()}{name[1:]}: {text}" if name else text


def method(table: Table) -> Iterator[str]:
    """How the figures were made, as a paper has to state."""
    if repeats := _by_value(table, lambda cell: f"{cell.repeat:,}"):
        yield f"Attempts at each problem: {repeats}."
        yield f"Sampling: {_by_value(table, lambda cell: cell.sampling or 'not known')}."
        yield f"Replies cut off at the token limit: {_by_value(table, _cut_off)}."


def flagged(table: Table) -> Iterator[str]:
    """Why some figures are not final."""
    places = defaultdict(list)
    for row in table.rows:
        for benchmark, cell in row.cells.items():
            if cell.notes:
                places["; ".join(cell.notes), benchmark].append(row.label)
        if own := [note for note in row.notes if not note.startswith("see ")]:
            places["; ".join(own), "the mean"].append(row.label)
    benchmarks = defaultdict(list)
    for (text, benchmark), labels in places.items():
        benchmarks[text, listed(labels)].append(benchmark)
    for (text, rows), names in benchmarks.items():
        yield f"{rows} on {listed(names)}: {text}."


def _cut_off(cell: Cell) -> str:
    if cell.cut_off is None:
        return "not known"
    return f"{per_cent(cell.cut_off)}%" if cell.cut_off else "none"


def _by_value(table: Table, value: Callable[[Cell], str]) -> str:
    places = defaultdict(list)
    for row in table.rows:
        for benchmark, cell in row.cells.items():
            if cell.repeat:
                places[value(cell)].append((row.label, benchmark))
    every = Places(place for some in places.values() for place in some)
    return "; ".join(f"{text} {every.name(some)}".strip() for text, some in places.items())
