"""The list of commands."""

import sys
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from tripos.cli.commands import (
    analysis,
    control,
    errata,
    judging,
    problems,
    results,
    run,
    services,
    suite,
)
from tripos.runtime.terminal import say
from tripos.schema.errors import InputError, TriposError

_COMMANDS: list[Callable[..., None]] = [
    *(run.run, results.tabulate, results.export, results.compare, judging.grade, judging.rejudge),
    *(suite.suite, suite.table, analysis.problems),
    *(results.list_, control.pause, control.resume, control.retry, control.cancel, control.delete),
    *(problems.datasets, problems.clone, services.serve, services.worker, services.status),
]


class _Command(TyperCommand):
    """Typer groups flags under headings only in its boxed help, which takes thrice as long."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            heading = getattr(parameter, "rich_help_panel", None)
            if record := parameter.get_help_record(ctx):
                if parameter.param_type_name == "argument" and parameter.metavar:
                    record = parameter.metavar, record[1]  # Without Typer's `<list[str]>`.
                heading = heading or f"{parameter.param_type_name.title()}s"
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def execute(arguments: list[str]) -> None:
    """Do one command, and exit: 0 if done, 1 if it could not go on, 2 for bad usage or input."""
    try:
        _build(arguments)(arguments, prog_name="tripos")
    except (TriposError, OSError) as error:
        say(f"Error: {error}")
        refused = getattr(error, "status_code", None) in (400, 401, 403, 404, 413, 422)
        sys.exit(2 if refused or isinstance(error, InputError) else 1)


def _build(arguments: list[str]) -> typer.Typer:
    """Only the command that is named gets its flags, which keeps `tripos --help` quick."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        # Typer's own tracebacks can show local variables, and those hold keys.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(epilog="To see Tripos work, with no model or key: tripos suite demo")(_tripos)
    words = [word for word in arguments if not word.startswith("-")]
    _add(app, _COMMANDS, words[:1])
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help=errata.HELP)
    _add(group, errata.COMMANDS, words[1:2] if words[:1] == ["errata"] else [])
    app.add_typer(group, name="errata")
    return app


def _add(app: typer.Typer, commands: Iterable[Callable[..., None]], named: list[str]) -> None:
    for command in commands:
        if (name := command.__name__.rstrip("_")) in named:
            from tripos.cli.flags import expand

            app.command(name, cls=_Command)(expand(command))
        else:
            app.command(name, help=command.__doc__)(lambda: None)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tripos {version('tripos')}")
        raise typer.Exit


def _tripos(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Measure how well a model or an agent does mathematics."""
