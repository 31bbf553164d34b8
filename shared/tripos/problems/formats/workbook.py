"""Excel workbooks, whose cells have types that their authors did not always choose."""

import datetime
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain, islice
from typing import IO, Any

import openpyxl

from tripos.problems import limits
from tripos.problems.damage import DATE_CAUSE
from tripos.problems.formats import tables
from tripos.problems.formats.folders import Folder
from tripos.problems.formats.tables import Line
from tripos.problems.rows import Damaged, Reading, Row, listed
from tripos.schema.errors import InputError

_FULL_CELL = 32_767


def read_workbook(file: IO[bytes], parts: Folder, reading: Reading) -> Iterator[Row]:
    """Every visible sheet that has a header, or the one that the split names."""
    name = parts.name
    if reading.is_upload:
        _measure(parts, reading)
    sheets = _sheets(file, name, reading)
    if reading.split is not None:
        if reading.split not in sheets:
            raise InputError(f"{name} has no sheet {reading.split!r}, only {listed(sheets)}")
        sheets = {reading.split: sheets[reading.split]}
    headers = {
        title: found
        for title, (head, _) in sheets.items()
        if (found := tables.find_header(head, reading)) is not None
    }
    if len(headers) > 1:
        reading.warn(f"{name}: reading the sheets {listed(headers)} (choose one with --split)")
    if sheets and not headers:
        title, (head, _) = next(iter(sheets.items()))
        headers[title] = tables.guess_header(head, name, reading)
    for title, position in headers.items():
        place = f"{name}, sheet {title}, row" if len(sheets) > 1 else f"{name}, row"
        head, rest = sheets[title]
        for row in tables.rows_under(head[position], chain(head[position + 1 :], rest), place):
            for column, value in row.cells.items():
                if isinstance(value, str) and len(value) == _FULL_CELL:
                    reading.warn(f"{row.where}: `{column}` was cut off, as a cell holds no more")
            yield row._replace(part=title)


def _measure(parts: Folder, reading: Reading) -> None:
    """openpyxl holds a sheet's row whole, and every other part, at some 400 bytes an element."""
    for path in parts.paths:
        size = tags = 0
        with parts.open(path) as part:
            while chunk := part.read(2**18):
                if "worksheets/" in path and b"</row>" in chunk:
                    size = tags = 0
                weight = 1 if "sharedStrings" in path else 8
                size, tags = size + len(chunk), tags + weight * chunk.count(b"<")
                reading.hold(parts.name, size // 2, tags // 2)


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise InputError(f"{name} is not a readable xlsx workbook: {error}") from None


def _sheets(
    file: IO[bytes], name: str, reading: Reading
) -> dict[str, tuple[list[Line], Iterator[Line]]]:
    """Each sheet that is not empty: the lines in which its header may stand, and the rest."""
    with _parsing(name):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        formulas = openpyxl.load_workbook(file, read_only=True)
    sheets = {}
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible" or sheet.title == reading.split:
            lines = _lines(sheet, formulas[sheet.title], name, reading)
            if head := list(islice(lines, tables.HEADER_WITHIN)):
                sheets[sheet.title] = head, lines
    return sheets


def _lines(sheet: Any, formulas: Any, name: str, reading: Reading) -> Iterator[Line]:
    # Some writers state a wrong size, and openpyxl would believe it.
    sheet.reset_dimensions()
    formulas.reset_dimensions()
    rows = enumerate(zip(sheet.iter_rows(), formulas.iter_rows(values_only=True), strict=True), 1)
    while True:
        with _parsing(name):
            if (row := next(rows, None)) is None:
                return
            number, (cells, typed) = row
            if len(cells) > limits.MAX_COLUMNS:
                raise tables.too_wide(name)
            reading.spend(tables.LINE_BYTES + tables.CELL_BYTES * len(cells))
            values = list(map(_value, cells, typed))
        if not all(map(tables.is_blank, values)):
            yield Line(number, values)


def _value(cell: Any, typed: object) -> object:
    value = cell.value
    if value is None:
        if typed is None or cell.data_type == "str":
            return None
        cause = "a formula with no saved value; save the file from a spreadsheet, or store text"
        return Damaged(str(typed), cause)
    if isinstance(value, str):
        # The format writes control characters as _x000D_, which openpyxl leaves alone.
        text = re.sub(r"_x(00[01][0-9A-F])_", lambda found: chr(int(found[1], 16)), value)
        return text.replace("\r\n", "\n")
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return Damaged(str(value).removesuffix(" 00:00:00"), DATE_CAUSE)
    if isinstance(value, bool):
        return value
    if abs(value) >= 1e15:
        cause = "a spreadsheet keeps only 15 digits of a number; type it again as text"
        return Damaged(str(value), cause)
    style = re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
    if "%" in style:
        return f"{value * 100:.15g}%"
    if re.search(r"\?/[?\d]", style):
        fraction = Fraction(value).limit_denominator(10**5)
        if abs(fraction - value) < 1e-12:
            return str(fraction)
    if re.fullmatch("00+", style) and value == int(value):
        return f"{int(value):0{len(style)}}"
    # Beyond 15 digits lies only the noise of binary arithmetic, which Excel does not show.
    return value if isinstance(value, int) else float(f"{value:.15g}")
