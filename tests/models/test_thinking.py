import pytest

from tripos.schema.thinking import is_closed, split

MARKS = [
    ("<think>", "</think>"),
    ("<Thinking>\n", "\n</Thinking>\n\n"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|start|>assistant<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("Here are my reasoning steps:\n", "[BEGIN FINAL RESPONSE]"),
]


@pytest.mark.parametrize(("opens", "closes"), MARKS)
def test_each_family_of_marks(opens, closes):
    assert split(f"{opens}Maybe 3.{closes}It is 4.") == ("Maybe 3.", "It is 4.", False)
    assert split(f"Maybe 3.{closes}It is 4.") == ("Maybe 3.", "It is 4.", False)
    assert split(f"{opens}Maybe 3.") == ("Maybe 3.", "", True)
    assert is_closed(f"Maybe 3.{closes}It is 4.")
    assert not is_closed(f"{opens}Maybe 3.")


@pytest.mark.parametrize(
    "text",
    [
        " If a < b, then [0, 1] holds both.\n",
        "analysis shows that it is 4.",
        "Here is my response: 4",
        "No <think> tags are needed. It is 4.",
        'It is 4. I wrote no "</think>", nor any </think> tag.',
        "Here is my thought process: it is 4.",
        "I was told to use `<think>` and `</think>`. It is 4.",
    ],
)
def test_a_text_without_thinking_is_left_as_it_is(text):
    assert split(text) == ("", text, False)
    assert not is_closed(text)


def test_a_reply_cut_off_inside_a_thought_that_the_template_opened_has_no_answer():
    draft = "Maybe \\boxed{3}. Wait,"
    assert split(draft, cut_off=True) == (draft, "", True)
    assert split(draft).answer == draft
    assert split("Hm.</think>It is 4, as", cut_off=True).answer == "It is 4, as"


def test_only_what_follows_the_last_thought_is_the_answer():
    assert split("<think>a</think>3?<think>b</think>4") == ("a\n3?\nb", "4", False)
    assert split("<think>a</think>3?<think>b") == ("a\n3?\nb", "", True)
    assert split("<think>a</think>") == ("a", "", False)
    assert split("Here is my thought process: a\nHere is my response: 4") == ("a", "4", False)
    assert split("<think>```python\n1\n```</think>```python\n2\n```").answer == "```python\n2\n```"


def test_an_answer_tag_ends_a_thought_that_was_never_closed():
    assert split("<think>a<answer>4</answer>") == ("a", "<answer>4</answer>", False)
    assert split("<think>I will use <answer> tags for 3, but", cut_off=True).unfinished


@pytest.mark.parametrize("draft", ["Okay, so it may be 3", "It is \\boxed{3}. To check it, expand"])
def test_a_reply_cut_off_before_any_mark_is_thinking_however_it_reads(draft):
    assert split(draft, cut_off=True) == (draft, "", True)
    assert split(draft).answer == draft
