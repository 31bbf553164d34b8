"""Records what this version promises, in a new folder beside this file. Run it at each release:

    python -m tests.released.record

A folder that has been released is never changed.
"""

import inspect
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import typer

from tests.api.deployment import Deployment, number, problems, solved
from tripos.cli.app import _build
from tripos.problems import load_suite
from tripos.runtime.settings import Settings
from tripos.schema.jobs import Blocked, Failed

PUBLIC = ("tripos.client", "tripos.judge", "tripos.local", "tripos.solver")


def _public():
    yield "tripos.problems.load_suite", load_suite
    for module in map(import_module, PUBLIC):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)


def surface():
    """Every public name, parameter, flag and setting."""
    names = {f"TRIPOS_{name.upper()}" for name in Settings.model_fields}
    for name, thing in _public():
        names |= _members(name, thing)
    for name, command in typer.main.get_command(_build()).commands.items():
        flags = (flag for p in command.params for flag in (*p.opts, *p.secondary_opts))
        names |= {f"tripos {name}", *(f"tripos {name} {f}" for f in flags if f.startswith("-"))}
    return names


def defaults():
    """What each setting, flag, parameter and field is when it is left out."""
    found = {f"TRIPOS_{name.upper()}": value for name, value in _field_defaults(Settings)}
    for name, thing in _public():
        found |= _defaults(name, thing)
    for name, command in typer.main.get_command(_build()).commands.items():
        flags = (p for p in command.params if p.opts[0].startswith("-"))
        found |= {f"tripos {name} {max(p.opts, key=len)}": p.default for p in flags}
    return {name: repr(value) for name, value in sorted(found.items())}


def _field_defaults(model):
    for name, field in getattr(model, "model_fields", {}).items():
        if not field.is_required():
            yield name, field.get_default(call_default_factory=True)


def _defaults(name, thing):
    if inspect.isfunction(thing):
        parameters = inspect.signature(thing).parameters.values()
        return {f"{name}({p.name})": p.default for p in parameters if p.default is not p.empty}
    found = {f"{name}.{field}": value for field, value in _field_defaults(thing)}
    for member, method in _methods(thing):
        found |= _defaults(f"{name}.{member}", method)
    return found


def _methods(thing):
    for member, value in inspect.getmembers(thing) if inspect.isclass(thing) else ():
        ours = inspect.isfunction(value) and value.__module__.startswith("tripos.")
        if ours and (member == "__init__" or not member.startswith("_")):
            yield member, value


def _members(name, thing):
    if inspect.isfunction(thing):
        parameters = enumerate(inspect.signature(thing).parameters.values())
        return {name} | {
            f"{name}({p.name})" if p.kind is p.KEYWORD_ONLY else f"{name}({place}: {p.name})"
            for place, p in parameters
            if p.name != "self"
        }
    names = {name, *(f"{name}.{field}" for field in getattr(thing, "model_fields", ()))}
    for member, method in _methods(thing):
        names |= _members(f"{name}.{member}", method)
    return names


def fill(api):
    """Something of everything that is stored. Gives the requests that made the runs."""
    outcomes = {
        1: solved("1.0", prompts={"system": "Think."}, sandbox="local"),
        2: solved(None, "truncated"),
        3: Failed(error="HTTP 400"),
        11: Blocked(reason="The key is wrong.", checkpoint=["paid for"]),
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
            (folder / "openapi.json").write_text(json.dumps(api.get("/openapi.json")) + "\n")
        with closing(sqlite3.connect(Path(home, "tripos.db"))) as db:
            db.execute("VACUUM")
        shutil.copy(Path(home, "tripos.db"), folder)
    (folder / "surface.txt").write_text("\n".join(sorted(surface())) + "\n")
    (folder / "defaults.json").write_text(json.dumps(defaults(), indent=0) + "\n")


if __name__ == "__main__":
    main()
