"""Looks for a phrase in all that an attempt's page shows.

Chats are looked up in the run's index, and those that it lacks are read. The rest is short and can
change, so it is always read.
"""

import zlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from tripos.api.db.schema import IN_FORCE, attempts, grades, problems, reviews
from tripos.api.runs import chats, search_index
from tripos.api.runs.phrases import Excerpt, Phrase
from tripos.schema.attempts import Attempt
from tripos.schema.metadata import of_repeat

_CHATS_AT_ONCE = 100
_a, _p, _g = attempts.c, problems.c, grades.c


class Match(NamedTuple):
    place: str
    excerpt: Excerpt


def in_problems(db: sa.Connection, run: str, typed: str) -> set[int]:
    """The positions of the problems whose text or id holds the phrase."""
    phrase = Phrase(typed)
    query = _likely(phrase, _p.position, _p.id, _p.problem).where(_p.run == run)
    return {position for position, *texts in db.execute(query) if phrase.is_in(texts)}


def in_attempts(
    db: sa.Connection, run: str, typed: str, among: sa.Select[int], *, blind: bool
) -> Iterator[int]:
    """Those of the ids that `among` selects, in its order, that hold the phrase. A `blind` search
    leaves out whatever could tell how an attempt was graded."""
    phrase, ids = Phrase(typed), db.scalars(among).all()
    known = search_index.indexed(db, run) if phrase.plain else set()
    found = search_index.holding(db, run, phrase.plain) if known else set()
    if phrase.is_literal:  # The index has no marks, so it can only rule out.
        known, found = known - found, set()
    if not found.issuperset(ids):
        found.update(_by_problem(db, run, phrase))
        if not blind:
            found.update(_by_metadata(db, run, phrase), _by_outcome(db, run, phrase))
    for start in range(0, len(ids), _CHATS_AT_ONCE):
        some = ids[start : start + _CHATS_AT_ONCE]
        if unread := [id_ for id_ in some if id_ not in known and id_ not in found]:
            found.update(chat.attempt for chat in chats.load(db, unread) if _holds(chat, phrase))
        yield from (id_ for id_ in some if id_ in found)


def match(attempt: Attempt, typed: str) -> Match | None:
    """The first place where an attempt, loaded with its transcript, holds the phrase."""
    phrase, notes = Phrase(typed), (attempt.review, attempt.blind_review)
    places = (
        ("the problem", [attempt.problem, attempt.problem_id, attempt.subject]),
        *chats.texts((message.stored() for message in attempt.messages), attempt.response),
        ("the reference", [attempt.answer, _key_texts(dict(attempt.answer_key))]),
        ("the grade", [attempt.reason, attempt.extracted, attempt.details]),
        ("an earlier grade", [[grade.reason, grade.extracted] for grade in attempt.earlier]),
        ("the error", attempt.error),
        ("a note", [review.note for review in notes if review]),
        ("the metadata", attempt.metadata),
    )
    excerpts = ((place, phrase.excerpt(value)) for place, value in places)
    return next((Match(place, excerpt) for place, excerpt in excerpts if excerpt), None)


def _holds(chat: chats.Chat, phrase: Phrase) -> bool:
    stored = (zlib.decompress(blob) for blob in (chat.response, chat.messages) if blob)
    return any(map(phrase.may_be_in, stored)) and phrase.is_in(chat.texts())


def _likely(
    phrase: Phrase, key: sa.ColumnElement[int], *columns: sa.ColumnElement[Any]
) -> sa.Select[*tuple[Any, ...]]:
    """The database rules out most rows, which is quicker than fetching them."""
    tests = (sa.cast(column, sa.Text).ilike(phrase.pattern) for column in columns)
    return sa.select(key, *columns).where(sa.or_(*tests))


def _key_texts(answer_key: Mapping[str, Any] | None) -> list[Any]:
    """Its kind and its tolerances are settings, which no page shows as text."""
    fields = (answer_key or {}).items()
    return [text for name, text in fields if isinstance(text, str) and name != "answer_kind"]


def _by_problem(db: sa.Connection, run: str, phrase: Phrase) -> list[int]:
    query = _likely(phrase, *_p["position", "answer_key", "id", "subject", "problem", "reference"])
    positions = {
        position
        for position, answer_key, *texts in db.execute(query.where(_p.run == run))
        if phrase.is_in([texts, _key_texts(answer_key)])
    }
    rows = db.execute(sa.select(_a.id, _a.position).where(_a.run == run)).all() if positions else ()
    return [id_ for id_, position in rows if position in positions]


def _by_metadata(db: sa.Connection, run: str, phrase: Phrase) -> list[int]:
    rows = db.execute(_likely(phrase, _p.position, _p.metadata).where(_p.run == run))
    holding = {position: metadata for position, metadata in rows if phrase.is_in(metadata)}
    repeats = sa.select(*_a["id", "position", "repeat"]).where(_a.run == run)
    return [
        id_
        for id_, position, repeat in (db.execute(repeats).all() if holding else ())
        if position in holding and phrase.is_in(of_repeat(holding[position], repeat))
    ]


def _by_outcome(db: sa.Connection, run: str, phrase: Phrase) -> Iterator[int]:
    """Its error, its grades and its reviews' notes."""
    graded, noted = _g.attempt == _a.id, reviews.c.attempt == _a.id
    for query in (
        _likely(phrase, _a.id, _a.error),
        _likely(phrase, _a.id, _g.reason, _g.extracted).where(graded),
        _likely(phrase, _a.id, _g.details).where(graded, _g.number == _a.grading),
        _likely(phrase, _a.id, reviews.c.note).where(noted, reviews.c.replaced_by == IN_FORCE),
    ):
        rows = db.execute(query.where(_a.run == run)).all()
        yield from (id_ for id_, *texts in rows if phrase.is_in(texts))
