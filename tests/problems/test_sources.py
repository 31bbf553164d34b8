import json
import math
import subprocess
import sys

import pytest

from tests.problems.saving import (
    ROWS,
    grid,
    jsonl,
    load,
    parquet,
    refusal,
    tar,
    write,
    xlsx,
    zipped,
)
from tripos.problems import datasets, load_dataset, load_source, load_upload
from tripos.schema.errors import InputError
from tripos.schema.requests import RunRequest


def problem_file(text):
    cells = {"problem": text, "level": "Level 2", "type": "Algebra", "solution": "$\\boxed{1}$"}
    return json.dumps(cells, indent=4)


TREE = {
    "MATH/README.txt": "About",
    "MATH/test/algebra/1.json": problem_file("A"),
    "MATH/test/algebra/._1.json": "\0",
    "MATH/test/geometry/1.json": problem_file("B"),
    "MATH/train/algebra/1.json": problem_file("C"),
}
TEST_IDS = ["test/algebra/1.json", "test/geometry/1.json"]


def ids(source, **options):
    return [problem.id for problem in load_source(str(source), **options).problems]


def test_maths_tree_gives_its_test_split_under_the_original_ids(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, TREE))
    assert ids("MATH") == ids("MATH/test/") == ids(".") == TEST_IDS
    assert ids("MATH/test/algebra") == ids("MATH/test/algebra/1.json") == TEST_IDS[:1]
    assert ids("MATH", split="train") == ids("MATH/train") == ["train/algebra/1.json"]
    with pytest.raises(InputError, match="no split 'dev', only test, train"):
        ids("MATH", split="dev")


@pytest.mark.parametrize("pack", [tar, zipped, lambda files: tar(files, "w:xz")])
def test_maths_archive_is_read_like_its_tree(pack):
    assert [(row["id"], row["level"]) for row in load(pack(TREE))] == [(i, 2) for i in TEST_IDS]


def test_a_folder_is_all_of_its_data_files(tmp_path):
    files = {"a.jsonl": jsonl(ROWS[:2]), "b_test.jsonl": jsonl(ROWS[2:])}
    write(tmp_path, {**files, "ENV.json": "{}", "~$a.xlsx": "lock", "notes.txt": "Hello"})
    assert ids(tmp_path) == list("abcde")


def test_numbered_files_of_many_rows_are_not_maths_tree(tmp_path):
    rows = [{"problem": f"{n}?", "answer": n} for n in range(4)]
    write(tmp_path, {f"{n}.json": json.dumps(rows[n : n + 2]) for n in (0, 2)})
    assert ids(tmp_path) == ["1", "2", "3", "4"]


def test_files_that_share_ids_are_told_apart(tmp_path):
    write(tmp_path, {"a.jsonl": jsonl(ROWS[:1]), "b.jsonl": jsonl([{**ROWS[1], "id": "a"}])})
    assert ids(tmp_path) == ["a/a", "b/a"]


def test_a_split_is_a_key_or_a_sheet_and_is_never_ignored(tmp_path):
    files = {
        "a.json": json.dumps({"train": ROWS[:1], "test": ROWS[1:2]}),
        "a.xlsx": xlsx(easy=grid(ROWS[:1]), hard=grid(ROWS[1:2])),
        "a.jsonl": jsonl(ROWS),
    }
    write(tmp_path, files)
    assert ids(tmp_path / "a.json") == ids(tmp_path / "a.xlsx", split="hard") == ["b"]
    assert ids(tmp_path / "a.json", split="train") == ["a"]
    with pytest.raises(InputError, match="has no splits"):
        ids(tmp_path / "a.jsonl", split="test")


def test_standard_input():
    script = "from tripos.problems import *; s = load_source('-'); print(s.name, len(s.problems))"
    printed = subprocess.check_output([sys.executable, "-c", script], input=parquet(ROWS))
    assert printed == b"stdin 5\n"


@pytest.mark.parametrize(
    ("filename", "name"),
    [
        ("math_two_agents.jsonl", "math_two_agents"),
        ("gpt-4.1.jsonl.gz", "gpt-4.1"),
        ("C:\\Quiz\\Spring 2025.CSV", "Spring 2025"),
        ("../../.hidden.json", "hidden"),
        ("", "upload"),
        ("x" * 300, "x" * 90),
    ],
)
def test_a_source_has_a_name_that_a_run_can_take(filename, name):
    source = load_upload(filename, jsonl(ROWS).encode())
    assert RunRequest(problems=source.problems, source=source.name).source == name


def test_an_unknown_source_lists_the_data_sets():
    with pytest.raises(InputError, match=r"no file or folder 'math500'.*math-500"):
        load_source("math500")


def test_a_remote_caller_gets_only_built_in_data_sets(tmp_path):
    write(tmp_path, {"a.jsonl": jsonl(ROWS)})
    for name in (str(tmp_path / "a.jsonl"), "hf:some/thing", "-"):
        with pytest.raises(InputError, match="there is no data set"):
            load_dataset(name)
    assert "holds no problems" in refusal("", str(tmp_path / "a.jsonl"))


def test_the_demo_is_as_listed_and_its_answers_are_right():
    problems = load_source("demo").problems
    assert len(problems) == {d.name: d.problems for d in datasets()}["demo"]
    assert all(problem.subject and problem.level for problem in problems)
    expected = [12 * 12, 180, 4 * 3 * 2, math.gcd(84, 126), sum(n * n for n in range(1, 13))]
    assert [int(problem.answer) for problem in problems] == expected
