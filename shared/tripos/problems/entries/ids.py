"""An id for each problem that no other has. The problems are a table of `problems.py`'s."""

import sqlite3
from collections.abc import Callable, Collection
from functools import lru_cache

from tripos.problems.entries.faults import Faults
from tripos.problems.fields import plain
from tripos.schema import limits

# The columns that say which of several collections in one file a row is from.
_COLLECTIONS = (
    *("datasource", "dataset", "datasetname", "benchmark", "competition", "contest", "exam"),
    *("subset", "source", "task", "language", "lang", "split", "year"),
)
_COLUMNS_TRIED = 10
_DUPLICATES = "SELECT 1 FROM {} GROUP BY {} HAVING count(*) > 1"


def make_unique(
    db: sqlite3.Connection,
    faults: Faults,
    columns: Collection[str],
    value_in: Callable[[bytes, str], str | None],
) -> None:
    """`value_in` gives a stored entry's value in one of the unused `columns`."""
    if not _exists(db, _DUPLICATES.format("problems", "label")):
        return
    # Files that each number their own rows are told apart by their names.
    if _exists(db, "SELECT 1 FROM problems GROUP BY label HAVING min(part) < max(part)"):
        _prefix(db, "part")
    db.create_function("value_in", 2, value_in)
    likely = collections(tuple(columns))
    for column in [*likely, *(name for name in columns if name not in likely)][:_COLUMNS_TRIED]:
        if _restarts_with(db, column, is_likely=column in likely):
            _prefix(db, "(SELECT name FROM collections c WHERE c.n = problems.n)")
            break
    db.execute(
        "CREATE TABLE firsts AS SELECT label, min(n) AS n, place FROM problems "
        "GROUP BY label HAVING count(*) > 1"
    )
    later = "FROM problems p JOIN firsts f ON p.label = f.label AND p.n > f.n"
    for label, first, place in db.execute(f"SELECT p.label, f.place, p.place {later}"):
        faults.add(place, [f"duplicate id {label!r}, also at {first}, for another problem"])
    db.execute(f"DELETE FROM problems WHERE n IN (SELECT p.n {later})")


@lru_cache(32)
def collections(columns: tuple[str, ...]) -> list[str]:
    """Those that may say which collection a row is from, the likeliest first."""
    found = [name for name in columns if plain(name) in _COLLECTIONS]
    return sorted(found, key=lambda name: _COLLECTIONS.index(plain(name)))


def _restarts_with(db: sqlite3.Connection, column: str, *, is_likely: bool) -> bool:
    """Whether the column parts the rows into a few collections, in each of which ids are unique.
    If its name does not suggest that, two of the collections must start with the same id."""
    db.execute("DROP TABLE IF EXISTS collections")
    db.execute("CREATE TABLE collections (n INTEGER PRIMARY KEY, label, name)")
    db.execute(
        "INSERT INTO collections SELECT n, label, value_in(entry, ?) "
        "FROM problems JOIN entries USING (n)",
        [column],
    )
    few = "SELECT 1 FROM (SELECT count(DISTINCT name) AS names, count(*) AS n FROM collections)"
    firsts = "(SELECT min(n), label FROM collections GROUP BY name)"
    return (
        not _exists(db, "SELECT 1 FROM collections WHERE name IS NULL")
        and not _exists(db, _DUPLICATES.format("collections", "label, name"))
        and _exists(db, f"{few} WHERE 3 * names <= 2 * n")
        and (is_likely or _exists(db, _DUPLICATES.format(firsts, "label")))
    )


def _prefix(db: sqlite3.Connection, name: str) -> None:
    prefixed = f"UPDATE problems SET label = substr({name} || '/' || label, ?)"
    db.execute(prefixed, [-limits.MAX_LABEL_CHARS])


def _exists(db: sqlite3.Connection, query: str) -> bool:
    return bool(db.execute(f"SELECT EXISTS ({query})").fetchone()[0])
