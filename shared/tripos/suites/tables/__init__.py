"""Models by benchmarks: the table's records, and its text in each format."""

from tripos.suites.tables.formats import Format, render
from tripos.suites.tables.records import Cell, Curve, Metric, Point, Series, Table, TableRow

__all__ = [
    "Cell",
    "Curve",
    "Format",
    "Metric",
    "Point",
    "Series",
    "Table",
    "TableRow",
    "render",
]
