"""A row whose cells have the usual names, or those that the user chose, as an entry."""

import re
from functools import lru_cache
from typing import Any

from tripos.problems import damage
from tripos.problems.fields import cell, plain, subject_key
from tripos.problems.layouts import metadata, options, values
from tripos.problems.layouts.base import Alternatives, PerResponse, Unanswered, verdict_of
from tripos.problems.layouts.entry import Entry
from tripos.problems.layouts.responses import recorded
from tripos.problems.layouts.values import BadValue
from tripos.problems.rows import Reading, Row, listed
from tripos.schema import limits
from tripos.schema.fields import storable
from tripos.schema.metadata import FINISH_REASON, VERDICT

_PARTS = ("context", "options")
_VAGUE_NAMES = ("text", "content", "statement", "inputs", "label", "key", "correct")
_TOTALS = ("total", "totals", "sum", "average")
# Where a row with options keeps its answer. Elsewhere these are more likely to be verdicts.
_INDEX_COLUMN = re.compile(r"(?:answer|gold|correct|label|target)(?:answer|option)?i(?:nde|d)x|cop")
_CHOICE_COLUMN = re.compile(
    r"(?:answer|gold|correct)(?:letter|key|label|option|choice)|correct|label|key"
)
_ACCEPTED_COLUMN = re.compile("accept|alias|golden")
_IN_AN_ANSWER = ("value", "answer", "ground_truth", "final_answer", "target", "text")


def read_entry(row: Row, reading: Reading, needed: str) -> Entry:
    """`needed` is the field that the row must have beside a reference."""
    entry = Entry(row.where, row.part, row.default_id)
    if row.fault is not None:
        entry.faults["row"] = row.fault
    else:
        _Reader(row, entry, reading).read(needed)
    return entry


@lru_cache(32)
def _choice_columns(names: tuple[str, ...]) -> list[str]:
    patterns = (_CHOICE_COLUMN, _INDEX_COLUMN)
    return [name for pattern in patterns for name in names if pattern.fullmatch(plain(name))]


class _Reader:
    def __init__(self, row: Row, entry: Entry, reading: Reading) -> None:
        self.cells = row.cells
        self.names = tuple(row.cells)
        self.entry = entry
        self.reading = reading
        self.columns = reading.fields.columns(self.names)
        self.used: set[str] = set()
        self.notes: dict[str, Any] = {}

    def read(self, needed: str) -> None:
        entry = self.entry
        if label := self._label("id"):
            given = cell(self.cells, self.columns["id"][0])
            entry.id = given if type(given) is int else label
        entry.has_id = entry.id is not None and "id" not in self.reading.fields.ignored
        entry.problem = self._passage("problem")
        if len(entry.problem or "") < 9 and (entry.problem or "").casefold().rstrip(":") in _TOTALS:
            entry.problem, entry.faults = None, {"row": "this is a row of totals; delete it"}
            return
        entry.answer = self._passage("answer")
        entry.solution = self._passage("solution")
        self._record()
        self._complete_problem()
        self._settle_reference()
        self._describe()
        self._note_lacks(needed)
        unused = {name: value for name, value in self.cells.items() if name not in self.used}
        entry.metadata = metadata.unnested(unused) | self.notes

    def _warn(self, message: str, once: str | None = None) -> None:
        self.reading.warn(f"{self.entry.where}: {message}", once=once)

    def _text(self, name: str, most: int) -> str | None:
        """The first of the field's columns that is filled in.

        It is not stripped: a damaged `\\frac` starts with a form feed, which counts as a space.
        """
        text = source = None
        for column in self.columns.get(name, ()):
            try:
                other = self._value(name, column)
            except BadValue as error:
                if text is None:
                    self.entry.faults[name] = f"the {name} {error}"
                    return None
                continue
            if other is None:
                self.used.add(column)
            elif text is None or source is None:
                text, source = values.tidy(other), column
                self.used.add(column)
                if column in _VAGUE_NAMES and not self.entry.options:
                    self._guessed(name, column)
            elif values.tidy(other).strip() != text.strip():
                self._disagree(name, source, column)
        if text is not None and len(text) > most:
            self.entry.faults[name] = f"the {name} is longer than {most:,} characters"
            return None
        return text

    def _value(self, name: str, column: str) -> str | None:
        value = cell(self.cells, column)
        if name == "problem":
            value = values.spoken(value, "user")
        elif name == "answer" and isinstance(value, dict | list):
            return self._listed_answer(value, column)
        elif name == "answer" and self.reading.fields.answer_kind == "any_of":
            return self._listed_answer(values.as_list(value), column)
        return values.as_text(value)

    def _listed_answer(self, value: Any, column: str) -> str | None:
        if isinstance(value, dict):
            value = next((value[key] for key in _IN_AN_ANSWER if key in value), value)
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
            return values.as_text(value) if len(value[0]) < 2 else values.as_listing(value[0])
        if not isinstance(value, list) or len(value) < 2:
            return values.as_text(value)
        any_will_do = (
            isinstance(value, Alternatives)
            or self.reading.fields.answer_kind == "any_of"
            or _ACCEPTED_COLUMN.search(column) is not None
        )
        if not any_will_do and not any(isinstance(each, str) for each in value):
            return values.as_listing(value)
        texts = [text.strip(" \n") for text in map(values.as_text, value) if text]
        if len(set(texts)) < 2:
            return next(iter(texts), None)
        if any_will_do:
            boxes = (
                text if r"\boxed" in text else rf"\boxed{{{text.strip('$')}}}" for text in texts
            )
            return f"Either is accepted: {' or '.join(boxes)}"
        self._warn(
            f"`{column}` lists several answers, and a response needs all of them; if any one will "
            f"do, add --field any_of={column}",
            once="listed answer",
        )
        return ", ".join(texts)

    def _guessed(self, name: str, column: str) -> None:
        if name not in self.reading.fields.chosen:
            advice = f"if it is not, choose with --field {name}=NAME"
            self._warn(f"`{column}` is read as the {name}; {advice}", once=f"{name} in {column}")

    def _disagree(self, name: str, used: str, other: str) -> None:
        choice = f"`{used}` and `{other}` could both be the {name}, and they differ"
        advice = f"choose with --field {name}=NAME"
        if plain(used) == plain(other):
            self.entry.faults[name] = f"{choice}; {advice}"
        elif name in ("problem", "answer"):
            self._warn(f"{choice}; using `{used}` ({advice})", once=choice)

    def _label(self, name: str) -> str | None:
        if name not in self.columns:
            return None
        return storable(self._text(name, limits.MAX_LABEL_CHARS) or "").strip() or None

    def _passage(self, name: str) -> str | None:
        if name not in self.columns:
            return None
        return self._mended(name, self._text(name, limits.MAX_TEXT_CHARS) or "") or None

    def _mended(self, name: str, text: str) -> str:
        if command := damage.lost_command(text):
            self._warn(
                f"the {name} has a control character where `{command}` was meant, so the backslash "
                f"is put back, here and in other rows; in JSON, write `\\{command}`",
                once=f"{name} {command}",
            )
            text = damage.repaired(text)[: limits.MAX_TEXT_CHARS]
        if cause := damage.in_text(text):
            self.entry.faults[name] = f"the {name} {cause}"
        return text.strip()

    def _complete_problem(self) -> None:
        """Put the context before the question, and the options after it."""
        entry = self.entry
        if self.columns.keys().isdisjoint(_PARTS) and not any(options.option_columns(self.names)):
            return
        question = entry.problem or ""
        try:
            before = [self._context(column) for column in self.columns.get("context", ())]
            after = self._options(question)
        except (BadValue, RecursionError) as error:
            entry.faults["problem"] = f"a part of the problem {error}"
            return
        if any(before):
            self.reading.layouts.setdefault("context before the question", False)
        if entry.options:
            self.reading.layouts.setdefault("multiple choice", False)
        if question and (before or after):
            shown = options.squeezed(question)
            pieces = [text for text in before if text and options.squeezed(text) not in shown]
            pieces = [self._mended("problem", text) for text in (*pieces, question, after) if text]
            entry.problem = "\n\n".join(pieces)
            if len(entry.problem) > (most := limits.MAX_TEXT_CHARS):
                entry.problem = None
                entry.faults["problem"] = f"the problem is longer than {most:,} characters"

    def _context(self, column: str) -> str:
        self.used.add(column)
        return values.tidy(values.as_passage(cell(self.cells, column)) or "")

    def _options(self, question: str) -> str:
        """What to show of them."""
        entry, fields = self.entry, self.reading.fields
        if "options" in fields.ignored:
            return ""
        columns = self.columns.get("options", [])
        each, wrong = options.option_columns(self.names)
        filled = [column for column in columns if cell(self.cells, column)]
        given: Any
        if len(columns) > 1 and "options" in fields.chosen:
            given = [cell(self.cells, column) for column in columns]
        elif filled:
            given, columns = cell(self.cells, filled[0]), filled[:1]
        elif each:
            given, columns = {column: self._option(column, question) for column in each}, each
        elif wrong and entry.answer:
            found = [values.as_list(self.cells[column]) for column in wrong]
            found = [one for v in found for one in (v if isinstance(v, list) else [v])]
            entry.options, given = options.shuffled(entry.answer, found, question), None
            columns = wrong
        else:
            self.used.update(columns)
            return ""
        entry.options = entry.options or options.read_options(given)
        if entry.options is None and not isinstance(given, str):
            return ""
        self.used.update(columns)
        if entry.options is None:
            return "" if given.strip() in ("[]", "{}", "None", "null") else str(given)
        entry.options = entry.options._replace(
            texts=[self._mended("problem", text) for text in entry.options.texts]
        )
        return "" if entry.options.are_in(question) else entry.options.lettered()

    def _option(self, column: str, question: str) -> str:
        """A spreadsheet does to a cell of its own what it does to an answer."""
        text = (values.as_text(self.cells[column]) or "").strip()
        cause = None if "?" in text or "/A" in text else damage.in_answer(text, question)
        if cause:
            self._warn(f"the option `{column}` {cause}")
        return values.plain_number(text)

    def _settle_reference(self) -> None:
        entry = self.entry
        if entry.answer is None and "answer" in entry.faults:
            return
        if entry.answer is None and "answer" not in self.reading.fields.chosen:
            self._find_choice()
        worked = entry.answer or entry.solution
        if worked is None:
            return
        if entry.answer is not None:
            entry.faults.pop("solution", None)
        if final := values.final_line(worked):
            entry.answer, entry.solution = final, entry.solution or worked
        elif cause := damage.in_answer(worked, entry.problem or ""):
            entry.faults["answer"] = f"the answer {cause}"
            entry.answer = entry.solution = None
        elif entry.answer is not None:
            entry.answer = values.plain_number(entry.answer)
            if entry.answer[0] == "(" and re.fullmatch(r"\(\d+(?:\.\d+)?\)", entry.answer):
                doubt = f"the answer {entry.answer} is not read as negative, as in accounts"
                self._warn(doubt, once="brackets")

    def _find_choice(self) -> None:
        """Training sets call a reference `label` too, which beside a response is a verdict."""
        entry = self.entry
        for column in _choice_columns(self.names):
            is_likely = entry.options or (
                not (entry.recorded or entry.solution or "answer" in self.columns)
                and not _INDEX_COLUMN.fullmatch(plain(column))
            )
            if is_likely and not isinstance(self.cells[column], bool):
                self.columns = {**self.columns, "answer": [column]}
                if answer := self._passage("answer"):
                    entry.answer = answer
                    entry.answer_is_index = _INDEX_COLUMN.fullmatch(plain(column)) is not None
                    return

    def _describe(self) -> None:
        """A subject and a level only group the scores, so an odd one is no reason to stop."""
        entry = self.entry
        if subject := self._label("subject"):
            entry.subject = self.reading.subjects.setdefault(subject_key(subject), subject)
        if level := self._label("level"):
            try:
                entry.level = values.as_level(level)
            except BadValue as error:
                entry.faults["level"] = f"the level {error}"
        for name in ("subject", "level"):
            if fault := entry.faults.pop(name, None):
                self._warn(f"{fault}; such rows get no {name}", once=name)
                self.used.difference_update(self.columns[name])

    def _record(self) -> None:
        entry = self.entry
        several, found = [], []
        if columns := self.columns.get("responses"):
            self.used.add(columns[0])
            if (value := cell(self.cells, columns[0])) is not None:
                several = recorded(values.as_list(value))
        if columns := self.columns.get("response"):
            self.used.add(columns[0])
            if isinstance(value := cell(self.cells, columns[0]), Unanswered):
                entry.unanswered = value.cause
                return
            if value is None and isinstance(error := self.cells.get("error"), str | dict) and error:
                entry.unanswered = "the row has an `error` in place of a response"
                return
            found = recorded(value)
            if len(found) < 2:
                entry.response = self._fitted(found[0].text) if found else ""
        if several or len(found) > 1:
            found = several or found
            entry.responses = [self._fitted(each.text) for each in found]
        if any(each.is_unknown_object for each in found):
            self._warn(
                "the response is an object of no known kind, and is judged as JSON text; name the "
                "part that holds the model's words with --field response=a.b",
                once="response object",
            )
        if any(each.finish_reason for each in found):
            self.notes[FINISH_REASON] = PerResponse(each.finish_reason for each in found)
        if columns := self.columns.get("verdict"):
            score = cell(self.cells, columns[0])
            is_each = isinstance(score, list)
            self.notes[VERDICT] = (
                PerResponse(map(verdict_of, score)) if is_each else verdict_of(score)
            )

    def _fitted(self, response: str) -> str:
        most = limits.MAX_RESPONSE_CHARS
        if len(response) > most:
            self._warn(f"only a response's last {most:,} characters are kept")
        return response[-most:]

    def _note_lacks(self, needed: str) -> None:
        entry = self.entry
        missing = []
        has = entry.problem if needed == "problem" else entry.recorded or entry.unanswered
        if not has and needed not in entry.faults:
            missing.append(needed)
        if not (entry.answer or entry.solution or {"answer", "solution"} & entry.faults.keys()):
            only_worked = "solution" in self.columns and "answer" not in self.columns
            missing.append("solution" if only_worked else "answer")
        if entry.unanswered is None:
            missing += [name for name in self.reading.fields.chosen if name not in self.columns]
        for what in missing:
            name = self.reading.fields.chosen.get(what, what)
            entry.lacks[what] = (
                f"the {what} is empty"
                if what in self.columns
                else f"there is no `{name}` among the fields ({listed(self.cells)}); "
                f"name the right one with --field {what}=NAME"
            )
