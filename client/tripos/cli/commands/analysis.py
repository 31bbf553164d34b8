"""Looking into a run's mistakes."""

from typing import Annotated, Literal

import typer

from tripos.cli.commands import options


def problems(
    run: options.Run,
    only: Annotated[
        Literal["never_solved", "always_solved", "unstable", "suspect"] | None,
        typer.Option(
            help="Show only these problems. unstable: solved in some attempts but not all. "
            "suspect: most attempts agree on an answer that is judged wrong."
        ),
    ] = None,
    sort: Annotated[
        Literal["position", "hardest", "easiest"] | None,
        typer.Option(help="Sort by position in the source, or by pass rate."),
    ] = None,
    subject: Annotated[str | None, typer.Option(metavar="NAME", help="Only this subject.")] = None,
    level: Annotated[int | None, typer.Option(metavar="N", help="Only this level.")] = None,
    search: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Only problems whose text or id holds this phrase."),
    ] = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Show each problem's pass rate and answers.

    \b
      tripos problems first --sort hardest
      tripos problems first --only suspect

    A reference is marked as suspect when most attempts agree on a different answer. If the
    reference is wrong, correct it with `tripos errata add`.
    """
    from tripos.cli import flags, lookup
    from tripos.cli.views.analysis import show_problems
    from tripos.client import ProblemFilter

    where = flags.build(
        ProblemFilter, only=only, sort=sort, subject=subject, level=level, search=search
    )
    with lookup.find(run, server) as (client, summary, _):
        rows = list(client.problems(summary.id, where))
    show_problems(rows, as_json=json)
