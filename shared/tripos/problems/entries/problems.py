"""Rows as a run's problems: checked, with repeats gathered, then filtered and sampled.

The rows wait in a temporary SQLite database, so memory holds only the problems that are chosen.
"""

import hashlib
import pickle
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any

from tripos.problems.entries import ids, read_entries
from tripos.problems.entries.attempts import mark_unanswered
from tripos.problems.entries.entry import Entry
from tripos.problems.entries.faults import Faults
from tripos.problems.entries.metadata import for_each_response
from tripos.problems.limits import MAX_UPLOAD_ROWS, SAMPLE_POOL
from tripos.problems.pictures import BadPicture
from tripos.problems.rows import Reading, Row, listed
from tripos.problems.selection import Candidate, Selection
from tripos.schema import limits, metadata
from tripos.schema.errors import InputError
from tripos.schema.fields import storable
from tripos.schema.image import Image
from tripos.schema.problem import Problem
from tripos.schema.solvers import RECORDED

_SEED_FILE = re.compile(r"(?<![a-z])(?:rs|seed)[-_=]?\d+", re.I)
# Repeats that differ in one of these are of different experiments.
_SETTINGS = ("step", "global_step", "checkpoint", "method", "solver", "temperature")
_KEPT_FIELDS = (
    *("where", "problem", "pictures", "answer", "solution", "key"),
    *("response", "responses", "metadata"),
)
_KEPT = attrgetter(*_KEPT_FIELDS)
_TOO_OFTEN = f"one problem has more than {limits.MAX_REPEAT:,} rows, the limit on repeats"
_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE rows (n INTEGER PRIMARY KEY, problem, label, part, subject, level, model, place,
                       responses);
    CREATE TABLE entries (n INTEGER PRIMARY KEY, entry);
"""
# Beside min(), SQLite takes the other columns from the row that has the minimum.
_PROBLEMS = """
    CREATE TABLE problems (n INTEGER PRIMARY KEY, problem, label, part, subject, level, place,
                           rows, responses);
    INSERT INTO problems SELECT min(n), problem, label, part, subject, level, place, count(*),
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
    imported: bool = False
    """It has responses that are there to be judged: it is a log, or they were joined to it."""
    takes_any_model: bool = False
    """A model that the user names is the responses' author, and is not to solve afresh."""

    def is_recorded(self, settings: Mapping[str, Any]) -> bool:
        """Whether a run with these settings judges the source's own responses."""
        if settings.get("solver") is not None:
            return bool(settings["solver"] == RECORDED)
        model = settings.get("model")
        return self.imported and (model is None or model in self.models or self.takes_any_model)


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
            return store.chosen(faults)
    except sqlite3.OperationalError as error:
        raise InputError(f"{name} cannot be held in a temporary file: {error}") from None


def _is_usable(entry: Entry, faults: Faults, reading: Reading, editable: bool) -> bool:
    if not (entry.lacks or entry.faults):
        return True
    causes = list(entry.lacks.values())
    for name, fault in entry.faults.items():
        if editable or getattr(entry, name, None) is None:
            causes.append(fault)
        else:
            reading.warn(f"{entry.where}: {fault}", once=f"damaged {name}")
    faults.add(entry.where, causes)
    return not causes


def _digest(*texts: object) -> bytes:
    data = "\0".join(map(str, texts)).encode(errors="surrogatepass")
    return hashlib.blake2b(data, digest_size=12).digest()


def _restored(kept: bytes) -> Entry:
    return Entry(**dict(zip(_KEPT_FIELDS, pickle.loads(kept), strict=True)))


def _value_in(kept: bytes, column: str) -> str | None:
    value = _restored(kept).metadata.get(column)
    return storable(str(value)) or None if isinstance(value, str | int) else None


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
        self._has_pictures = False
        self._images: dict[int, list[Image]] = {}

    def add(self, entry: Entry, gather_repeats: bool) -> None:
        number = self.found.rows
        label = str(number if entry.id is None else entry.id)
        by_id = entry.has_id and not (entry.part and _SEED_FILE.search(entry.part))
        apart = label if by_id else "" if gather_repeats else number
        pictures = [picture.name for picture in entry.pictures]
        self._has_pictures |= bool(pictures)
        problem = _digest(entry.problem, pictures, entry.answer or entry.solution, entry.key, apart)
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
        self._waiting.append((number, problem, *names, *about, kept))
        self._waiting_bytes += len(kept) + 200
        if self._waiting_bytes > 2**20:
            self._write()

    def _write(self) -> None:
        rows, self._waiting, self._waiting_bytes = self._waiting, [], 0
        self.db.executemany(f"INSERT INTO rows VALUES (?{', ?' * 8})", (r[:-1] for r in rows))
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
        ids.make_unique(db, faults, self.reading.unused, _value_in)
        for (place,) in db.execute(f"SELECT place FROM problems WHERE rows > {limits.MAX_REPEAT}"):
            raise InputError(f"{place}: {_TOO_OFTEN}")
        too_many = f"FROM problems WHERE responses > {limits.MAX_REPEAT}"
        for (place,) in db.execute(f"SELECT place {too_many}"):
            faults.add(place, [f"there are more than {limits.MAX_REPEAT} responses"])
        db.execute(f"DELETE {too_many}")

    def _choose_model(self) -> None:
        db, found, settings = self.db, self.found, self.reading.needs.settings
        named = "SELECT DISTINCT model FROM rows WHERE model IS NOT NULL ORDER BY 1 LIMIT 1000"
        found.models = [model for (model,) in db.execute(named)]
        mixed = "SELECT EXISTS (SELECT 1 FROM rows GROUP BY problem HAVING min(model) < max(model))"
        found.mixes_models = len(found.models) > 1 and bool(self._one(mixed))
        is_judged = any(self.reading.layouts.values()) or found.is_recorded(settings)
        if len(found.models) < 2 or not (found.mixes_models or is_judged):
            return
        if self.selection.model in found.models:
            db.execute("DELETE FROM rows WHERE model IS NOT ?", [self.selection.model])
            found.models, found.mixes_models = [str(self.selection.model)], False
        # Rated responses are there to measure a judge with, whoever wrote them.
        elif not found.mixes_models or metadata.HUMAN_SCORE in self.reading.unused:
            found.mixes_models = False
            self.reading.warn(
                f"{self.name}: the responses of {len(found.models)} models are scored together; "
                f"for one model's score, choose it with --model: {listed(found.models, 5)}"
            )

    def chosen(self, faults: Faults) -> Gathered:
        db, found, selection = self.db, self.found, self.selection
        has_responses = bool(self._one("SELECT max(responses) FROM problems"))
        found.imported = has_responses and any(self.reading.layouts.values())
        found.takes_any_model = self.reading.takes_any_model
        if faults.would_refuse or not (total := self._one("SELECT count(*) FROM problems")):
            faults.settle(self.reading)
            raise InputError(f"{self.name} holds no problems")
        self._warn_of_repeats(total, has_responses)
        listing = db.execute("SELECT n, label, subject, level FROM problems ORDER BY n")
        db.execute("CREATE TABLE chosen (n INTEGER PRIMARY KEY)")
        passing = selection.passing(map(Candidate._make, listing))
        db.executemany("INSERT INTO chosen VALUES (?)", ((each.position,) for each in passing))
        kept = self._one("SELECT count(*) FROM chosen")
        # The run draws the sample, unless the rest are too many or have pictures to be spared.
        loads_pictures = self._has_pictures and not self.reading.needs.no_images
        is_vast = total > limits.MAX_PROBLEMS or self.reading.is_thinned
        if selection.subsample is not None and (is_vast or loads_pictures):
            found.subsample = min(kept, selection.sample_size(kept))
            kept = found.subsample if loads_pictures else max(found.subsample, SAMPLE_POOL)
        self._check_count(kept)
        if loads_pictures:
            self._keep_only(self._with_pictures(kept, faults))
        elif found.subsample is not None:
            self._keep_only([n for n, _ in self._ranked(kept)])
        faults.settle(self.reading)
        found.problems = list(self._problems(has_responses))
        if not found.problems:
            raise InputError(f"{self.name} holds no problems whose pictures can be read")
        found.subsample = found.subsample and min(found.subsample, len(found.problems))
        return found

    def _ranked(self, most: int = -1) -> list[tuple[int, str]]:
        """The chosen problems' numbers and places, in the order in which a sample takes them."""
        self.db.create_function("place_in_sample", 1, self.selection.rank)
        order = "n" if self.found.subsample is None else "place_in_sample(label)"
        query = f"SELECT n, place FROM chosen JOIN problems USING (n) ORDER BY {order} LIMIT ?"
        return self.db.execute(query, [most]).fetchall()

    def _keep_only(self, numbers: list[int]) -> None:
        self.db.execute("DELETE FROM chosen")
        self.db.executemany("INSERT INTO chosen VALUES (?)", ((n,) for n in numbers))

    def _with_pictures(self, wanted: int, faults: Faults) -> list[int]:
        """Load the pictures of so many problems. One that is left out makes room for the next."""
        needs = self.reading.needs
        is_recorded = self.found.is_recorded(needs.settings)
        for n, place in self._ranked(-1 if faults.skips else wanted):
            if len(self._images) == wanted:
                break
            [kept] = self.db.execute("SELECT entry FROM entries WHERE n = ?", [n]).fetchone()
            entry = _restored(kept)
            try:
                self._images[n] = self.reading.pictures.load(entry.pictures)
            except BadPicture as error:
                if is_recorded and not needs.judge_sees_pictures(entry.key):
                    self._images[n] = []
                else:
                    faults.add(place, [error.cause], error.example)
                    faults.advice = " To run without pictures, add --no-images (`no_images`)."
        return list(self._images)

    def _warn_of_repeats(self, total: int, has_responses: bool) -> None:
        rows = self._one("SELECT sum(rows) FROM problems")
        if rows > total:
            read = " that could be in the sample" if self.reading.is_thinned else ""
            said = f"{self.name}: {rows:,} rows{read} are repeats of {total:,} problem"
            said += "s" * (total > 1)
            if not has_responses:
                least = self.found.repeat = self._one("SELECT min(rows) FROM problems")
                times = "once" if least == 1 else f"{least} times"
                self.reading.warn(f"{said}; each is solved {times}, unless -r says otherwise")
            elif not self.found.imported:
                self.reading.warn(f"{said}, and are scored as repeats")

    def _problems(self, has_responses: bool) -> Iterator[Problem]:
        self.db.execute(
            "CREATE TABLE wanted AS SELECT p.n AS first, r.n, p.label, p.subject, p.level "
            "FROM chosen JOIN problems p USING (n) JOIN rows r USING (problem) ORDER BY 1, 2"
        )
        rows = self.db.execute(
            "SELECT first, label, subject, level, entry FROM wanted CROSS JOIN entries USING (n) "
            "ORDER BY wanted.rowid"
        )
        for (n, label, subject, level), repeats in groupby(rows, key=lambda row: row[:4]):
            entries = [_restored(row[4]) for row in repeats]
            for entry in entries:
                if has_responses and not entry.recorded:
                    mark_unanswered(entry)
            notes = [own for entry in entries for own in for_each_response(entry, self.reading)]
            self._warn_of_settings(label, notes)
            first, *others = entries
            responses = [response for entry in entries for response in entry.recorded]
            images, shared = self._images.get(n, []), metadata.of_problem(notes)
            if first.pictures and not images:
                shared[metadata.IMAGES_LEFT_OUT] = len(first.pictures)
            yield Problem(
                id=label,
                problem=first.problem or "",
                images=images,
                **first.answer_key,
                subject=subject,
                level=level,
                response=None if others else first.response,
                responses=(responses[: limits.MAX_REPEAT] or None) if others else first.responses,
                metadata=shared,
            )

    def _warn_of_settings(self, label: str, notes: list[dict[str, object]]) -> None:
        for name in _SETTINGS if len(notes) > 1 else ():
            if any(each.get(name) != notes[0].get(name) for each in notes):
                self.reading.warn(
                    f"{self.name}: the repeats of problem {label} differ in `{name}`, yet are "
                    "scored together; to compare them, give each its own file",
                    once=f"setting {name}",
                )
