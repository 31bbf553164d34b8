"""The command line.

`commands` declares the flags and imports nothing heavy until one command runs, which keeps
`--help` quick. `flags` derives those of the settings, and `views` prints. The work is done by
`tripos.client`, or by `tripos.local`, which hosts the API and the workers in this process.
"""

import gc
import io
import sys

from tripos.runtime.signals import interruptible


def main() -> None:
    # Imports make a million objects that never die. At the default threshold, the collector
    # keeps looking at them during start-up, and once more as the process ends.
    gc.set_threshold(50_000, 10, 10)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    with interruptible():
        from tripos.cli.app import execute

        try:
            execute(sys.argv[1:])
        finally:
            gc.freeze()
