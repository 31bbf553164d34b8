"""A row's cells by the names of our fields."""

from collections.abc import Callable
from typing import Any

from tripos.problems import damage, values
from tripos.problems.entries.entry import Entry
from tripos.problems.entries.mapping import ColumnMap
from tripos.problems.fields import cell, plain
from tripos.problems.rows import Row
from tripos.problems.values import BadValue
from tripos.schema import limits
from tripos.schema.fields import storable


class MappedRow:
    """It notes which columns have been used, and gives a cell's fault to the entry."""

    __slots__ = ("columns", "entry", "mapping", "row", "sources", "used")

    def __init__(self, row: Row, mapping: ColumnMap, entry: Entry) -> None:
        self.row, self.mapping, self.entry = row, mapping, entry
        self.columns = mapping.columns
        self.used: set[str] = set()
        self.sources: dict[str, str] = {}
        """The column that each field's text came from."""

    def take(self, column: str) -> Any:
        self.used.add(column)
        return cell(self.row.cells, column)

    def unused(self) -> dict[str, Any]:
        return {name: value for name, value in self.row.cells.items() if name not in self.used}

    def text(
        self,
        name: str,
        read: Callable[[Any], str | None] = values.as_text,
        most: int = limits.MAX_TEXT_CHARS,
    ) -> str | None:
        """The first of the field's columns that is filled in, as it is written."""
        text = None
        for column in self.columns.get(name, ()):
            try:
                other = read(cell(self.row.cells, column))
            except BadValue as error:
                if text is None:
                    self.entry.faults[name] = f"the {name} {error}"
                    return None
                continue
            if text is None or other is None:
                self.used.add(column)
                if other is not None:
                    text, self.sources[name] = other, column
            elif values.tidy(other).strip() != values.tidy(text).strip():
                self._disagree(name, column)
        if text is not None and len(text) > most:
            self.entry.faults[name] = f"the {name} is longer than {most:,} characters"
            return None
        return text

    def label(self, name: str) -> str | None:
        text = self.text(name, most=limits.MAX_LABEL_CHARS) if name in self.columns else None
        return text and (storable(values.tidy(text)).strip() or None)

    def passage(self, name: str, read: Callable[[Any], str | None] = values.as_text) -> str | None:
        text = self.text(name, read) if name in self.columns else None
        return text and (self.mended(name, text) or None)

    def mended(self, name: str, text: str) -> str:
        """It is stripped last: a damaged `\\frac` starts with a form feed, which is a space."""
        text = values.tidy(text)
        if command := damage.lost_command(text):
            self.entry.doubts.setdefault(
                "backslash",
                f"the {name} has a control character where `{command}` was meant, so the backslash "
                f"is put back, here and in other rows; in JSON, write `\\{command}`",
            )
            text = damage.repaired(text)[: limits.MAX_TEXT_CHARS]
        if cause := damage.in_text(text):
            self.entry.faults[name] = f"the {name} {cause}"
        return text.strip()

    def _disagree(self, name: str, other: str) -> None:
        used = self.sources[name]
        choice = f"`{used}` and `{other}` could both be the {name}, and they differ"
        advice = f"choose with --field {name}=NAME"
        if plain(used) == plain(other):
            self.entry.faults[name] = f"{choice}; {advice}"
        elif name in ("problem", "answer"):
            self.entry.doubts[choice] = f"{choice}; using `{used}` ({advice})"
