"""The client with no server: the API and the workers run inside the calling process."""

import os
from pathlib import Path
from typing import Literal

from tripos.cli.operator import OperatorFlags
from tripos.client import Client
from tripos.local.client import LocalClient
from tripos.runtime.settings import SandboxKind

__all__ = ["connect"]


def connect(
    home: str | os.PathLike[str] | None = None,
    *,
    model: str | None = None,
    base_url: str | None = None,
    config: str | os.PathLike[str] | None = None,
    api: Literal["chat", "responses", "messages", "completions"] | None = None,
    stream: bool = True,
    concurrency: int | None = None,
    requests_per_minute: float | None = None,
    sandbox: SandboxKind | None = None,
    docker_image: str | None = None,
    requirements: str | os.PathLike[str] | None = None,
    solvers: str | None = None,
) -> Client:
    """A client of the results in `home`, which defaults to `TRIPOS_HOME`. Use it in `with`.

    The other arguments are the flags of `tripos serve`, and default to the same variables.
    `solvers` names strategies of your own, as in `mine=module:attribute`.
    """
    machine = OperatorFlags(
        model=model,
        base_url=base_url,
        config=None if config is None else os.fspath(config),
        api=api,
        no_stream=not stream,
        concurrency=concurrency,
        requests_per_minute=requests_per_minute,
        sandbox=sandbox,
        docker_image=docker_image,
        requirements=None if requirements is None else Path(requirements).absolute(),
        solver=solvers,
    )
    settings = machine.settings()
    # Absolute, since a notebook may change its folder while this is open.
    settings.home = Path(settings.home if home is None else home).expanduser().absolute()
    return LocalClient(machine, settings)
