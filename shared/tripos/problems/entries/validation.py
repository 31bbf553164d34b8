"""What makes an entry unusable: a reference that is lost or damaged, or a field that it lacks."""

from tripos.problems import damage, values
from tripos.problems.entries.cells import MappedRow
from tripos.problems.entries.entry import Entry, Needed
from tripos.problems.entries.mapping import INDEX_COLUMN
from tripos.problems.fields import plain
from tripos.problems.rows import Reading, listed

_TOTALS = ("total", "totals", "sum", "average")
_LETTERS = tuple("ABCDE")
_VAGUE_NAMES = {"text", "content", "statement", "inputs", "label", "key", "correct"}


def validate(cells: MappedRow, reading: Reading, needed: Needed) -> None:
    entry = cells.entry
    if len(entry.problem or "") < 9 and (entry.problem or "").casefold().rstrip(":") in _TOTALS:
        entry.problem = entry.answer = entry.solution = None
        entry.faults = {"row": "this is a row of totals; delete it"}
        return
    if entry.answer is None and entry.options and "answer" not in entry.faults:
        _find_choice(cells)
    _check_reference(entry)
    if entry.pictures and not entry.problem and entry.answer in _LETTERS:
        entry.key.setdefault("answer_kind", "choice")  # The picture shows the options.
    if entry.faults:
        _excuse_labels(entry)
    for name in ("problem", "answer"):
        column = cells.sources.get(name)
        if column in _VAGUE_NAMES and not entry.options and name not in reading.fields.chosen:
            entry.doubts[f"{name} in {column}"] = (
                f"`{column}` is read as the {name}; if it is not, choose with --field {name}=NAME"
            )
    _note_lacks(cells, reading, needed)


def _find_choice(cells: MappedRow) -> None:
    entry = cells.entry
    for column in cells.mapping.choice_columns:
        value = cells.row.cells.get(column)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if type(value) is not bool and not isinstance(value, dict | list):
            cells.columns = {**cells.columns, "answer": [column]}
            if answer := cells.passage("answer"):
                entry.answer, entry.answer_column = answer, column
                entry.answer_is_index = INDEX_COLUMN.fullmatch(plain(column)) is not None
                entry.metadata.pop(column, None)
                return


def _check_reference(entry: Entry) -> None:
    worked = entry.answer or entry.solution
    if worked is None or (entry.answer is None and "answer" in entry.faults):
        return
    if entry.answer is not None or "all_of" in entry.key or "any_of" in entry.key:
        entry.faults.pop("solution", None)
        if entry.answer is None:
            return
    if final := values.final_line(worked):
        entry.answer, entry.solution = final, entry.solution or worked
    elif cause := damage.in_answer(worked, entry.problem or ""):
        entry.faults["answer"] = f"the answer {cause}"
        entry.answer = entry.solution = None
    elif entry.answer is not None:
        entry.answer = values.plain_number(entry.answer)


def _excuse_labels(entry: Entry) -> None:
    """A subject and a level only group the scores, so an odd one is no reason to stop. A level
    in words, such as `hard`, is simply metadata."""
    for name in ("subject", "level"):
        fault = entry.faults.pop(name, None)
        if fault and (name == "subject" or any(map(str.isdigit, fault))):
            entry.doubts[name] = f"{fault}; such rows get no {name}"


def _is_all_in_pictures(cells: MappedRow) -> bool:
    """Not if a sentence lies in a column of no known name, since that may be the question."""
    unused = () if "problem" in cells.columns else cells.unused().values()
    has_sentence = any(isinstance(v, str) and (v.count(" ") > 2 or v.endswith("?")) for v in unused)
    return bool(cells.entry.pictures) and not has_sentence


def _note_lacks(cells: MappedRow, reading: Reading, needed: Needed) -> None:
    entry, chosen = cells.entry, reading.fields.chosen
    missing = []
    if needed == "problem":
        if not (entry.problem or _is_all_in_pictures(cells) or "problem" in entry.faults):
            missing.append("problem")
    elif not entry.recorded:
        missing.append("response")
    if needed == "joined response":
        missing += ["id"] if entry.id is None else []
    elif not (entry.has_reference or entry.faults) and reading.needs.reference:
        only_worked = "solution" in cells.columns and "answer" not in cells.columns
        missing.append("solution" if only_worked else "answer")
    missing += [name for name in chosen if name not in cells.columns]
    for what in missing:
        name = chosen.get(what, what)
        roots = {column.partition(".")[0] for column in cells.columns.get(what, ())}
        entry.lacks[what] = (
            f"the {what} is empty"
            if not roots.isdisjoint(cells.row.cells)
            else f"there is no `{name}` among the fields ({listed(cells.row.cells)}); "
            f"name the right one with --field {what}=NAME"
        )
