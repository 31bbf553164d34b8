import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tripos.solver.replies import read, says_something


@pytest.mark.parametrize(
    "text",
    [
        "```python\nprint(1)\n```",
        "```py\nprint(1)\n```",
        "```\nprint(1)\n```",
        "``` Python3 \r\nprint(1)\r\n```\r\n",
        "```{python}\nprint(1)\n```",
        '```python title="a.py"\nprint(1)\n```',
        "~~~python\nprint(1)\n~~~",
        "1. First:\n    ```python\n    print(1)\n    ```",
        "Try this: ```python\nprint(1)```",
        "Try ```python print(1)``` now",
        "Try ```print(1)``` now",
        "```python\nprint(1)",
        "```python\nprint(1)```TERMINATE",
        "```latex\nx^2\n```\nprint(2) is prose\n```python\nprint(1)\n```\n```output\n1\n```",
    ],
)
def test_fences_as_models_write_them(text):
    assert read(text).blocks == [("python", "print(1)")]


@pytest.mark.parametrize(
    "text",
    [
        "no code",
        "```\n42\n```",
        "```\n\\boxed{42}\n```",
        "```\nx = 5\n```",
        "```\nf(x) = x^2\nf(2) = 4\n```",
        '```json\n{"answer": 5}\n```',
        "```python\n```",
        "Put code in a ```python``` block.",
        "I could use a ```python block, but need not.\nThe answer is \\boxed{5}.",
        "So \\boxed{5}.\n```",
    ],
)
def test_what_is_not_code(text):
    assert read(text).blocks == []


def test_shell_blocks_and_fences_within_code():
    text = "```bash\nls\n```\n```\npip list\n```\n````python\nprint('''\n```\n''')\n````"
    assert read(text).blocks == [
        ("sh", "ls"),
        ("sh", "pip list"),
        ("python", "print('''\n```\n''')"),
    ]


@pytest.mark.parametrize(
    ("after", "final"),
    [
        ("", False),
        ("TERMINATE", False),
        ("\\boxed{5}", False),
        ("The answer is printed above. TERMINATE", False),
        ("Then I will use \\boxed{} and \\boxed{...}. TERMINATE", False),
        ("\\boxed{5} TERMINATE", True),
        ("**Final answer:** 5\n\nTERMINATE", True),
    ],
)
def test_signing_off_takes_terminate_and_an_answer_outside_the_code(after, final):
    assert read(f"```python\nprint(r'\\boxed{{1}} TERMINATE')\n```\n{after}").signs_off is final


@pytest.mark.parametrize(
    ("written", "run"),
    [
        ("print(1)\nTERMINATE", "print(1)"),
        ("print(1)\n\n**TERMINATE**.\n", "print(1)"),
        ("print(1) TERMINATE", "print(1)"),
        ("x = 1\nTERMINATE\nprint(x)", "x = 1\n\nprint(x)"),
        ("if x:\n    TERMINATE\nprint(1)", "if x:\n    pass\nprint(1)"),
        ("print('TERMINATE')  # TERMINATE", None),
        ("TERMINATE = 1\nx = TERMINATE", None),
        ('print("""\nTERMINATE\n""")', None),
    ],
)
def test_a_stray_terminate_is_not_run(written, run):
    text = f"```python\n{written}\n```"
    assert read(text).blocks == [("python", run or written)]


@pytest.mark.parametrize(
    "thought",
    [
        "<think>{}</think>So 5.",
        "{}</think>So 5.",
        "<think>{}",
        "[THINK]{}[/THINK]So 5.",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>5",
    ],
)
def test_code_inside_thinking_is_not_code(thought):
    assert read(thought.format("\n```python\nprint(1)\n```\n")).blocks == []


def test_a_bare_terminate():
    assert not any(map(says_something, ["", "TERMINATE", " **TERMINATE**.\n", '"TERMINATE"']))
    assert all(map(says_something, ["0", "5 TERMINATE", "∞"]))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["```", "`", "~~~", "python", "\n", " ", "print(1)", "ls "])))
def test_any_text_can_be_read(pieces):
    assert all(block.code.strip() for block in read("".join(pieces)).blocks)
