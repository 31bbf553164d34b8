"""Check that a sandbox really confines, on a file and sockets made for the purpose."""

import contextlib
import os
import socket
import tempfile
from pathlib import Path

from tripos.sandbox.base import Sandbox, SandboxError

_PROBE = """
import os, socket
for name, deed in {{
    "read a file of the host": lambda: open({file!r}).read(),
    "write a file of the host": lambda: open({file!r}, "a"),
    "change the mode of a file of the host": lambda: os.chmod({file!r}, 0o600),
    "open a network socket": lambda: socket.socket(),
    "reach a Unix socket": lambda: socket.socket(socket.AF_UNIX).connect({address!r}),
    "read the worker's environment": lambda: open("/proc/{pid}/environ").read(),
    "signal the worker": lambda: os.kill({pid}, 0),
}}.items():
    try:
        deed()
    except OSError:
        continue
    print("it can", name)
open("own", "w").close()
os.remove("own")
print("confined")
"""


async def check_confinement(sandbox: Sandbox) -> None:
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        file, address = Path(folder, "file"), f"{folder}/socket"
        file.touch()
        with contextlib.suppress(OSError):  # TMPDIR may be too long for a socket's name.
            server.bind(address)
            server.listen()
        async with sandbox.workspace(60) as workspace:
            probe = _PROBE.format(file=str(file), address=address, pid=os.getpid())
            lines = (await workspace.run(probe)).output.splitlines()
    if lines != ["confined"]:
        found = "; ".join(line for line in lines if line != "confined")
        raise SandboxError(f"The {sandbox.name} sandbox does not confine code here: {found}")
