"""What only the `docker` backend has."""

import asyncio
import contextlib
import io
import ssl
import subprocess

import pytest

from tests.sandbox.support import Instances, docker_api, marker, settings_for
from tests.support.needs import need
from tripos.sandbox import SandboxError, open_sandbox
from tripos.schema.errors import InputError

pytestmark = [pytest.mark.anyio, pytest.mark.docker]


@pytest.fixture
def own_image():
    """No maths libraries, and an entry point, a user and a folder of its own."""
    dockerfile = """FROM python:3.11-slim
        RUN mkdir -m 777 /volume && echo mine > /mine
        VOLUME /volume
        ENTRYPOINT ["false"]
        USER 7
    """
    tag = f"tripos-test:{marker()}"
    with docker_api() as api:
        events = api.build(fileobj=io.BytesIO(dockerfile.encode()), tag=tag, rm=True, decode=True)
        assert not [event for event in events if "error" in event]
        yield tag
        api.remove_image(tag)


async def test_auto_takes_docker_and_seals_the_container():
    instances = Instances("docker")
    async with open_sandbox(settings_for("auto")) as sandbox:
        with docker_api() as api:
            found = api.inspect_container(*instances())
    host = found["HostConfig"]
    assert sandbox.name == "docker" and sandbox.versions["image"].startswith("tripos-sandbox:")
    assert (host["NetworkMode"], host["ReadonlyRootfs"], host["CapDrop"]) == ("none", True, ["ALL"])
    assert host["Memory"] and host["NanoCpus"] and host["PidsLimit"]
    assert not found["Mounts"] and not host["Binds"]
    assert found["Config"]["User"] == "65534:65534"


async def test_an_image_of_ones_own(own_image):
    settings = settings_for("auto", sandbox_image=own_image)
    async with open_sandbox(settings) as sandbox, sandbox.workspace(60) as workspace:
        assert (await workspace.run("cat /mine; id -u", "sh")).output == "mine\n65534\n"
        assert "No module named 'sympy'" in (await workspace.run("import sympy")).output
        assert "PermissionError" in (await workspace.run("open('/volume/a', 'w')")).output


async def test_requirements_are_added_to_an_image(own_image, tmp_path):
    (tmp_path / "more.txt").write_text("mpmath\n")
    more = {"sandbox_image": own_image, "sandbox_requirements": tmp_path / "more.txt"}
    async with open_sandbox(settings_for("docker", **more)) as sandbox, sandbox.workspace(60) as w:
        execution = await w.run("import mpmath; mpmath.mpf(2)")
    with docker_api() as api:
        api.remove_image(sandbox.versions["image"].split()[0])
    assert execution.output == "2.0\n"

    (tmp_path / "more.txt").write_text("not a requirement\n")
    with pytest.raises(InputError, match="not a requirement"):
        async with open_sandbox(settings_for("docker", **more)):
            pass


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"sandbox_runtime": "no-such-runtime"}, "could not start.*no-such-runtime"),
        ({"sandbox_image": "127.0.0.1:1/absent"}, "127.0.0.1:1/absent is not on this engine"),
    ],
)
async def test_a_bad_setting_is_named_and_leaves_nothing(setting, message):
    instances = Instances("docker")
    with pytest.raises(SandboxError, match=message):
        async with open_sandbox(settings_for("auto", **setting)):
            pass
    assert not instances()


async def test_an_engine_behind_tls(monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    openssl = [need("openssl", "apt install openssl"), *request.split()]
    subprocess.run([*openssl, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (tmp_path / "ca.pem").write_bytes(certificate.read_bytes())
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    context.load_cert_chain(certificate, key)
    context.verify_mode = ssl.CERT_REQUIRED
    with docker_api() as api:
        engine = api.get_adapter(api.base_url).socket_path

    async def copy(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def relay(reader, writer):
        their_reader, their_writer = await asyncio.open_unix_connection(engine)
        await asyncio.gather(copy(reader, their_writer), copy(their_reader, writer))

    server = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
    monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}")
    monkeypatch.setenv("DOCKER_CERT_PATH", str(tmp_path))
    monkeypatch.setenv("DOCKER_TLS_VERIFY", "1")
    for overriding in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(overriding, raising=False)
    with contextlib.closing(server):
        async with open_sandbox(settings_for("docker")) as sandbox, sandbox.workspace(60) as w:
            assert (await w.run("1 + 1")).output == "2\n"
