"""A worker process's logs, and what it says when it cannot start."""

import json
import os
import subprocess
import sys

import pytest

from tripos.runtime.logs import redact

LOGGING = """
import logging
from tripos.runtime import logs, settings
logs.configure(settings.Settings())
logs.conceal("from-a-config-list")
logging.getLogger("httpx").info("a line for each request")
try:
    raise ValueError("refused from-a-config-list")
except ValueError:
    about = {"run": "r1", "attempt": [3], "said": "from-the-environment"}
    logging.getLogger("tripos").exception("sent %s", "from-the-environment", extra=about)
"""


def python(*arguments, **variables):
    command, env = [sys.executable, *arguments], os.environ | variables
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)


def test_a_json_log_line_carries_its_ids_and_no_key():
    written = python("-c", LOGGING, OPENAI_API_KEY="from-the-environment").stderr
    entry = json.loads(written)
    assert (entry["level"], entry["run"], entry["attempt"]) == ("error", "r1", [3])
    assert (entry["message"], entry["said"]) == ("sent [redacted]", "[redacted]")
    assert entry["exception"].endswith("ValueError: refused [redacted]")


def test_a_text_log_line_does_too():
    variables = {"TRIPOS_API_KEY": "from-the-environment", "TRIPOS_LOG_FORMAT": "text"}
    written = python("-c", LOGGING, **variables).stderr
    assert "sent [redacted] run=r1 attempt=[3]" in written
    assert "from-" not in written


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("redis://:p@ss@host:6379/0", "redis://:[redacted]@host:6379/0"),
        ("postgresql://me:pass@db/x", "postgresql://me:[redacted]@db/x"),
        ("Authorization: Bearer abcdefgh123", "Authorization: Bearer [redacted]"),
        ("{'api_key': 'abc', 'model': 'm'}", "{'api_key': '[redacted]', 'model': 'm'}"),
        ("/v1?api-key=abc&x=1", "/v1?api-key=[redacted]&x=1"),
        ("key sk-proj-abcdefgh.", "key [redacted]."),
        ("http://host:8000/v1 and task-0123456789", "http://host:8000/v1 and task-0123456789"),
    ],
)
def test_keys_are_known_by_their_shape(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({}, "TRIPOS_REDIS_URL"),
        ({"TRIPOS_REDIS_URL": "localhost"}, "TRIPOS_REDIS_URL"),
        ({"TRIPOS_CONCURRENCY": "many"}, "TRIPOS_CONCURRENCY"),
    ],
)
def test_a_worker_that_cannot_start_says_why_in_one_line(variables, named):
    done = python("-m", "tripos.judge", **variables)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and named in line


def test_the_in_process_broker_loads_neither_redis_nor_rq():
    check = "import sys, tripos.broker; print({'redis', 'rq'} & sys.modules.keys())"
    assert python("-c", check).stdout == "set()\n"
