import logging

import pytest

from tests.support.scripted_model import ScriptedModel
from tests.support.terminal import Result
from tripos.cli.app import execute


@pytest.fixture
def tripos(tmp_path, monkeypatch, capfd):
    """A command in this process, which spares the imports. Signals need a `Process`."""
    from tests.support.apps import create_app

    monkeypatch.setattr("tripos.local.http.create_app", create_app)
    monkeypatch.chdir(tmp_path)
    # A local command sets up logging for the whole process.
    monkeypatch.setattr(logging.root, "handlers", [])

    def command(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            execute([str(argument) for argument in arguments])
        return Result(ended.value.code, *capfd.readouterr())

    return command


@pytest.fixture
def model(monkeypatch):
    """The default model of every command, also of those in other processes."""
    with ScriptedModel() as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("TRIPOS_MODEL", "scripted")
        monkeypatch.setenv("TRIPOS_SANDBOX", "local")
        yield model
