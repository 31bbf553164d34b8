"""What a command that has worked on a run prints at its end, and exits with."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from tripos.cli.views.summary import show_summary
from tripos.cli.views.text import show_json
from tripos.client import Summary
from tripos.client.following import RunStopped, tell_if_unfinished
from tripos.runtime.terminal import count, say
from tripos.schema.summary import SETTLED, exit_code


@contextmanager
def if_stopped(*, as_json: bool) -> Iterator[None]:
    """After a second Ctrl-C, conclude with what was last seen of the run."""
    try:
        yield
    except RunStopped as stopped:
        conclude(stopped.summary, as_json=as_json)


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
            say(
                f"The comparison was settled early, with {left} not needed. `tripos resume "
                f"{summary.name}` runs them."
            )
        code = exit_code(gate.outcome, gate.incomplete, gate.unsettled)
        if (stopped or gated) and code and summary.settings.max_drop is not None:
            raise typer.Exit(code)
        if stopped:
            raise typer.Exit(1 if summary.counts.failed else 0)
    if unfinished and not expect_end:
        left = count(summary.counts.pending, "attempt")
        say(f"Run {summary.name} is {summary.status}, with {left} to go.")
    elif unfinished:
        tell_if_unfinished(summary)
        say("To go on, give the same `tripos run` command again, or `tripos resume`.")
    if expect_end and (unfinished or summary.counts.failed):
        raise typer.Exit(1)
