"""Rows as a run's problems: checked, with repeats gathered, then filtered and sampled.

The rows wait in a temporary SQLite database, so memory holds only the problems that are chosen.
"""

import hashlib
import pickle
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from tripos.problems.layouts import read_entries
from tripos.problems.layouts.entry import Entry
from tripos.problems.layouts.faults import Faults
from tripos.problems.layouts.metadata import for_each_response
from tripos.problems.limits import MAX_UPLOAD_ROWS, SAMPLE_POOL
from tripos.problems.rows import Reading, Row, listed
from tripos.problems.selection import Candidate, Selection
from tripos.schema import limits, metadata
from tripos.schema.errors import InputError
from tripos.schema.fields import storable
from tripos.schema.problem import Problem

_SEED_FILE = re.compile(r"(?<![a-z])(?:rs|seed)[-_=]?\d+", re.I)
# Repeats that differ in one of these are of different experiments.
_SETTINGS = ("step", "global_step", "checkpoint", "method", "solver", "temperature")
_KEPT_FIELDS = ("where", "problem", "answer", "solution", "response", "responses", "metadata")
_KEPT = attrgetter(*_KEPT_FIELDS)
_TOO_OFTEN = f"one problem has more than {limits.MAX_REPEAT:,} rows, the limit on repeats"
_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE rows (n INTEGER PRIMARY KEY, problem, text, label, part, subject, level, model,
                       place, responses);
    CREATE TABLE entries (n INTEGER PRIMARY KEY, entry);
"""
# Beside min(), SQLite takes the other columns from the row that has the minimum.
_PROBLEMS = """
    CREATE TABLE problems (n INTEGER PRIMARY KEY, problem, text, label, part, subject, level, place,
                           rows, responses);
    INSERT INTO problems SELECT min(n), problem, text, label, part, subject, level, place, count(*),
        sum(responses) FROM rows GROUP BY problem ORDER BY 1;
"""


@dataclass
class Gathered:
    problems: list[Problem] = field(default_factory=list)
    rows: int = 0
    repeat: int = 1
    """How many rows, with no responses, every problem has."""
    subsample: int | None = None
    """The sample's size, if `problems` are only a pool around it."""
    models: list[str] = field(default_factory=list)
    """Those that the rows name as their responses' authors."""
    mixes_models: bool = False
    """Some problem has responses of more than one."""


def to_problems(
    rows: Iterable[Row],
    reading: Reading,
    name: str,
    selection: Selection,
    *,
    skip_bad: bool = False,
    editable: bool = True,
    gather_repeats: bool = True,
) -> Gathered:
    """Damaged text in a source that the user cannot edit is only warned of."""
    faults = Faults(name, skip=skip_bad)
    try:
        with closing(sqlite3.connect("")) as db:
            db.executescript(_TABLES)
            store = _Store(db, reading, name, selection)
            for entry in read_entries(rows, reading, "problem"):
                store.found.rows += 1
                if reading.is_upload and store.found.rows > MAX_UPLOAD_ROWS:
                    raise InputError(f"{name} has more than an upload's {MAX_UPLOAD_ROWS:,} rows")
                if _is_usable(entry, faults, reading, editable):
                    store.add(entry, gather_repeats)
            store.gather(faults)
            faults.settle(reading)
            return store.chosen()
    except sqlite3.OperationalError as error:
        raise InputError(f"{name} cannot be held in a temporary file: {error}") from None


def _is_usable(entry: Entry, faults: Faults, reading: Reading, editable: bool) -> bool:
    if entry.unanswered:
        faults.leave_out(entry.where, entry.unanswered)
        return False
    causes = list(entry.lacks.values())
    for name, fault in entry.faults.items():
        if editable or getattr(entry, name, None) is None:
            causes.append(fault)
        else:
            reading.warn(f"{entry.where}: {fault}")
    faults.add(entry.where, causes)
    return not causes


def _digest(*texts: object) -> bytes:
    data = "\0".join(map(str, texts)).encode(errors="surrogatepass")
    return hashlib.blake2b(data, digest_size=12).digest()


class _Store:
    def __init__(
        self, db: sqlite3.Connection, reading: Reading, name: str, selection: Selection
    ) -> None:
        self.db, self.reading, self.name, self.selection = db, reading, name, selection
        self.found = Gathered()
        self._distinct: Counter[bytes] = Counter()
        self._waiting: list[tuple[object, ...]] = []
        self._waiting_bytes = 0
        self._counts_all = selection.is_everything

    def add(self, entry: Entry, gather_repeats: bool) -> None:
        number = self.found.rows
        label = str(number if entry.id is None else entry.id)
        text = _digest(entry.problem)
        by_id = entry.has_id and not (entry.part and _SEED_FILE.search(entry.part))
        apart = number if not gather_repeats else label if by_id else ""
        problem = _digest(text, entry.answer or entry.solution, apart)
        if self._counts_all:
            # What would be refused at the end is refused at once.
            self._distinct[problem] += 1
            if self._distinct[problem] > limits.MAX_REPEAT and not self.selection.model:
                raise InputError(f"{entry.where}: {_TOO_OFTEN}")
            self._check_count(len(self._distinct))
        model = entry.metadata.get(metadata.MODEL) or entry.metadata.get("model_name")
        model = storable(model) if isinstance(model, str) and entry.recorded else None
        names = [storable(each) for each in (label, entry.part)]
        about = (entry.subject, entry.level, model, storable(entry.where), len(entry.recorded))
        try:
            kept = pickle.dumps(_KEPT(entry))
        except RecursionError:
            raise InputError(f"{entry.where} is nested too deeply") from None
        self.reading.spend(len(kept))
        self._waiting.append((number, problem, text, *names, *about, kept))
        self._waiting_bytes += len(kept) + 200
        if self._waiting_bytes > 2**20:
            self._write()

    def _write(self) -> None:
        rows, self._waiting, self._waiting_bytes = self._waiting, [], 0
        self.db.executemany(f"INSERT INTO rows VALUES (?{', ?' * 9})", (r[:-1] for r in rows))
        self.db.executemany("INSERT INTO entries VALUES (?, ?)", ((r[0], r[-1]) for r in rows))

    def _check_count(self, problems: int) -> None:
        if problems > limits.MAX_PROBLEMS:
            raise InputError(
                f"{self.name} has more than the {limits.MAX_PROBLEMS:,} problems of one run; "
                "choose among its rows with -s, --subject or --level"
            )

    def _one(self, query: str) -> int:
        return int(self.db.execute(query).fetchone()[0] or 0)

    def gather(self, faults: Faults) -> None:
        """Make a problem of each row and its repeats, under an id that no other has."""
        db = self.db
        self._write()
        self._choose_model()
        db.executescript(_PROBLEMS)
        in_two_files = "SELECT 1 FROM problems GROUP BY label HAVING min(part) < max(part)"
        if self._one("SELECT min(part) < max(part) FROM problems") and self._one(
            f"SELECT EXISTS ({in_two_files})"
        ):
            # Files that each number their own rows are told apart by their names.
            prefixed = "UPDATE problems SET label = substr(part || '/' || label, ?)"
            db.execute(prefixed, [-limits.MAX_LABEL_CHARS])
        db.execute(
            "CREATE TABLE firsts AS SELECT label, min(n) AS n, place FROM problems "
            "GROUP BY label HAVING count(*) > 1"
        )
        twins = "FROM problems p JOIN firsts f ON p.label = f.label AND p.n > f.n"
        for label, first, place in db.execute(f"SELECT p.label, f.place, p.place {twins}"):
            faults.add(place, [f"duplicate id {label!r}, also at {first}, for another problem"])
        db.execute(f"DELETE FROM problems WHERE n IN (SELECT p.n {twins})")
        for (place,) in db.execute(f"SELECT place FROM problems WHERE rows > {limits.MAX_REPEAT}"):
            raise InputError(f"{place}: {_TOO_OFTEN}")
        too_many = f"FROM problems WHERE responses > {limits.MAX_REPEAT}"
        for (place,) in db.execute(f"SELECT place {too_many}"):
            faults.add(place, [f"there are more than {limits.MAX_REPEAT} responses"])
        db.execute(f"DELETE {too_many}")

    def _choose_model(self) -> None:
        db, found = self.db, self.found
        named = "SELECT DISTINCT model FROM rows WHERE model IS NOT NULL ORDER BY 1 LIMIT 1000"
        found.models = [model for (model,) in db.execute(named)]
        mixed = "SELECT EXISTS (SELECT 1 FROM rows GROUP BY problem HAVING min(model) < max(model))"
        found.mixes_models = len(found.models) > 1 and bool(self._one(mixed))
        if found.mixes_models and self.selection.model in found.models:
            db.execute("DELETE FROM rows WHERE model IS NOT ?", [self.selection.model])
            found.models, found.mixes_models = [str(self.selection.model)], False

    def chosen(self) -> Gathered:
        db, found, selection = self.db, self.found, self.selection
        total = self._one("SELECT count(*) FROM problems")
        if not total:
            raise InputError(f"{self.name} holds no problems")
        self._warn_of_repeats(total)
        listing = db.execute("SELECT n, label, subject, level FROM problems ORDER BY n")
        db.execute("CREATE TABLE chosen (n INTEGER PRIMARY KEY)")
        passing = selection.passing(map(Candidate._make, listing))
        db.executemany("INSERT INTO chosen VALUES (?)", ((each.position,) for each in passing))
        kept = self._one("SELECT count(*) FROM chosen")
        if selection.subsample is not None and total > limits.MAX_PROBLEMS:
            found.subsample = min(kept, selection.sample_size(kept))
            kept = max(found.subsample, SAMPLE_POOL)
            db.create_function("place_in_sample", 1, selection.rank)
            db.executescript(
                "CREATE TABLE pool AS SELECT n FROM chosen JOIN problems USING (n) "
                f"ORDER BY place_in_sample(label) LIMIT {kept}; "
                "DELETE FROM chosen; INSERT INTO chosen SELECT n FROM pool"
            )
        self._check_count(kept)
        found.problems = list(self._problems())
        return found

    def _warn_of_repeats(self, total: int) -> None:
        rows = self._one("SELECT sum(rows) FROM problems")
        if rows > total:
            said = f"{self.name}: {rows:,} rows are repeats of {total:,} problem{'s' * (total > 1)}"
            if not self._one("SELECT max(responses) FROM problems"):
                least = self.found.repeat = self._one("SELECT min(rows) FROM problems")
                times = "once" if least == 1 else f"{least} times"
                self.reading.warn(f"{said}; each is solved {times}, unless -r says otherwise")
            elif not any(self.reading.layouts.values()):
                self.reading.warn(f"{said}, and are scored as such")
        again = total - self._one("SELECT count(*) FROM (SELECT 1 FROM problems GROUP BY text)")
        if again >= max(2, total / 50):
            self.reading.warn(
                f"{self.name}: {again:,} of {total:,} rows share their text with an earlier one, "
                "under a different id or answer. They count as separate problems, which makes the "
                "interval too narrow if they are repeats; to gather them, add --field id="
            )

    def _problems(self) -> Iterator[Problem]:
        has_responses = self._one("SELECT max(responses) FROM rows")
        self.db.execute(
            "CREATE TABLE wanted AS SELECT p.n AS first, r.n, p.label, p.subject, p.level "
            "FROM chosen JOIN problems p USING (n) JOIN rows r USING (problem) ORDER BY 1, 2"
        )
        rows = self.db.execute(
            "SELECT label, subject, level, entry FROM wanted CROSS JOIN entries USING (n) "
            "ORDER BY wanted.rowid"
        )
        silent = []
        for (label, subject, level), repeats in groupby(rows, key=lambda row: row[:3]):
            kept = (pickle.loads(row[3]) for row in repeats)
            entries = [Entry(**dict(zip(_KEPT_FIELDS, each, strict=True))) for each in kept]
            for entry in entries:
                if has_responses and not entry.recorded:
                    # Among rows with responses, this is like one with an empty cell.
                    silent.append(entry.where)
                    entry.response = ""
            notes = [own for entry in entries for own in for_each_response(entry, self.reading)]
            self._warn_of_settings(label, notes)
            first, *others = entries
            responses = [response for entry in entries for response in entry.recorded]
            yield Problem(
                id=label,
                problem=first.problem or "",
                answer=first.answer,
                solution=first.solution,
                subject=subject,
                level=level,
                response=None if others else first.response,
                responses=(responses[: limits.MAX_REPEAT] or None) if others else first.responses,
                metadata=metadata.of_problem(notes),
            )
        if silent:
            places = listed(silent, 3)
            self.reading.warn(f"{places}: no response is recorded, which counts as an empty one")

    def _warn_of_settings(self, label: str, notes: list[dict[str, object]]) -> None:
        for name in _SETTINGS if len(notes) > 1 else ():
            if any(each.get(name) != notes[0].get(name) for each in notes):
                self.reading.warn(
                    f"{self.name}: the repeats of problem {label} differ in `{name}`, yet are "
                    "scored together; to compare them, give each its own file",
                    once=f"setting {name}",
                )
