"""The limit on open files, which is 256 on macOS, while each job in flight holds a few."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from tripos.runtime.settings import Settings

if sys.platform != "win32":
    import resource

_FOR_A_JOB = 3
"""A call to its model, one to the judge model, and its attempt's files."""
_FOR_A_JOB_ON_REDIS = 2
_FOR_A_SANDBOX = 4
_FOR_THE_REST = 80
_PLENTY = (65_536, 10_240)
"""macOS reports no hard limit, but may refuse more than the second."""


def raise_limit() -> int | None:
    """Raise the soft limit as far as is allowed, and give it. None if there is no limit."""
    if sys.platform == "win32":
        return None
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return None
    for plenty in _PLENTY:
        wanted = plenty if hard == resource.RLIM_INFINITY else min(plenty, hard)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
            return max(soft, wanted)
    return soft


def make_room(settings: Settings, say: Callable[[str], None], models: int = 1) -> None:
    """Raise the limit for `concurrency` jobs on each of the `models`, or else lower that."""
    if sys.platform == "win32":
        return
    before = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if (limit := raise_limit()) is None:
        return
    sandboxes = settings.sandbox_pool or min(os.cpu_count() or 1, 32) + 2
    fixed = _FOR_THE_REST + _FOR_A_SANDBOX * min(sandboxes, settings.concurrency * models)
    each = models * (_FOR_A_JOB + (_FOR_A_JOB_ON_REDIS if settings.redis_url else 0))
    asked, fit = settings.concurrency, max(1, (limit - fixed) // each)
    if fit < asked:
        settings.concurrency = fit
        say(
            f"The limit on open files is {limit:,}, so the concurrency is {fit:,} and not "
            f"{asked:,}. To get {asked}, run `ulimit -n {fixed + asked * each}`."
        )
    elif fixed + asked * each > before:
        say(
            f"Raised the limit on open files from {before:,} to {limit:,}, "
            f"for a concurrency of {asked:,}."
        )
