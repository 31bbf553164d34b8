"""What a test needs of the machine. Where it is missing the test skips, or in CI fails."""

import os
import shutil
import subprocess
from functools import cache
from typing import NoReturn

import pytest


def lacking(what: str, how: str) -> NoReturn:
    message = f"needs {what}: {how}"
    if os.environ.get("CI"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)


def need(program: str, how: str, *, path: str | None = None) -> str:
    """The program's full path."""
    return shutil.which(program, path=path) or lacking(program, how)


@cache
def need_docker() -> None:
    how = "install and start Docker, or set DOCKER_HOST"
    if subprocess.run([need("docker", how), "version"], capture_output=True).returncode:
        lacking("a Docker engine", how)


@cache
def need_lean() -> str:
    """Its prefix."""
    lean = need("lean", "conda install -c conda-forge lean4")
    return subprocess.check_output([lean, "--print-prefix"], text=True).strip()
