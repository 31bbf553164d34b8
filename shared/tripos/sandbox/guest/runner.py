"""Run a snippet in this process as `python file.py` would, and print a last bare expression."""

from __future__ import annotations

import ast
import atexit
import builtins
import contextlib
import errno
import gc
import io
import linecache
import os
import signal
import sys
import traceback
from importlib.machinery import SourceFileLoader
from io import FileIO
from types import CodeType, ModuleType
from typing import NoReturn

from .protocol import DISK_BYTES

_OWN_FRAMES = 16
_BUFFERED = frozenset({io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom})


def run_shell(path: str) -> NoReturn:
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    # Models write for bash, whatever they call the block.
    shell = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
    os.execv(shell, [shell, os.path.basename(path)])


def run_python(path: str, memory_mb: int) -> NoReturn:
    status = 1
    try:
        status = _execute(_new_main(path), _source(path), path, memory_mb)
        _finalise()
    finally:
        os._exit(status)


class Notebook:
    """Runs one snippet after another in the same `__main__`. Each gives its exit code."""

    def __init__(self, path: str, memory_mb: int) -> None:
        self._path, self._memory_mb = path, memory_mb
        self._main = _new_main(path)
        self._count = 0
        # The built-in hook would look for an earlier snippet's lines in the present file.
        sys.excepthook = traceback.print_exception

    def run_python(self) -> int:
        self._count += 1
        name, source = f"<snippet {self._count}>", _source(self._path)
        lines = source.decode(errors="replace").split("\n")
        linecache.cache[name] = (len(source), None, [f"{line}\n" for line in lines], name)
        # An earlier snippet may have written a module.
        sys.path_importer_cache.pop(os.path.dirname(self._path), None)
        status = _execute(self._main, source, name, self._memory_mb)
        multiprocessing = sys.modules.get("multiprocessing")
        if multiprocessing and not multiprocessing.active_children():
            _stop_helpers()
        _flush_standard_streams()
        return status

    def run_shell(self, path: str) -> int:
        if not (child := os.fork()):
            try:
                os.chdir(os.path.dirname(path))
                run_shell(path)
            finally:
                os._exit(127)
        try:
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        except ChildProcessError:  # An earlier snippet chose to ignore SIGCHLD.
            return 0
        return code if code >= 0 else 128 - code


def _new_main(path: str) -> ModuleType:
    sys.argv = [path]
    # The frames below the snippet's do not count against it.
    sys.setrecursionlimit(sys.getrecursionlimit() + _OWN_FRAMES)
    sys.path.insert(0, os.path.dirname(path))
    main = sys.modules["__main__"] = ModuleType("__main__")
    loader = SourceFileLoader("__main__", path)
    vars(main).update(__file__=path, __builtins__=builtins, __loader__=loader, __annotations__={})
    return main


def _source(path: str) -> bytes:
    with FileIO(path) as file:
        return file.readall()


def _execute(main: ModuleType, source: bytes, name: str, memory_mb: int) -> int:
    try:
        body, last = _compile(source, name)
        exec(body, vars(main))
        if last and (value := eval(last, vars(main))) is not None:
            print(value)
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return (stop.code or 0) & 0xFF
        _flush(sys.stdout)
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        _report(error, memory_mb)
        return 1
    return 0


def _compile(source: bytes, path: str) -> tuple[CodeType, CodeType | None]:
    try:
        tree = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        assert isinstance(tree, ast.Module)
        last = None
        if tree.body and isinstance(statement := tree.body[-1], ast.Expr):
            del tree.body[-1]
            last = compile(ast.Expression(statement.value), path, "eval", dont_inherit=True)
        return compile(tree, path, "exec", dont_inherit=True), last
    except RecursionError:  # A sum of a thousand terms compiles from text, but not from a tree.
        pass
    return compile(source, path, "exec", dont_inherit=True), None


def _report(error: BaseException, memory_mb: int) -> None:
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    _flush(sys.stdout)
    sys.excepthook(type(error), error.with_traceback(trace), trace)
    number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or number == errno.ENOMEM:
        advice = f"Memory is limited to {memory_mb} MB."
    elif number in (errno.EFBIG, errno.ENOSPC):
        advice = f"Files are limited to {DISK_BYTES >> 20} MB in all."
    elif number in (errno.EACCES, errno.EPERM, errno.EROFS):
        advice = "There is no network, and only the working folder can be written to."
    elif number == errno.EAGAIN:
        advice = "The number of processes is limited."
    elif isinstance(error, EOFError) and "reading a line" in str(error):
        advice = "There is no standard input: put the values in the code."
    else:
        return
    print(f"[sandbox] {advice}", file=sys.stderr)


def _finalise() -> None:
    """What a program can notice of the interpreter's exit, without freeing every library."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    _stop_helpers()
    # The warm process froze its own objects, so these are the snippet's.
    if any(hasattr(kind, "__del__") for kind in set(map(type, gc.get_objects()))):
        for file in [found for found in gc.get_objects() if type(found) in _BUFFERED]:
            _flush(file)
        sys.modules.pop("__main__", None)
        gc.collect()
    _flush_standard_streams()


def _stop_helpers() -> None:
    """They would exit just after us, and meanwhile look like processes left behind."""
    for helper in ("forkserver", "resource_tracker"):
        if module := sys.modules.get(f"multiprocessing.{helper}"):
            with contextlib.suppress(Exception):
                getattr(module, f"_{helper}")._stop()


def _flush_standard_streams() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        _flush(stream)


def _flush(stream: object) -> None:
    try:
        stream.flush()  # type: ignore[attr-defined]
    except Exception:
        return
