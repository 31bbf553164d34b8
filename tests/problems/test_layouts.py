"""Benchmarks as they are published: context, options, listed and nested answers, metadata."""

import json
from pathlib import Path

import pyarrow as pa
import pytest

from tests.problems.saving import jsonl, load, refusal, warned, write, zipped
from tripos.problems import load_source, load_upload

LAYOUTS = Path(__file__).parent / "samples/layouts"
EXPECTED = json.loads((LAYOUTS / "expected.json").read_text("utf-8"))
TEXTS = ["21", "33", "37", "49"]
LETTERED = "Which?\n\n(A) 21\n(B) 33\n(C) 37\n(D) 49"


@pytest.mark.parametrize("name", EXPECTED)
def test_each_layout_reads_as_expected_from_disk_and_as_an_upload(name):
    path, expected = LAYOUTS / name, EXPECTED[name]
    skip_bad = "args" in expected
    problems = load_source(str(path), skip_bad=skip_bad).problems
    assert [problem.reference.strip("$") for problem in problems] == expected["references"]
    for problem, texts in zip(problems, expected["model_must_see"], strict=True):
        assert all(text in problem.problem for text in texts)
        assert not any(text in problem.problem for text in expected.get("model_must_not_see", ()))
    assert [p.recorded for p in problems] == expected.get("responses", [[]] * len(problems))
    if name == "saved_to_disk":
        return
    files = {str(f.relative_to(LAYOUTS)): f.read_bytes() for f in path.rglob("*.*")}
    data = zipped(files) if path.is_dir() else path.read_bytes()
    assert load_upload(name, data, skip_bad=skip_bad).problems == problems


@pytest.mark.parametrize(
    "cells",
    [
        {"options": TEXTS, "answer": "(c)"},
        {"options": TEXTS, "answer": "C. 37"},
        {"options": str(TEXTS), "answer_index": 2, "": {"index0": "answer_index"}},
        {"options": dict(zip("DCBA", TEXTS[::-1], strict=True)), "label": "C"},
        {"options": json.dumps(dict(zip("1234", TEXTS, strict=True))), "answer": 3},
        {"options": ["(A)21", "(B)33", "(C)37", "(D)49"], "label": "C", "answer": None},
        {"options": "a ) 21 , b ) 33 , c ) 37 , d ) 49", "correct": "c"},
        {"options": "(A)21(B)33(C)37(D)49", "answer": "C"},
        {"options": "21\n33\n37\n49", "answer": "C"},
        {"options": r"\textbf{(A) }21 \textbf{(B) }33 \textbf{(C) }37 \textbf{(D) }49", "gt": "C"},
        {"option": "A. 21; B. 33; C. 37; D. 49", "answer": "C"},
        {"choices": {"text": TEXTS, "label": list("ABCD")}, "answerKey": "C"},
        {"choices": [{"label": "ABCD"[n], "text": t} for n, t in enumerate(TEXTS)], "gold": "C"},
        {"choices": [21, 33.0, 37, 49], "gold": [2], "": {"index0": "gold"}},
        {**dict(zip("ABCD", TEXTS, strict=True)), "answer": "C"},
        {**{f"option_{k}": t for k, t in zip("abcd", TEXTS, strict=True)}, "answer": "C"},
        {**{f"choice{n}": t for n, t in enumerate(TEXTS, 1)}, "answer": 3},
        {"options": TEXTS, "choice_answer": "C", "answer": "37 has no factor."},
    ],
    ids=str,
)
def test_options_are_lettered_however_they_come(cells):
    [row] = load(jsonl([{"question": "Which?", **cells}]), fields=cells.get(""))
    assert (row["problem"], row["answer"], row["answer_kind"]) == (LETTERED, "C", "choice")


def test_options_that_the_problem_shows_are_not_repeated():
    assert (
        load(jsonl([{"problem": LETTERED, "options": TEXTS, "gt": "C"}]))[0]["problem"] == LETTERED
    )


def test_a_table_with_no_header_may_be_mmlus():
    [row] = load("Which of these is prime?,21,33,37,49,C\n")
    assert (row["problem"][-13:], row["answer"]) == (LETTERED[-13:], "C")


def test_a_right_answer_is_shuffled_among_the_wrong_ones():
    wrong = {f"Incorrect Answer {n}": text for n, text in enumerate(["21", "33", "49"], 1)}
    rows = load(jsonl({"Question": f"{n}?", "Correct Answer": "37", **wrong} for n in range(30)))
    assert {row["problem"].split(") 37")[0][-1] for row in rows} == set("ABCD")
    assert {row["answer"] for row in rows} == {"37"}


def choices(*pairs):
    return jsonl({"question": f"{n}?", "choices": c, "answer": a} for n, (c, a) in enumerate(pairs))


def test_an_index_that_could_be_a_value_is_asked_about():
    text = choices(([3, 2, 1, 0], 1), ([1, 2, 3, 4], 2))
    assert "could be an option's index or its value" in refusal(text)
    read = {
        kind: [row["answer"] for row in load(text, fields={kind: "answer"})]
        for kind in ("index0", "index1", "value")
    }
    assert read == {"index0": ["B", "C"], "index1": ["A", "B"], "value": ["1", "2"]}


@pytest.mark.parametrize(
    ("pairs", "answers", "warning"),
    [
        ([([3, 2, 1, 0], 1), (TEXTS, 0)], "BA", "it is read as the index"),
        ([([3, 2, 1, 0], 1), (TEXTS, 37)], ["1", "37"], ""),
        ([(TEXTS, 4), (TEXTS, 1)], "DA", ""),
        ([(TEXTS, 0), (TEXTS, 1)], "AB", ""),
        ([(TEXTS, 37), (TEXTS, 21), (TEXTS, 2)], ["37", "21", "2"], "not among the options"),
        ([(TEXTS, "AC")], ["AC"], ""),
    ],
)
def test_the_whole_column_says_what_a_number_means(pairs, answers, warning):
    rows, said = warned(choices(*pairs))
    assert [row["answer"] for row in rows] == list(answers)
    assert warning in said if warning else not said


def test_an_index_that_could_count_from_0_or_from_1_is_refused_with_both_flags():
    text = choices((TEXTS, 2), (TEXTS, 1))
    assert "--field index0=answer or --field index1=answer" in refusal(text, skip_bad=True)
    assert [row["answer"] for row in load(text, fields={"index1": "answer"})] == ["B", "A"]


@pytest.mark.parametrize("answers", [("A", "F"), (0, 1, 2, 7)])
def test_a_reference_beyond_the_options_is_refused(answers):
    assert "names none of the options" in refusal(choices(*((TEXTS, a) for a in answers)))


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ({"passage": "P.", "question": "Q?"}, "P.\n\nQ?"),
        ({"context": ["P.", "R."], "question": "Q?"}, "P.\nR.\n\nQ?"),
        ({"context": "P.", "question": "P. Q?"}, "P. Q?"),
        (
            {"table_title": "T", "table": [["a", 1], ["b", 2]], "query": "Q?"},
            "T\n\na | 1\nb | 2\n\nQ?",
        ),
        ({"table": {"a": [1], "b": [2]}, "question": "Q?"}, "a | b\n1 | 2\n\nQ?"),
        ({"instruction": "Add.", "input": "1, 2"}, "Add.\n\n1, 2"),
        ({"qa": {"question": "Q?"}, "pre_text": ["P."]}, "P.\n\nQ?"),
        ({"turns": ["Q?"]}, "Q?"),
    ],
)
def test_context_comes_before_the_question(cells, problem):
    assert load(jsonl([{**cells, "answer": 1}]))[0]["problem"] == problem


@pytest.mark.parametrize(
    ("cells", "answer"),
    [
        ({"answer": [[1, 2], [3, 4.5]]}, "[[1, 2], [3, 4.5]]"),
        ({"answer": "['4']"}, "4"),
        ({"answer": "[4]"}, "4"),
        ({"answer": "[4, 5]"}, "[4, 5]"),
        ({"answer": {"value": 4, "unit": "m"}}, "4"),
        ({"extra": {"expected_answer": 4}, "prediction": {"answer": 5}}, "4"),
        ({"reward_model": {"ground_truth": '["4"]'}}, "4"),
        ({"body": "P.", "formula": "2+2=4", "answer": "4 (apples)"}, "4"),
        ({"answer": None, "answer_number": 4, "equation_solution": None}, "4"),
        ({"Short Answer": "4"}, "4"),
        ({"label": "4"}, "4"),
        ({"target_scores": {"3": 0, "4": 1}}, "4"),
    ],
)
def test_answers_that_are_listed_nested_or_named_otherwise(cells, answer):
    assert load(jsonl([{"question": "Q?", **cells}]))[0]["answer"] == answer


@pytest.mark.parametrize(
    ("cells", "fields", "kind"),
    [
        ({"final_answer": ["x", "y"]}, None, "all_of"),
        ({"answer": "['x' 'y']"}, None, "all_of"),
        ({"golden_answers": ["x", "y"]}, None, "any_of"),
        ({"answers": ["x", "y", "x"]}, {"any_of": "answers"}, "any_of"),
    ],
)
def test_several_answers_are_a_list_and_no_sentence(cells, fields, kind):
    [row] = load(jsonl([{"question": "Q?", **cells}]), fields=fields)
    assert row == {"id": "1", "problem": "Q?", kind: ["x", "y"]}


@pytest.mark.parametrize("gap", ["NaN", "nan", "None", "null", "[]", float("nan"), None])
def test_a_data_frames_gap_is_no_option_and_no_context(gap):
    [row] = load(jsonl([{"problem": "Q?", "answer": 1, "choices": gap, "context": gap}]))
    assert row["problem"] == "Q?"


def test_ids_may_start_again_in_each_collection_but_not_be_used_twice():
    def rows(*pairs):
        return jsonl(
            {"dataset": name, "id": label, "problem": f"{n}?", "answer": 1}
            for n, (name, label) in enumerate(pairs)
        )

    assert [row["id"] for row in load(rows("a1", "a2", "b1"))] == ["a/1", "a/2", "b/1"]
    assert "duplicate id '1'" in refusal(rows("a1", "a1", "b2"))
    assert "duplicate id '1'" in refusal(rows("a1", "b1", "c2", "d3"))
    assert len(load(rows("a1", "a2", "b1").replace("dataset", "paper"))) == 3
    assert "duplicate id '2'" in refusal(rows("a1", "a2", "b2").replace("dataset", "paper"))


def test_a_saved_data_set_gives_its_test_split_and_not_its_cache(tmp_path):
    def stream(problem):
        table = pa.table({"problem": [problem], "answer": ["1"]})
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
            writer.write_table(table)
        return sink.getvalue().to_pybytes()

    files = {"dataset_dict.json": '{"splits": ["train", "test"]}', "test/state.json": "{}"}
    files |= {f"test/data-0000{n}-of-00002.arrow": stream(f"{n}?") for n in range(2)}
    files |= {"test/cache-0af3.arrow": stream("C?"), "train/data.arrow": stream("T?")}
    assert [p.problem for p in load_source(str(write(tmp_path, files))).problems] == ["0?", "1?"]


@pytest.mark.parametrize(
    "cells",
    [
        {"reason": "The reply's 31 is not the reference, 23."},
        {"lead": "Of 31 frogs, 23 are left in the pond."},
        {"background": "There are 23 left."},
        {"hint": "Take 8 from 31."},
        {"grading_criteria": "Give 2 points for taking 8 from 31."},
    ],
)
def test_no_flag_is_offered_that_could_show_the_model_an_answer(cells):
    assert "--field" not in warned(jsonl([{"question": "How many?", "answer": 23, **cells}]))[1]


@pytest.mark.parametrize("cells", [{"label": 1, "response": "4"}, {"response": {"answer": 4}}])
def test_neither_a_verdict_nor_a_response_is_taken_for_the_reference(cells):
    assert "there is no `answer`" in refusal(jsonl([{"question": "Q?", **cells}]))


@pytest.mark.parametrize(
    "cells",
    [
        {"background": "The pond is round."},
        {"diagram": "A pond, with a circle of frogs."},
        {"lead": "A pond had 31 frogs and 8 hopped away."},
        {"candidates": ["Owls", "Foxes"]},
    ],
)
def test_an_unused_part_of_the_problem_is_warned_of(cells):
    [row], said = warned(jsonl([{"question": "How many?", "answer": 23, **cells}]))
    assert f"`{next(iter(cells))}` looks like part of the problem" in said
    assert (row["problem"], row["metadata"]) == ("How many?", cells)


def test_a_letter_with_no_options_is_warned_of_and_they_can_be_named():
    text = jsonl([{"question": "Which?", "answer": "C", "menu": TEXTS, "lead": "So."}])
    assert "shows no options" in warned(text)[1]
    [row], said = warned(text, fields={"options": "menu", "context": "lead"})
    assert (row["problem"], said) == (f"So.\n\n{LETTERED}", "")


def test_other_columns_are_kept_as_json_without_a_warning():
    others = {
        "year": 2024,
        "source": "Round 2 of the 2024 cup.",
        "rationale": "31 - 8 is 23 frogs.",
    }
    others |= {"rate": 0.25, "deep": {"a": [None, True]}}
    line = json.dumps({"question": "How many?", "answer": 23, **others, "gap": float("nan")})
    [row], said = warned(line)
    assert (row["metadata"], said) == ({**others, "gap": None}, "")
