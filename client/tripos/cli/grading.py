"""Verdicts for a file of responses, printed as they come."""

import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cache
from itertools import islice
from typing import Any

from pydantic_core import to_json

from tripos.local.machine import Machine
from tripos.local.models import start_local_models, with_judge_model
from tripos.problems.disagreements import Disagreements
from tripos.runtime.terminal import count, say
from tripos.schema.grade import Verdict
from tripos.schema.metadata import ERROR
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging

_ROWS_AT_ONCE = 64


def on_server(items: Iterable[GradeItem], judging: Judging, server: str) -> Iterator[Verdict]:
    from tripos.client import Client

    rows = iter(items)
    with Client(server) as client:
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            yield from client.grade(batch, judging)


def on_this_machine(
    items: Iterable[GradeItem], judging: Judging, machine: Machine
) -> Iterator[Verdict]:
    from tripos.judge.batch import grade_items

    endpoints = cache(machine.endpoints)
    judging = with_judge_model(judging, endpoints)
    name = judging.judge_model
    with start_local_models(endpoints(), name) if name else nullcontext():
        yield from grade_items(items, judging, endpoints)


def grade(
    items: Iterable[GradeItem], judging: Judging, machine: Machine, server: str | None
) -> None:
    """Print each verdict with its row's metadata, which no judge needs."""
    waiting: deque[dict[str, Any]] = deque()

    def bare() -> Iterator[GradeItem]:
        for item in items:
            waiting.append(item.metadata)
            item.metadata = {}
            yield item

    if server:
        verdicts = on_server(bare(), judging, server)
    else:
        verdicts = on_this_machine(bare(), judging, machine)
    _show((verdict, waiting.popleft()) for verdict in verdicts)


def _show(verdicts: Iterable[tuple[Verdict, dict[str, Any]]]) -> None:
    counts: Counter[str] = Counter()
    disagreements = Disagreements()
    for verdict, metadata in verdicts:
        counts["failed" if ERROR in metadata else verdict.verdict] += 1
        line = verdict.model_dump() | ({"metadata": metadata} if metadata else {})
        sys.stdout.buffer.write(to_json(line) + b"\n")
        if verdict.decided_by == "llm":  # paid for, and slow to come
            sys.stdout.buffer.flush()
        label = f"{verdict.id}, epoch {metadata['epoch']}" if "epoch" in metadata else verdict.id
        disagreements.add(str(label), metadata, verdict.verdict, verdict.reason)
    sys.stdout.buffer.flush()
    disagreements.tell("the output")
    tally = ", ".join(f"{counts[kind]:,} {kind}" for kind in ("correct", "incorrect", "undecided"))
    if counts["failed"]:
        tally += f", {counts['failed']:,} failed with no response to grade"
    say(f"{count(counts.total(), 'row')}: {tally}.")
