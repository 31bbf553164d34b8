"""Carry an attempt's files in and out, and leave nothing behind for the next."""

from __future__ import annotations

import contextlib
import marshal
import os
import stat
import zlib
from collections.abc import Iterator

from .protocol import CARRIED_BYTES, DISK_BYTES, DISK_ENTRIES, INPUT, OUTPUT, SCRIPTS

_LONGEST_PATH = 1000


def _walk(root: str, *, unlock: bool) -> Iterator[tuple[str, os.stat_result]]:
    """Parents first, and never through a link."""
    folders = [root]
    while folders:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            for entry in list(os.scandir(folders.pop())):
                try:
                    status = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                if stat.S_ISDIR(status.st_mode):
                    if unlock:
                        os.chmod(entry.path, 0o700)
                    if not unlock or len(entry.path) <= len(root) + _LONGEST_PATH:
                        folders.append(entry.path)
                yield entry.path, status


def overfull(root: str, unlinked: int) -> bool:
    """While a snippet runs. What cannot be measured counts as too much."""
    total = unlinked
    try:
        for count, (_, status) in enumerate(_walk(root, unlock=False)):
            total += status.st_blocks * 512
            if count > DISK_ENTRIES:
                return True
    except OSError:
        return True
    # The slack lets a single file reach its own limit, which raises an error in the snippet.
    return total > DISK_BYTES + 2**20


def _choose(root: str) -> tuple[list[tuple[str, os.stat_result]], list[str]]:
    """What is kept for later snippets, and the names of what is too large."""
    os.chmod(root, 0o700)
    entries = [
        (path[len(root) + 1 :], status)
        for path, status in _walk(root, unlock=True)
        if path[len(root) + 1 :].partition("/")[0] not in SCRIPTS.values()
    ]
    # Folders first, then the smallest files, so that one huge file does not cost the others.
    entries.sort(key=lambda entry: -1 if stat.S_ISDIR(entry[1].st_mode) else entry[1].st_size)
    room = CARRIED_BYTES
    for count, (_, status) in enumerate(entries):
        # Unpacked, the smallest entry still takes a block.
        room -= max(4096, 0 if stat.S_ISDIR(status.st_mode) else status.st_size)
        if room < 0:
            return entries[:count], [name for name, _ in entries[count:]]
    return entries, []


def trim(root: str) -> list[str]:
    """While a session is stopped: delete what `pack` would leave out, and name it."""
    dropped = _choose(root)[1]
    for name in reversed(dropped):
        remove(os.path.join(root, name))
    return dropped


def pack(root: str) -> tuple[bytes, list[str]]:
    """Once the snippet's processes are dead: the folder, and the files that were too large."""
    entries, dropped = _choose(root)
    kept = []
    for name, status in entries:
        path, mode, data = os.path.join(root, name), status.st_mode, b""
        if stat.S_ISLNK(mode):
            data = os.fsencode(os.readlink(path))
        elif stat.S_ISREG(mode):
            os.chmod(path, 0o600)
            with open(path, "rb") as file:
                data = file.read()
        elif not stat.S_ISDIR(mode):
            continue
        kept.append((name, mode, status.st_mtime, data))
    return (zlib.compress(marshal.dumps(kept), 1) if kept else b""), dropped


def write_input(root: str, data: bytes) -> None:
    with open(f"{root}/{INPUT}", "xb") as file:
        file.write(data)


def read_output(root: str) -> bytes:
    """Once the snippet's processes are dead. Empty unless it is a plain file that fits."""
    os.chmod(root, 0o700)
    path = f"{root}/{OUTPUT}"
    with contextlib.suppress(OSError):
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= CARRIED_BYTES:
            with open(path, "rb") as file:
                return file.read()
    return b""


def write_script(root: str, language: str, code: str) -> None:
    for earlier in SCRIPTS.values():
        remove(f"{root}/{earlier}")
    with open(f"{root}/{SCRIPTS[language]}", "xb", 0) as script:
        script.write(code.encode(errors="replace"))


def unpack(root: str, packed: bytes) -> None:
    for name, mode, modified, data in marshal.loads(zlib.decompress(packed)) if packed else ():
        path = os.path.join(root, name)
        if stat.S_ISDIR(mode):
            os.mkdir(path)
        elif stat.S_ISLNK(mode):
            os.symlink(os.fsdecode(data), path)
        else:
            with open(path, "xb") as file:
                file.write(data)
            os.chmod(path, mode & 0o777)
            os.utime(path, (modified, modified))


def empty(root: str) -> None:
    """Unlike shutil.rmtree, copes with any depth and any modes: each level is moved up in turn."""
    while entries := list(os.scandir(root)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
                continue
            os.chmod(entry.path, 0o700)
            for inner in list(os.scandir(entry.path)):
                if inner.is_dir(follow_symlinks=False):
                    os.chmod(inner.path, 0o700)
                    os.rename(inner.path, os.path.join(root, os.urandom(8).hex()))
                else:
                    os.unlink(inner.path)
            os.rmdir(entry.path)


def remove(path: str) -> None:
    """A file, a link or a whole folder, if it is there."""
    with contextlib.suppress(FileNotFoundError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            os.chmod(path, 0o700)
            empty(path)
            os.rmdir(path)
        else:
            os.unlink(path)
