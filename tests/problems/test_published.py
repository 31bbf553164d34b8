"""Rows written afresh in the layouts of published benchmarks, and of Tripos's own exports."""

import json

import pytest

from tests.problems.saving import delimited, errors, grid, jsonl, load, refusal, warned, write
from tripos.problems import load_grade_items, load_upload

PRIME = "Which is prime?\n\n(A) 21\n(B) 33\n(C) 37"
STEM = {
    "stem": "Which is prime?",
    "choices": [{"label": "ABC"[n], "text": text} for n, text in enumerate(("21", "33", "37"))],
}


@pytest.mark.parametrize(
    ("row", "problem", "answer"),
    [
        ({"Question": "?", "Solution-Type": "Sum", "Formula": "", "Answer": "9 (figs)"}, "?", "9"),
        ({"question": "?", "solution_type": "Sum", "answer": "4 (figs); 9 (figs)"}, "?", "4; 9"),
        (
            {"Question": "number1 - number0?", "Numbers": "2.5 9.0", "Answer": 6.5},
            "9 - 2.5?",
            "6.5",
        ),
        ({"question": "b'Halve 8.\\n'", "answer": "b'4\\n'"}, "Halve 8.", "4"),
        ({"question": STEM, "answerKey": "C"}, PRIME, "C"),
        ({"question": {"problem": "?", "ground_truth_answer": "4"}, "label": {}}, "?", "4"),
        ({"original_text": "?", "equation": "x=2+2", "ans": "4"}, "?", "4"),
        ({"problem": "?", "solution": "First 2, then 5.", "short_answer": "4"}, "?", "4"),
        (
            {"problem_text": "?", "answer_latex": "4", "answer_number": "4", "unit": "$10^3$ m"},
            "?\n\nGive the answer in units of $10^3$ m.",
            "4",
        ),
    ],
    ids=str,
)
def test_a_benchmarks_row_gives_its_whole_problem_and_its_reference(row, problem, answer):
    [found], said = warned(jsonl([row]))
    assert (found["problem"], found["answer"], said) == (problem, answer, "")


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ([{"A": 21}, {"B": 33}, {"C": 37}], "C"),
        ([["a", "21"], ["b", "33"], ["c", "37"]], "option_c"),
        ("21, 33, 37", "C"),
        ("1) 21 2) 33 3) 37", 3),
        ("(1) 21\n(2) 33\n(3) 37", "option3"),
    ],
    ids=str,
)
def test_options_are_lettered_however_they_are_marked(options, answer):
    [row], said = warned(
        jsonl([{"question": "Which is prime?", "options": options, "answer": answer}])
    )
    assert (row["problem"], row["answer"], said) == (PRIME, "C", "")


def test_the_commas_of_points_do_not_part_options():
    [row] = load(jsonl([{"question": "?", "options": "(1, 2), (3, 4)", "answer": "(1, 2)"}]))
    assert row["problem"] == "?\n\n(1, 2), (3, 4)"


def test_the_instances_of_a_template_are_different_problems():
    rows = [{"id": 0, "instance": n, "original_id": 7, "question": n, "answer": n} for n in (1, 2)]
    assert [row["id"] for row in load(jsonl(rows))] == ["0/1", "0/2"]


def test_a_proof_has_no_answer_to_judge_by():
    text = jsonl({"problem": a, "question_type": "x", "answer": a} for a in ("proof", "4"))
    assert "no final answer" in refusal(text)
    assert [row["answer"] for row in load(text, skip_bad=True)] == ["4"]


def test_a_whole_response_comes_before_what_was_extracted_from_it():
    row = {"question": "?", "standard_answer": "4", "prediction": "2", "raw_output": "2 + 2 = 4"}
    assert load(jsonl([row]))[0]["response"] == "2 + 2 = 4"
    assert load(jsonl([row]), fields={"response": "prediction"})[0]["response"] == "2"


def test_a_column_called_metadata_is_not_nested():
    row = {"problem": "?", "answer": "4", "year": 1, "metadata": {"source": "x", "year": 2}}
    assert load(jsonl([row]))[0]["metadata"] == {"year": 1, "source": "x", "metadata.year": 2}


ATTEMPTS = [
    {
        "id": 10 + n,
        "problem_id": "q",
        "repeat": n,
        "status": "judged",
        "ending": ending,
        "problem": "?",
        "answer": "-x",
        "response": "-x",
        "metadata": {"source": "quiz"},
    }
    for n, ending in enumerate(("answered", "truncated"))
]
IN_CSV = {"answer": "'-x", "response": "'-x", "metadata": json.dumps({"source": "quiz"})}


@pytest.mark.parametrize(
    "text",
    [jsonl(ATTEMPTS), delimited(grid([row | IN_CSV for row in ATTEMPTS]))],
    ids=["jsonl", "csv"],
)
def test_exported_attempts_are_their_problems_repeats(tmp_path, text):
    [row] = load(text)
    assert (row["id"], row["answer"], row["responses"]) == ("q", "-x", ["-x", "-x"])
    assert row["metadata"]["source"] == "quiz"
    items = load_grade_items(str(write(tmp_path, {"a": text}) / "a"))
    assert [(str(item.id), item.cut_off) for item in items] == [("10", False), ("11", True)]


def test_an_export_keeps_its_typed_reference_and_which_attempts_failed():
    key = {"answer": None, "any_of": ["1", "2"], "decimal_places": 1}
    shared = ATTEMPTS[0] | {"answer": "1 or 2", "answer_key": key, "reason": "2 is the reference."}
    rows = [
        shared | {"response": ""},
        shared | {"response": None, "status": "failed", "error": "503"},
    ]
    source = load_upload("a", jsonl(rows).encode())
    [problem] = source.problems
    assert (problem.answer, problem.any_of, problem.decimal_places) == (None, ["1", "2"], 1)
    assert errors(source) == [[None, "503"]]
    assert not [doubt for doubt in source.doubts if "--field" in doubt]
