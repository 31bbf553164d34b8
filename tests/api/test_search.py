"""Search finds all that an attempt's page shows, with or without the run's index."""

import json

import pytest
import sqlalchemy as sa

from tests.api.deployment import number, problems, solved
from tests.support.servers import until
from tripos.api.runs import search_index
from tripos.schema.jobs import Failed
from tripos.schema.message import Message

CODE = json.dumps({"code": "total = 2*3\nprint(a_1)"})
CHAT = [
    Message.of("system", "Be brief."),
    Message.of("user", "Go on, then."),
    Message.of(
        "assistant",
        "## Plan\nUse **Vieta's**\nformulas on $x$ and _only_ that. It costs \\$15. 答案",
        reasoning="Perhaps a *pangolin*, ΟΔΟΣ",
        tool_calls=[{"id": "call_z", "name": "python", "arguments": CODE}],
    ),
    Message.of("tool", 'ZeroDivisionError: "100%"'),
]
FOUND = {
    **dict.fromkeys(["be BRIEF", "on, then", "plan use vieta's formulas on x and only"], "p0"),
    **dict.fromkeys(["**Vieta's** formulas", "a pangolin, οδοσ", "angoli", "$15", "答案"], "p0"),
    **dict.fromkeys(["案", "2*3 print(a_1)", 'error: "100%"', "%"], "p0"),
    **dict.fromkeys(["total = 23", "then. perhaps", "$100", "call_z", "a%n", "p_n"], ""),
    "half a thought": "p1",
    "server melted": "p1",
    "by induction": "p2",
    "olympiad of 1987": "p2",
}


def outcome(job):
    if number(job) == 1:
        return Failed(error="The server melted.", messages=[Message.of("user", "Half a thought")])
    return solved(0).model_copy(update={"messages": CHAT}) if number(job) == 0 else solved(9)


def finish(api, name="run", **settings):
    api.solver.outcome = outcome
    last = problems(1, 2, solution="By induction, \\boxed{2}.", metadata={"a": "Olympiad of 1987"})
    request = {"name": name, "problems": problems(2) + last, **settings}
    return api.wait(api.post("/v1/runs", request, 202)["id"])["id"]


def found(api, phrase, run="run", **filters):
    return " ".join(a["problem_id"] for a in api.attempts(run, search=phrase, **filters))


def index(api, run):
    api.app.state.store.indexer.build(run, least_bytes=0)
    return indexed(api, run)


def indexed(api, run):
    with api.app.state.store.read() as db:
        return len(search_index.indexed(db, run))


@pytest.mark.parametrize("with_index", [False, True])
def test_every_part_is_searched(api, with_index):
    run = finish(api)
    assert not with_index or index(api, run) == 2
    assert {phrase: found(api, phrase) for phrase in FOUND} == FOUND


def test_grades_and_notes_are_searched_except_in_an_audit(api):
    finish(api)
    wrong = api.attempts("run")[2]
    review = {"verdict": "incorrect", "note": "A slip of the pen."}
    api.request("PUT", f"/v1/runs/run/attempts/{wrong['id']}/review", json=review)
    api.post("/v1/runs/run/audit", {"size": 2})
    for phrase in (wrong["reason"], "slip of the pen"):
        assert found(api, phrase) == "p2"
        assert found(api, phrase, only="to_audit") == ""
    assert found(api, "pangolin", only="to_audit") == "p0"


def test_what_the_index_lacks_is_still_found(api):
    run = finish(api)
    assert index(api, run) == 2
    api.solver.outcome = lambda job: solved("okapi")
    api.post("/v1/runs/run/retry")
    api.wait(run)
    assert (found(api, "boxed{okapi"), found(api, "half a thought")) == ("p1", "")
    until(lambda: indexed(api, run) == 3)
    assert found(api, "boxed{okapi") == "p1"


def test_a_deleted_run_leaves_no_index_and_its_copy_is_still_searched(api):
    run = finish(api)
    index(api, run)
    finish(api, "copy", judge="exact")
    api.request("DELETE", "/v1/runs/run", 204)
    assert index(api, run) == 0
    with api.app.state.store.read() as db:
        assert not [name for name in sa.inspect(db).get_table_names() if "search" in name]
    assert found(api, "pangolin", "copy") == "p0"


def test_a_dropped_problem_is_not_found_until_it_is_restored(api):
    index(api, finish(api))
    erratum = {"problem_id": "p0", "drop": True, "reason": "Unclear."}
    api.post("/v1/runs/run/errata", erratum)
    assert found(api, "pangolin") == ""
    [added] = api.get("/v1/errata")["errata"]
    api.request("DELETE", f"/v1/errata/{added['id']}")
    assert found(api, "pangolin") == "p0"
