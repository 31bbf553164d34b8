import json

import pytest

from tests.problems.saving import errors, jsonl, load, refusal, write
from tripos.problems import autogenbench, load_source
from tripos.problems.autogenbench.checker import read_verdict
from tripos.schema.errors import InputError

FLAT = {"__PROMPT__": "Half of 8?", "__ANSWER__": "It is $\\boxed{4}$."}
NESTED = {"prompt.txt": {"__PROMPT__": "Half of 8?"}, "expected_answer.txt": FLAT}


def task(template="../Templates/TwoAgents", **cells):
    return {"id": "test_number_theory_7", "template": template, **cells}


@pytest.mark.parametrize("key", ["substitutions", "values"])
@pytest.mark.parametrize("texts", [FLAT, NESTED])
def test_task_rows(key, texts):
    assert load(jsonl([task(**{key: texts})])) == [
        {
            "id": "test_number_theory_7",
            "problem": "Half of 8?",
            "solution": "It is $\\boxed{4}$.",
            "subject": "Number Theory",
        }
    ]


@pytest.mark.parametrize(
    ("template", "is_other"),
    [
        ("../Templates/TwoAgents", False),
        ("C:\\bench\\MATH\\Templates\\TwoAgents", False),
        (["Templates/TwoAgents/"], False),
        ("../Templates/SocietyOfMind", True),
        ("/bench/HumanEval/Templates/TwoAgents", True),
        (["Templates/TwoAgents", ["mine.py", "scenario.py"]], True),
    ],
)
def test_another_template_is_warned_of_once(template, is_other):
    warnings = []
    load(jsonl(task(template, id=n, values=FLAT) for n in "ab"), warn=warnings.append)
    assert ["not executed" in warning for warning in warnings] == [True] * is_other


def test_a_task_of_another_benchmark_says_what_it_lacks():
    assert "no `__ANSWER__`" in refusal(jsonl([task(values={"__PROMPT__": "Write a poem."})]))


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("The answer is correct.", True),
        ("The answer is 4. It is not rounded, so **the answer is correct**.\nTERMINATE", True),
        ("Although it is not simplified, the answer is correct.", True),
        ('I choose: "The answer is correct."', True),
        ("The answer is approximated but should be correct. Correct Answer: 1/3 | .333", True),
        ("Let me check whether the answer is correct.\nThe answer is incorrect.", False),
        ("I cannot say the answer is correct. The answer is incorrect.", False),
        ("I cannot say the answer is correct.", False),
        ("I don't think the answer is correct", False),
        ("The answer is not correct.", False),
        ("The reply doesn’t contain an answer.", False),
        ("The answer is correct only if x is positive.", None),
        ("The answer is correctly formatted.", None),
        ("The reply claims the answer is correct.", None),
        ("The answer is correct?", None),
        ("```python\nprint('The answer is correct.')\n```", None),
        ("The answer is correct. The answer is incorrect.", None),
        ("", None),
    ],
)
def test_the_checker_counts_only_for_what_it_asserts(reply, verdict):
    assert read_verdict(reply) is verdict


def chat(*replies):
    asked = {"role": "user", "content": "Reply: The answer is correct."}
    turns = [m for reply in replies for m in (asked, {"role": "assistant", "content": reply})]
    return json.dumps({"proxy": turns})


def trial(path, replies=None, checker=None):
    files = {"prompt.txt": "Half of 8?\n", "expected_answer.txt": "$\\boxed{4}$\n"}
    if replies:
        files["assistant_messages.json"] = chat(*replies)
    if checker:
        files["checker_messages.json"] = checker
    return {f"{path}/{name}": text for name, text in files.items()}


@pytest.fixture
def results(tmp_path):
    files = {
        **trial("a/0", ["Four.", "TERMINATE."], chat("The answer is correct.", "TERMINATE")),
        **trial("a/1"),
        **trial("a/2", [None, "Five."], chat("I cannot say the answer is correct.")),
        **trial("b/0", ["Six."], chat("The answer is correct.")[:-9]),
        **trial("c/0"),
        "__pycache__/0/prompt.txt": "",
        "notes.txt": "",
    }
    return write(tmp_path / "old_run", files)


def test_a_results_folder_is_tabulated_as_it_stands(results):
    warnings = []
    grid = autogenbench.read_grid(results, warnings.append)
    assert grid == {"a": [True, None, False], "b": [None] * 3, "c": [None] * 3}
    assert len(warnings) == 1
    assert "cut short" in warnings[0]


def test_a_trial_that_crashed_is_imported_as_a_failed_attempt(results):
    source = load_source(str(results))
    assert (source.name, source.imported) == ("old_run", True)
    recorded = {"a": ["Four.", "", "Five."], "b": ["Six."], "c": [""]}
    assert {p.id: p.recorded for p in source.problems} == recorded
    assert errors(source) == [[None, "no chat was saved", None], [None], ["no chat was saved"]]
    assert source.problems[0].reference == "$\\boxed{4}$"


def test_other_folders_are_not_results(results):
    assert autogenbench.is_results(results)
    assert not any(map(autogenbench.is_results, [results.parent, results / "a", results / "none"]))


def test_clone_writes_tasks_that_load_and_keeps_what_is_there(tmp_path):
    rows = [
        {"id": f"test/algebra/{n}.json", "problem": f"{n}?", "solution": "So.", "level": n}
        for n in (1, 2)
    ]
    copy = str(write(tmp_path, {"math.jsonl": jsonl(rows)}) / "math.jsonl")
    path = tmp_path / autogenbench.TASKS_FILE
    for _ in range(2):
        assert autogenbench.clone(path, source=copy, levels=[2]) == 1
    with pytest.raises(InputError, match="holds other tasks"):
        autogenbench.clone(path, source=copy, everything=True)
    with pytest.raises(InputError, match="lacks test_algebra_2144"):
        autogenbench.clone(path, source=copy)
    (problem,) = load_source(str(path)).problems
    assert (problem.id, problem.subject, problem.level) == ("test_algebra_2", "Algebra", 2)
