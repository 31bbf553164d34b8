"""A trigram index of a large run's chats: FTS5 on SQLite, and pg_trgm on Postgres.

It is a cache, and no part of the stored format. It is built in the background once someone opens or
searches the run, so storing an attempt costs nothing more. Only attempts with a response are in it,
since those never change. Each run has a table of its own, which is dropped whole with the run.
"""

import hashlib
import logging
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress

import sqlalchemy as sa

from tripos.api.db import derived
from tripos.api.db.database import Database
from tripos.api.db.schema import attempts, responses, transcripts
from tripos.api.errors import Unavailable
from tripos.api.runs import chats, phrases

log = logging.getLogger(__name__)

VERSION = 1
LEAST_BYTES = 2**21
"""A run with less than this, compressed, is read more quickly than anyone would notice."""

_BATCH = 25
_PAUSE_SECONDS = 0.02
"""Between batches, so that another process can take the lock to write."""
_DELAY_SECONDS = 1
"""A command that searches once and ends does not begin an index."""
_a = attempts.c


def table_of(run: str) -> str:
    return f"search{VERSION}_{hashlib.blake2b(run.encode(), digest_size=8).hexdigest()}"


def indexed(db: sa.Connection, run: str) -> set[int]:
    if not _exists(db, run):
        return set()
    return set(db.scalars(sa.text(f"SELECT rowid FROM {table_of(run)}")).all())


def holding(db: sa.Connection, run: str, plain: str) -> set[int]:
    """Exactly those indexed attempts that hold the text."""
    table = table_of(run)
    if db.dialect.name != "sqlite":
        holds = sa.column("text", sa.Text).contains(plain, autoescape=True)
        query = sa.select(sa.column("rowid", sa.BigInteger)).select_from(sa.table(table))
        return set(db.scalars(query.where(holds)).all())
    terms: Iterable[str] = [plain]
    if len(plain) < 3:
        starting = sa.text(f"SELECT term FROM {table}_terms WHERE term BETWEEN :low AND :high")
        terms = db.scalars(starting, {"low": plain, "high": plain + 2 * chr(sys.maxunicode)}).all()
    match = sa.text(f"SELECT rowid FROM {table} WHERE {table} MATCH :quoted")
    found = set[int]()
    for term in terms:
        found.update(db.scalars(match, {"quoted": '"' + term.replace('"', '""') + '"'}).all())
    return found


def drop(db: sa.Connection, run: str) -> None:
    for table in (f"{table_of(run)}_terms", table_of(run)):
        db.exec_driver_sql(f"DROP TABLE IF EXISTS {table}")


class Indexer:
    """One thread at most, which ends when no run waits for it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[str] = []
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def request(self, run: str) -> None:
        with self._lock:
            if run in self._waiting or self._database.read_only:
                return
            self._waiting.append(run)
            if len(self._waiting) == 1:
                self._thread = threading.Thread(target=self._work, name="indexer", daemon=True)
                self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            self._thread.join()

    def build(self, run: str, least_bytes: int = LEAST_BYTES) -> None:
        """Add the attempts that the index lacks."""
        with self._database.read() as db:
            if not _exists(db, run) and _size(db, run) < least_bytes:
                return
            answered = db.scalars(sa.select(_a.id).where(_a.run == run, derived.HAS_RESPONSE))
            missing = sorted(set(answered.all()) - indexed(db, run))
        for start in range(0, len(missing), _BATCH):
            with self._database.read() as db:
                batch = chats.load(db, missing[start : start + _BATCH])
            documents = {chat.attempt: _document(chat) for chat in batch}
            with self._database.write() as db:
                _add(db, run, documents)
            if self._closed.wait(_PAUSE_SECONDS):
                return

    def _work(self) -> None:
        while not self._closed.wait(_DELAY_SECONDS):
            try:
                self.build(self._waiting[0])
            except (Unavailable, sa.exc.DBAPIError) as error:
                log.warning("A run could not be indexed, so searching it is slower: %s", error)
            with self._lock:
                del self._waiting[0]
                if not self._waiting:
                    return


def _document(chat: chats.Chat) -> str:
    """No phrase holds a line break, so none is found across two texts. The last two let every
    character begin a trigram."""
    texts = phrases.texts_in(chat.texts())
    return "\n".join(phrases.lower(phrases.plain(text)) for text in texts) + "\n\n"


def _add(db: sa.Connection, run: str, documents: dict[int, str]) -> None:
    """Meanwhile the run may have been deleted, or another API may have indexed the same."""
    ours = db.scalars(sa.select(_a.id).where(_a.id.in_(documents), _a.run == run)).all()
    if not ours:
        return
    if not _exists(db, run):
        _create(db, table_of(run))
    table = sa.table(table_of(run), sa.column("rowid"), sa.column("text"))
    there = set(db.scalars(sa.select(table.c.rowid).where(table.c.rowid.in_(ours))))
    if rows := [{"rowid": id_, "text": documents[id_]} for id_ in sorted(set(ours) - there)]:
        db.execute(table.insert(), rows)


def _create(db: sa.Connection, table: str) -> None:
    if db.dialect.name == "sqlite":
        options = "content='', tokenize='trigram case_sensitive 1'"
        db.exec_driver_sql(f"CREATE VIRTUAL TABLE {table} USING fts5(text, {options})")
        db.exec_driver_sql(f"CREATE VIRTUAL TABLE {table}_terms USING fts5vocab({table}, row)")
        return
    db.exec_driver_sql(f"CREATE TABLE {table} (rowid bigint PRIMARY KEY, text text NOT NULL)")
    # Without the extension, or the right to add it, Postgres reads the whole table.
    with suppress(sa.exc.DBAPIError), db.begin_nested():
        db.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        db.exec_driver_sql(f"CREATE INDEX ON {table} USING gin (text gin_trgm_ops)")


def _exists(db: sa.Connection, run: str) -> bool:
    return db.dialect.has_table(db, table_of(run))


def _size(db: sa.Connection, run: str) -> int:
    its = sa.select(_a.id).where(_a.run == run)
    sums = (
        sa.select(sa.func.sum(sa.func.length(column))).where(column.table.c.attempt.in_(its))
        for column in (responses.c.text, transcripts.c.messages)
    )
    return sum(db.scalar(query) or 0 for query in sums)
