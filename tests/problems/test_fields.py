import json

import pytest

from tests.problems.saving import errors, load, refusal
from tripos.problems import load_upload
from tripos.schema import limits


def one(**cells):
    return json.dumps({"problem": "How many?", **cells})


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("0", "0"),
        ("5.0", "5"),
        ("0.10", "0.10"),
        ("1e-7", "0.0000001"),
        ("3.14159265358979323846", "3.14159265358979323846"),
        ("9" * 5000, "9" * 5000),
        ("false", "false"),
        ('["5"]', "5"),
        ('" 025 "', "025"),
        ('"１２"', "12"),
        ('"1\u00a0234,5"', "1234.5"),
        ('"1/2"', "1/2"),
        ('"4:30"', "4:30"),
        ('"May"', "May"),
    ],
    ids=lambda value: value[:12],
)
def test_an_answer_keeps_its_value(written, answer):
    assert load(f'{{"problem": "?", "answer": {written}}}')[0]["answer"] == answer


@pytest.mark.parametrize(
    ("level", "expected"),
    [("Level 5", 5), (5, 5), ("5", 5), (5.0, 5), ("LEVEL 2", 2), ("Level ?", None), (None, None)],
)
def test_levels(level, expected):
    warnings = []
    assert load(one(answer=1, level=level), warn=warnings.append)[0].get("level") == expected
    assert not warnings


def test_an_odd_level_is_dropped_with_one_warning():
    warnings = []
    rows = load(f"{one(answer=1, level='hard')}\n{one(answer=2, level=4.5)}", warn=warnings.append)
    assert [row.get("level") for row in rows] == [None, None]
    assert rows[1]["metadata"] == {"level": 4.5}
    assert len(warnings) == 1
    assert "line 2: the level is '4.5'" in warnings[0]


def test_an_accountants_negative_is_warned_of():
    warnings = []
    assert load(one(answer="(7)"), warn=warnings.append)[0]["answer"] == "(7)"
    assert "not read as negative" in warnings[0]


def test_a_subject_has_one_spelling():
    rows = load("\n".join(one(answer=len(s), type=s) for s in ("Number Theory", "number_theory ")))
    assert {row["subject"] for row in rows} == {"Number Theory"}


def test_the_last_line_of_a_gsm8k_solution_is_its_answer():
    worked = "Twice 540 is <<2*540=1080>>1080.\n#### 1,080"
    (row,) = load(json.dumps({"question": "?", "answer": worked}))
    assert (row["answer"], row["solution"]) == ("1080", worked)


@pytest.mark.parametrize("worked", ["#### Step 1\nSo $\\boxed{4}$.", "Add.\n#### So $\\boxed{4}$."])
def test_a_markdown_heading_is_not_an_answer(worked):
    assert "answer" not in load(one(solution=worked))[0]


def test_a_missing_id_is_the_position():
    rows = load("\n\n".join([one(answer=1), one(answer=2, id=0), one(answer=3, id="")]))
    assert [row["id"] for row in rows] == ["1", "0", "3"]


def test_unusual_names_are_chosen_and_a_usual_one_can_be_ignored():
    text = "Frage,Lösung,answer,id\nWie viele?,3,4,x\n"
    fields = {"problem": "frage", "answer": "Lösung", "response": "answer", "id": ""}
    expected = {"id": "1", "problem": "Wie viele?", "answer": "3", "response": "4"}
    expected["metadata"] = {"id": "x"}
    assert load(text, fields=fields) == [expected]


def test_a_solution_can_be_its_own_response():
    (row,) = load(one(solution="It is 4."), fields={"response": "solution"})
    assert row["solution"] == row["response"] == "It is 4."


def test_a_mistaken_choice_of_field_is_refused():
    assert "`gold` is not a field" in refusal(one(answer=1), fields={"gold": "answer"})
    assert "no `tier` among the fields" in refusal(one(answer=1), fields={"level": "tier"})


def test_two_candidates_for_the_answer_are_reported():
    warnings = []
    assert load(one(answer=1, ground_truth=2), warn=warnings.append)[0]["answer"] == "1"
    assert "`answer` and `ground_truth`" in warnings[0]
    beside_a_response = one(final_answer=1, ground_truth_answer=2, response="It is 1.")
    assert load(beside_a_response)[0]["answer"] == "2"
    assert "`answer` and `Answer`" in refusal(one(answer=1, Answer=2))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({}, "there is no `answer` among the fields (problem)"),
        ({"answer": " "}, "the answer is empty"),
        ({"answer": float("nan")}, "the answer is empty"),
        ({"answer": "N/A"}, "marks a gap"),
        ({"answer": 1, "problem": None}, "the problem is empty"),
        ({"answer": 2, "id": 1}, "duplicate id '1', also at set.txt, line 1"),
        ({"answer": "2Ï€"}, "once opened as Windows-1252"),
        ({"answer": "2?"}, "a sign such as π was lost"),
        ({"answer": "2-Jan"}, "a spreadsheet has made a date"),
        ({"answer": "Mar-14"}, "a spreadsheet has made a date"),
        ({"answer": "01. Feb"}, "a spreadsheet has made a date"),
        ({"answer": "1/2/2025"}, "a spreadsheet has made a date"),
        ({"answer": "2025-01-02 00:00:00"}, "a spreadsheet has made a date"),
        ({"answer": {"x": 1}}, "an object"),
        ({"answer": "x" * (limits.MAX_TEXT_CHARS + 1)}, "longer than 100,000"),
        ({"answer": 2, "responses": [""] * (limits.MAX_REPEAT + 1)}, "more than 1024 responses"),
    ],
)
def test_a_fault_names_its_row_and_cause(cells, cause):
    message = refusal(f"{one(answer=1)}\n\n{one(**cells)}")
    assert message.startswith("set.txt, line 3: ")
    assert cause in message
    assert message.count("\n") == 1
    assert "--skip-bad" in message


@pytest.mark.parametrize(
    "text",
    [
        r"\frac{1}{2}",
        r"So $\boxed{2}$.",
        r"5\text{ cm}",
        r"(1\right)",
        r"x \neq 1",
        r"x \ne 1",
        r"2 \times \alpha + \vec{v}",
    ],
)
def test_a_lost_backslash_is_put_back_with_a_warning(text):
    warnings = []
    lost = text.encode().decode("unicode_escape")
    [row] = load(one(problem=f"Is it {lost}", answer=lost), warn=warnings.append)
    assert (row["problem"], row["answer"]) == (f"Is it {text}", text)
    assert "line 1: the problem has a control character" in warnings[0]


@pytest.mark.parametrize(
    "problem",
    [
        "[asy]\n\tdraw(a);\n\treal x;\n\texte(1);\ne=(0,3);\n[/asy]",
        "Let\nu = 1 and\ne^2 = e.\neq1 = 4",
        "name\tangle\nA\t30",
        "Âge de São João, à Îles?",
    ],
)
def test_tabs_line_breaks_and_accents_are_not_damage(problem):
    assert load(one(problem=problem, answer=1))[0]["problem"] == problem


def test_a_date_may_answer_a_question_about_dates():
    assert load(one(problem="On what date?", answer="2025-01-02"))[0]["answer"] == "2025-01-02"


def test_all_faults_are_reported_at_once_and_briefly():
    message = refusal("\n".join([one(answer="")] * 500 + [one(answer="2-Jan")]))
    first, second, _ = message.splitlines()
    assert first.endswith("line 6 and 494 more)")
    assert "line 501" in second


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (None, ""),
        (42, "42"),
        ("\frac{1}{2} \x00 \ud83d", "\frac{1}{2} \ufffd \ufffd"),
        ("2-Jan", "2-Jan"),
        ({"answer": "4"}, '{"answer": "4"}'),
        ([{"role": "user", "content": "?"}, {"role": "assistant", "content": "4"}], "4"),
        (["4"], "4"),
        (r"['So\n\\boxed{4}']", "So\n\\boxed{4}"),
        ("['a', 'b']", "['a', 'b']"),
    ],
)
def test_nothing_in_a_response_stops_the_load(response, expected):
    assert load(one(answer=1, response=response))[0]["response"] == expected


def test_an_overlong_response_keeps_its_end():
    warnings = []
    long = "x" * limits.MAX_RESPONSE_CHARS + "end"
    assert load(one(answer=1, response=long), warn=warnings.append)[0]["response"].endswith("end")
    assert warnings


@pytest.mark.parametrize(
    "cell", ['"[""\\\\pi é"", ""b""]"', "\"['\\\\pi é', 'b']\"", "\"['\\\\pi é'\n 'b']\""]
)
def test_a_table_holds_responses_as_json_or_as_python_prints_them(cell):
    assert load(f"problem,answer,responses\n?,1,{cell}\n")[0]["responses"] == ["\\pi é", "b"]


def test_a_response_that_is_null_or_absent_is_a_failed_attempt_and_an_empty_one_is_not():
    rows = [
        one(answer=1, response=""),
        one(answer=2, response=None),
        one(answer=3),
        one(answer=4, response=float("nan")),
        one(answer=5, responses=["a", None]),
        one(answer=6, response="", error={"message": "timed out"}),
        one(answer=7, response="It is", finish_reason="content_filter"),
    ]
    source = load_upload("a", "\n".join(rows).encode())
    absent = "no response was recorded"
    assert errors(source) == [
        [None],
        *[[absent]] * 3,
        [None, absent],
        ["the request failed (timed out)"],
        ["the provider ended the reply with `content_filter`"],
    ]


def test_one_mapping_holds_for_a_whole_file():
    """Alone, the second row's `ans` and the third's `label` would pass for references."""
    text = "\n".join([one(label=1), one(answer=1), one(ans=7)])
    assert "line 1: there is no `answer`" in refusal(text)
    assert [row["answer"] for row in load(text, skip_bad=True)] == ["1"]


def test_a_column_that_first_appears_late_is_read():
    rows = [one(answer=n) for n in range(400)] + [one(answer="B", options=["4", "5"])]
    assert load("\n".join(rows))[-1]["problem"].endswith("(B) 5")


def test_a_row_declares_its_kind_of_answer_and_types_its_reference():
    text = (
        "problem,answer,all_of,any_of,answer_kind,decimal_places,relative_tolerance\n"
        'A?,1.25,,,Number,２,"0,01"\n'
        'B?,,"[4, 4]",,blanks,,\n'
        "C?,,,\"['x', 'y']\",,,\n"
    )
    assert [{k: v for k, v in row.items() if k not in ("id", "problem")} for row in load(text)] == [
        {
            "answer": "1.25",
            "answer_kind": "number",
            "decimal_places": 2,
            "relative_tolerance": 0.01,
        },
        {"all_of": ["4", "4"], "answer_kind": "blanks"},
        {"any_of": ["x", "y"]},
    ]
    assert "line 1: the answer_kind cannot be used" in refusal(one(answer=1, answer_kind="word"))
