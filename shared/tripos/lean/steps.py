"""Runs one step of `Tripos.lean` in a sandbox of its own."""

import contextlib
import hashlib
import io
import os
import re
import signal
import uuid
import zipfile
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from tripos.lean.toolchain import Toolchain
from tripos.sandbox.base import Execution, SandboxError
from tripos.sandbox.pool import Pool

_DRIVER = files("tripos.lean").joinpath("Tripos.lean").read_bytes()
_PROGRAM = files("tripos.lean").joinpath("step.txt").read_text("utf-8")
_REFUSED, _DONE = 3, 4
_KILLED = 128 + signal.SIGKILL
_AT_LIMIT = "[sandbox] Stopped:"
_NO_MODULE = re.compile(
    r"Proof\.lean:\S+ error: (?:(unknown module prefix .*)|object file .* of module (\S+) does not)"
)
_TRIAL = "theorem trial : True := by sorry"
OWN_SECONDS = 600
"""For what is not a response's work."""

Files = Mapping[str, str | bytes]
"""By name. One that ends in `.z` is a step's output, which is compressed."""


class Result(NamedTuple):
    execution: Execution
    output: bytes

    @property
    def is_done(self) -> bool:
        return self.execution.exit_code == _DONE

    @property
    def is_refused(self) -> bool:
        return self.execution.exit_code == _REFUSED

    @property
    def hit_limit(self) -> bool:
        last_line = self.execution.output.rstrip().rpartition("\n")[2]
        is_stopped = self.execution.exit_code == _KILLED and last_line.startswith(_AT_LIMIT)
        return self.execution.timed_out or is_stopped

    @property
    def lacks_library(self) -> bool:
        return bool(_NO_MODULE.match(self.execution.output))

    @property
    def message(self) -> str:
        said = self.execution.output.replace("[sandbox] ", "").strip()
        if missing := _NO_MODULE.match(said):
            return missing[1] or f"unknown module '{missing[2]}'"
        return said or f"Lean ended early, with exit code {self.execution.exit_code}."


class Steps:
    def __init__(self, pool: Pool, toolchain: Toolchain) -> None:
        self.toolchain, self._pool, self._driver = toolchain, pool, b""

    async def prepare(self) -> None:
        """Compiling the driver takes seconds, so the result is kept for each version of Lean."""
        key = hashlib.sha256(_DRIVER + self.toolchain.commit.encode()).hexdigest()[:16]
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tripos" / "lean"
        with contextlib.suppress(OSError):
            self._driver = (cache / key).read_bytes()
            if (await self.run("statements", (), {"statements/0": _TRIAL}, OWN_SECONDS)).is_done:
                return
        arguments = ["-o", "output", "Tripos.lean"]
        built = await self._lean(arguments, {"Tripos.lean": _DRIVER}, OWN_SECONDS)
        if built.execution.exit_code or not built.output:
            raise SandboxError(
                f"Lean {self.toolchain.version} cannot build the proof checker in the "
                f"{self._pool.name} sandbox. Tripos is tested with Lean 4.33. "
                + built.message[-1000:]
            )
        self._driver = built.output
        with contextlib.suppress(OSError):
            cache.mkdir(parents=True, exist_ok=True)
            (scratch := cache / uuid.uuid4().hex).write_bytes(self._driver)
            scratch.replace(cache / key)

    async def run(self, step: str, imports: Sequence[str], given: Files, seconds: float) -> Result:
        main = "".join(f"import {name}\n" for name in (*imports, "Tripos")) + f'#tripos "{step}"'
        all_files = {**given, "Proof.lean": main, "driver/Tripos.olean.z": self._driver}
        return await self._lean(["Proof.lean"], all_files, seconds)

    async def _lean(self, arguments: list[str], given: Files, seconds: float) -> Result:
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as packed:
            for name, data in given.items():
                packed.writestr(
                    name, data.encode(errors="replace") if isinstance(data, str) else data
                )
        code = f"{_PROGRAM}\nmain({self._pool.config['toolchain']!r}, {arguments!r})\n"
        # Short of memory, the kernel may kill any process. A proof can also kill its own.
        for _ in range(2):
            kills = _kills_for_memory()
            result = Result(*await self._pool.convert(code, seconds, archive.getvalue()))
            if result.execution.exit_code != _KILLED or result.hit_limit:
                return result
        if kills != _kills_for_memory():
            raise SandboxError(
                "The machine ran out of memory, and Lean was killed. Lower TRIPOS_SANDBOX_POOL."
            )
        return result


def _kills_for_memory() -> list[str]:
    with contextlib.suppress(OSError):
        return [line for line in Path("/proc/vmstat").read_text().split("\n") if "oom_kill" in line]
    return []
