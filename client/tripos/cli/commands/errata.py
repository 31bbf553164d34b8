"""`tripos errata`, and its commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tripos.cli.commands import options

if TYPE_CHECKING:
    from tripos.client import Client
    from tripos.schema.errata import ErrataChange

HELP = "Correct a benchmark's problem in every run that has it."


def add(
    run: options.Run,
    problem_id: Annotated[
        str, typer.Argument(metavar="PROBLEM_ID", help="The problem's id in that run.")
    ],
    machine: options.Workers,
    answer: Annotated[str | None, typer.Option(metavar="TEXT", help="The right reference.")] = None,
    drop: Annotated[
        bool, typer.Option("--drop", help="Leave the problem out of every score.")
    ] = False,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the problem is wrong.")] = "",
    server: options.Server = None,
) -> None:
    """Correct a problem's reference, or drop the problem.

    \b
      tripos errata add first 17 --answer 694
      tripos errata add first 23 --drop --reason "A condition is missing."

    Such a correction is called an erratum. It applies to every run that has the same problem,
    now or later. Stored responses are graded again, and nothing is solved again.
    """
    from tripos.cli import lookup
    from tripos.schema.errors import InputError

    if bool(answer and answer.strip()) == drop:
        raise InputError("Give either the right reference as --answer, or --drop.")
    machine.check(server)
    with lookup.find(run, server, machine) as (client, summary, _):
        change = client.add_erratum(summary.id, problem_id, answer=answer, drop=drop, reason=reason)
        _conclude(client, change, "Added")


def list_(json: options.Json = False, server: options.Server = None) -> None:
    """List the errata: corrected references and dropped problems."""
    from tripos.cli import lookup
    from tripos.cli.views.table import show_table
    from tripos.cli.views.text import show_json
    from tripos.runtime.terminal import excerpt, say
    from tripos.schema.errata import Errata

    errata = lookup.every_erratum(server)
    if json:
        return show_json(Errata(errata=errata).model_dump_json(indent=2))
    if not errata:
        return say("There are no errata.")
    header = ("Id", "Benchmark", "Problem", "Was", "Is", "Reason")
    rows = [
        (e.id, e.source or "", e.problem_id, excerpt(e.was, 40), e.answer or "dropped", e.reason)
        for e in errata
    ]
    show_table(header, rows, left=range(len(header)))


def remove(
    which: Annotated[
        str, typer.Argument(metavar="ID|RUN", help="An id from `tripos errata list`, or a run.")
    ],
    machine: options.Workers,
    problem_id: Annotated[
        str | None, typer.Argument(metavar="PROBLEM_ID", help="The problem's id in RUN.")
    ] = None,
    server: options.Server = None,
) -> None:
    """Undo an erratum, in every run.

    \b
      tripos errata remove first 17
    """
    from tripos.cli import lookup
    from tripos.schema.errors import InputError

    machine.check(server)
    if problem_id is None:
        with lookup.connect(server, machine) as client:
            return _conclude(client, client.remove_erratum(which), "Removed")
    with lookup.find(which, server, machine) as (client, summary, _):
        if not (found := [e for e in client.errata(summary.id) if e.problem_id == problem_id]):
            raise InputError(f"No erratum applies to problem {problem_id} of run {summary.name}.")
        _conclude(client, client.remove_erratum(found[0].id), "Removed")


def export(server: options.Server = None) -> None:
    """Print the errata as JSON, for `tripos errata import`.

    \b
      tripos errata export > errata.json
    """
    list_(json=True, server=server)


def import_(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A file from `tripos errata export`.")
    ],
    machine: options.Workers,
    server: options.Server = None,
) -> None:
    """Add the errata of a file, and apply them to every run.

    \b
      tripos errata import errata.json
    """
    from pydantic import ValidationError

    from tripos.cli import lookup
    from tripos.runtime.text import read_text
    from tripos.schema.errata import Errata
    from tripos.schema.errors import InputError

    machine.check(server)
    try:
        errata = Errata.model_validate_json(read_text(file)).errata
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"])
        raise InputError(f"{file} is not a file of errata: {where}{first['msg']}.") from None
    with lookup.connect(server, machine) as client:
        _conclude(client, client.import_errata(errata), "Imported")


COMMANDS = (add, list_, remove, export, import_)


def _conclude(client: "Client", change: "ErrataChange", verb: str) -> None:
    """Wait for the new grades, and show each run's score."""
    from tripos.cli.views.table import show_table
    from tripos.client import AttemptFilter
    from tripos.runtime.terminal import count, percent, say

    what = "erratum" if len(change.errata) == 1 else "errata"
    say(f"{verb} {len(change.errata):,} {what}, for {count(len(change.runs), 'stored run')}.")
    rows, ungraded = [], False
    for run in change.runs:
        # A run that is still solving is not waited for beyond its new grades.
        waiting = AttemptFilter(status="judging")
        graded = any(not any(client.attempts(run, waiting)) for _ in client.events(run))
        summary = client.summary(run)
        if not graded:
            ungraded = True
            say(f"Run {summary.name} is not graded again yet. {summary.message or ''}".strip())
        rows.append((summary.name, f"{summary.problems:,}", percent(summary.accuracy)))
    if rows:
        show_table(("Run", "Problems", "Accuracy"), rows)
    if ungraded:
        raise typer.Exit(1)
