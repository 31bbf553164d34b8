"""Format 3, of release 0.3.0."""

from tripos.api.db.migrations.format3 import deep_bodies, message_parts, scores

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    deep_bodies.upgrade()
    message_parts.upgrade()
    scores.upgrade()
