import json
from pathlib import Path

ROWS = [
    {"id": "fine", "problem": "3 + 4?", "answer": "7", "response": r"\boxed{7}"},
    {"id": "slip", "problem": "690 + 4?", "answer": "1694", "response": r"\boxed{694}"},
]


def test_an_erratum_reaches_the_reports_and_another_folder_and_is_undone(tripos, monkeypatch):
    Path("kept.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    Path("s.yaml").write_text("models: [{label: m, solver: recorded}]\nbenchmarks: [kept.jsonl]")
    tripos("suite", "s.yaml")
    assert "--answer" in tripos("errata", "add", "s-m-kept", "slip").err
    added = tripos("errata", "add", "s-m-kept", "slip", "--answer", "0694", "--reason", "A slip.")
    assert (added.status, "100.0%" in added.out) == (0, True)
    assert "1694" in tripos("errata", "list").out
    assert "Errata apply" in Path("Results/s/report.html").read_text()
    Path("errata.json").write_text(tripos("errata", "export").out)

    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("TRIPOS_HOME", "Other")
        assert "100.0" in tripos("suite", "Results/s/resolved.yaml").out
        assert json.loads(tripos("errata", "export").out)["errata"][0]["answer"] == "0694"

    assert "50.0%" in tripos("errata", "remove", "s-m-kept", "slip").out
    assert "\nerrata:" not in Path("Results/s/resolved.yaml").read_text()
    assert "100.0%" in tripos("errata", "import", "errata.json").out
    [erratum] = json.loads(tripos("errata", "list", "--json").out)["errata"]
    assert "50.0%" in tripos("errata", "remove", erratum["id"]).out
    assert "not a file of errata" in tripos("errata", "import", "s.yaml").err


def test_a_corrected_file_says_what_changed(tripos):
    for answer in ("1694", "694"):
        rows = [ROWS[0], ROWS[1] | {"answer": answer}]
        Path("kept.jsonl").write_text("\n".join(map(json.dumps, rows)))
        result = tripos("run", "kept.jsonl", "--solver", "recorded")
    assert "Problems whose reference changed, which are graded again: 1." in result.err
    assert "100.0%" in result.out
