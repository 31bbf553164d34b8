"""Benchmarks by name, as data files."""

import re

import pytest

from tests.problems.saving import write
from tripos.problems import datasets, load_dataset, load_source
from tripos.schema.errors import InputError

OURS = 'description = "Ours"\nsize = 2\npath = "quiz.csv"\nlayout = { problem = "Frage" }\n'


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIPOS_BENCHMARKS", str(tmp_path))
    return write(tmp_path, {"quiz.csv": "Frage,answer\nA?,1\nB?,2\n"})


def test_each_shipped_benchmark_is_credited_and_all_but_maths_ids_are_pinned():
    shipped = datasets()
    assert all(each.licence and each.citation and each.description for each in shipped)
    loose = {each.name for each in shipped if not re.fullmatch("[0-9a-f]{40}", each.revision or "")}
    loose -= {each.name for each in shipped if re.search("/[0-9a-f]{40}/", each.url or "")}
    assert loose == {"demo", "lean-demo", "math", "math-17"}


def test_each_shipped_benchmark_declares_its_kind_of_answer_or_another_grader():
    assert {each.name: each.judge for each in datasets() if not each.answer_kind} == {
        "imo-proofbench": "rubric",
        "lean-demo": "lean",
    }


def test_a_benchmarks_settings_hold_unless_others_are_given(own):
    write(own, {"ours.toml": OURS + 'judge = "exact"\nanswer_kind = "integer"\nrepeat = 4'})
    source = load_source("ours")
    assert source.problems[0].answer_kind == "integer"
    assert source.completed({}) == {"judge": "exact", "repeat": 4}
    assert source.completed({"judge": "rules", "repeat": 1}) == {"judge": "rules", "repeat": 1}


def test_a_users_folder_adds_names(own):
    write(own, {"Ours.toml": OURS})
    assert {each.name: each.problems for each in datasets()}["ours"] == 2
    assert [problem.problem for problem in load_dataset("ours")] == ["A?", "B?"]
    assert load_source("OURS").name == "ours"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OURS.replace("2", "3"), "has 2 problems, not 3"),
        (OURS + "revison = 1", "`revison`"),
        ("size = 2", "either `repository` or `path`"),
        ("size = ", "ours.toml is not valid TOML"),
    ],
)
def test_a_faulty_benchmark_is_refused_with_the_cause(own, text, cause):
    write(own, {"ours.toml": text})
    with pytest.raises(InputError, match=cause):
        load_source("ours")


def test_a_folder_is_not_hidden_by_a_benchmark_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"amc23/a.csv": "problem,answer\nA?,1\n"}))
    assert len(load_source("amc23").problems) == 1
