"""Pausing, resuming, retrying, cancelling and deleting a run."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from tripos.cli.commands import options

if TYPE_CHECKING:
    from tripos.client import Summary


def pause(run: options.Run, json: options.Json = False, server: options.Server = None) -> None:
    """Pause a run.

    \b
      tripos pause first

    The chats in flight finish, and no new attempt starts. `tripos resume` goes on with the run.
    """
    from tripos.cli import lookup
    from tripos.cli.views.listings import show_state

    with lookup.find(run, server) as (client, summary, _):
        show_state(client.pause(summary.id), as_json=json)


def cancel(
    run: options.Run,
    machine: options.Workers,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Stop a run, and keep what is done.

    \b
      tripos cancel first

    If the run has calls waiting at a provider's batch API, they are cancelled too. For that,
    give the same key and address as you gave the run.
    """
    from tripos.cli import lookup
    from tripos.cli.views.listings import show_state
    from tripos.runtime.terminal import count, say

    machine.check(server, False)
    with lookup.find(run, server, machine) as (client, summary, _):
        if (summary := client.cancel(summary.id)).calls_in_batches:
            say(f"Waiting for the provider to stop {count(summary.calls_in_batches, 'call')}.")
            summary = client.wait(summary.id)
        show_state(summary, as_json=json)


def resume(
    run: options.Run,
    budget: options.Budget,
    machine: options.Workers,
    json: options.Json = False,
    server: options.Server = None,
    detach: options.Detach = False,
) -> None:
    """Go on with a run that was paused, cancelled or interrupted.

    \b
      tripos resume first
      tripos resume first --cost-budget 20

    A run stores no address or key, so give the same --base-url or variables as before. If the
    model has moved to another address, resuming the run tells Tripos that it is still the same
    model.
    """
    from tripos.cli import ending, lookup
    from tripos.client.following import follow

    machine.check(server, detach)
    with ending.if_stopped(as_json=json), lookup.find(run, server, machine) as found:
        client, summary, home = found
        if summary.status != "finished":
            client.prepare_to_resume(summary)

        def start() -> "Summary":
            if found.summary.status == "finished":
                has_address = any(way.served and way.served.address for way in summary.provenance)
                return client.resume(summary.id) if has_address else found.summary
            return client.resume(found.summary.id, budget if budget.model_fields_set else None)

        summary = start() if detach else follow(client, start, home)
    ending.conclude(summary, as_json=json, expect_end=not detach)


def retry(
    run: options.Run,
    machine: options.Workers,
    json: options.Json = False,
    server: options.Server = None,
    detach: options.Detach = False,
) -> None:
    """Try a run's failed attempts again.

    \b
      tripos retry first

    An attempt is failed when a server, the sandbox or a grader broke. A wrong answer is not
    tried again. Give the same --base-url or variables as you gave the run.
    """
    from tripos.cli import ending, lookup
    from tripos.client.following import follow
    from tripos.runtime.terminal import count, say

    machine.check(server, detach)
    with ending.if_stopped(as_json=json), lookup.find(run, server, machine) as found:
        client, summary, home = found
        say(f"Run {summary.name} has {count(summary.counts.failed, 'failed attempt')} to retry.")
        if summary.counts.failed:
            client.prepare_to_resume(summary)
            start = partial(client.retry, summary.id)
            summary = start() if detach else follow(client, start, home)
    ending.conclude(summary, as_json=json, expect_end=not detach)


def delete(
    run: options.Run,
    yes: Annotated[bool, typer.Option("-y", "--yes", help="Do not ask for confirmation.")] = False,
    server: options.Server = None,
) -> None:
    """Delete a run, with its attempts and reports.

    \b
      tripos delete first

    This cannot be undone.
    """
    from tripos.cli import lookup
    from tripos.runtime.terminal import count, say

    with lookup.find(run, server) as found:
        client, summary, _ = found
        what = f"run {summary.name} and its {count(summary.counts.total, 'attempt')}"
        if not yes and sys.stdin.isatty():
            typer.confirm(f"Delete {what}?", abort=True, err=True)
        client.delete(summary.id)
    say(f"Deleted {what}.")
