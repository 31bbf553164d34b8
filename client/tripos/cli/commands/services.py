"""`tripos serve`, `tripos worker` and `tripos status`."""

from typing import Annotated, Literal

import typer

from tripos.cli.commands import options


def serve(
    machine: options.Service,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Any but this machine's own needs TRIPOS_API_KEY."),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")
    ] = 8000,
) -> None:
    """Serve the API and the dashboard.

    Without TRIPOS_REDIS_URL, it runs a solver and a judge itself.
    """
    from tripos.cli import serving

    serving.serve(machine, host, port)


def worker(
    role: Annotated[Literal["solver", "judge"], typer.Argument(metavar="solver|judge")],
    machine: options.Service,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="Take this model's jobs and no other's. Repeatable."),
    ] = None,
) -> None:
    """Solve or judge the jobs in the Redis at TRIPOS_REDIS_URL."""
    from tripos.cli import serving

    serving.work(machine, role, only or [])


def status(json: options.Json = False, server: options.Server = None) -> None:
    """Show the workers and queues of --server or TRIPOS_REDIS_URL."""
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
