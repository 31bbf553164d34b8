"""Looks for a phrase in a run's problems and responses, whatever its case.

Responses are stored compressed, so each is read. An index would be several times their size, and
would slow the storing of every attempt for the sake of a rare question.
"""

import json
import zlib
from collections.abc import Callable, Iterator

import sqlalchemy as sa

from tripos.api.db.schema import attempts, problems, responses

_ROWS_AT_ONCE = 2000
_a, _p = attempts.c, problems.c


def in_problems(db: sa.Connection, run: str, phrase: str) -> set[int]:
    """The positions of the problems whose text or id holds the phrase."""
    wanted = phrase.lower()
    rows = db.execute(sa.select(_p.position, _p.id, _p.problem).where(_p.run == run))
    return {at for at, id_, text in rows if wanted in text.lower() or wanted in id_.lower()}


def in_attempts(db: sa.Connection, run: str, phrase: str, among: sa.Select[int]) -> Iterator[int]:
    """Those of the ids that `among` selects, in its order, whose problem or response holds it."""
    positions, holds = in_problems(db, run, phrase), _finder(phrase.lower())
    its = responses.alias().c
    text = sa.select(its.text).where(its.attempt == _a.id).scalar_subquery()
    query = among.add_columns(_a.position, text)
    with db.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
        for attempt, position, blob in rows:
            if position in positions or (blob and holds(blob)):
                yield attempt


def _finder(phrase: str) -> Callable[[bytes], bool]:
    """Most responses are ruled out while still JSON, which is quicker than decoding them."""
    spelt = json.dumps(phrase)[1:-1].encode() if phrase.isascii() else b"\\u"

    def holds(blob: bytes) -> bool:
        stored = zlib.decompress(blob)
        return spelt in stored.lower() and phrase in json.loads(stored).lower()

    return holds
