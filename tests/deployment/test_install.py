"""`tripos run` works outside the checkout, with nothing but what its package declares."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cluster import sums
from tests.support.needs import lacking, need
from tests.support.scripted_model import ScriptedModel

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The `bin` of a new environment, with only the dependencies that Tripos declares.

    uv fetches those in seconds, and pip in minutes. If uv has no index, pip fetches them later."""
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    declared = ["--requirements", "pyproject.toml", "--constraints", "constraints.txt"]
    subprocess.run(
        [sys.executable, "-m", "uv", "pip", "install", "--python", folder, *declared], cwd=ROOT
    )
    return folder / "bin"


def wheel(folder):
    # By way of the source archive, so that this is checked too.
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(_):
    need("git", "apt install git")
    if not (ROOT / ".git").exists():
        lacking("the project's history", "run the tests in a clone")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_tripos_runs(scripts, tmp_path, source):
    unset = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if name not in unset}

    def run(program, *arguments):
        command = [scripts / program, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    def pip(*arguments):
        command = [sys.executable, "-m", "pip", "--python", scripts / "python", *arguments]
        subprocess.run(command, cwd=tmp_path, env=env, check=True)

    pip("uninstall", "--yes", "tripos")
    pip("install", "--no-compile", "-c", ROOT / "constraints.txt", source(tmp_path / "dist"))
    # A sandbox may not write bytecode, so each would compile these anew.
    run("python", "-c", "import numpy, scipy.optimize, scipy.special, sympy")
    (tmp_path / "sums.jsonl").write_text("\n".join(map(json.dumps, sums(6))))
    with ScriptedModel() as model:
        flags = ["-m", "scripted", "--base-url", model.url, "--sandbox", "local", "--json"]
        summary = json.loads(run("tripos", "run", "sums.jsonl", *flags))
        demo = json.loads(run("tripos", "run", "demo", *flags))
    assert (summary["counts"]["correct"], summary["counts"]["incorrect"]) == (4, 2)
    assert demo["status"] == "finished" and not demo["counts"]["failed"]
    assert "<html" in (tmp_path / "Results/sums/report.html").read_text()
    assert len(json.loads(run("tripos", "suite", "demo", "--json"))["rows"]) == 2
    where = "import tripos.broker.redis.broker as module; print(module)"
    assert str(scripts.parent) in run("python", "-c", where)
