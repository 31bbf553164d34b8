from types import SimpleNamespace

from tripos.runtime.terminal import say


def test_a_log_record_cannot_land_inside_a_line(monkeypatch):
    writes = []
    monkeypatch.setattr("sys.stderr", SimpleNamespace(write=writes.append, flush=lambda: None))
    say("Tripos is serving at http://127.0.0.1:8000")
    assert writes[0] == "Tripos is serving at http://127.0.0.1:8000\n"
