"""Find, measure and end a process's descendants. Any of them may vanish at any moment."""

from __future__ import annotations

import contextlib
import os
import signal
import time

_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
_KILLING_ROUNDS = 2000


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", 0) as file:
            return file.read()
    except OSError:
        return b""


def _numbered(folder: str) -> list[int]:
    try:
        return [int(name) for name in os.listdir(folder) if name.isdigit()]
    except OSError:
        return []


def threads(pid: int) -> list[int]:
    return _numbered(f"/proc/{pid}/task")


def descendants(root: int) -> list[int]:
    """Children first, then theirs."""
    family: dict[int, list[int]] = {}
    listed = os.path.exists(f"/proc/{root}/task/{root}/children")
    if not listed:  # That file is an option of the kernel. Reading all of /proc is slower.
        for pid in _numbered("/proc"):
            if fields := _fields(f"/proc/{pid}/stat"):
                family.setdefault(int(fields[1]), []).append(pid)
    found = [root]
    for pid in found:
        if listed:
            for thread in threads(pid):
                found += map(int, _read(f"/proc/{pid}/task/{thread}/children").split())
        else:
            found += family.pop(pid, ())
    return found[1:]


def count_tasks(pids: list[int]) -> int:
    return sum(len(threads(pid)) for pid in pids)


def _fields(path: str) -> list[bytes]:
    """Of a `stat` file, from the state on."""
    return _read(path).rpartition(b")")[2].split()


def _states(pid: int) -> set[bytes]:
    files = (f"/proc/{pid}/task/{thread}/stat" for thread in threads(pid))
    return {state for file in files for state in _fields(file)[:1]}


def wants_core(pid: int) -> bool:
    """Whether a thread of it is running, or would be if a core were free."""
    return b"R" in _states(pid)


def processor_seconds(pids: list[int]) -> float:
    """With those of the children that they have waited for."""
    ticks = sum(int(field) for pid in pids for field in _fields(f"/proc/{pid}/stat")[11:15])
    return ticks / _TICKS_A_SECOND


def _memory(pids: list[int], file: str, fields: tuple[bytes, ...]) -> int:
    lines = (line for pid in pids for line in _read(f"/proc/{pid}/{file}").splitlines())
    return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith(fields))


def mapped_pages() -> int:
    """Of this process, or 0 where there is no /proc."""
    return int(_read("/proc/self/statm").partition(b" ")[0] or 0)


def own_bytes(pid: int) -> int:
    """The memory that it maps, but for files."""
    return _memory([pid], "status", (b"RssAnon:", b"RssShmem:"))


def exceed_memory(pids: list[int], limit: int) -> bool:
    # The first is quick, but counts a page once for each fork that shares it.
    return (
        _memory(pids, "status", (b"VmRSS:",)) > limit
        and _memory(pids, "smaps_rollup", (b"Pss:",)) > limit
    )


def unlinked_bytes(pids: list[int]) -> int:
    """The disk taken by files that are open but have no name."""
    sizes = {}
    for pid in pids:
        for fd in _numbered(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                status = os.stat(f"/proc/{pid}/fd/{fd}")
                if not status.st_nlink:
                    sizes[status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())


def kill_group(leader: int) -> None:
    """No fork can outrun a signal to its group."""
    with contextlib.suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


def _kill_with_group(pid: int) -> None:
    kill_group(pid)
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGKILL)


def kill_descendants(root: int) -> None:
    for pid in descendants(root):
        _kill_with_group(pid)


def kill_all_but(root: int, spared: int) -> bool:
    """Says whether any was running. Raises TimeoutError if they fork faster than they die."""
    for rounds in range(_KILLING_ROUNDS):
        living = [pid for pid in descendants(root) if pid != spared and _states(pid) - {b"Z", b"X"}]
        if not living:
            return rounds > 0
        for pid in living:
            _kill_with_group(pid)
        time.sleep(0.002)
    raise TimeoutError


def end_descendants(group: int | None = None) -> bool:
    """Kill and reap until this process has no child. Says whether any was still running.

    The caller is a subreaper, so a daemon becomes its child instead of getting away.
    """
    found = False
    while True:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return found
        if group and not found:
            kill_group(group)
        found = True
        kill_descendants(os.getpid())
        time.sleep(0.001)
