"""A table as text, Markdown, LaTeX or CSV. In each of them, a label stays the text that it is."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from tripos.runtime import csv_safe
from tripos.schema.rounding import per_cent
from tripos.schema.summary import Interval
from tripos.suites.tables import latex, notes
from tripos.suites.tables.records import Cell, Table, TableRow

Format = Literal["text", "markdown", "latex", "csv"]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~$&]|(?<![^\W_])_|_(?![^\W_])")


class _Figure(NamedTuple):
    score: str
    interval: str = ""
    best: bool = False
    flagged: bool = False


def render(table: Table, format: Format = "text", *, usage: bool = False) -> str:
    """`usage` adds tokens and cost."""
    return _FORMATS[format](table, usage)


def _text(table: Table, usage: bool) -> str:
    def figure(f: _Figure) -> str:
        return f"{f.score:>5}{' *'[f.best]} {f.interval}{' !' * f.flagged}"

    def grid(header: list[str], rows: list[list[str]]) -> list[str]:
        lines = [[_one_line(text) for text in line] for line in (header, *rows)]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        padded = (zip(line, widths, strict=True) for line in lines)
        return ["  ".join(t + " " * (w - _width(t)) for t, w in line).rstrip() for line in padded]

    lines = grid(_header(table), [[row.label, *map(figure, _figures(row))] for row in table.rows])
    if usage:
        lines += ["", *grid(*_usage(table))]
    return "\n".join([*lines, "", *map(_one_line, _notes(table, "*", "!"))]) + "\n"


def _markdown(table: Table, usage: bool) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))

    def figure(f: _Figure) -> str:
        score = f"**{f.score}**" if f.best else f.score
        return f"{score} {f.interval}{' †' * f.flagged}".replace("  ", " ").strip()

    def grid(header: list[str], rows: list[list[str]]) -> str:
        rule = [":---"] + ["---:"] * (len(header) - 1)
        lines = [list(map(escape, header)), rule, *([escape(r[0]), *r[1:]] for r in rows)]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    parts = [grid(_header(table), [[r.label, *map(figure, _figures(r))] for r in table.rows])]
    if usage:
        parts.append(grid(*_usage(table)))
    return "\n\n".join([*parts, *map(escape, _notes(table, "Bold", "†"))]) + "\n"


def _latex(table: Table, usage: bool) -> str:
    def figure(f: _Figure) -> str:
        score = rf"\textbf{{{f.score}}}" if f.best else f.score
        return latex.stacked(score + r"$^\dagger$" * f.flagged, f.interval[1:-1].replace("-", "--"))

    def grid(header: list[str], rows: list[list[str]]) -> Iterator[str]:
        labelled = [[_one_line(label), *rest] for label, *rest in rows]
        return latex.tabulars(list(map(_one_line, header)), labelled)

    lines = list(grid(_header(table), [[r.label, *map(figure, _figures(r))] for r in table.rows]))
    if usage:
        lines += grid(*_usage(table))
    return latex.table(lines, list(map(_one_line, _notes(table, "Bold", "†"))))


def _csv(table: Table, usage: bool) -> str:
    """A line for each model, with shares from 0 to 1. The first has the table's warnings."""
    parts = ["low", "high", "best", "notes", *(["tokens", "cost"] if usage else [])]

    def share(value: float | None) -> str | None:
        return None if value is None else f"{value:.6f}"

    def values(score: float | None, of: Cell | TableRow) -> list[object]:
        shares = map(share, (score, *(of.interval or [None] * 2)))
        return [*shares, of.best, "; ".join(of.notes), *([of.tokens, of.cost] if usage else [])]

    names = [*table.benchmarks, "mean"]
    header = [title for name in names for title in (name, *(f"{name} {part}" for part in parts))]
    made = [f"{n} {part}" for n in table.benchmarks for part in ("repeat", "sampling", "cut_off")]
    lines: list[list[object]] = [["label", *header, "metric", *made, "table warnings"]]
    for row in table.rows:
        cells = row.cells.values()
        scores = [value for cell in cells for value in values(cell.score, cell)]
        method = [value for c in cells for value in (c.repeat, c.sampling, share(c.cut_off))]
        doubts = " ".join(table.warnings) if row is table.rows[0] else ""
        lines.append([row.label, *scores, *values(row.mean, row), table.metric, *method, doubts])
    out = io.StringIO()
    csv.writer(out).writerows(
        [csv_safe.cell(value) if isinstance(value, str) else value for value in line]
        for line in lines
    )
    return out.getvalue()


_FORMATS: dict[Format, Callable[[Table, bool], str]] = {
    "text": _text,
    "markdown": _markdown,
    "latex": _latex,
    "csv": _csv,
}


def _header(table: Table) -> list[str]:
    return ["Model", *table.benchmarks, "Mean"]


def _figures(row: TableRow) -> list[_Figure]:
    def figure(score: float | None, interval: Interval | None, of: Cell | TableRow) -> _Figure:
        if score is None or interval is None:
            return _Figure("-", flagged=bool(of.notes))
        span = f"({per_cent(interval[0])}-{per_cent(interval[1])})"
        return _Figure(per_cent(score), span, of.best, bool(of.notes))

    cells = [figure(cell.score, cell.interval, cell) for cell in row.cells.values()]
    return [*cells, figure(row.mean, row.interval, row)]


def _usage(table: Table) -> tuple[list[str], list[list[str]]]:
    def spent(of: Cell | TableRow) -> str:
        cost = "" if of.cost is None else f" ({of.cost:,.{2 if of.cost >= 1 else 4}f})"
        return f"{of.tokens:,}{cost}"

    rows = [[row.label, *map(spent, row.cells.values()), spent(row)] for row in table.rows]
    return ["Tokens (cost)", *table.benchmarks, "Total"], rows


def _notes(table: Table, best: str, flag: str) -> Iterator[str]:
    name = table.metric.replace("accuracy", "Accuracy")
    yield f"{name} in per cent, with 95% intervals. The mean weighs each benchmark alike."
    if table.metric.endswith("@k"):
        yield f"k is each run's number of repeats: {'; '.join(_ks(table))}."
    if len(table.rows) > 1:
        yield (
            f"{best}: the best, or not significantly below the best (paired test, Holm-corrected)."
        )
    yield from notes.method(table)
    yield from (f"{flag} {text}" for text in notes.flagged(table))
    yield from (f"Warning: {text}" for text in table.warnings)


def _ks(table: Table) -> Iterator[str]:
    for name in table.benchmarks:
        ks = sorted({k for row in table.rows if (k := row.cells[name].k)})
        yield f"{' or '.join(map(str, ks)) or 'none'} on {name}"


def _one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def _width(text: str) -> int:
    """In a terminal's columns."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))
