"""What the model is shown: the question with its context, options and pictures. Also its id."""

import re
from typing import Any

from tripos.problems import damage, values
from tripos.problems.entries import options
from tripos.problems.entries.cells import MappedRow
from tripos.problems.fields import cell, numbered_images, plain, subject_key
from tripos.problems.pictures import Picture
from tripos.problems.rows import Reading
from tripos.problems.values import BadValue
from tripos.schema import limits
from tripos.schema.image import MARK

_PICTURE_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp|bmp|tiff?|svg)$|^data:image/", re.I)
# A column of such a name may hold a drawing's source or its description.
_MAY_BE_TEXT = ("figure", "figures", "diagram", "diagrams", "picture", "pictures")
_UNGIVEN = Picture("", fault="the problem marks the place of a picture, and the row gives none")


def read(cells: MappedRow, reading: Reading) -> None:
    entry = cells.entry
    if label := cells.label("id"):
        given = cell(cells.row.cells, cells.sources["id"])
        entry.id = given if type(given) is int else label
    entry.has_id = entry.id is not None and cells.row.has_ids and "id" not in reading.fields.ignored
    entry.problem = cells.passage("problem", _asked)
    if subject := cells.label("subject"):
        entry.subject = reading.subjects.setdefault(subject_key(subject), subject)
    if level := cells.label("level"):
        try:
            entry.level = values.as_level(level)
        except BadValue as error:
            entry.faults["level"] = f"the level {error}"
            cells.used.discard(cells.sources["level"])


def _asked(value: object) -> str | None:
    return values.as_text(values.spoken(value, "user"))


def complete(cells: MappedRow, reading: Reading) -> None:
    """Put the context before the question and the options after it, and note its pictures."""
    if "context" in cells.columns or cells.mapping.has_options:
        try:
            _compose(cells, reading)
        except (BadValue, RecursionError) as error:
            cells.entry.faults["problem"] = f"a part of the problem {error}"
    if "images" not in reading.fields.ignored:
        _note_pictures(cells, reading)


def _compose(cells: MappedRow, reading: Reading) -> None:
    entry = cells.entry
    question = entry.problem or ""
    given = (cells.take(column) for column in cells.columns.get("context", ()))
    before = [values.as_passage(value) for value in given if not values.is_gap(value)]
    after = _options(cells, question, reading) if cells.mapping.has_options else ""
    if any(before):
        reading.layouts.setdefault("context before the question", False)
    if entry.options:
        reading.layouts.setdefault("multiple choice", False)
    if (question or "images" in cells.columns) and (before or after):
        shown = options.squeezed(question)
        pieces = [text for text in before if text and options.squeezed(text) not in shown]
        pieces = [cells.mended("problem", text) for text in (*pieces, question, after) if text]
        entry.problem = "\n\n".join(pieces)
        if len(entry.problem) > (most := limits.MAX_TEXT_CHARS):
            entry.problem = None
            entry.faults["problem"] = f"the problem is longer than {most:,} characters"


def _options(cells: MappedRow, question: str, reading: Reading) -> str:
    """What to show of them."""
    entry, row, mapping = cells.entry, cells.row.cells, cells.mapping
    columns = cells.columns.get("options", [])
    filled = [column for column in columns if not values.is_gap(cell(row, column))]
    given: Any = None
    if len(columns) > 1 and "options" in reading.fields.chosen:
        given = [cell(row, column) for column in columns]
    elif filled:
        given, columns = cell(row, filled[0]), filled[:1]
    elif mapping.each_option:
        columns = mapping.each_option
        given = {column: _option(cells, column, question) for column in columns}
    elif mapping.wrong_options and entry.answer:
        columns = mapping.wrong_options
        found = [values.as_list(row.get(column)) for column in columns]
        found = [one for v in found for one in (v if isinstance(v, list) else [v])]
        entry.options = options.shuffled(entry.answer, found, question)
    else:
        cells.used.update(columns)
        return ""
    entry.options = entry.options or options.read_options(given)
    if entry.options is None and not isinstance(given, str):
        return ""
    cells.used.update(columns)
    if entry.options is None:
        return str(given)
    entry.options = entry.options._replace(
        texts=[cells.mended("problem", text) for text in entry.options.texts]
    )
    return "" if entry.options.are_in(question) else entry.options.lettered()


def _option(cells: MappedRow, column: str, question: str) -> str:
    """A spreadsheet does to a cell of its own what it does to an answer."""
    text = (values.as_text(cells.row.cells.get(column)) or "").strip()
    if "?" not in text and "/A" not in text and (cause := damage.in_answer(text, question)):
        cells.entry.doubts["option"] = f"the option `{column}` {cause}"
    return values.plain_number(text)


def _note_pictures(cells: MappedRow, reading: Reading) -> None:
    entry, row = cells.entry, cells.row
    given: list[object] = []
    columns = cells.columns.get("images", ())
    # Unless each is a picture of its own, they are one picture's bytes, its path and so on.
    are_several = "images" in reading.fields.chosen or (columns and numbered_images(columns))
    for column in columns:
        found = values.as_pictures(cell(row.cells, column))
        texts = [each for each in found if isinstance(each, str)]
        if plain(column) not in _MAY_BE_TEXT or all(map(_PICTURE_FILE.search, texts)):
            cells.used.add(column)
            given += found if are_several or not given else ()
    if not given:
        for column in cells.columns.get("problem", ())[:1]:
            given = values.pictures_in_chat(cell(row.cells, column))
    if len(given) > limits.MAX_IMAGES:
        fault = f"a problem has more than {limits.MAX_IMAGES} pictures, which is the limit"
        entry.pictures = (Picture("", fault=fault),)
    elif given:
        entry.pictures = tuple(reading.pictures.note(each, row.open_picture) for each in given)
    elif entry.problem and "<im" in entry.problem and MARK.search(entry.problem):
        entry.pictures = (_UNGIVEN,)
