"""Further packages for model-written code, kept apart from Tripos's own."""

import asyncio
import hashlib
import importlib.util
import logging
import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from tripos.sandbox.base import SandboxError
from tripos.schema.errors import InputError

log = logging.getLogger(__name__)


def read_requirements(path: Path) -> bytes:
    """As bytes: pip knows the encodings that such files come in."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the requirements file {path}: {error.strerror}.") from error


async def install_packages(requirements: Path) -> Path:
    """A folder that holds them, filled on first use."""
    key = read_requirements(requirements) + f"{sys.version}{sysconfig.get_platform()}".encode()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tripos" / "packages"
    target = cache.absolute() / hashlib.sha256(key).hexdigest()[:16]
    if target.is_dir():
        return target
    log.warning("Installing %s for the sandbox, once.", requirements)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            staged = Path(scratch, "packages")
            staged.mkdir()
            await _install(requirements, staged)
            staged.rename(target)
    except OSError as error:
        if not target.is_dir():  # Or else another worker got there first.
            raise SandboxError(f"Cannot install {requirements} in {cache}: {error}") from error
    return target


async def _install(requirements: Path, target: Path) -> None:
    if importlib.util.find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    elif uv := shutil.which("uv"):
        installer = [uv, "pip", "install", "--compile-bytecode", "--python", sys.executable]
    else:
        raise SandboxError(f"Installing {requirements} needs pip: run `python -m ensurepip`.")
    process = await asyncio.create_subprocess_exec(
        *(*installer, "--quiet", "--target", str(target), "-r", str(requirements)),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        output, _ = await process.communicate()
    except asyncio.CancelledError:
        process.kill()
        raise
    if process.returncode:
        said = output.decode(errors="replace").strip()[-600:]
        raise InputError(f"Could not install {requirements} for the sandbox:\n{said}")
