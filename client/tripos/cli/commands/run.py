"""`tripos run`."""

import os
from typing import Annotated

import typer

from tripos.cli.commands import options

# The tiny model writes 5 tokens a second on two cores, and repeats itself until it is stopped.
_TINY_DEMO = {"max_turns": 1, "max_tokens": 128}


def run(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="A file, a folder, - for standard input, a data set's name, or hf:ORG/NAME.",
        ),
    ],
    chosen: options.RunOptions,
    machine: options.Workers,
    server: options.Server = None,
    detach: options.Detach = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be run, and stop.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Solve, judge and tabulate.

    The same command again resumes the run. Ctrl-C lets the chats in flight finish; a second one
    stops at once.
    """
    from tripos.cli import flags, follow, starting
    from tripos.problems import Selection, load_source
    from tripos.runtime.terminal import warn
    from tripos.schema.requests import RunRequest
    from tripos.schema.settings import FileOptions

    if len(sources) > 1:
        raise flags.not_one_run([chosen.model or "MODEL"], sources)
    source, model = sources[0], chosen.model
    machine.check(server, detach)
    settings = chosen.model_dump(exclude_unset=True)
    reading = {name: settings.pop(name) for name in FileOptions.model_fields if name in settings}
    filters = {name: settings.pop(name, ()) for name in ("subjects", "levels", "ids")}
    selection = Selection(**filters, subsample=chosen.subsample, seed=chosen.seed, model=model)
    loaded = load_source(
        source, **reading, warn=warn, skip_bad=chosen.skip_bad, selection=selection
    )
    settings = loaded.completed(settings, warn)
    is_tiny_demo = source == "demo" and (model or os.getenv("TRIPOS_MODEL")) == "local"
    if is_tiny_demo and machine.endpoints().must_be_started("local"):
        settings = _TINY_DEMO | settings
    request = flags.build(
        RunRequest, **settings, problems=loaded.problems, source=loaded.name, resume=True
    )
    if dry_run:
        from tripos.cli.dry_run import rehearse

        rehearse(request, machine, server, as_json=json, source=loaded)
        return
    if server:
        summary = starting.on_server(request, server, detach=detach)
    else:
        summary = starting.on_this_machine(request, machine)
    follow.conclude(summary, as_json=json, expect_end=not detach, gated=True)
