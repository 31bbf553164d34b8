"""`--responses`: responses in a file of their own, joined to the problems by id."""

import pytest

from tests.problems.saving import errors, jsonl, notes, write
from tests.problems.test_logs import output
from tripos.problems import load_grade_items, load_source
from tripos.schema.errors import InputError

PROBLEMS = "id,problem,answer\n1,What is one?,1\n2,What is two?,2\n3,What is three?,3\n"


@pytest.fixture
def join(tmp_path):
    def join(rows, problems=PROBLEMS, load=load_source, **options):
        write(tmp_path, {"set.csv": problems, "out.jsonl": jsonl(rows)})
        return load(str(tmp_path / "set.csv"), responses=str(tmp_path / "out.jsonl"), **options)

    return join


def replies(*labels):
    return [{"id": label, "response": f"R{label}", "model": "m"} for label in labels]


def test_responses_go_to_their_ids_and_a_problem_with_none_fails(join):
    source = join(replies("3", 1, 1))
    assert [problem.recorded for problem in source.problems] == [["R1", "R1"], [""], ["R3"]]
    assert errors(source) == [[None, None], ["no response was recorded"], [None]]
    assert source.completed({}) == {"solver": "recorded", "model": "m"}
    assert source.completed({"model": "ours"}) == {"solver": "recorded", "model": "ours"}
    items = join(replies(3, 2, 1), load=load_grade_items)
    assert [(item.answer, item.response) for item in items] == [(n, f"R{n}") for n in "123"]


def test_the_responses_own_answer_is_never_the_reference(join):
    rows = [{"id": n, "text": "It is 9.", "answer": 9, "ok": False} for n in (1, 2, 3)]
    source = join(rows, fields={"response": "text", "verdict": "ok"})
    assert [problem.answer for problem in source.problems] == ["1", "2", "3"]
    assert notes(source, "harness_verdict") == [["incorrect"]] * 3


def test_responses_to_other_problems_are_left_out_and_counted(join):
    source = join(replies(1, 2, 3, 4, 5))
    assert len(source.problems) == 3
    assert source.doubts[0].startswith("2 of the 5 responses are left out")


def test_a_batchs_output_keeps_its_usage_and_a_filtered_reply_fails(join):
    rows = [output(str(n), "It is") for n in (1, 2, 3)]
    usage = {"prompt_tokens": 9, "completion_tokens": 4}
    details = {"prompt_tokens_details": {"cached_tokens": 8}}
    rows[0]["response"]["body"]["usage"] = usage | details
    rows[1]["response"]["body"]["choices"][0]["finish_reason"] = "content_filter"
    rows[2]["response"]["body"]["choices"][0]["message"]["content"] = None
    source = join(rows)
    assert notes(source, "harness_usage")[0] == [usage | {"cached_tokens": 8, "calls": 1}]
    assert [bool(error) for [error] in errors(source)] == [False, True, True]


def test_a_named_benchmark_takes_responses(tmp_path):
    file = write(tmp_path, {"a": jsonl(replies(*(f"demo/{n}" for n in range(1, 6))))}) / "a"
    assert load_source("demo", responses=str(file)).problems[4].recorded == ["Rdemo/5"]
    assert len(list(load_grade_items("demo", responses=str(file)))) == 5


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (replies(0, 1, 2), "out.jsonl, line 1: its id is not the id of a problem"),
        (replies("x", "y"), "neither is any other response's"),
        ([*replies(1), {"response": "R"}], "out.jsonl, line 2: there is no `id`"),
        ([{"id": 1, "words": "R"}], "no responses with ids"),
        ([row | {"problem": "Name a prime."} for row in replies(1, 2)], "another problem's text"),
    ],
)
def test_what_cannot_be_joined_for_certain_is_refused(join, rows, cause):
    with pytest.raises(InputError, match=cause):
        join(rows)


def test_problems_with_no_ids_are_joined_only_where_the_numbers_leave_no_doubt(join):
    problems = "problem,answer\nA?,1\nB?,2\nC?,3\n"
    assert join(replies(0, 1, 2), problems).problems[0].recorded == ["R0"]
    assert join(replies(1, 3), problems).problems[0].recorded == ["R1"]
    with pytest.raises(InputError, match="from 0 or from 1"):
        join(replies(1, 2), problems)
