"""Verdicts for a file of responses, printed as they come."""

import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cache
from itertools import chain, islice
from typing import Any

from pydantic_core import to_json

from tripos.local.machine import Machine
from tripos.local.models import start_local_models, with_judge_model
from tripos.problems.disagreements import Disagreements
from tripos.runtime.terminal import count, say, warn
from tripos.schema import graders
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
    from tripos.judge.registry import Registry

    endpoints = cache(machine.endpoints)
    # The settings are slow to import, and only a user's own grader is named in them.
    registry = Registry("" if judging.judge in graders.BUILT_IN else machine.settings().graders)
    graders.check_settings(judging.judge, registry.get(judging.judge).traits, judging)
    judging = with_judge_model(judging, endpoints)
    names = judging.judge_models
    with start_local_models(endpoints(), *names) if names else nullcontext():
        yield from grade_items(
            items, judging, endpoints, registry=registry, settings=machine.settings, warn=warn
        )


def grade(
    items: Iterable[GradeItem], judging: Judging, machine: Machine, server: str | None
) -> None:
    """Print each verdict with its row's metadata. The first rows choose the grader."""
    rows = iter(items)
    first = list(islice(rows, _ROWS_AT_ONCE))
    judging = judging.model_copy(update={"judge": graders.chosen(judging.judge, first)})
    waiting: deque[dict[str, Any]] = deque()

    def sent() -> Iterator[GradeItem]:
        for item in chain(first, rows):
            waiting.append(item.metadata)
            if judging.grader.final_answers:  # Such a grader reads no other metadata.
                item.metadata = {ERROR: item.metadata[ERROR]} if ERROR in item.metadata else {}
            yield item

    if server:
        verdicts = on_server(sent(), judging, server)
    else:
        verdicts = on_this_machine(sent(), judging, machine)
    _show((verdict, waiting.popleft()) for verdict in verdicts)


def _show(verdicts: Iterable[tuple[Verdict, dict[str, Any]]]) -> None:
    counts: Counter[str] = Counter()
    disagreements, scores = Disagreements(), Counter[float]()
    for verdict, metadata in verdicts:
        counts["failed" if ERROR in metadata else verdict.verdict] += 1
        if verdict.score is not None:
            scores[verdict.score] += 1
        line = verdict.model_dump() | ({"metadata": metadata} if metadata else {})
        sys.stdout.buffer.write(to_json(line) + b"\n")
        if verdict.decided_by not in ("rules", "exact"):  # It may be paid for, and slow to come.
            sys.stdout.buffer.flush()
        label = f"{verdict.id}, epoch {metadata['epoch']}" if "epoch" in metadata else verdict.id
        disagreements.add(str(label), metadata, verdict.verdict, verdict.reason)
    sys.stdout.buffer.flush()
    disagreements.tell("the output")
    tally = ", ".join(f"{counts[kind]:,} {kind}" for kind in ("correct", "incorrect", "undecided"))
    if counts["failed"]:
        tally += f", {counts['failed']:,} failed with no response to grade"
    say(f"{count(counts.total(), 'row')}: {tally}.")
    if scores.keys() - {0, 1}:
        mean = sum(score * rows for score, rows in scores.items()) / scores.total()
        say(f"With partial credit, the mean of the {scores.total():,} scores is {mean:.1%}.")
