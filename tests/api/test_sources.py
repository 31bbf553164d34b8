"""What a source brings to a run over REST."""

import json

import pytest

from tests.problems.saving import write, zipped
from tests.support.pictures import drawn, image
from tripos.problems import load_upload
from tripos.schema.errors import InputError


def test_a_named_benchmark_brings_its_settings_and_the_request_overrides_them(
    sqlite_api, tmp_path, monkeypatch
):
    files = {"quiz.csv": "problem,answer\nSay 1.,1\nSay 2.,2\n"}
    files["quiz.toml"] = 'size = 2\npath = "quiz.csv"\njudge = "exact"\nrepeat = 3'
    monkeypatch.setenv("TRIPOS_BENCHMARKS", str(write(tmp_path, files)))
    usual = sqlite_api.post("/v1/runs", {"dataset": "quiz"}, 202)
    assert (usual["counts"]["total"], usual["settings"]["judge"]) == (6, "exact")
    own = {"dataset": "quiz", "repeat": 1, "judge": "rules", "ids": ["2"]}
    own = sqlite_api.post("/v1/runs", own, 202)
    assert (own["counts"]["total"], own["settings"]["judge"]) == (1, "rules")


def test_a_null_response_is_failed_and_not_wrong(sqlite_api):
    rows = [{"problem": "Say 1.", "answer": 1, "responses": [r"\boxed{1}", None, ""]}]
    counts = sqlite_api.run(rows, solver="recorded")["counts"]
    assert (counts["correct"], counts["failed"], counts["incorrect"]) == (1, 1, 1)


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_an_export_is_read_back_with_its_key_and_is_not_solved_without_its_pictures(
    sqlite_api, kind
):
    row = {"problem": "Which?", "any_of": ["1", "2"], "images": [image().url], "response": "2"}
    name = sqlite_api.run([row], solver="recorded")["name"]
    data = sqlite_api.http.get(f"/v1/runs/{name}/export?format={kind}").content
    [problem] = load_upload("a", data, settings={"solver": "recorded"}).problems
    assert (problem.answer, problem.any_of) == (None, ["1", "2"])
    with pytest.raises(InputError, match="--no-images"):
        load_upload("a", data)


def test_an_uploaded_zip_brings_its_pictures(sqlite_api):
    files = {"set/data/test.csv": "problem,answer,image\nWhich?,1,images/1.png\n"}

    def upload(files, **settings):
        form = {"settings": json.dumps({"solver": "direct", **settings})}
        return sqlite_api.http.post("/v1/runs/upload", files={"file": zipped(files)}, data=form)

    assert "line 2: images/1.png" in upload(files).json()["detail"]
    assert upload(files, no_images=True).status_code == 202
    run = upload(files | {"set/images/1.png": drawn()}).json()
    assert sqlite_api.attempts(run["name"])[0]["images"] == [image().sha256]
