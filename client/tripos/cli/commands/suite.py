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
        metavar="NAME",
        help="The figure in each cell, such as accuracy, pass@8 or maj@8. In pass@k and maj@k, "
        "the letter k stands for each run's number of repeats.",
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
        str,
        typer.Argument(
            metavar="FILE",
            help="A suite's YAML file, or the word demo for a suite that needs no model.",
        ),
    ],
    budget: options.Budget,
    machine: options.Workers,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run",
            help="Show what would be run and what is already stored, and call no model.",
        ),
    ] = False,
    json: options.Json = False,
    format: Format = "text",
    metric: Metric = "accuracy",
    usage: Usage = False,
    server: options.Server = None,
    detach: options.Detach = False,
) -> None:
    """Run several models on several benchmarks, and print the table.

    \b
      tripos suite demo
      tripos suite release.yaml --base-url http://localhost:8080/v1

    A small release.yaml:

    \b
      models: [base, policy]
      benchmarks: [math-500, {source: aime25, repeat: 32}]

    Each cell of the table is an ordinary run. Give the same command again to resume: you pay
    only for what is new. A budget covers all cells together.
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
        typer.Argument(
            metavar="SUITE | RUN...",
            help="One suite or several runs, each as a name, an id or a folder.",
        ),
    ] = None,
    tags: Tags = None,
    format: Format = "text",
    json: options.Json = False,
    metric: Metric = "accuracy",
    usage: Usage = False,
    server: options.Server = None,
) -> None:
    """Print a table of scores, by model and benchmark.

    \b
      tripos table release --format latex    # a suite
      tripos table first second              # some runs
      tripos table --tag step                # all runs that have a tag
    """
    from tripos.cli.suites import finding
    from tripos.cli.suites.showing import Look

    look = Look.of(format, json, metric, usage)
    look.show(finding.table(names or [], tags or [], metric, server))
