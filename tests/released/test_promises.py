"""What was written against a release keeps working, and what it stored still opens."""

import json
import shutil
from pathlib import Path

import pytest

from tests.api.deployment import Deployment
from tripos.runtime.settings import Settings

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def within(old, new):
    """`new`, less the fields that it has gained since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new))
    return pytest.approx(new) if isinstance(new, float) else new


def test_there_is_a_release_to_hold_to():
    assert RELEASES


def test_its_database_opens_whole_and_its_runs_go_on(release, tmp_path):
    shutil.copy(release / "tripos.db", tmp_path)
    runs = json.loads((release / "runs.json").read_text())
    with Deployment(Settings(home=tmp_path)) as api:
        for run in runs:
            name = run["request"]["name"]
            now = {"summary": api.summary(name), "attempts": api.attempts(name)}
            then = {key: run[key] for key in now}
            assert within(then, now) == then
        for run in runs:
            assert api.post("/v1/runs", run["request"], 202)["id"] == run["summary"]["id"]
            assert api.wait(run["summary"]["id"])["status"] == "finished"
        unsolved = [a for run in runs for a in run["attempts"] if a["response"] is None]
        assert len(api.solver.jobs) == len(unsolved)
        assert ["paid for"] in [job.checkpoint for job in api.solver.jobs]
