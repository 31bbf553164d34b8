"""With no key, the API answers only the user who started it."""

import os
import socket
import subprocess
import sys
import threading

import httpx
import pytest
import uvicorn

from tests.support.needs import lacking, need
from tests.support.servers import until
from tripos.api.app import create_app
from tripos.api.routes import peers
from tripos.broker.memory import MemoryBroker
from tripos.runtime.settings import Settings


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    app = create_app(Settings(home=tmp_path_factory.mktemp("owner")), MemoryBroker())
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            until(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(params=["this system", "one whose kernel does not say"])
def system(request, monkeypatch):
    if request.param != "this system":
        monkeypatch.setattr(peers, "_ask_linux", lambda *_: None)


def curl(url, user=None):
    command = [
        need("curl", "apt install curl"),
        "-qs",
        "--noproxy",
        "*",
        "-w",
        " %{http_code}",
        url,
    ]
    return subprocess.check_output(command, user=user, cwd="/", text=True, timeout=60)


def test_the_owner_needs_nothing_but_curl(url, system):
    assert curl(f"{url}/v1/runs") == "[] 200"


def test_another_user_is_told_how_it_can_be_shared(url, system):
    if sys.platform != "linux" or os.geteuid():
        lacking("a second user", "run as root, on Linux")
    for path in ("/v1/runs", "/", "/metrics"):
        answer = curl(url + path, user="nobody")
        assert answer.endswith(" 403") and "only the user who started it" in answer
    assert curl(f"{url}/healthz", user="nobody").endswith(" 200")


def test_a_proxy_does_not_let_others_in(url):
    forwarded = {"X-Forwarded-For": "127.0.0.1"}
    assert httpx.get(f"{url}/v1/runs", headers=forwarded, trust_env=False).status_code == 403


@pytest.mark.anyio
async def test_a_connection_that_has_been_closed_is_nobodys(system):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()) as client:
            ends = client.getsockname(), client.getpeername()
            assert await peers.Peers().is_ours(*ends)
        assert not await peers.Peers().is_ours(*ends)


@pytest.mark.parametrize("key", [None, "a-key"])
def test_a_container_says_who_can_come_in(tmp_path, caplog, key):
    settings = Settings(home=tmp_path, publish_host="127.0.0.1", api_key=key)
    create_app(settings, MemoryBroker(), host="0.0.0.0")
    assert ("every user of this machine" in caplog.text) == (key is None)
