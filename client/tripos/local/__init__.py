"""The client with no server: the API and the workers run inside the calling process."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tripos.client import Client

__all__ = ["connect"]


def connect(home: str | os.PathLike[str] | None = None, **options: Any) -> "Client":
    """A client of the results in `home`, which defaults to `TRIPOS_HOME`. Use it in `with`.

    The `options` are the flags of `tripos serve`, as in `base_url=...`, `concurrency=64` or
    `stream=False`, and default to the same variables. `solvers` names strategies of your own, as
    in `mine=module:attribute`.
    """
    # Here, because `tripos grade` imports this package and needs none of these.
    from tripos.client.runs import checked
    from tripos.local.client import LocalClient
    from tripos.local.machine import Machine
    from tripos.schema.options import spellings

    names = spellings(Machine)
    given = {names.get(key, key): value for key, value in options.items() if value is not None}
    machine = checked(Machine, given)
    settings = machine.settings()
    # Absolute, since a notebook may change its folder while this is open.
    settings.home = Path(settings.home if home is None else home).expanduser().absolute()
    client = LocalClient(machine, settings)
    client.open()
    return client
