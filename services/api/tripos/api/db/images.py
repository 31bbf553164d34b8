"""Pictures, each stored once for as long as some run has it."""

from collections.abc import Collection, Iterable

import sqlalchemy as sa

from tripos.api.db.schema import images, run_images
from tripos.schema.image import Image

_i, _r = images.c, run_images.c
_AT_ONCE = 32
"""The database's driver copies all the rows of one statement."""


def store(db: sa.Connection, run: str, pictures: Iterable[Image]) -> None:
    new = list({image.sha256: image for image in pictures}.values())
    for start in range(0, len(new), _AT_ONCE):
        some = {image.sha256: image for image in new[start : start + _AT_ONCE]}
        stored = set(db.scalars(sa.select(_i.sha256).where(_i.sha256.in_(some))))
        linked = set(db.scalars(sa.select(_r.sha256).where(_r.run == run, _r.sha256.in_(some))))
        if rows := [vars(image) for sha256, image in some.items() if sha256 not in stored]:
            db.execute(images.insert(), rows)
        if links := [{"run": run, "sha256": sha256} for sha256 in some.keys() - linked]:
            db.execute(run_images.insert(), links)


def load(db: sa.Connection, hashes: Collection[str]) -> dict[str, Image]:
    if not hashes:
        return {}
    rows = db.execute(images.select().where(_i.sha256.in_(hashes)))
    return {row.sha256: Image(row.sha256, row.media_type, row.data) for row in rows}


def share(db: sa.Connection, original: str, run: str) -> None:
    """`run` has copies of the original's transcripts, which may show pictures of their own."""
    has = sa.select(_r.sha256).where(_r.run == run)
    more = sa.select(sa.literal(run), _r.sha256).where(_r.run == original, _r.sha256.not_in(has))
    db.execute(run_images.insert().from_select(["run", "sha256"], more))


def release(db: sa.Connection, run: str) -> None:
    """The run is being deleted."""
    if db.execute(run_images.delete().where(_r.run == run)).rowcount:
        db.execute(images.delete().where(~sa.exists().where(_r.sha256 == _i.sha256)))
