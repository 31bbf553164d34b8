"""`tripos run`."""

from typing import Annotated

import typer

from tripos.cli.commands import options


def run(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="The problems: a file, a folder, a name from `tripos datasets`, hf:ORG/NAME for "
            "a data set on the Hugging Face hub, or - for standard input.",
        ),
    ],
    chosen: options.RunOptions,
    machine: options.Workers,
    server: options.Server = None,
    detach: options.Detach = False,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Show the problems and the first request, and call no model."
        ),
    ] = False,
    json: options.Json = False,
) -> None:
    """Have a model solve problems, and print its score.

    \b
      tripos run demo -m qwen3 --base-url http://localhost:8080/v1
      tripos run aime25 -m gpt-4o-mini --repeat 8 --name first
      tripos run my_problems.csv -m MODEL --solver direct --dry-run

    Press Ctrl-C to pause: the chats in flight finish first. A second Ctrl-C stops at once. Give
    the same command again to resume the run.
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
