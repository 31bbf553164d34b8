import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

from tests.api.deployment import Deployment
from tripos.runtime.settings import Settings
from tripos.schema.private import listed_name, replied_name

WEIGHTS = "/home/ann/ckpt-100"
ERROR = (
    "The model 'm' at https://gpu7.corp:8443/tok3n/v1 keeps failing (HTTP 502: gpu7.corp has no "
    f"route tok3n, or {WEIGHTS} is gone)."
)


def test_stored_addresses_and_paths_are_cleaned_and_a_run_still_knows_its_model(tmp_path):
    file = shutil.copy(Path(__file__).parent / "0.2.0" / "tripos.db", tmp_path)
    served = {"listed": f"{WEIGHTS} (9 bytes)", "replied": WEIGHTS, "address": "abc"}
    provenance = json.dumps([{"versions": {"model": WEIGHTS}, "served": served}])
    step = zlib.compress(json.dumps({"key": ["k", 0], "reply": {"model": WEIGHTS}}).encode())
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE runs SET message = ? WHERE name = 'paused'", [ERROR])
        db.execute("UPDATE runs SET provenance = ? WHERE name = 'paused'", [provenance])
        db.execute("UPDATE attempts SET error = ? WHERE error IS NOT NULL", [ERROR])
        db.execute("INSERT INTO steps (attempt, data) SELECT max(id), ? FROM attempts", [step])
        said = [{"role": "user", "content": 'File "/home/ann/v env/lib/python3.11/x.py"'}]
        db.execute(
            "UPDATE transcripts SET messages = ?", [zlib.compress(json.dumps(said).encode())]
        )
        db.execute("CREATE TABLE gone AS SELECT ? AS message", [ERROR])
        db.execute("DROP TABLE gone")

    with Deployment(Settings(home=tmp_path), slots=0) as api:
        summary = api.get("/v1/runs/paused")
        [attempt] = api.attempts("solved", transcripts=True, limit=1)
        stored = b"".join(each.read_bytes() for each in tmp_path.glob("tripos.db*"))
    assert attempt["messages"][0]["content"] == 'File "/usr/local/lib/python3.11/x.py"'
    assert "keeps failing (HTTP 502" in summary["message"]
    assert summary["settings"]["call_timeout"] is None
    assert summary["provenance"][0]["served"] == {
        "listed": f"{listed_name(WEIGHTS, 'm')} (9 bytes)",
        "replied": replied_name(WEIGHTS, "m"),
        "address": "abc",
    }
    assert not [word for word in (b"gpu7", b"tok3n", b"/home/ann", step) if word in stored]
