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

from tests.api.deployment import Deployment, by_the_rules, number, problems, solved
from tests.support.pictures import image
from tripos.broker.progress import record_step
from tripos.runtime.settings import Settings
from tripos.schema.grade import Verdict
from tripos.schema.jobs import Blocked, Failed, Judged, Judgement
from tripos.schema.usage import Usage

OTHERS = ("/v1/errata", "/v1/suites/table/table")
"""The routes that show what is stored apart from the runs."""


def solve(job):
    if number(job) == 11:
        record_step({"said": "Let me think."}, Usage(calls=1, completion_tokens=5))
        return Blocked(reason="The key is wrong.")
    outcomes = {
        1: solved("1.0", prompts={"system": "Think."}, sandbox="local"),
        2: solved(None, "truncated"),
        3: Failed(error="HTTP 400"),
    }
    return outcomes.get(number(job)) or solved(number(job))


def judge(job):
    if job.judging.judge != "rubric" or job.task == "controls":
        return by_the_rules(job)
    details = {"points": 4, "max_points": 7, "jurors": [{"model": "j", "points": 4, "reason": "."}]}
    verdict = Verdict(
        verdict="incorrect", score=4 / 7, reason="4 of 7.", decided_by="rubric", details=details
    )
    return Judged(judgements=[Judgement(verdict=verdict) for _ in job.items])


def fill(api):
    """Something of everything that is stored. Gives the requests that made the runs."""
    api.solver.outcome, api.judge.outcome = solve, judge
    proofs = problems(2, start=30, rubric="Four points for the lemma.", solution="By the lemma.")
    recorded = problems(1, problem="½ — ?", responses=[r"\boxed{0}", r"\boxed{\aleph_0}"])
    requests = [
        {"name": "solved", "problems": problems(4, subject="Algebra", level=2), "repeat": 2}
        | {"model": "m", "temperature": 0.5, "prices": {"input": 1, "output": 2}},
        {"name": "recorded", "problems": recorded, "solver": "recorded"},
        {"name": "paused", "problems": problems(2, start=10), "model": "m"},
        {"name": "drawn", "problems": problems(1, start=20, images=[image().url])},
        {"name": "proved", "problems": proofs, "judge": "rubric", "judge_model": "j"},
        {"name": "corrected", "problems": problems(3, start=40, answer="0"), "model": "m"},
    ]
    for request in requests:
        api.wait(api.post("/v1/runs", request, 202)["id"])
    api.post("/v1/runs/solved/rejudge", {"judge": "exact"})
    api.wait("solved")
    api.post("/v1/runs/solved/audit", {"size": 4})
    for attempt in api.attempts("solved", only="to_audit")[:3]:
        path = f"/v1/runs/solved/attempts/{attempt['id']}/review"
        api.request("PUT", path, json={"verdict": "correct", "note": "For the test."})
    proof = api.attempts("proved")[0]["id"]
    api.request("PUT", f"/v1/runs/proved/attempts/{proof}/review", json={"score": 2 / 7})
    for erratum in ({"problem_id": "p40", "answer": "40"}, {"problem_id": "p41", "drop": True}):
        api.post("/v1/runs/corrected/errata", erratum)
        api.wait("corrected")
    benchmark = {"source": "set", "problems": problems(3, start=50)}
    api.post("/v1/suites", {"name": "table", "models": ["m"], "benchmarks": [benchmark]}, 202)
    api.wait("table-m-set")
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
            others = {path: api.get(path) for path in OTHERS}
            (folder / "others.json").write_text(json.dumps(others) + "\n")
        with closing(sqlite3.connect(Path(home, "tripos.db"))) as db:
            db.execute("VACUUM")
        shutil.copy(Path(home, "tripos.db"), folder)


if __name__ == "__main__":
    main()
