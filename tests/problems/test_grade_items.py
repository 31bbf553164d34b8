import pytest

from tests.problems.saving import jsonl, xlsx
from tripos.problems import load_grade_items
from tripos.schema.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "replies.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        warnings = []
        items = list(load_grade_items(str(path), warn=warnings.append))
        return [(i.id, i.answer, i.response) for i in items], warnings

    return read


def test_every_row_gives_an_item_and_each_odd_one_a_warning(read):
    items, warnings = read(
        '{"id": 7, "answer": 1, "response": "a"}\n'
        '{"id": "b", "answer": "cut sh\n'
        "not JSON\n"
        "\n"
        '{"id": 7, "answer": "\\frac{1}{2}", "response": "b"}\n'
        '{"id": "x", "response": "c"}\n'
        '{"answer": "2-Jan", "response": "d"}\n'
        '{"answer": 2}\n'
        '[{"answer": 1}, {"answer": 2}]\n'
        '{"solution": "So\\n#### 3", "response": null}\n'
    )
    assert items == [
        (7, "1", "a"),
        ("b", None, ""),
        (3, None, ""),
        (7, "\\frac{1}{2}", "b"),
        ("x", None, "c"),
        (6, None, "d"),
        (7, "2", ""),
        (8, None, ""),
        (9, "3", ""),
    ]
    assert [int(w.split("line ")[1].split(":")[0]) for w in warnings] == [2, 3, 5, 5, 6, 7, 8, 9]


@pytest.mark.parametrize("first", ["Starting the run", "[INFO] ready", "[1, 2]", '{"a', "{"])
def test_a_broken_first_line_costs_only_itself(read, first):
    items, _ = read(f"{first}\n" + jsonl([{"answer": 1, "response": "a"}] * 2))
    assert items == [(1, None, ""), (2, "1", "a"), (3, "1", "a")]


def test_a_table_goes_on_after_a_broken_row(read):
    items, warnings = read('answer,response\n2,b,c\n1,"open\n3,d\n')
    assert items == [(1, None, ""), (2, None, ""), (3, "3", "d")]
    assert len(warnings) == 2


def test_a_response_that_looks_like_a_formula_is_kept(read):
    assert read(xlsx(a=[["answer", "response"], [4, "=2+2"]])) == ([(1, "4", "=2+2")], [])


def test_each_of_several_responses_is_an_item(read):
    items, _ = read(jsonl([{"id": "p", "answer": 1, "responses": ["a", "b"]}]))
    assert items == [("p#0", "1", "a"), ("p#1", "1", "b")]


def test_one_row_with_an_object_for_a_response_is_one_row(read):
    items, _ = read(jsonl([{"answer": [1], "problem": ["?"], "response": {"final": 1}}]))
    assert items == [(1, "1", '{"final": 1}')]


def test_a_fault_of_every_row_does_not_flood_the_terminal(read):
    items, warnings = read(jsonl([{"response": "a"}] * 100))
    assert len(items) == 100
    assert len(warnings) == 21
    assert "80 more rows" in warnings[-1]


def test_a_data_set_has_nothing_to_grade():
    with pytest.raises(InputError, match="no responses"):
        load_grade_items("demo")
