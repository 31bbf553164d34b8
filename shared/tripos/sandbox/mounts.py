"""Lend a worker's folders to a sandbox container."""

import os
import socket
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from tripos.sandbox.engine import Engine

_UNDER = "/toolchain"
"""At their own paths, folders such as /usr/lib would cover the image's."""


def read_only_mounts(engine: Engine, folders: Sequence[str]) -> list[dict[str, Any]]:
    """Blocks. The folders keep their places relative to each other."""
    own = _own_mounts(engine) if folders else {}
    return [
        {
            "Type": "bind",
            "Source": _on_host(folder, own),
            "Target": _UNDER + folder,
            "ReadOnly": True,
        }
        for folder in folders
    ]


def _own_mounts(engine: Engine) -> dict[str, str]:
    """Under Compose the worker is itself a container, whose host name is its id."""
    if not os.path.exists("/.dockerenv"):
        return {}
    try:
        mounts = engine.api.inspect_container(socket.gethostname())["Mounts"]
    except engine.errors:  # It belongs to another engine.
        return {}
    return {mount["Destination"]: mount["Source"] for mount in mounts}


def _on_host(folder: str, mounts: dict[str, str]) -> str:
    path = PurePosixPath(folder)
    for parent in (path, *path.parents):
        if source := mounts.get(str(parent)):
            return str(source / path.relative_to(parent))
    return folder
