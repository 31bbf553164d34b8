"""Seeing a run to its end: its progress, Ctrl-C, and its reports."""

import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from tripos.client import reports
from tripos.client.progress import progress
from tripos.client.runs import RunCalls, Submission
from tripos.runtime.signals import Stopped, two_stage
from tripos.runtime.terminal import count, excerpt, say, warn
from tripos.schema.attempts import AttemptFilter
from tripos.schema.errors import TriposError
from tripos.schema.metadata import ERROR
from tripos.schema.summary import Summary

_VERBS = {"created": "Starting", "extended": "Extending", "rejudged": "Re-judging"}


class RunStopped(Stopped):
    """A second Ctrl-C, with the last that was seen of the run."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary


@contextmanager
def pausing(pause: Callable[[str], object]) -> Iterator[tuple[Future[str | None], list[int]]]:
    """While this lasts, the first Ctrl-C calls `pause` with the id that the future is given.

    Calls are paid for from the moment that the API has a request, which may be seconds before it
    answers with the id. So this begins before the request is sent. The list has the signals that
    came.
    """
    started: Future[str | None] = Future()

    def wind_down() -> None:
        say("Pausing: the chats in flight will finish. Press Ctrl-C again to stop at once.")
        try:
            if running := started.result():
                pause(running)
        except TriposError as error:
            warn(
                "The run could not be paused. Press Ctrl-C again to exit without pausing it. "
                f"{error}"
            )

    try:
        with two_stage(wind_down) as signals:
            yield started, signals
    finally:
        if not started.done():
            started.set_result(None)


def follow(
    client: RunCalls,
    start: Callable[[], Summary],
    home: Path | None,
    *,
    pass_on_signal: bool = False,
) -> Summary:
    """Start a run, and show progress until it is at rest. It leaves reports in `home`."""
    summary = None
    try:
        with pausing(client.pause) as (started, signals):
            summary = start()
            started.set_result(summary.id if summary.status == "running" else None)
            if home:
                reports.claim(home, summary)
            with progress() as update:
                for latest in client.events(summary.id):
                    update(summary := latest)
    except Stopped:
        if summary is None:
            raise
        say("Stopped. All that was finished is kept.")
        raise RunStopped(summary) from None
    if summary.counts.failed:
        _explain_failures(client, summary)
    if summary.settings.is_recorded and summary.status == "finished":
        from tripos.problems.disagreements import tell_of_run

        tell_of_run(summary.name, client.attempts(summary.id))
    if home and (written := reports.write(home, client, summary)):
        say(f"Reports are in {written}")
    if pass_on_signal and signals:
        signal.raise_signal(signals[0])
    return summary


def announce(submission: Submission, told: Sequence[str] = ()) -> Summary:
    """`told` are the warnings that reading the source has already given."""
    summary = submission.summary
    for text in summary.warnings:
        if text not in told:
            warn(text)
    counts = summary.counts
    size = f"{count(summary.problems, 'problem')}, {count(counts.total, 'attempt')}"
    if submission.outcome == "resumed" and summary.status == "finished":
        say(f"Run {summary.name} is already finished: {size}. Give a new --name to run it afresh.")
    else:
        to_go = f", {counts.pending:,} to go" if counts.pending < counts.total else ""
        say(f"{_VERBS.get(submission.outcome, 'Resuming')} run {summary.name}: {size}{to_go}.")
    if submission.changes:
        say(submission.changes)
    return summary


def tell_if_unfinished(summary: Summary) -> None:
    if summary.status != "finished":
        state = "stopped" if summary.status == "running" else summary.status
        left = count(summary.counts.pending, "attempt")
        say(f"Run {summary.name} is {state}, with {left} to go.")
        if summary.message:
            say(summary.message)


def _explain_failures(client: RunCalls, summary: Summary) -> None:
    failed = list(islice(client.attempts(summary.id, AttemptFilter(status="failed")), 1000))
    errors = Counter(excerpt(attempt.error or "", 300) for attempt in failed)
    say(f"{count(summary.counts.failed, 'attempt')} failed, which the accuracy leaves out:")
    for error, times in errors.most_common(3):
        say(f"  {times} x {error}")
    if not all(ERROR in attempt.metadata for attempt in failed):
        say("To try them again, give the same `tripos run` command, or `tripos retry`.")
