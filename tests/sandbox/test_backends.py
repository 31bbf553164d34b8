import sys
import zipfile
from pathlib import Path

import pytest
import sympy

from tests.sandbox.support import need_landlock, refusal, settings_for
from tripos.sandbox import SandboxError, open_sandbox
from tripos.sandbox.probe import check_confinement
from tripos.schema.errors import InputError

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def no_engine_or_index(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no.sock")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")


async def output_of(code, settings):
    async with open_sandbox(settings) as sandbox, sandbox.workspace(60) as workspace:
        return (await workspace.run(code)).output


async def test_auto_takes_local_when_no_engine_answers():
    need_landlock()
    async with open_sandbox(settings_for("auto")) as sandbox:
        assert sandbox.name == "local"


@pytest.mark.parametrize(
    "settings",
    [
        settings_for("docker"),
        settings_for("auto", sandbox_image="mine"),
        settings_for("auto", sandbox_runtime="runsc"),
    ],
)
async def test_what_needs_docker_says_so(settings):
    with pytest.raises(SandboxError, match=r"no\.sock: No such file.*Install and start Docker"):
        await output_of("1", settings)


async def test_auto_never_falls_back_to_no_confinement(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(SandboxError, match=r"(?s)needs Linux.*start Docker.*--sandbox none"):
        await output_of("1", settings_for("auto"))


async def test_the_probe_refuses_a_sandbox_that_does_not_confine():
    async with open_sandbox(settings_for("none")) as sandbox:
        with pytest.raises(SandboxError) as refused:
            await check_confinement(sandbox)
    for deed in ("read a file", "write a file", "mode", "network", "Unix socket", "signal"):
        assert deed in str(refused.value)


async def test_results_that_are_kept_among_the_libraries_stay_hidden():
    need_landlock()
    home = Path(sympy.__file__).with_name("crypto")
    code = refusal(f"open('{home}/__init__.py')") + "import mpmath, sympy; sympy.sqrt(4)"
    assert await output_of(code, settings_for("local", home=home)) == "refused\n2\n"


async def test_requirements_are_installed_once_and_apart(tmp_path):
    need_landlock()
    wheel = tmp_path / "extra-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("extra.py", "ANSWER = 42")
        archive.writestr(
            "extra-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: extra\nVersion: 1"
        )
        archive.writestr("extra-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr("extra-1.dist-info/RECORD", "")
    (tmp_path / "more.txt").write_text(f"{wheel}\r\n", "utf-16")
    settings = settings_for("local", sandbox_requirements=tmp_path / "more.txt")
    assert await output_of("import extra; extra.ANSWER", settings) == "42\n"
    wheel.unlink()
    assert (
        await output_of("import extra\n" + refusal("open(extra.__file__, 'a')"), settings)
        == "refused\n"
    )
    assert "ModuleNotFoundError" in await output_of("import extra", settings_for("local"))


async def test_bad_requirements_are_named(tmp_path):
    settings = settings_for("none", sandbox_requirements=tmp_path / "more.txt")
    with pytest.raises(InputError, match=r"more\.txt: No such file"):
        await output_of("1", settings)
    (tmp_path / "more.txt").write_text("not a requirement")
    with pytest.raises(InputError, match="not a requirement"):
        await output_of("1", settings)
