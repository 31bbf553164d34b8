"""`tripos grade` and `tripos rejudge`."""

from functools import partial
from typing import Annotated

import typer

from tripos.cli.commands import options


def grade(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="A file with an `answer` and a `response` in each row, another harness's log, or "
            "- for standard input.",
        ),
    ],
    reading: options.FileOptions,
    judging: options.Judging,
    machine: options.Workers,
    server: options.Server = None,
) -> None:
    """Grade a file of responses, and print each row's verdict.

    \b
      tripos grade responses.jsonl > verdicts.jsonl
      tripos grade log.eval
      tripos grade math-500 --responses outputs.jsonl

    Each verdict is one line of JSON, and nothing is stored. To get a stored run with a score and
    an interval, give the same file to `tripos run`.
    """
    from tripos.cli import grading
    from tripos.problems import load_grade_items
    from tripos.runtime.terminal import warn
    from tripos.schema.errors import InputError

    machine.check(server)
    if machine.batch:
        raise InputError(
            "`tripos grade` stores nothing, so it cannot wait for a provider's batch API. Use "
            "`tripos run FILE --batch`, which grades the same responses."
        )
    how = reading.model_dump(exclude_unset=True)
    items = load_grade_items(file, **how, warn=warn, settings=judging.model_dump())
    grading.grade(items, judging, machine, server)


def rejudge(
    run: options.Run,
    judging: options.Judging,
    machine: options.Workers,
    json: options.Json = False,
    server: options.Server = None,
    detach: options.Detach = False,
) -> None:
    """Grade a run's responses again, and show what changed.

    \b
      tripos rejudge first --strict
      tripos rejudge first --judge-model qwen3

    Nothing is solved again, and the earlier verdicts are kept. If you give none of the flags
    under Judging, the run keeps its settings for judging. If you give any, the others go back to
    their defaults.
    """
    from tripos.cli import ending, lookup
    from tripos.cli.views.changes import show_changes
    from tripos.client import AttemptFilter, Judging
    from tripos.client.following import follow

    machine.check(server, detach)
    with ending.if_stopped(as_json=json), lookup.find(run, server, machine) as found:
        client, summary, home = found
        if not judging.model_fields_set:
            judging = Judging(**summary.settings.model_dump(include=set(Judging.model_fields)))
        start = partial(client.rejudge, summary.id, judging)
        summary = start() if detach else follow(client, start, home)
        if not detach and not json:
            changed = client.attempts(summary.id, AttemptFilter(only="changed"))
            show_changes(summary.changed, changed)
        # A run that was paused before stays so, and that is no failure of the re-judging.
        waiting = any(client.attempts(summary.id, AttemptFilter(status="judging")))
        expect_end = not detach and (waiting or summary.status == "finished")
    ending.conclude(summary, as_json=json, expect_end=expect_end)
