"""One look for every table."""

import sys
from collections.abc import Collection, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tripos.runtime.terminal import plain

Rows = Sequence[Sequence[object]]


def show_table(
    header: Sequence[str], *sections: Rows, left: Collection[int] = (0,), fit: bool = True
) -> None:
    """The columns in `left` hold words, and the others numbers. To `fit`, words are folded."""
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for position, title in enumerate(header):
        words = position in left
        table.add_column(
            title, justify="left" if words else "right", overflow="fold", no_wrap=not words
        )
    for rows in sections:
        for row in rows:
            table.add_row(*(Text(plain(str(cell))) for cell in row))
        table.add_section()
    # A file or a pipe has no edge at which to fold a name.
    Console(width=None if fit and sys.stdout.isatty() else 100_000).print(table)
