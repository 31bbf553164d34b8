"""A run as one HTML file that needs no other, and no script."""

import base64
import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from tripos.api.pages import pictures, prose
from tripos.api.pages.templating import environment
from tripos.api.runs import listing
from tripos.api.runs.reader import Store
from tripos.schema.attempts import Attempt, AttemptFilter
from tripos.schema.summary import Summary

LISTED = 300
IN_FULL = 20
MESSAGE_CHARS = 6000
_FULL_CHARS = 150_000
"""Typesetting is what costs, and every local run waits for its report."""


def report_of(store: Store, summary: Summary) -> Iterator[str]:
    first, _ = store.iter_page(summary.id, AttemptFilter(), 0, LISTED, False)
    listed = [attempt.model_copy(update={"response": None}) for attempt in first]
    with store.read() as db:
        ids = listing.examples(db, summary.id, IN_FULL)
        examples = _within_room(list(listing.load(db, ids, whole=True, blind=False)))
        embedded = pictures.embedded(db, examples)
    page = environment().get_template("report.html")
    yield page.render(
        run=summary,
        listed=listed,
        in_full=examples,
        embedded=embedded,
        most=MESSAGE_CHARS,
        stylesheet=stylesheet(),
        policy=policy(),
        written=datetime.now(UTC),
    )


def prepare() -> None:
    """Compile the templates and the highlighter that a report needs."""
    for name in ("attempts", "marks", "scores", "report_top"):
        environment().get_template(f"parts/{name}.html")
    environment().get_template("report.html")
    prose.code("print(1)", "python")


def report_policy() -> str:
    """The content security policy under which to serve a report."""
    return f"{policy()}; frame-ancestors 'none'"


def policy() -> str:
    digest = base64.b64encode(hashlib.sha256(stylesheet().encode()).digest()).decode()
    return (
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'; "
        "form-action 'none'"
    )


@cache
def stylesheet() -> str:
    static = Path(__file__).parent / "static"
    return "".join(
        (static / name).read_text("utf-8") for name in ("base.css", "results.css", "suites.css")
    )


def _within_room(examples: list[Attempt]) -> list[Attempt]:
    chosen, room = [], _FULL_CHARS
    for attempt in examples:
        if room > 0:
            chosen.append(attempt)
        texts = [attempt.problem, attempt.answer]
        for message in attempt.messages:
            texts += [message.content, message.reasoning or ""]
        room -= sum(min(len(text), MESSAGE_CHARS) for text in texts)
    return sorted(chosen, key=lambda attempt: attempt.id)
