"""A real `tripos serve` with a scripted model, and a real Chromium to look at it."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import lacking
from tests.support.scripted_model import ScriptedModel, adds_up
from tests.support.servers import free_port, until
from tripos.client import Client

PATIENCE_MS = 30_000


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(home, model, key=None):
    port = free_port()
    # The scripted model's code is the tests' own, and not every machine has a sandbox.
    command = [sys.executable, "-m", "tripos.cli", "serve", "--port", str(port), "-m", "scripted"]
    command += ["--base-url", model.url, "--sandbox", "none", "--concurrency", "4"]
    variables = {
        "TRIPOS_HOME": str(home),
        "TRIPOS_LOG_LEVEL": "warning",
        "TRIPOS_API_KEY": key or "",
    }
    with subprocess.Popen(command, env=os.environ | variables, cwd=home) as process:
        try:
            until(lambda: listening(port) or process.poll() is not None)
            with Client(f"http://127.0.0.1:{port}", key) as client:
                yield client, f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="session")
def scripted():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def model(scripted):
    yield scripted
    scripted.script, scripted.delay = adds_up, 0


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(scope="session")
def server(home, scripted):
    with serving(home, scripted) as served:
        yield served


@pytest.fixture(scope="session")
def locked_server(tmp_path_factory, scripted):
    """Its key is `sesame`, and it has no run."""
    with serving(tmp_path_factory.mktemp("locked"), scripted, "sesame") as served:
        yield served[1]


@pytest.fixture
def client(server):
    return server[0]


@pytest.fixture
def finish(client):
    """Makes a run, of recorded responses unless told otherwise, and gives its last summary."""

    def finish(problems, **settings):
        request = {"problems": problems, "solver": "recorded", **settings}
        return client.wait(client.submit(request).summary.id)

    return finish


# Playwright keeps an event loop running, which the async tests of other folders must not meet.
@pytest.fixture(scope="module")
def browser():
    # The headless shell is the same engine, and opens a page for a third of the CPU.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        lacking("Chromium", "apt install chromium, or brew install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def complaints():
    """Script errors, breaches of the security policy, and requests to other sites."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def page(browser, server, complaints):
    def on_console(message):
        if "Content Security Policy" in message.text:
            complaints.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:")):
            complaints.append(request.url)

    with browser.new_context(base_url=server[1]) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", complaints.append)
        yield page


@pytest.fixture
def other(page, complaints):
    """A second person's page."""
    second = page.context.new_page()
    second.on("pageerror", complaints.append)
    return second
