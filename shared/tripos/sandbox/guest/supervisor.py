"""Take snippets from the worker until it goes away: one at a time, or for many sessions."""

from __future__ import annotations

import contextlib
import io
import os
import resource
import signal
import sys
from functools import partial

from . import confinement, folder, linux, processes
from .protocol import FLAVOURS, Config, Streams
from .watch import Watch
from .zygote import Zygote, serve_snippets

_REPORTED = ("sympy", "mpmath", "numpy", "scipy")


def main(config: Config) -> None:
    streams = _take_standard_streams()
    linux.prctl(linux.SET_CHILD_SUBREAPER, 1)
    # The worker's own limit must not decide what a snippet, or a crowd of sessions, may open.
    with contextlib.suppress(ValueError, OSError):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most if 0 < most < 4096 else 4096, most))
    root = os.path.realpath(config["parent"])
    if config["backend"] != "docker":
        root = os.path.join(root, f"tripos-{os.urandom(6).hex()}")
        os.mkdir(root, 0o700)
    os.environ.update(HOME=root, TMPDIR=root)
    zygotes: dict[str, Zygote] = {}
    try:
        with contextlib.suppress(EOFError):
            (_serve_sessions if config["sessions"] else _serve)(streams, zygotes, config, root)
    except OSError as error:
        print(error, file=sys.stderr)
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        _shut_down(zygotes, config, root)


def _greet(streams: Streams, zygotes: dict[str, Zygote], config: Config, root: str) -> None:
    if config["backend"] == "docker":
        # A container's first process gets only those signals for which it has a handler.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    else:
        signal.signal(signal.SIGTERM, lambda *_: _shut_down(zygotes, config, root))
    room = confinement.room_for_sessions(config)
    streams.send({"versions": _versions(), "folder": root, "room": room})


def _serve_sessions(
    streams: Streams, zygotes: dict[str, Zygote], config: Config, root: str
) -> None:
    # Not at the top: with `threading` imported, every single snippet's fork would be slower.
    from .keeper import serve_sessions
    from .sessions import Sessions

    serve = partial(serve_sessions, config, confinement.for_backend(config))
    # Sessions share all the libraries, since a later snippet may import any. One alone shares none.
    flavour = FLAVOURS[-1 if config["sessions"] > 1 else 0]
    ours = [streams.requests.fileno(), streams.replies.fileno()]
    zygote = zygotes[flavour] = Zygote(flavour, serve, ours)
    zygote.start_warming()
    zygote.await_ready(streams.requests.fileno())
    _greet(streams, zygotes, config, root)
    Sessions(streams, zygote, config, root).serve()


def _serve(streams: Streams, zygotes: dict[str, Zygote], config: Config, root: str) -> None:
    serve = partial(serve_snippets, config, confinement.for_backend(config), root)
    ours = [streams.requests.fileno(), streams.replies.fileno()]
    for flavour in FLAVOURS:
        zygotes[flavour] = Zygote(flavour, serve, ours)
        ours.append(zygotes[flavour].socket.fileno())
    _greet(streams, zygotes, config, root)
    while True:
        _serve_one(streams, zygotes, config, root)


def _serve_one(streams: Streams, zygotes: dict[str, Zygote], config: Config, root: str) -> None:
    request, packed = streams.receive()
    zygote, worker = zygotes[request["flavour"]], streams.requests.fileno()
    if "code" not in request:
        zygote.start_warming()
        if request["wait"]:
            zygote.await_ready(worker)
        streams.send({"warm": request["wait"]})
        return
    (folder.write_input if request["bare"] else folder.unpack)(root, packed)
    folder.write_script(root, request["language"], request["code"])
    watch = Watch(zygote, config, root, request["timeout"], lambda: streams.send({}))
    output, theirs = os.pipe()
    zygote.fork(request["language"], [theirs])
    os.close(theirs)
    watch.follow(output, worker)
    os.close(output)
    packed, dropped = (folder.read_output(root), []) if request["bare"] else folder.pack(root)
    watch.note_dropped(dropped)
    streams.send(watch.reply(), packed)
    folder.empty(root)
    if config["backend"] == "docker":
        for shared in filter(os.path.isdir, confinement.SHARED_FOLDERS):
            folder.empty(shared)


def _take_standard_streams() -> Streams:
    """Leave `sys.stdin` and `sys.stdout` as a snippet should find them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    os.close(null)
    # By lines, output keeps its order with errors and survives a kill, in few writes.
    sys.stdin = sys.__stdin__ = _text_stream(0, "r", "strict")  # type: ignore[misc]
    sys.stdout = sys.__stdout__ = _text_stream(1, "w", "backslashreplace")  # type: ignore[misc]
    sys.path[:] = filter(None, sys.path)
    return Streams(requests, replies)


def _text_stream(fd: int, mode: str, errors: str) -> io.TextIOWrapper:
    stream = os.fdopen(fd, mode, 1, encoding="utf-8", errors=errors, closefd=False)
    assert isinstance(stream, io.TextIOWrapper)
    return stream


def _versions() -> dict[str, str]:
    """From the names of folders, because importlib.metadata takes longer than all of our start."""
    versions = {"python": sys.version.split()[0]}
    for path in sys.path:
        with contextlib.suppress(OSError):
            for entry in os.listdir(path):
                name, _, version = entry.removesuffix(".dist-info").partition("-")
                if entry.endswith(".dist-info") and name.lower() in _REPORTED:
                    versions.setdefault(name.lower(), version)
    return versions


def _shut_down(zygotes: dict[str, Zygote], config: Config, root: str) -> None:
    try:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if config["backend"] != "docker":  # A container's processes and files end with it.
            for zygote in zygotes.values():
                os.kill(zygote.pid, signal.SIGKILL)
            processes.end_descendants()
            folder.remove(root)
    finally:
        os._exit(0)
