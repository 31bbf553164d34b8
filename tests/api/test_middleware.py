import re

import pytest

from tests.api.deployment import Deployment, problems
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError
from tripos.schema.limits import MAX_BODY_BYTES

KEY = "a-key-of-the-test"


@pytest.fixture
def locked(tmp_path):
    with Deployment(Settings(home=tmp_path, api_key=KEY), host="0.0.0.0") as api:
        yield api


def test_with_a_key_only_the_health_checks_are_open(locked):
    routes = locked.app.openapi()["paths"]
    calls = [(m, re.sub(r"{\w+}", "1", path)) for path, methods in routes.items() for m in methods]
    calls += [("get", path) for path in ("/", "/docs", "/openapi.json", "/runs/1", "/nothing")]
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": "tripos_session=9e99.0"}):
        answers = {path: locked.http.request(m, path, headers=headers) for m, path in calls}
        assert {p for p, a in answers.items() if a.status_code != 401} == {"/healthz", "/readyz"}
    headers = {"Authorization": f"Bearer {KEY}", "Host": "tripos.example"}
    assert locked.request("GET", "/v1/runs", headers=headers) == []


def test_a_browser_signs_in_once(locked):
    http = locked.http
    asked = http.get("/compare?a=1", headers={"Accept": "text/html"})
    assert asked.headers["location"] == "/login?next=%2Fcompare%3Fa%3D1"
    wrong = http.post("/login", data={"key": "guess"})
    assert "failed=1" in wrong.headers["location"] and "set-cookie" not in wrong.headers
    right = http.post("/login", data={"key": KEY, "next": "/compare?a=1"})
    cookie = right.headers["set-cookie"]
    assert right.headers["location"] == "/compare?a=1"
    assert "SameSite" in cookie and "HttpOnly" in cookie and KEY not in cookie
    locked.submit(problems(1))
    locked.request("DELETE", "/v1/runs/run", 403, headers={"Origin": "http://127.0.0.1:9000"})
    http.post("/logout")
    locked.request("GET", "/v1/runs", 401)


@pytest.mark.parametrize("target", ["//other.example", "/\\other.example", "/\t/x", "https://x"])
def test_signing_in_leads_to_no_other_site(locked, target):
    assert locked.http.post("/login", data={"key": KEY, "next": target}).headers["location"] == "/"


@pytest.mark.parametrize(
    ("host", "published"), [("0.0.0.0", None), ("", None), ("::", None), ("127.0.0.1", "0.0.0.0")]
)
def test_without_a_key_it_refuses_to_be_published(tmp_path, host, published):
    with pytest.raises(InputError, match="TRIPOS_API_KEY"):
        Deployment(Settings(home=tmp_path, publish_host=published), host=host)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_a_key_foreign_hosts_and_origins_are_refused(sqlite_api, headers, status):
    response = sqlite_api.http.get("/v1/runs", headers=headers)
    assert response.status_code == status
    assert "default-src 'self'" in response.headers["content-security-policy"]


def test_a_body_beyond_the_limit_is_refused_unread(sqlite_api):
    declared = {"Content-Length": str(MAX_BODY_BYTES + 1)}
    assert "256 MiB" in sqlite_api.request("POST", "/v1/runs", 413, headers=declared)["detail"]
    undeclared = (b" " * 2**16 for _ in range(20))
    refusal = sqlite_api.request("POST", "/v1/runs/run/rejudge", 413, content=undeclared)
    assert "1 MiB" in refusal["detail"]


def test_metrics_count_runs_attempts_and_workers(sqlite_api):
    sqlite_api.run(problems(3))
    lines = sqlite_api.http.get("/metrics").text.splitlines()
    assert {
        'tripos_runs{status="finished"} 1.0',
        'tripos_attempts{state="correct"} 3.0',
        'tripos_jobs_sent_total{role="solver"} 3.0',
        'tripos_slots{role="judge"} 4.0',
    } <= set(lines)
