"""`tripos datasets` and `tripos clone`."""

from typing import Annotated

import typer

from tripos.cli.commands import options
from tripos.runtime.terminal import say, warn
from tripos.schema.errors import InputError


def datasets(json: options.Json = False, server: options.Server = None) -> None:
    """List the data sets that can be run by name.

    \b
      tripos datasets
      tripos run math-500 -m MODEL
    """
    from tripos.cli.views import table, text

    if server:
        from tripos.client import Client

        with Client(server) as client:
            known = client.datasets()
    else:
        from tripos import problems

        known = problems.datasets()
    if json:
        text.show_records(known)
        return
    rows = [[d.name, f"{d.problems:,}", str(d.repeat), d.description] for d in known]
    table.show_table(["Name", "Problems", "Repeats", "Description"], rows, left=(0, 3))
    say("--json adds the source, revision, grader, kind of answer, licence and citation.")
    say("For any other data set on the Hugging Face hub: tripos run hf:ORG/NAME --split SPLIT")


def clone(
    scenario: Annotated[str, typer.Argument(metavar="MATH", help="MATH is the only choice.")],
    filters: options.Filters,
    everything: Annotated[
        bool,
        typer.Option("--all", help="Write all 5,000 test problems, not only AutoGenBench's 17."),
    ] = False,
    source: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="PATH", help="Read a local copy of MATH, and download nothing."
        ),
    ] = None,
) -> None:
    """Write MATH problems to a file of AutoGenBench tasks.

    \b
      tripos clone MATH
      tripos run Tasks/math_two_agents.jsonl -m MODEL

    This is for people who come from AutoGenBench. `tripos run math` needs no such file.
    """
    if scenario.upper() != "MATH":
        raise InputError(f"Only MATH can be cloned, not {scenario!r}. See `tripos datasets`.")

    from tripos.problems import autogenbench
    from tripos.runtime.terminal import count

    written = autogenbench.clone(
        source=source,
        everything=everything,
        **filters.model_dump(exclude_unset=True),
        warn=warn,
    )
    file = autogenbench.TASKS_FILE
    say(f"Wrote {count(written, 'task')} to {file}. Next: tripos run {file}")
