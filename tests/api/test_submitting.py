import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.deployment import Deployment, problems, solved
from tripos.runtime.settings import Settings
from tripos.schema import limits


def submission(api, rows, **settings):
    response = api.http.post("/v1/runs", json={"problems": rows, "resume": True, **settings})
    return response.headers["Tripos-Submission"], api.wait(response.json()["id"])


def test_a_batch_is_solved_judged_and_recorded(api):
    api.solver.outcome = lambda job: solved(1, prompts={"system": "Think."}, sandbox="local")
    rows = [{"problem": "Say 1.", "answer": 1}, {"problem": "Say 2.", "solution": r"\boxed{2}"}]
    summary = api.run(rows, temperature=0.5)
    assert (summary["name"], summary["status"], summary["accuracy"]) == ("run", "finished", 0.5)
    assert summary["settings"]["model"] == "default-model"
    assert summary["provenance"][0]["prompts"] == {"system": "Think."}
    first, second = api.attempts("run")
    assert (first["problem_id"], first["repeat"], first["verdict"]) == ("1", 0, "correct")
    assert first["messages"][0]["content"] == first["response"] == r"\boxed{1}"
    assert (second["verdict"], second["extracted"]) == ("incorrect", "1")
    assert api.solver.jobs[0].sampling.temperature == 0.5


def test_the_solver_is_not_sent_the_reference(sqlite_api):
    sqlite_api.run([{"problem": "Say 1.", "answer": "xyzzy", "solution": "plugh"}])
    sent = sqlite_api.solver.jobs[0].model_dump_json()
    assert "xyzzy" not in sent and "plugh" not in sent


def test_the_same_again_resumes_and_more_extends(api):
    rows = problems(10)
    assert submission(api, rows, subsample=4)[0] == "created"
    assert submission(api, rows, subsample=4, code_timeout=5, token_budget=10**6)[0] == "resumed"
    assert len(api.solver.jobs) == 4
    kind, summary = submission(api, rows, subsample=0.6, repeat=2)
    assert (kind, summary["name"], summary["counts"]["correct"]) == ("extended", "run", 12)
    assert len(api.solver.jobs) == 12
    assert summary["maj_at_k"] == {"1": 1, "2": 1}
    kind, summary = submission(api, rows, subsample=6, repeat=2, judge="exact")
    assert (kind, summary["counts"]["correct"], len(api.solver.jobs)) == ("rejudged", 12, 12)


@pytest.mark.parametrize(
    "change",
    [
        {"model": "other"},
        {"solver": "direct"},
        {"temperature": 0},
        {"prompts": {"system": "Be brief."}},
        {"max_turns": 2},
        {"repeat": 1},
        {"subsample": 2},
        {"resume": False},
        {"rows": problems(3, subject="other")},
    ],
)
def test_anything_else_is_a_new_run(sqlite_api, change):
    same = {"rows": problems(3), "repeat": 2, "source": "set"}
    submission(sqlite_api, **same)
    kind, summary = submission(sqlite_api, **same | change)
    assert (kind, summary["name"]) == ("created", "set-2")


def test_over_rest_only_a_named_run_resumes(sqlite_api):
    names = [sqlite_api.run(problems(1), name=name)["name"] for name in (None, None, "a", "a", "b")]
    assert names == ["run", "run-2", "a", "a", "b"]
    assert [run["name"] for run in sqlite_api.get("/v1/runs")] == ["b", "a", "run-2", "run"]


def test_a_folder_that_is_not_ours_takes_its_name(sqlite_api, tmp_path):
    (tmp_path / "old").mkdir()
    assert sqlite_api.run(problems(1), name="old")["name"] == "old-2"
    assert sqlite_api.run(problems(1), name="old")["name"] == "old-2"


def test_an_idempotency_key_makes_one_run(api):
    def post(count):
        body = {"problems": problems(count)}
        return api.http.post("/v1/runs", json=body, headers={"Idempotency-Key": "k"})

    with ThreadPoolExecutor(4) as pool:
        assert len({response.json()["id"] for response in pool.map(post, [2] * 4)}) == 1
    assert post(3).status_code == 409
    assert len(api.get("/v1/runs")) == 1


def test_recorded_responses_need_no_solver(api):
    rows = [
        {"problem": "One?", "answer": "1", "responses": [r"\boxed{1}", None, "\x00\ud800"]},
        {"problem": "Two?", "answer": "2", "response": r"\boxed{2}"},
    ]
    body = json.dumps({"problems": rows, "solver": "recorded"})
    api.request("POST", "/v1/runs", 202, content=body, headers={"Content-Type": "application/json"})
    summary = api.wait("run")
    assert (summary["counts"]["total"], summary["counts"]["correct"]) == (4, 2)
    assert (summary["settings"]["repeat"], api.solver.jobs) == (3, [])
    assert [m["content"] for m in api.attempts("run")[3]["messages"]] == ["Two?", r"\boxed{2}"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"problems": [*problems(2), {"problem": "?"}]}, "Problem '3' has no `answer`"),
        ({"problems": [*problems(1), {"answer": "1"}]}, "Row 2 (problems[1]), field `problem`"),
        ({"problems": problems(2) + problems(1)}, "Row 3 (problems[2]), field `id`: 'p0'"),
        ({"problems": problems(1, problem=" ")}, "field `problem`: it is empty"),
        ({"problems": problems(1, problem="x" * (limits.MAX_TEXT_CHARS + 1))}, "field `problem`"),
        ({"problems": problems(2000), "repeat": 1024}, "2,048,000 attempts"),
        ({"problems": []}, "Field `problems`"),
        ({"problems": None}, "either `problems` or `dataset`"),
        ({"problems": None, "dataset": "hf:org/name"}, "Field `dataset`"),
        ({"solver": "recorded"}, "Row 1 (problems[0]), field `response`"),
        ({"solver": "os.system"}, "Field `solver`"),
        ({"solver": "mine"}, "There are: two-agents"),
        ({"base_url": "http://127.0.0.1:1"}, "Field `base_url`: there is no such field"),
        ({"extra_body": {"api_base": "x"}}, "may not set api_base"),
        ({"name": "../up"}, "Field `name`"),
        ({"repeat": 0}, "Field `repeat`"),
    ],
)
def test_an_invalid_batch_is_refused_whole(sqlite_api, change, words):
    assert words in sqlite_api.post("/v1/runs", {"problems": problems(1), **change}, 422)["detail"]
    assert sqlite_api.get("/v1/runs") == []


def test_a_body_that_is_not_json_is_explained(sqlite_api):
    def detail(kind):
        options = {"content": '{"problems": [', "headers": {"Content-Type": kind}}
        return sqlite_api.request("POST", "/v1/runs", 422, **options)["detail"]

    assert "at character 14" in detail("application/json")
    assert "Content-Type: application/json" in detail("application/x-www-form-urlencoded")


def test_an_upload_and_a_data_set_start_runs(sqlite_api):
    form = {"settings": '{"repeat": 2}', "fields": '{"answer": "key"}'}
    files = {"file": ("../sums.csv", "question;key\r\nSay 5.;5\r\n".encode("utf-16"))}
    sqlite_api.request("POST", "/v1/runs/upload", 202, data=form, files=files)
    assert sqlite_api.wait("sums")["counts"]["correct"] == 2
    form["settings"] = '{"repeat": 0}'
    refused = sqlite_api.request("POST", "/v1/runs/upload", 422, data=form, files=files)
    assert "Field `repeat`" in refused["detail"]
    size = {each["name"]: each["problems"] for each in sqlite_api.get("/v1/datasets")}["demo"]
    assert sqlite_api.post("/v1/runs", {"dataset": "demo"}, 202)["problems"] == size


def test_what_the_reader_of_an_upload_guessed_is_said(sqlite_api):
    files = {"file": ("sums.csv", "problem;answer\nSay 2, café.;2,5\n".encode("cp1252"))}
    response = sqlite_api.http.post("/v1/runs/upload", files=files)
    assert response.status_code == 202
    assert "2,5" in response.headers["Tripos-Warning"]


def test_a_run_waits_for_workers_and_takes_their_model(tmp_path):
    with Deployment(Settings(home=tmp_path), slots=0) as api:
        assert api.submit(problems(2))["message"] == "Waiting for a solver worker."
        api.add_worker("solver", 2, model="theirs", solvers=["mine"])
        assert api.submit(problems(1), solver="mine")["message"] == "Waiting for a judge worker."
        api.add_worker("judge", 2)
        assert api.wait("run")["settings"]["model"] == "theirs"


def test_with_no_model_anywhere_the_ways_to_set_one_are_listed(tmp_path):
    with Deployment(Settings(home=tmp_path), slots=0) as api:
        api.submit(problems(1))
        api.add_worker("solver", 2)
        assert "TRIPOS_MODEL" in api.wait("run")["message"]
        assert "TRIPOS_MODEL" in api.post("/v1/runs", {"problems": problems(1)}, 422)["detail"]
        assert api.solver.jobs == []
