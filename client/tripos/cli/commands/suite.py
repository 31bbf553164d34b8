"""`tripos suite` and `tripos table`."""

from typing import Annotated, Literal

import typer

from tripos.cli.commands import options

Format = Annotated[
    Literal["text", "markdown", "latex", "csv", "json"],
    typer.Option(help="How to print the table."),
]
Metric = Annotated[
    str,
    typer.Option(
        metavar="NAME", help="accuracy, pass@8 or maj@8; pass@k and maj@k use each run's repeats."
    ),
]
Usage = Annotated[
    bool, typer.Option("--usage", "--cost", "--tokens", help="Also show tokens and cost.")
]
Tags = Annotated[
    list[str] | None,
    typer.Option("--tag", metavar="KEY[=VALUE]", help="Only runs with this tag. Repeatable."),
]


def suite(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A suite file, or demo, which needs no model.")
    ],
    budget: options.Budget,
    machine: options.Workers,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the cells and what is stored, and stop.")
    ] = False,
    json: options.Json = False,
    format: Format = "text",
    metric: Metric = "accuracy",
    usage: Usage = False,
    server: options.Server = None,
    detach: options.Detach = False,
) -> None:
    """Run every model on every benchmark, and print the table.

    Each cell is an ordinary run. The same command again resumes, and pays only for what is new.
    A budget covers all cells together.
    """
    from tripos.cli.suites import running
    from tripos.cli.suites.showing import Look

    machine.check(server, detach)
    look = Look.of(format, json, metric, usage)
    loaded = running.read(file, budget)
    if dry_run:
        running.rehearse(loaded.request, machine, server, look)
    else:
        running.run(loaded, machine, server, look, detach=detach)


def table(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="SUITE | RUN...", help="Names, ids or folders of results."),
    ] = None,
    tags: Tags = None,
    format: Format = "text",
    json: options.Json = False,
    metric: Metric = "accuracy",
    usage: Usage = False,
    server: options.Server = None,
) -> None:
    """Print the table of a suite, of some runs, or of all runs with a tag."""
    from tripos.cli.suites import finding
    from tripos.cli.suites.showing import Look

    look = Look.of(format, json, metric, usage)
    look.show(finding.table(names or [], tags or [], metric, server))
