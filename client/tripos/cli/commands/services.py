"""`tripos serve`, `tripos worker` and `tripos status`."""

from typing import Annotated, Literal

import typer

from tripos.cli.commands import options


def serve(
    machine: options.Service,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            help="The address to listen on. To let other machines in, also set TRIPOS_API_KEY.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, max=65535, help="The port to listen on. 0 picks a free port."
        ),
    ] = 8000,
) -> None:
    """Serve the API and the dashboard.

    \b
      tripos serve
      TRIPOS_API_KEY=... tripos serve --host 0.0.0.0

    The server solves and judges runs itself. If TRIPOS_REDIS_URL is set, it leaves that work to
    the processes that you start with `tripos worker`.
    """
    from tripos.cli import serving

    serving.serve(machine, host, port)


def worker(
    role: Annotated[
        Literal["solver", "judge"],
        typer.Argument(metavar="solver|judge", help="Which kind of worker to start."),
    ],
    machine: options.Service,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="Take only the jobs for this model. Repeatable."),
    ] = None,
) -> None:
    """Start a solver or judge worker that takes jobs from Redis.

    \b
      export TRIPOS_REDIS_URL=redis://127.0.0.1:6379
      tripos worker solver --base-url http://localhost:8080/v1
      tripos worker judge

    The jobs come from a `tripos serve` that has the same TRIPOS_REDIS_URL.
    """
    from tripos.cli import serving

    serving.work(machine, role, only or [])


def status(json: options.Json = False, server: options.Server = None) -> None:
    """Show a server's workers and queues.

    \b
      tripos status --server http://localhost:8000

    Without --server, the command asks the Redis at TRIPOS_REDIS_URL. To see your runs, use
    `tripos list`.
    """
    from tripos.cli import lookup, serving
    from tripos.cli.views import listings, text

    state = serving.status(server)
    if json:
        text.show_json(state.model_dump_json(indent=2))
        return
    listings.show_status(state)
    for summary in lookup.every_run(server):
        if summary.status == "running":
            listings.show_state(summary)
