"""Ctrl-C, SIGTERM and SIGHUP in two stages: the first asks, and the second insists."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

_HANG_UP = getattr(signal, "SIGHUP", None)
# A wrapper such as `timeout` passes on a signal that the terminal has already delivered.
_ECHO_SECONDS = 0.03


class Stopped(KeyboardInterrupt):
    """The second signal: nothing is to be waited for."""


@contextmanager
def two_stage(wind_down: Callable[[], None]) -> Iterator[list[int]]:
    """The first signal calls `wind_down` on another thread, and goes into the list. The next raises
    `Stopped`, unless it is SIGHUP, which a terminal that closes and its shell both send."""
    first = 0.0
    signals: list[int] = []

    def on_signal(number: int, frame: object) -> None:
        nonlocal first
        if not signals:
            first = time.monotonic()
            signals.append(number)
            threading.Thread(target=wind_down, daemon=True).start()
        elif number != _HANG_UP and time.monotonic() - first > _ECHO_SECONDS:
            raise Stopped

    # Python gives signals to the main thread alone.
    is_main = threading.current_thread() is threading.main_thread()
    with _handled_by(on_signal) if is_main else nullcontext():
        yield signals


@contextmanager
def postponed(wind_down: Callable[[], None]) -> Iterator[list[int]]:
    """As `two_stage`, and the first signal takes its usual effect once the block has ended."""
    with two_stage(wind_down) as signals:
        yield signals
    if signals:
        signal.raise_signal(signals[0])


@contextmanager
def interruptible() -> Iterator[None]:
    """Any of them unwinds the command, so that nothing is left running, and exits with 130."""
    interrupted = False

    def on_signal(number: int, frame: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    try:
        with _handled_by(on_signal):
            yield
    except (KeyboardInterrupt, Exception):
        # A library that is interrupted, as Pydantic is during an import, may raise its own error.
        if interrupted:
            raise SystemExit(130) from None
        raise


@contextmanager
def _handled_by(handler: Callable[[int, object], None]) -> Iterator[None]:
    terminals = [fd for fd in (1, 2) if os.isatty(fd)]

    def on_hang_up(number: int, frame: object) -> None:
        for fd in terminals:
            if not os.isatty(fd):  # It has closed, and each write to it would be an error.
                with open(os.devnull, "wb") as null:
                    os.dup2(null.fileno(), fd)
        handler(number, frame)

    earlier = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    if _HANG_UP and signal.getsignal(_HANG_UP) != signal.SIG_IGN:  # `nohup` ignores it.
        earlier[_HANG_UP] = signal.signal(_HANG_UP, on_hang_up)
    try:
        yield
    finally:
        for number, restored in earlier.items():
            # A handler that was not installed from Python cannot be put back.
            signal.signal(number, signal.SIG_DFL if restored is None else restored)
