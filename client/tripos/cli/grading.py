"""Verdicts for a file of responses, printed as they come."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from itertools import chain, groupby, islice
from operator import itemgetter

from pydantic_core import to_json

from tripos.local.machine import Machine
from tripos.local.models import start_local_models, with_judge_model
from tripos.problems.disagreements import Disagreements
from tripos.runtime.signals import postponed
from tripos.runtime.terminal import count, say, warn
from tripos.schema import graders
from tripos.schema.errors import InputError
from tripos.schema.grade import Verdict
from tripos.schema.metadata import ERROR
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging

Graded = Iterator[tuple[GradeItem, Verdict]]

_FIRST_ROWS = 64
_ROWS_AT_ONCE, _PAID_ROWS_AT_ONCE = 64, 16


def grade(
    items: Iterable[GradeItem], judging: Judging, machine: Machine, server: str | None
) -> None:
    """Print each verdict with its row's metadata."""
    _show(on_server(items, judging, server) if server else on_this_machine(items, judging, machine))


def on_server(items: Iterable[GradeItem], judging: Judging, server: str) -> Graded:
    from tripos.client import Client

    with Client(server) as client:
        for own, rows in groupby(_with_graders(items, judging, lambda own: own), key=itemgetter(1)):
            size = _PAID_ROWS_AT_ONCE if own.may_call_model else _ROWS_AT_ONCE
            while batch := [item for item, _ in islice(rows, size)]:
                sent = map(_without_metadata, batch) if own.grader.final_answers else batch
                with postponed(_tell_of_stopping):
                    yield from zip(batch, client.grade(sent, own), strict=True)


def _without_metadata(item: GradeItem) -> GradeItem:
    """For a grader of final answers, which reads only why there is no response."""
    kept = {ERROR: item.metadata[ERROR]} if ERROR in item.metadata else {}
    return item.model_copy(update={"metadata": kept})


def on_this_machine(items: Iterable[GradeItem], judging: Judging, machine: Machine) -> Graded:
    from tripos.judge.batch import grade_items
    from tripos.judge.registry import Registry

    endpoints, served = cache(machine.endpoints), set[str]()
    # The settings are slow to import, and only a user's own grader is named in them.
    registry = Registry("" if judging.judge in graders.BUILT_IN else machine.settings().graders)

    def made_ready(own: Judging) -> Judging:
        graders.check_settings(own.judge, registry.get(own.judge).traits, own)
        own = with_judge_model(own, endpoints)
        if names := set(own.judge_models) - served:
            models.enter_context(start_local_models(endpoints(), *sorted(names)))
            served.update(names)
        return own

    with ExitStack() as models:
        yield from grade_items(
            _with_graders(items, judging, made_ready),
            endpoints,
            registry=registry,
            settings=machine.settings,
            warn=warn,
            on_interrupt=_tell_of_stopping,
        )


def _with_graders(
    items: Iterable[GradeItem], judging: Judging, made_ready: Callable[[Judging], Judging]
) -> Iterator[tuple[GradeItem, Judging]]:
    """Unless the user names a grader, a row that calls for one gets it, and any other row gets the
    grader of the first rows."""
    rest = iter(items)
    first = list(islice(rest, _FIRST_ROWS))
    usual = graders.chosen(judging.judge, first)
    ready = {usual: made_ready(judging.model_copy(update={"judge": usual}))}
    has_model = bool(judging.judge_model or os.getenv("TRIPOS_JUDGE_MODEL"))
    for item in chain(first, rest):
        name = usual
        if judging.judge == graders.DEFAULT:
            name = graders.of_row(usual, item, has_model=has_model)
        if name not in ready:
            try:
                ready[name] = made_ready(_for_grader(judging, name))
            except InputError as error:
                raise InputError(f"Row {item.id!r} needs another grader. {error}") from None
        yield item, ready[name]


def _for_grader(judging: Judging, name: str) -> Judging:
    """The flags for a jury are meant for the file's other rows, if this grader asks no model."""
    unused = ("judge_model", "judge_samples", "jury") * (graders.BUILT_IN[name].model == "never")
    return Judging(**judging.model_dump(exclude_unset=True, exclude=set(unused)) | {"judge": name})


def _tell_of_stopping() -> None:
    say("Stopping: the rows in flight will be graded. Press Ctrl-C again to stop at once.")


def _show(graded: Graded) -> None:
    counts: Counter[str] = Counter()
    disagreements, scores = Disagreements(), Counter[float]()
    try:
        for item, verdict in graded:
            metadata, label = item.metadata, verdict.id
            _print(verdict, item)
            counts["failed" if ERROR in metadata else verdict.verdict] += 1
            if verdict.score is not None:
                scores[verdict.score] += 1
            label = f"{label}, epoch {metadata['epoch']}" if "epoch" in metadata else label
            disagreements.add(str(label), metadata, verdict.verdict, verdict.reason)
    except KeyboardInterrupt:
        say(f"Stopped after {count(counts.total(), 'row')}. The other rows have no verdict.")
        raise
    sys.stdout.buffer.flush()
    disagreements.tell("the output")
    tally = ", ".join(f"{counts[kind]:,} {kind}" for kind in ("correct", "incorrect", "undecided"))
    if counts["failed"]:
        tally += f", {counts['failed']:,} failed with no response to grade"
    say(f"{count(counts.total(), 'row')}: {tally}.")
    if scores.keys() - {0, 1}:
        mean = sum(score * rows for score, rows in scores.items()) / scores.total()
        say(f"With partial credit, the mean of the {scores.total():,} scores is {mean:.1%}.")


def _print(verdict: Verdict, item: GradeItem) -> None:
    line = verdict.model_dump() | ({"metadata": item.metadata} if item.metadata else {})
    sys.stdout.buffer.write(to_json(line) + b"\n")
    if verdict.decided_by not in ("rules", "exact"):  # It may be paid for, and slow to come.
        sys.stdout.buffer.flush()
