"""Rows written afresh in the layouts of benchmarks of proofs."""

import pytest

from tests.problems.saving import delimited, jsonl, load, notes, parquet, refusal, write, zipped
from tripos.problems import Selection, load_grade_items, load_upload

STATEMENT = "theorem even_sum (n : Nat) :\r (n + n) % 2 = 0 := by\n"


def test_imo_bench_has_guidelines_and_a_level_in_words():
    header = ["Problem ID", "Problem", "Solution", "Grading guidelines", "Level", "Short Answer"]
    text = delimited([header, ["PB-1", "Prove it.", "So it is.", "(Partial) A lemma", "easy", " "]])
    source = load_upload("a.csv", text.encode())
    [problem] = source.problems
    assert (problem.solution, problem.rubric) == ("So it is.", "(Partial) A lemma")
    assert (problem.answer, source.doubts) == (None, [])


@pytest.mark.parametrize(
    "key",
    [
        {"rubric": "One point for a lemma.", "max_points": 4},
        {"checker": "def check(answer):\n\treturn answer == '\\frac'\n\times = 1"},
        {"formal_statement": STATEMENT, "header": "import Mathlib\n\n"},
    ],
)
def test_a_row_needs_no_answer_when_another_grader_applies(key):
    assert load(jsonl([{"problem": "Do it.", **key}])) == [{"id": "1", "problem": "Do it.", **key}]


def test_a_users_grader_may_need_no_reference():
    text = "problem\nName a prime.\n"
    assert "there is no `answer`" in refusal(text)
    assert load(text, settings={"judge": "mine"}) == [{"id": "1", "problem": "Name a prime."}]


def test_a_header_is_leans_only_beside_a_statement():
    [row] = load(jsonl([{"problem": "?", "answer": 1, "header": "Part 1"}]))
    assert row["metadata"] == {"header": "Part 1"}


def test_minif2f_is_asked_in_its_own_words_and_not_in_its_harnesss():
    row = {
        "responses_create_params": {"input": [{"role": "user", "content": "Complete this."}]},
        "formal_statement": STATEMENT,
        "informal_prefix": "/-- Show that n + n is even.-/\n",
        "name": "even_sum",
    }
    [found] = load(jsonl([row]))
    assert (found["id"], found["problem"]) == ("even_sum", "Show that n + n is even.")


PUTNAM = """import Mathlib

abbrev putnam_1900_a1_solution : ℕ := sorry
-- 4
/--
What is twice two?
-/
theorem putnam_1900_a1 : 2 * 2 = putnam_1900_a1_solution :=
sorry
"""


def test_putnambenchs_values_are_filled_in():
    files = {"lean4/src/putnam_1900_a1.lean": PUTNAM, "informal/putnam.json": "[]"}
    [row] = load(zipped(files))
    assert (row["id"], row["problem"]) == ("putnam_1900_a1", "What is twice two?")
    assert "_solution : ℕ := 4\n/--" in row["formal_statement"]
    assert row["formal_statement"].endswith("_solution := by sorry")
    assert "left as `sorry`" in refusal(PUTNAM.replace("-- 4\n", ""), "putnam_1900_a1.lean")


def test_deepseeks_ratings_become_scores():
    row = {"question": "Prove it.", "solution": "So.", "grading guidelines": "All or nothing."}
    rows = [
        row | {"problem_idx": label, "model_prediction": {"proof": "Thus.", "human_rating": 7}}
        for label in ("PB-Basic-001", "Putnam2024-A1")
    ]
    source = load_upload("a", jsonl(rows).encode())
    assert (notes(source, "human_score"), source.problems[0].response) == ([[1], [0.7]], "Thus.")
    assert source.completed({}) == {"solver": "recorded"}


def test_the_open_proof_corpus_has_its_proofs_inside_a_judges_prompt(tmp_path):
    def rated(model, truth):
        asked = f"Judge.\n### Problem Statement:\nProve it.\n\n### Model Solution:\nBy {model}."
        return {
            "problem_id": "p",
            "model_id": model,
            "prompt": [{"role": "user", "content": asked}],
            "reward_model": {"ground_truth": truth},
            "solutions": [{"solution": "So."}],
            "grading_scheme": [{"title": "All", "points": 1, "description": "<p>No &lt;gap</p>"}],
            "points": 1,
        }

    data = parquet([rated("a", "correct"), rated("b", "incorrect")])
    source = load_upload("a", data)
    [p] = source.problems
    assert (p.problem, p.solution, p.recorded) == ("Prove it.", "So.", ["By a.", "By b."])
    assert (p.rubric, p.max_points, p.answer) == ("All (points: 1): No <gap", 1, None)
    assert notes(source, "human_score") == [[1, 0]]
    assert source.completed({})["solver"] == "recorded"
    assert load_upload("a", data, selection=Selection(model="b")).problems[0].recorded == ["By b."]
    items = load_grade_items(str(write(tmp_path, {"a": data}) / "a"))
    assert [(item.solution, item.metadata["human_score"]) for item in items] == [
        ("So.", 1),
        ("So.", 0),
    ]
