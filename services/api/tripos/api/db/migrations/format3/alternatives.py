"""Earlier formats wrote a reference with alternatives as a sentence. A key now lists them."""

import re

import sqlalchemy as sa
from alembic import op

_SENTENCE = "Either is accepted: "
_MARK = re.compile(r"\\boxed\{|\\.|[{}]")


def upgrade() -> None:
    names = ("run", "position", "reference")
    problems = sa.table("problems", *map(sa.column, names), sa.column("answer_key", sa.JSON))
    p, db = problems.c, op.get_bind()
    written = sa.select(p.run, p.position, p.reference).where(p.reference.like(f"{_SENTENCE}%"))
    for run, position, reference in db.execute(written).all():
        if len(values := _boxed(reference)) > 1:
            row = problems.update().where(p.run == run, p.position == position)
            db.execute(row.values(reference=" or ".join(values), answer_key={"any_of": values}))


def _boxed(text: str) -> list[str]:
    values, start, depth = [], 0, 0
    for mark in _MARK.finditer(text):
        if not depth:
            start, depth = mark.end(), int(mark[0] == "\\boxed{")
        elif mark[0] in ("{", "\\boxed{"):
            depth += 1
        elif mark[0] == "}" and not (depth := depth - 1):
            values.append(text[start : mark.start()].strip())
    return list(filter(None, values))
