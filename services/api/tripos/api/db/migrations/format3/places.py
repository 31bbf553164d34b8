"""Earlier formats stored servers' addresses and checkpoints' paths, in messages and in provenance.

A path that names weights becomes the digest that a worker now makes of it, so that a run still
knows its own model.
"""

import hashlib
import json
import re
import zlib
from functools import cache
from typing import Any

import sqlalchemy as sa
from alembic import op

_END = r"""[^\s'"`<>()\[\]{},;]"""
_URL = re.compile(rf"\b[a-z][a-z0-9+]{{1,15}}://((?:\[[0-9a-f:.]+\]|{_END})*)(?<![.:])", re.I)
_IP = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?::\d+|', \d+)?(?!\.?\d)")
_PATH = re.compile(rf"(?<![^\s'\"`(\[=:])(?:(?:~|\.\.?)?/(?!v1\b)|[A-Z]:\\)[\w.]{_END}*(?<![.:])")
_WEIGHTS_PATH = re.compile(r"^[/~.]|\\|/.*/|\.gguf$")
_TWO_MODELS = re.compile(r"now serves .*, but this run was made with .*(?=\. One run cannot)")
# In JSON, where a quotation mark has a backslash before it.
_PYTHON_HOME = re.compile(rb"""(?<=File \\")/[^"]{1,300}?(?=/lib/python3)""")
_SIZE = re.compile(r"(.*?)( \(\d+ bytes\))?", re.S)

_runs = sa.table(
    "runs",
    *map(sa.column, ("id", "message")),
    sa.column("settings", sa.JSON),
    sa.column("provenance", sa.JSON),
)
_attempts = sa.table("attempts", *map(sa.column, ("id", "run", "error")))
_transcripts = sa.table("transcripts", sa.column("attempt"), sa.column("messages", sa.LargeBinary))
_steps = sa.table("steps", sa.column("id"), sa.column("attempt"), sa.column("data", sa.LargeBinary))


def upgrade() -> None:
    db = op.get_bind()
    for run in db.execute(_runs.select()).all():
        model = run.settings.get("model")
        for way in run.provenance:
            _clean_provenance(way, model)
        cleaned = {"message": run.message and _cleaned(run.message), "provenance": run.provenance}
        db.execute(_runs.update().where(_runs.c.id == run.id).values(cleaned))
        its = sa.select(_attempts.c.id).where(_attempts.c.run == run.id)
        for step in db.scalars(sa.select(_steps.c.id).where(_steps.c.attempt.in_(its))).all():
            _clean_step(db, step, model)
    for failed in db.execute(_attempts.select().where(_attempts.c.error.is_not(None))).all():
        if (error := _cleaned(failed.error)) != failed.error:
            db.execute(_attempts.update().where(_attempts.c.id == failed.id).values(error=error))
    for attempt in db.scalars(sa.select(_transcripts.c.attempt)).all():
        _clean_tracebacks(db, attempt)


def _cleaned(message: str) -> str:
    words = {word for address in _URL.findall(message) for word in re.split("[/:]", address)}
    message = _TWO_MODELS.sub("now serves another model than this run was made with", message)
    message = _PATH.sub("[path]", _IP.sub("[address]", _URL.sub("[address]", message)))
    # The server's own words may repeat its host, or a token from its path.
    for word in sorted(words, key=len, reverse=True):
        if len(word) >= 12 or (len(word) >= 4 and not word.isalpha()):
            message = message.replace(word, "[redacted]")
    return message


def _clean_provenance(way: dict[str, Any], model: str | None) -> None:
    if name := way.get("versions", {}).get("model"):
        way["versions"]["model"] = _replied(name, model)
    served = way.get("served") or {}
    if names := served.get("replied"):
        served["replied"] = " and ".join(_replied(name, model) for name in names.split(" and "))
    if served.get("listed") and (parts := _SIZE.fullmatch(served["listed"])):
        name, size = parts.groups("")
        is_path = name != model and "/" in name
        served["listed"] = (_digest(name) if is_path else _replied(name, model)) + size


def _clean_step(db: sa.Connection, id: int, model: str | None) -> None:
    data = db.scalars(sa.select(_steps.c.data).where(_steps.c.id == id)).one()
    step = json.loads(zlib.decompress(data))
    name = isinstance(step, dict) and (step.get("reply") or {}).get("model")
    if name and _replied(name, model) != name:
        step["reply"]["model"] = _replied(name, model)
        packed = zlib.compress(json.dumps(step).encode())
        db.execute(_steps.update().where(_steps.c.id == id).values(data=packed))


def _clean_tracebacks(db: sa.Connection, attempt: int) -> None:
    """Those of the model's code named the folder in which Tripos was installed."""
    its = _transcripts.c.attempt == attempt
    if packed := db.scalar(sa.select(_transcripts.c.messages).where(its)):
        messages, found = _PYTHON_HOME.subn(b"/usr/local", zlib.decompress(packed))
        if found:
            db.execute(_transcripts.update().where(its).values(messages=zlib.compress(messages)))


def _replied(name: str, model: str | None) -> str:
    return _digest(name) if name != model and _WEIGHTS_PATH.search(name) else name


@cache
def _digest(path: str) -> str:
    digest = hashlib.pbkdf2_hmac("sha256", path.encode(errors="replace"), b"tripos", 50_000)
    return f"weights-{digest.hex()[:12]}"
