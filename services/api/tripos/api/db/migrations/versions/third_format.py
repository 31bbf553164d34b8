"""Format 3, of release 0.3.0."""

from tripos.api.db.migrations.format3 import (
    alternatives,
    attempts,
    batches,
    call_timeouts,
    deep_bodies,
    errata,
    handouts,
    identities,
    images,
    message_parts,
    places,
    scores,
)

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    deep_bodies.upgrade()
    message_parts.upgrade()
    places.upgrade()
    call_timeouts.upgrade()
    scores.upgrade()
    attempts.upgrade()
    identities.upgrade()
    alternatives.upgrade()
    errata.upgrade()
    images.upgrade()
    handouts.upgrade()
    batches.upgrade()
