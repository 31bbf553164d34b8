"""The browsers that are signed in. They are in the database, so every API knows of a sign-out."""

import time

import sqlalchemy as sa

from tripos.api.db.schema import sign_ins

_s = sign_ins.c


def add(db: sa.Connection, digest: str, seconds: float) -> None:
    db.execute(sign_ins.delete().where(_s.until < time.time()))
    db.execute(sign_ins.insert().values(digest=digest, until=time.time() + seconds))


def holds(db: sa.Connection, digest: str) -> bool:
    return (db.scalar(sa.select(_s.until).where(_s.digest == digest)) or 0) > time.time()


def remove(db: sa.Connection, digest: str) -> None:
    db.execute(sign_ins.delete().where(_s.digest == digest))
