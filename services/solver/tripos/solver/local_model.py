"""`--model local` and `--model hf:ORG/NAME`: a model served on this machine, with no key."""

import contextlib
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import IO

from tripos.models import Endpoint, Endpoints
from tripos.schema.errors import InputError, TriposError

DEFAULT = "HuggingFaceTB/SmolLM2-360M-Instruct"
# A model this small often repeats itself until it is stopped.
_DEFAULT_MAX_TOKENS = 384


def _to_stderr(text: str) -> None:
    print(text, file=sys.stderr)


@contextlib.contextmanager
def serve(
    name: str, endpoints: Endpoints, say: Callable[[str], None] = _to_stderr
) -> Iterator[Endpoints]:
    """Run `transformers serve` on loopback, and have `endpoints` send `name` to it."""
    if not endpoints.must_be_started(name):
        yield endpoints
        return
    repository = DEFAULT if name == "local" else name.removeprefix("hf:")
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", repository):
        raise InputError(f"A model on the Hugging Face hub is named hf:ORG/NAME, not {name!r}.")
    if not all(find_spec(package) for package in ("transformers", "torch")):
        raise InputError(
            f"The model {name!r} needs the `local` extra. In a clone of Tripos: "
            "pip install '.[local]'"
        )
    say(f"Starting {repository} on this machine. The first time, it is downloaded.")
    if name == "local":
        say("This tiny model only shows that Tripos works: expect most of its answers to be wrong.")

    port = _free_port()
    with tempfile.TemporaryFile() as log:
        # In a session of its own, so that a first Ctrl-C lets the chats in flight finish.
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, repository, str(port)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
            env={**os.environ, "_TYPER_STANDARD_TRACEBACK": "1"},
        )
        with server:
            try:
                while not _is_healthy(port):
                    if server.poll() is not None:
                        why = endpoints.redact.error(_last_words(log, server.returncode))
                        raise TriposError(f"{repository} could not be started: {why}")
                    time.sleep(0.2)
                url = f"http://127.0.0.1:{port}/v1"
                defaults = {"max_tokens": _DEFAULT_MAX_TOKENS} if name == "local" else {}
                endpoints.serve(name, Endpoint(repository, url, defaults=defaults))
                yield endpoints
            finally:
                server.kill()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _is_healthy(port: int) -> bool:
    """The server listens only once its model is loaded."""
    import httpx  # Slow to import, and seldom needed.

    try:
        url = f"http://127.0.0.1:{port}/health"
        return httpx.get(url, trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False


def _last_words(log: IO[bytes], status: int) -> str:
    if status < 0:
        return f"it was killed by signal {-status}; it may need more memory than there is."
    log.seek(0)
    text = log.read().decode(errors="replace").strip()
    errors = list(re.finditer(r"^[\w.]+(Error|Exception): ", text, re.MULTILINE))
    return " ".join(text[errors[-1].end() if errors else -600 :].split())[:600]


def _run_server(repository: str, port: str) -> None:
    """The child process. Its standard input closes when its parent ends, even by `kill -9`."""

    def follow_parent() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    import torch
    from transformers.cli.transformers import app

    # Most CPUs have no fast path for the 16-bit floats that models are shipped in.
    dtype = "auto" if torch.accelerator.is_available() else "float32"
    arguments = ["serve", repository, "--host", "127.0.0.1", "--port", port, "--dtype", dtype]
    app(arguments, standalone_mode=False)


if __name__ == "__main__":
    _run_server(*sys.argv[1:])
