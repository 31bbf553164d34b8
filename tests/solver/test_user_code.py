"""What the hash of a user's code covers."""

import sys

import pytest

from tests.support.terminal import Process, write_rows
from tripos.runtime import user_code

FILES = {
    "mine.py": "import json, pydantic\nimport helper\ndef f():\n    from kit.deep import late\n",
    "helper.py": "N = 1\n",
    "kit/__init__.py": "",
    "kit/deep/late.py": "from ..other import *\n",
    "kit/other.py": "",
    "kit/unused.py": "",
}


@pytest.fixture
def code_of(tmp_path_factory, monkeypatch):
    def code_of(edits, attribute="f"):
        folder = tmp_path_factory.mktemp("code")
        for name, text in (FILES | edits).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        with monkeypatch.context() as patch:
            patch.setattr(sys, "path", list(sys.path))
            code = user_code.load(str(folder / "mine.py"), attribute).code
            (folder / "mine.py").write_text("f = 'edited, but not imported again'")
            assert user_code.load(str(folder / "mine.py"), attribute).code == code
        del sys.modules["mine"], sys.modules["helper"]
        return code

    return code_of


@pytest.mark.parametrize("name", FILES)
def test_an_edit_to_a_file_that_is_imported_changes_the_hash(code_of, name):
    edited = code_of({name: FILES[name] + "M = 2\n"})
    assert (edited == code_of({})) == (name == "kit/unused.py")


def test_the_attribute_counts_and_the_folder_and_line_ends_do_not(code_of):
    assert code_of({"helper.py": "N = 1\r\n"}) == code_of({}) != code_of({}, "helper.N")


def test_the_same_command_after_an_edit_is_a_new_run(tmp_path):
    source = "def solve(chat):\n    return {!r}\n"
    file = write_rows(tmp_path / "one.jsonl", [{"problem": "2 + 3?", "answer": "5"}])
    summaries = []
    for response in ("\\boxed{5}", "No idea at all."):
        (tmp_path / "mine.py").write_text(source.format(response))
        command = ["run", file, "--solver", "mine:solve", "--sandbox", "local", "--json"]
        with Process(tmp_path, *command) as process:
            summaries.append(process.result().json)
    assert [(each["name"], each["accuracy"]) for each in summaries] == [("one", 1), ("one-2", 0)]
