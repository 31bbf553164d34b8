"""Records what this version stores, in a new folder beside this file. Run it at each release:

    python -m tests.released.record

A folder that has been released is never changed.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.api.deployment import Deployment, number, problems, solved
from tripos.runtime.settings import Settings
from tripos.schema.jobs import Blocked, Failed


def fill(api):
    """Something of everything that is stored. Gives the requests that made the runs."""
    outcomes = {
        1: solved("1.0", prompts={"system": "Think."}, sandbox="local"),
        2: solved(None, "truncated"),
        3: Failed(error="HTTP 400"),
        11: Blocked(reason="The key is wrong."),
    }
    api.solver.outcome = lambda job: outcomes.get(number(job)) or solved(number(job))
    recorded = problems(1, problem="½ — ?", responses=[r"\boxed{0}", r"\boxed{\aleph_0}"])
    requests = [
        {"name": "solved", "problems": problems(4, subject="Algebra", level=2), "repeat": 2}
        | {"model": "m", "temperature": 0.5, "prices": {"input": 1, "output": 2}},
        {"name": "recorded", "problems": recorded, "solver": "recorded"},
        {"name": "paused", "problems": problems(2, start=10), "model": "m"},
    ]
    for request in requests:
        api.wait(api.post("/v1/runs", request, 202)["id"])
    api.post("/v1/runs/solved/rejudge", {"judge": "exact"})
    api.wait("solved")
    api.post("/v1/runs/solved/audit", {"size": 4})
    for attempt in api.attempts("solved", only="to_audit")[:3]:
        path = f"/v1/runs/solved/attempts/{attempt['id']}/review"
        api.request("PUT", path, json={"verdict": "correct", "note": "For the test."})
    return requests


def main():
    folder = Path(__file__).with_name(version("tripos"))
    folder.mkdir()
    with tempfile.TemporaryDirectory() as home:
        with Deployment(Settings(home=home, database_url=None, api_key=None)) as api:
            runs = [
                {
                    "request": r,
                    "summary": api.summary(r["name"]),
                    "attempts": api.attempts(r["name"]),
                }
                for r in fill(api)
            ]
            (folder / "runs.json").write_text(json.dumps(runs) + "\n")
        with closing(sqlite3.connect(Path(home, "tripos.db"))) as db:
            db.execute("VACUUM")
        shutil.copy(Path(home, "tripos.db"), folder)


if __name__ == "__main__":
    main()
