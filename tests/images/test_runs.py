"""Pictures from a request to the database, the workers, the pages and the exports."""

import json
import os

import PIL.Image
import pytest
import sqlalchemy as sa

from tests.api.deployment import Deployment
from tests.judge.test_model_runs import honest
from tests.support.pictures import encoded, image, sent
from tests.support.scripted_model import ScriptedModel
from tripos.api.db import schema
from tripos.broker import open_broker
from tripos.client.bodies import body_of
from tripos.local import connect
from tripos.runtime.settings import Settings
from tripos.schema.image import Image
from tripos.schema.requests import RunRequest

ONE, TWO = image(1), image(2, "TIFF")


def rows(*images, text="Say 1. <image1>"):
    return [{"problem": text, "answer": "1", "images": [each.url]} for each in images]


def stored(api):
    with api.app.state.store.read() as db:
        return sorted(db.scalars(sa.select(schema.images.c.sha256)))


@pytest.fixture
def api(tmp_path):
    with Deployment(Settings(home=tmp_path)) as deployment:
        yield deployment


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_picture_is_stored_once_and_goes_with_its_last_run(tmp_path, request, database):
    url = request.getfixturevalue("postgres_url") if database == "postgres" else None
    with Deployment(Settings(home=tmp_path, database_url=url)) as api:
        api.run(rows(ONE, ONE, TWO), name="a", repeat=2)
        api.run(rows(ONE), name="b")
        assert stored(api) == sorted([ONE.sha256, TWO.sha256])
        assert ONE.url not in "".join(job.model_dump_json() for job in api.solver.jobs)
        assert [a["images"] for a in api.attempts("b")] == [[ONE.sha256]]
        assert api.http.get(f"/v1/images/{ONE.sha256}").content == ONE.data
        assert api.http.get(f"/v1/images/{TWO.sha256}").headers["content-type"] == "image/png"
        api.request("DELETE", "/v1/runs/a", 204)
        assert stored(api) == [ONE.sha256]
        api.request("GET", f"/v1/images/{TWO.sha256}", 404)


def test_a_changed_picture_is_solved_again_and_no_other(api):
    api.run(rows(ONE, TWO), name="a")
    api.run(rows(ONE, image(3)), name="a")
    assert [job.images for job in api.solver.jobs[2:]] == [[image(3).sha256]]


def test_problems_with_one_text_and_other_pictures_are_not_one_problem(api):
    pictures = [image(n) for n in range(12)]
    apart = api.run(rows(*pictures))["interval"]
    assert apart[0] > api.run(rows(*[ONE] * 12))["interval"][0]


def test_pictures_are_left_out_only_on_purpose_and_the_score_says_so(api):
    bare = [{"problem": "Say 1. <image1>", "answer": "1"}]
    assert "--no-images" in api.post("/v1/runs", {"problems": bare}, 422)["detail"]
    for problems in (bare, rows(ONE)):
        assert "without their pictures" in str(api.run(problems, no_images=True)["warnings"])
    assert (stored(api), [job.images for job in api.solver.jobs]) == ([], [[], []])
    plain = api.run([{"problem": "Say 1.", "answer": "1"}], no_images=True)
    assert (plain["settings"]["no_images"], plain["warnings"]) == (False, [])


def test_recorded_responses_need_their_pictures_only_for_a_judge_model(api):
    row = {"problem": "?", "answer": "1", "response": "1", "metadata": {"images_left_out": 1}}
    assert api.run([row], solver="recorded")["counts"]["correct"] == 1
    refusal = api.post("/v1/runs/run/rejudge", {"judge": "llm", "judge_model": "j"}, 422)
    assert "stored without them" in refusal["detail"]


def test_a_large_body_is_read_in_pieces_and_a_fault_in_it_is_placed(api):
    noise = (PIL.Image.frombytes("L", (2500, 2500), os.urandom(2500**2)) for _ in range(3))
    large = [Image.from_bytes(encoded(each, "BMP")) for each in noise]
    metadata = {"images": [ONE.url], "ratio": 0.5, "big": 10**30}
    problems = [row | {"metadata": metadata} for row in rows(*large)]
    options = {"headers": {"Content-Type": "application/json"}}
    body = body_of(RunRequest(problems=problems, temperature=0.7))
    summary = api.request("POST", "/v1/runs", 202, content=iter(body), **options)
    assert summary["settings"]["temperature"] == 0.7
    assert api.attempts(summary["id"])[0]["metadata"] == metadata
    assert stored(api) == sorted(each.sha256 for each in large)
    problems[2]["images"] = [ONE.url[:-80]]
    assert "Row 3" in api.post("/v1/runs", {"problems": problems}, 422)["detail"]
    api.request("POST", "/v1/runs", 422, content=b"".join(body)[:-5], **options)


def test_pages_reports_and_exports_show_the_picture(api):
    summary = api.run(rows(ONE), name="a")
    [attempt] = api.attempts("a")
    base = f"/runs/{summary['id']}"
    for page in (f"attempts/{attempt['id']}", "problem?id=1"):
        assert f'src="/v1/images/{ONE.sha256}"' in api.http.get(f"{base}/{page}").text
    report = api.http.get("/v1/runs/a/report")
    assert f'src="{ONE.url}"' in report.text
    assert "img-src data:" in report.headers["content-security-policy"]
    exported = api.http.get("/v1/runs/a/export", params={"format": "problems"}).text
    assert json.loads(exported)["images"] == [ONE.url]


@pytest.mark.anyio
async def test_redis_carries_a_picture_once_each_way(redis_server):
    settings = Settings(redis_url=redis_server.url)
    async with open_broker(settings) as api, open_broker(settings) as worker:
        for _ in range(64):
            if await api.images.lacking([ONE.sha256]):
                await api.images.put([ONE])
            assert (await worker.images.get([ONE.sha256]))[0].data == ONE.data
    with redis_server.client() as redis:
        calls = redis.info("commandstats")
    assert (calls["cmdstat_set"]["calls"], calls["cmdstat_get"]["calls"]) == (1, 1)


def test_a_job_whose_picture_has_gone_is_sent_again(api):
    usual = api.solver.outcome

    async def outcome(job):
        if len(api.solver.jobs) == 1:
            api.broker.images.close()
        await api.broker.images.get(job.images)
        return usual(job)

    api.solver.outcome = outcome
    assert (api.run(rows(ONE))["counts"]["correct"], len(api.solver.jobs)) == (1, 2)


def test_the_solver_and_the_judge_model_both_see_a_picture_that_is_the_whole_problem(tmp_path):
    def script(call):
        return "\\boxed{1}" if call.body["model"] == "m" else honest(call)

    with (
        ScriptedModel(script) as server,
        connect(home=tmp_path, base_url=server.url) as client,
    ):
        settings = {"model": "m", "solver": "direct", "judge": "llm", "judge_model": "j"}
        run = client.submit({"problems": rows(ONE, text=""), **settings}).summary.id
        assert client.wait(run).counts.correct == 1
        [line] = b"".join(client.export(run, format="chat")).splitlines()
    assert [call.body["model"] for call in server.log if ONE in sent(call)] == ["m", "j"]
    assert json.loads(line)["messages"][1]["content"][0]["image_url"]["url"] == ONE.url
