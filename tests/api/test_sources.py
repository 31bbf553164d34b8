"""What a source brings to a run over REST."""

from tests.problems.saving import write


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
