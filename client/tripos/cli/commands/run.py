"""`tripos run`."""

from typing import Annotated

import typer

from tripos.cli.commands import options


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
    from tripos.cli import ending, flags, lookup
    from tripos.client.following import announce, follow
    from tripos.client.sources import request_for

    if len(sources) > 1:
        raise flags.not_one_run([chosen.model or "MODEL"], sources)
    machine.check(server, detach)
    defaults = {} if server else machine.defaults_for(sources[0], chosen.model)
    request, source = request_for(sources[0], chosen, defaults)
    if dry_run:
        from tripos.cli.dry_run import rehearse

        rehearse(request, machine, server, as_json=json, source=source)
        return
    with ending.if_stopped(as_json=json), lookup.connect(server, machine) as client:
        request = client.prepare(request)
        if detach:
            summary = announce(client.submit(request), request.doubts)
        else:
            summary = follow(
                client, lambda: announce(client.submit(request), request.doubts), client.home
            )
    ending.conclude(summary, as_json=json, expect_end=not detach, gated=True)
