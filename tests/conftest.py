import gc
import os
import signal
import sys
import uuid

import pytest

from tests.support.needs import need_docker
from tests.support.servers import RedisServer, postgres_server


def pytest_configure(config):
    config.addinivalue_line("markers", "docker: needs a Docker engine")
    config.addinivalue_line("markers", "server: needs a real model server, in TEST_MODEL_URL")
    config.addinivalue_line("markers", "model: downloads and runs a small real model")


def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests also wait. Each may start a browser or a cluster."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores + 1, 8)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Collecting imports every library, which the garbage collector need never walk."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000, 10, 10)
        gc.enable()


def pytest_runtest_setup(item):
    if item.get_closest_marker("docker"):
        need_docker()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nIn CI no test may be skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def no_operator_settings():
    """The developer's own keys and endpoints stay out of the tests, and of their processes."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("TRIPOS_", "OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "OAI_CONFIG")):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session", autouse=True)
def signals_as_in_a_terminal():
    """In the background or under `nohup`, the tests and their processes would ignore these."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as url:
        yield url


@pytest.fixture
def postgres_url(postgres):
    """A new, empty database, as `postgresql://...`."""
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres}/{name}"
