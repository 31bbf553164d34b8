"""Format 3, of release 0.3.0."""

from tripos.api.db.migrations.format3 import (
    attempts,
    deep_bodies,
    identities,
    message_parts,
    scores,
)

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    deep_bodies.upgrade()
    message_parts.upgrade()
    scores.upgrade()
    attempts.upgrade()
    identities.upgrade()
