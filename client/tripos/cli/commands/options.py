"""The flags that several commands share."""

from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

if TYPE_CHECKING:
    from tripos.local.machine import Machine
    from tripos.schema import requests, settings


class Flags(NamedTuple):
    """Marks a parameter that is a record, each of whose settings gets a flag.

    The record is named by its import path, so that only the command that runs imports it.
    """

    record: str
    but: tuple[str, ...] = ()


RunOptions = Annotated["requests.RunOptions", Flags("tripos.schema.requests:RunOptions")]
FileOptions = Annotated["settings.FileOptions", Flags("tripos.schema.settings:FileOptions")]
Filters = Annotated["settings.Filters", Flags("tripos.schema.settings:Filters", ("skip_bad",))]
Judging = Annotated["settings.Judging", Flags("tripos.schema.settings:Judging")]
Budget = Annotated["settings.Budget", Flags("tripos.schema.settings:Budget")]
Workers = Annotated["Machine", Flags("tripos.local.machine:Machine", but=("model",))]
Service = Annotated["Machine", Flags("tripos.local.machine:Machine")]

Run = Annotated[str, typer.Argument(metavar="RUN", help="A run's name, id or folder.")]
Server = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="TRIPOS_SERVER",
        help="Use this Tripos server, with the key in TRIPOS_API_KEY.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Detach = Annotated[
    bool, typer.Option("--detach", help="With --server: return at once, and let the run go on.")
]
MaxDrop = Annotated[
    float | None,
    typer.Option(
        metavar="POINTS",
        help="Exit with 3 if B is worse than A by more than this many percentage points, beyond "
        "noise.",
    ),
]
