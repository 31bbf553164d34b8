"""The stored errata, and the problems that they apply to."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from tripos.api.db.schema import errata, problems
from tripos.schema.errata import Erratum
from tripos.schema.metadata import IMAGES_LEFT_OUT

_p = problems.c
_ASIDE = "-dropped"
LACKS_PICTURES = _p.metadata[IMAGES_LEFT_OUT].as_string().is_not(None)
"""Its text may be that of other problems, so an erratum must have its id too."""


def aside(run: str) -> str:
    """What the rows of a run's dropped problems have in place of its id."""
    return run + _ASIDE


def every(db: sa.Connection) -> list[Erratum]:
    """Oldest first."""
    found = map(Erratum.model_validate, db.scalars(sa.select(errata.c.erratum)))
    return sorted(found, key=lambda erratum: (erratum.at.timestamp(), erratum.id))


def of_run(db: sa.Connection, run: str) -> dict[int, Erratum]:
    """By the problem's position, each with the id that its problem has in this run."""
    query = sa.select(_p.position, _p.id, errata.c.erratum, LACKS_PICTURES)
    query = query.join(errata, errata.c.digest == _p.digest).where(_p.run.in_([run, aside(run)]))
    return {
        position: Erratum.model_validate(erratum | {"problem_id": problem_id})
        for position, problem_id, erratum, lacks in db.execute(query.order_by(_p.position))
        if not lacks or erratum["problem_id"] == problem_id
    }


def runs_with(db: sa.Connection, ids: Collection[str]) -> set[str]:
    """The ids of the runs that have any of these errata's problems."""
    query = sa.select(_p.run).where(_p.digest == sa.bindparam("id"))
    return {run.removesuffix(_ASIDE) for id_ in ids for run in db.scalars(query, {"id": id_})}


def corrected(key: dict[str, Any], erratum: Erratum | None) -> dict[str, Any]:
    if erratum is None or erratum.drop:
        return key
    kept = {name: value for name, value in key.items() if name not in ("all_of", "any_of")}
    return kept | {"answer": erratum.answer}
