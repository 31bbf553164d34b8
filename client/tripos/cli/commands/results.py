"""The commands that only look at results. They start no worker and make no folder."""

from typing import Annotated, Literal

import typer

from tripos.cli.commands import options
from tripos.cli.commands.suite import Tags
from tripos.runtime.terminal import warn
from tripos.schema.errors import InputError


def tabulate(
    run: options.Run,
    csv: Annotated[
        bool, typer.Option("-c", "--csv", help="Print only the result of each attempt, as CSV.")
    ] = False,
    grid: Annotated[
        bool, typer.Option("--grid", help="Also show the result of each attempt.")
    ] = False,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Show a run's score.

    \b
      tripos tabulate first
      tripos tabulate Results/first --json

    RUN may also be a results folder that AutoGenBench wrote. To put several runs in one table,
    use `tripos table`.
    """
    if csv + grid + json > 1:
        raise InputError("Choose one of --csv, --grid and --json.")

    from tripos.cli import lookup
    from tripos.cli.views import grids, text
    from tripos.cli.views.summary import show_summary
    from tripos.client import reports

    try:
        with lookup.find(run, server) as (client, summary, _):
            trials = grids.of_attempts(client.attempts(summary.id)) if csv or grid else {}
    except lookup.LoneReports as lone:
        summary, attempts = reports.read(lone.path)
        trials = grids.of_attempts(attempts) if csv or grid else {}
    except lookup.ForeignFolder as foreign:
        from tripos.cli.views.old_results import show_old_results

        show_old_results(foreign.path, as_csv=csv, as_json=json)
        return
    if json:
        text.show_json(summary.model_dump_json(indent=2))
    elif csv:
        grids.show_csv(trials)
    else:
        if grid:
            grids.show_grid(trials)
            text.show()
        show_summary(summary)


def export(
    run: options.Run,
    format: Annotated[
        Literal["jsonl", "csv", "labels", "chat", "problems", "inspect"],
        typer.Option(
            help="jsonl, csv: a row for each attempt. labels: the attempts that a person "
            "reviewed, for testing a judge. chat: training data, made of the correct transcripts "
            "that were not cut off, without duplicates. problems: a file of problems for `tripos "
            "run`. inspect: a JSON log for Inspect AI."
        ),
    ] = "jsonl",
    transcripts: Annotated[bool, typer.Option(help="Include each attempt's messages.")] = True,
    status: Annotated[
        Literal["pending", "solving", "judging", "judged", "failed"] | None,
        typer.Option(help="Only attempts with this status."),
    ] = None,
    verdict: Annotated[
        Literal["correct", "incorrect", "undecided"] | None,
        typer.Option(help="Only attempts with this verdict."),
    ] = None,
    only: Annotated[
        Literal["to_review", "reviewed", "changed"] | None,
        typer.Option(
            help="Only attempts that wait for review, that a person reviewed, or whose verdict "
            "the latest re-judging changed."
        ),
    ] = None,
    subject: Annotated[str | None, typer.Option(metavar="NAME", help="Only this subject.")] = None,
    level: Annotated[int | None, typer.Option(metavar="N", help="Only this level.")] = None,
    problem_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Only this problem.")
    ] = None,
    search: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Only attempts that hold this phrase.")
    ] = None,
    min_pass_rate: Annotated[
        float | None,
        typer.Option(metavar="X", help="Only problems with at least this pass rate, from 0 to 1."),
    ] = None,
    max_pass_rate: Annotated[
        float | None, typer.Option(metavar="X", help="Only problems with at most this pass rate.")
    ] = None,
    per_problem: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="At most N attempts of each problem.")
    ] = None,
    server: options.Server = None,
) -> None:
    """Print a run's attempts, as a table or as training data.

    \b
      tripos export first --format csv > attempts.csv
      tripos export first --verdict incorrect --subject Algebra
      tripos export first --format chat --per-problem 2 > train.jsonl
    """
    from tripos.cli import flags, lookup
    from tripos.cli.views.text import write
    from tripos.client import AttemptFilter

    where = flags.build(
        AttemptFilter,
        status=status,
        verdict=verdict,
        only=only,
        subject=subject,
        level=level,
        problem_id=problem_id,
        search=search,
        min_pass_rate=min_pass_rate,
        max_pass_rate=max_pass_rate,
    )
    with lookup.find(run, server) as (client, summary, _):
        write(
            client.export(
                summary.id, where, format=format, transcripts=transcripts, per_problem=per_problem
            )
        )


def compare(
    a: Annotated[
        str,
        typer.Argument(
            metavar="A", help="The baseline: a run, or a run's folder from another machine."
        ),
    ],
    b: Annotated[str, typer.Argument(metavar="B", help="The run to compare with A.")],
    suite: Annotated[
        str | None,
        typer.Option(
            "--suite",
            metavar="SUITE",
            help="Compare two rows of this suite. A and B are then their labels.",
        ),
    ] = None,
    pair_by: Annotated[
        Literal["text", "id"],
        typer.Option(
            help="Whether to match the runs' problems by their text or by their ids. Use id to "
            "compare a benchmark with a reworded copy."
        ),
    ] = "text",
    max_drop: options.MaxDrop = None,
    unsettled: Annotated[
        Literal["pass", "fail"],
        typer.Option(
            help="What to do if --max-drop can be neither shown nor ruled out: pass exits with 0, "
            "and fail exits with 3."
        ),
    ] = "pass",
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Say whether run B is better than run A, beyond noise.

    \b
      tripos compare first second
      tripos compare first second --max-drop 2
      tripos compare base tuned --suite release

    Only the problems that both runs have scored are compared. If the difference could be noise,
    the command says how many more repeats or problems would settle the question.
    """
    if max_drop is not None and not 0 <= max_drop < 100:
        raise InputError(f"--max-drop is in points, from 0 to under 100, not {max_drop:g}.")
    if unsettled == "fail" and max_drop is None:
        raise InputError("--unsettled fail needs the drop that is allowed: --max-drop POINTS.")

    from tripos.cli import comparing
    from tripos.cli.suites import finding
    from tripos.cli.views import text
    from tripos.cli.views.changes import show_comparison
    from tripos.schema.comparison import Comparing
    from tripos.schema.summary import exit_code

    how = Comparing(pair_by=pair_by, max_drop=max_drop)
    if suite is None:
        comparison = comparing.runs(a, b, how, server)
    else:
        comparison = finding.rows(suite, a, b, how, server)
    for warning in comparison.warnings:
        warn(warning)
    if json:
        text.show_json(comparison.model_dump_json(indent=2))
    else:
        show_comparison(comparison)
    if comparison.outcome:
        raise typer.Exit(exit_code(comparison.outcome, comparison.incomplete, unsettled))


def list_(tags: Tags = None, json: options.Json = False, server: options.Server = None) -> None:
    """List the runs, newest first.

    \b
      tripos list
      tripos list --tag step=200
    """
    from tripos.cli import lookup
    from tripos.cli.views import listings, text

    runs = lookup.every_run(server, tags or ())
    if json:
        text.show_records(runs)
    else:
        listings.show_runs(runs, filtered=bool(tags))
