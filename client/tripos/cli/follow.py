"""Watching a run to its end, and what the command then says and exits with."""

from collections import Counter
from itertools import islice
from pathlib import Path

import typer

from tripos.cli.signals import two_stage
from tripos.cli.views import disagreements
from tripos.cli.views.progress import progress
from tripos.cli.views.summary import show_summary
from tripos.cli.views.text import count, excerpt, say, show_json, warn
from tripos.client import AttemptFilter, Client, Summary, TriposError
from tripos.local import folder
from tripos.schema.summary import SETTLED

REGRESSION = 3


def follow(client: Client, summary: Summary, home: Path | None = None) -> Summary:
    """Show progress until the run is at rest. A local run then leaves reports in `home`."""
    run = summary.id

    def pause() -> None:
        say("Pausing: the chats in flight will finish. Press Ctrl-C again to stop at once.")
        try:
            client.pause(run)
        except TriposError as error:
            warn(f"The run could not be paused, and Ctrl-C again leaves it as it is. {error}")

    try:
        with two_stage(pause), progress() as update:
            for summary in client.events(run):
                update(summary)
    except KeyboardInterrupt:
        say("Stopped. All that was finished is kept.")
        return summary
    if summary.counts.failed:
        _explain_failures(client, summary)
    if summary.settings.is_recorded and summary.status == "finished":
        disagreements.tell_of_run(summary.name, client.attempts(run))
    if home and (written := folder.write_reports(home, client, summary)):
        say(f"Reports are in {written}")
    return summary


def conclude(
    summary: Summary, *, as_json: bool, expect_end: bool = True, gated: bool = False
) -> None:
    """Print the summary. If the run was expected to end, exit with 1 unless it ended well,
    and with 3 if its gate stopped it as worse, or the command is `gated` and it ended worse."""
    if as_json:
        show_json(summary.model_dump_json(indent=2))
    else:
        show_summary(summary.model_copy(update={"message": None}))
    unfinished = summary.status != "finished"
    if expect_end and (gate := summary.gate) and gate.outcome != "open":
        stopped = summary.status == "paused" and summary.message == SETTLED
        if stopped:
            left = count(summary.counts.pending, "attempt")
            say(f"Stopped with {left} not needed. `tripos resume {summary.name}` runs them.")
        if (stopped or gated) and gate.outcome == "worse" and summary.settings.max_drop is not None:
            raise typer.Exit(REGRESSION)
        if stopped:
            raise typer.Exit(1 if summary.counts.failed else 0)
    if unfinished:
        state = "stopped" if expect_end and summary.status == "running" else summary.status
        say(
            f"Run {summary.name} is {state}, with {count(summary.counts.pending, 'attempt')} to go."
        )
    if unfinished and expect_end:
        if summary.message:
            say(summary.message)
        say("The same `tripos run`, or `tripos resume`, goes on from here.")
    if expect_end and (unfinished or summary.counts.failed):
        raise typer.Exit(1)


def _explain_failures(client: Client, summary: Summary) -> None:
    failed = islice(client.attempts(summary.id, AttemptFilter(status="failed")), 1000)
    errors = Counter(excerpt(attempt.error or "", 300) for attempt in failed)
    say(f"{count(summary.counts.failed, 'attempt')} failed, which the accuracy leaves out:")
    for error, times in errors.most_common(3):
        say(f"  {times} x {error}")
    say("The same `tripos run`, or `tripos retry`, tries them again.")
