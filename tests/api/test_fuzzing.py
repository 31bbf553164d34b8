import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.scripted_model import ScriptedModel
from tests.support.terminal import Process, sums

# Most requests name a run that exists, so that they get past the first 404.
CONFIG = """
[dictionaries.runs]
values = ["first"]

[parameters]
"path.run" = { dictionary = "runs", probability = 0.8 }
"query.a" = { dictionary = "runs", probability = 0.8 }
"query.b" = { dictionary = "runs", probability = 0.8 }
"""


@pytest.mark.timeout(900)
def test_no_request_that_schemathesis_makes_up_gets_a_server_error(tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with ScriptedModel(lambda call: r"\boxed{100}", record=False) as model:
        flags = ["--port", 0, "-m", "scripted", "--base-url", model.url, "--sandbox", "local"]
        offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
        with Process(tmp_path, "serve", *flags, env=offline) as server:
            url = server.url()
            body = {"problems": sums(4), "name": "first"}
            httpx.post(f"{url}/v1/runs", json=body, timeout=60).raise_for_status()
            assert '"finished"' in httpx.get(f"{url}/v1/runs/first/events", timeout=60).text
            done = subprocess.run(
                [
                    *(Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"),
                    *("--checks", "not_a_server_error,response_schema_conformance"),
                    *("--phases", "examples,fuzzing", "--max-examples", "20", "--seed", "1"),
                    *("--exclude-operation-id", "delete_run", "--generation-database", "none"),
                    *("--suppress-health-check", "all", "--request-timeout", "60"),
                ],
                cwd=tmp_path,
                capture_output=True,
                text=True,
            )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "passed" in done.stdout
