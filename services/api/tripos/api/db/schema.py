"""The tables as they are now. A change here needs a migration, and a new `REVISION`."""

import hashlib
from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa

REVISION = "0003"

Stage = Literal["pending", "solving", "solved", "judging", "judged", "failed"]
"""An attempt's status, with `solved` for one that has a response and no judge job yet."""

metadata = sa.MetaData()
# Only a column of type INTEGER is SQLite's row id.
_Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_Json = sa.JSON(none_as_null=True)
_DRAWN = sa.text("drawn IS NOT NULL")
_HAS_JOB = sa.text("job IS NOT NULL")


def digest(problem: str, images: Sequence[str] | None = None) -> str | None:
    """By this, runs are found to share a problem. `images` are its pictures' hashes."""
    text = " ".join([*problem.split(), *(images or ())])
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest() if text else None


def _digest_of_row(context: Any) -> str | None:
    row = context.get_current_parameters()
    return digest(row["problem"], row.get("images"))


runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("stem", sa.Text, nullable=False),
    sa.Column("source", sa.Text),
    sa.Column("budget_suite", sa.Text),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("problems_hash", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("finished_at", sa.Double),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("message", sa.Text),
    sa.Column("judging_only", sa.Boolean, nullable=False),
    sa.Column("owner", sa.Text),
    sa.Column("lease_until", sa.Double, nullable=False),
    sa.Column("shared", sa.Boolean, nullable=False),
    sa.Column("total", sa.Integer, nullable=False),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("tally", _Json, nullable=False),
    sa.Column("judge_usage", _Json, nullable=False),
    sa.Column("judge_controls", _Json),
    sa.Column("audit", _Json),
    sa.Column("settings", _Json, nullable=False),
    sa.Column("provenance", _Json, nullable=False),
    sa.Column("gate", _Json),
    sa.Column("doubts", _Json, nullable=False, server_default="[]"),
    sa.Column("returns_to", sa.Text),
    sa.Column("contents", sa.Text),
    sa.Column("filters", sa.Text),
    sa.Column("corrected", sa.Integer, nullable=False, server_default="0"),
    sa.Column("dropped", sa.Integer, nullable=False, server_default="0"),
)

sign_ins = sa.Table(
    "sign_ins",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("until", sa.Double, nullable=False),
)

suites = sa.Table(
    "suites",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("token_budget", sa.BigInteger),
    sa.Column("cost_budget", sa.Double),
    sa.Column("cells", _Json, nullable=False),
    sa.Column("resolved", _Json, nullable=False),
)

submissions = sa.Table(
    "submissions",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("run", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
)

# `position` is a problem's place in the submitted list, before any subsample is taken.
problems = sa.Table(
    "problems",
    metadata,
    sa.Column("run", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("subject", sa.Text),
    sa.Column("level", sa.Integer),
    sa.Column("problem", sa.Text, nullable=False),
    # The hashes of its pictures.
    sa.Column("images", _Json),
    # The answer key, and its reference as text for people to read.
    sa.Column("reference", sa.Text, nullable=False),
    sa.Column("answer_key", _Json),
    # The benchmark's own answer key, while an erratum replaces it.
    sa.Column("source_key", _Json),
    # See `identity.seen`.
    sa.Column("seen", sa.Text),
    sa.Column("digest", sa.Text, default=_digest_of_row),
    sa.Index("problems_by_digest", "digest"),
    sa.Column("metadata", _Json),
)

SOURCE_KEY = sa.func.coalesce(problems.c.source_key, problems.c.answer_key).label("source_key")

errata = sa.Table(
    "errata",
    metadata,
    # As in `problems`.
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("erratum", _Json, nullable=False),
)

images = sa.Table(
    "images",
    metadata,
    sa.Column("sha256", sa.Text, primary_key=True),
    sa.Column("media_type", sa.Text, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

# The pictures of each run's problems and transcripts.
run_images = sa.Table(
    "run_images",
    metadata,
    sa.Column("sha256", sa.Text, primary_key=True),
    sa.Column("run", sa.Text, primary_key=True),
)

# Derived from `attempts` in the same transaction, so that a summary reads no attempt.
scores = sa.Table(
    "scores",
    metadata,
    sa.Column("run", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("subject", sa.Text),
    sa.Column("level", sa.Integer),
    sa.Column("total", sa.Integer, nullable=False, server_default="0"),
    sa.Column("correct", sa.Integer, nullable=False, server_default="0"),
    sa.Column("incorrect", sa.Integer, nullable=False, server_default="0"),
    sa.Column("undecided", sa.Integer, nullable=False, server_default="0"),
    sa.Column("failed", sa.Integer, nullable=False, server_default="0"),
    sa.Column("accepted", sa.Integer, nullable=False, server_default="0"),
    # The sum of its attempts' scores, which is `correct` where no grader gives partial credit.
    sa.Column("points", sa.Double, nullable=False, server_default="0"),
    # The same before any review, as `accepted` is `correct` before any review.
    sa.Column("graded_points", sa.Double, nullable=False, server_default="0"),
    sa.Column("tally", _Json),
    # The problem's place in each round of the run's random order.
    sa.Column("place", sa.BigInteger),
    # Its score in the run that this one is run against.
    sa.Column("baseline", sa.Double),
    # Its `Outcomes` there, if some attempts have no score.
    sa.Column("baseline_open", _Json),
    # See `problem_scores.find_clusters`. Null for a problem that is a cluster by itself.
    sa.Column("cluster", sa.Integer),
    sa.Index("scores_by_place", "run", "place"),
)

# One repeat of one problem, and how far it has come.
attempts = sa.Table(
    "attempts",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("run", sa.Text, nullable=False),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("repeat", sa.Integer, nullable=False),
    # As in `scores`.
    sa.Column("place", sa.BigInteger),
    sa.Column("stage", sa.Text, nullable=False),
    # The job in flight. On a `solved` attempt, the job that has just solved it. An attempt that
    # is `solving` or `judging` and has none waits for a provider's batch.
    sa.Column("job", sa.Text),
    # It is judged in a job of its own: its batch failed, or the rules left it to the judge model.
    sa.Column("alone", sa.Boolean),
    # Workers that have died with it in hand, in its present stage.
    sa.Column("strikes", sa.Integer),
    # It had failed, and is what a run with `returns_to` is running for.
    sa.Column("retried", sa.Boolean),
    # See steps.py.
    sa.Column("tries", _Json),
    # What all its tries at solving have cost.
    sa.Column("usage", _Json),
    sa.Column("error", sa.Text),
    # The number of the grade that it has or waits for.
    sa.Column("grading", sa.Integer, nullable=False, server_default="0"),
    # The run's latest re-grading covered it.
    sa.Column("regraded", sa.Boolean),
    # Its place in the audit's sample.
    sa.Column("drawn", sa.Integer),
    sa.Index("attempts_drawn", "run", "drawn", sqlite_where=_DRAWN, postgresql_where=_DRAWN),
    sa.Index("attempts_in_order", "run", "position", "repeat", unique=True),
    sa.Index("attempts_by_stage", "run", "stage", "repeat", "place"),
    sa.Index(
        "attempts_with_job",
        *("run", "stage", "job"),
        sqlite_where=_HAS_JOB,
        postgresql_where=_HAS_JOB,
    ),
)

# What the solver answered. It is paid for once, and never changes.
responses = sa.Table(
    "responses",
    metadata,
    sa.Column("attempt", _Id, primary_key=True, autoincrement=False),
    sa.Column("ending", sa.Text, nullable=False),
    # See `blobs.pack`.
    sa.Column("text", sa.LargeBinary, nullable=False),
)

# The chat that led to a response or to a failure.
transcripts = sa.Table(
    "transcripts",
    metadata,
    sa.Column("attempt", _Id, primary_key=True, autoincrement=False),
    sa.Column("messages", sa.LargeBinary),
)

# Of chats and gradings that have not ended. Each step is JSON, compressed with zlib.
steps = sa.Table(
    "steps",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("attempt", sa.BigInteger, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.Index("steps_by_attempt", "attempt"),
)

grades = sa.Table(
    "grades",
    metadata,
    sa.Column("attempt", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    # From 0 to 1, or null for `undecided`.
    sa.Column("score", sa.Double),
    sa.Column("approximate", sa.Boolean, nullable=False),
    sa.Column("disputed", sa.Boolean, nullable=False),
    sa.Column("fault", sa.Text),
    sa.Column("decided_by", sa.Text, nullable=False),
    sa.Column("vote", sa.Text),
    sa.Column("extracted", sa.Text),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("details", _Json),
    # Its grader, and what that was given. Until another grade follows it these are null, since
    # they are the run's and the problem's.
    sa.Column("judging", _Json),
    sa.Column("answer_key", _Json),
)

IN_FORCE = ""
"""The `replaced_by` of the review that counts."""

# A decision in the audit is a `blind` review, and also an open one unless there was one before.
reviews = sa.Table(
    "reviews",
    metadata,
    sa.Column("attempt", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("blind", sa.Boolean, primary_key=True),
    # A later decision, or a change of the answer key.
    sa.Column("replaced_by", sa.Text, primary_key=True),
    # Shared by the attempts that one decision of a person's covered.
    sa.Column("decision", sa.Text, nullable=False),
    sa.Column("score", sa.Double, nullable=False),
    sa.Column("same_answer", sa.Boolean, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("note", sa.Text, nullable=False),
)

# The attempt that each reviewer has open, so that no two get the same one.
handouts = sa.Table(
    "handouts",
    metadata,
    sa.Column("reviewer", sa.Text, primary_key=True),
    sa.Column("run", sa.Text, nullable=False),
    sa.Column("attempt", sa.BigInteger, nullable=False),
    sa.Column("since", sa.Double, nullable=False),
)

# Those at a provider's batch API. See scheduling/batches.
batches = sa.Table(
    "batches",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("run", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("provider_id", sa.Text),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("sent_at", sa.Double, nullable=False),
    # What it is expected to use of a budget.
    sa.Column("tokens", sa.BigInteger, nullable=False),
    sa.Column("cost", sa.Double, nullable=False),
    # The model is known to answer other requests than those of this batch that have faults.
    sa.Column("has_answers", sa.Boolean, nullable=False),
    # By us.
    sa.Column("is_cancelled", sa.Boolean, nullable=False),
    sa.Column("trouble", sa.Text),
)

# Each is a `BatchRequest` that has no result yet. One with no `batch` is still to be sent.
batch_requests = sa.Table(
    "batch_requests",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("run", sa.Text, nullable=False),
    sa.Column("attempt", sa.BigInteger, nullable=False),
    sa.Column("batch", sa.Text),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("sent", sa.Text, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("prompt_tokens", sa.Integer, nullable=False),
    sa.Column("max_tokens", sa.Integer),
    sa.Column("prices", _Json),
    sa.Column("body", sa.LargeBinary, nullable=False),
    sa.Index("batch_requests_by_batch", "run", "batch"),
    sa.Index("batch_requests_by_attempt", "attempt"),
)
