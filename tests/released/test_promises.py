"""What was written against a release keeps working, and what it stored still opens."""

import copy
import json
import shutil
from pathlib import Path

import pytest

from tests.api.deployment import Deployment
from tests.released.record import defaults, surface
from tripos.api.app import create_app
from tripos.broker.memory import MemoryBroker
from tripos.runtime.settings import Settings

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
LIMITS = {"maximum": 1, "maxLength": 1, "maxItems": 1, "minimum": -1, "minLength": -1}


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


def facts(document):
    """What an OpenAPI document offers, what it demands of requests, and its limits on them."""
    offers, demands, limits = set(), set(), {}

    def walk(place, schema, request):
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            schema = document["components"]["schemas"][name]
        offers.add((*place, schema.get("type")))
        if request and "default" in schema:
            offers.add((*place, "default", json.dumps(schema["default"])))
        offers.update((*place, "=", value) for value in schema.get("enum", ()))
        for option in schema.get("anyOf", ()):
            walk(place, option, request)
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                walk((*place, "*"), schema[key], request)
        for name, field in schema.get("properties", {}).items():
            walk((*place, name), field, request)
        if request:
            demands.update((*place, name) for name in schema.get("required", ()))
            limits.update(
                {(*place, schema.get("type"), k): schema[k] for k in LIMITS if k in schema}
            )

    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            for parameter in operation.get("parameters", ()):
                place = method, path, parameter["in"], parameter["name"]
                walk(place, parameter["schema"], True)
                demands.update([place] if parameter["required"] else [])
            bodies = {"body": operation.get("requestBody", {}), **operation["responses"]}
            for which, body in bodies.items():
                offers.add((method, path, which))
                for media, content in body.get("content", {}).items():
                    walk((method, path, which, media), content.get("schema", {}), which == "body")
    return offers, demands, limits


def breaks(old, new):
    (offered, demanded, limited), (offers, demands, limits) = facts(old), facts(new)
    known = {offer[:-1] for offer in offered}
    return [
        *(offered - offers),
        *(demand for demand in demands - demanded if demand[:-1] in known),
        *(at for at, n in limits.items() if (n - limited.get(at, n)) * LIMITS[at[-1]] < 0),
    ]


def test_there_is_a_release_to_hold_to():
    assert RELEASES


def test_its_routes_are_still_served(release):
    now = create_app(Settings(), MemoryBroker()).openapi()
    assert breaks(json.loads((release / "openapi.json").read_text()), now) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda paths, schemas: paths.pop("/v1/grade"),
        lambda paths, schemas: schemas["Summary"]["properties"].pop("accuracy"),
        lambda paths, schemas: schemas["RunRequest"].update(required=["model"]),
        lambda paths, schemas: schemas["RunRequest"]["properties"]["repeat"].update(maximum=8),
        lambda paths, schemas: schemas["RunRequest"]["properties"]["max_turns"].update(default=5),
        lambda paths, schemas: schemas["RunRequest"]["properties"]["judge"]["enum"].pop(),
    ],
)
def test_a_break_in_the_routes_would_be_seen(release, damage):
    old = json.loads((release / "openapi.json").read_text())
    new = copy.deepcopy(old)
    damage(new["paths"], new["components"]["schemas"])
    assert breaks(old, new)


def test_its_names_flags_and_settings_are_still_there(release):
    assert set((release / "surface.txt").read_text().splitlines()) - surface() == set()


def test_its_defaults_are_the_same():
    """The first release recorded only those of its routes, which are checked with the routes."""
    for release in RELEASES[1:]:
        then = json.loads((release / "defaults.json").read_text())
        assert within(then, defaults()) == then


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
