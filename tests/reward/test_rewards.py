import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tripos.judge import compute_score, grade, reward
from tripos.schema.errors import InputError


def box(text):
    return f"So the answer is $\\boxed{{{text}}}$."


def earns(completion, reference, problem="How many are there?"):
    [score] = reward(prompts=[problem], completions=[completion], answer=[reference])
    assert compute_score("math", completion, reference, {"question": problem}) == score
    assert type(score) is float
    return score


@pytest.mark.parametrize(
    ("problem", "answer", "reference"),
    [
        *(
            ("Compute $(3+4)\\cdot 5$.", answer, "35")
            for answer in (
                *("(3+4)\\cdot 5", "(3+4)\\cdot 5+0", "5(4+3)", "5\\cdot 3+5\\cdot 4", "15+20"),
                *("\\frac{2(3+4)\\cdot 5}{2}", "\\sqrt{((3+4)\\cdot 5)^2}", "x=(3+4)\\cdot 5"),
            )
        ),
        ("Compute $2^{30}$.", "2^{30}", "1073741824"),
        ("Compute $2^{30}$.", "2\\cdot 2^{29}", "1073741824"),
        ("Compute $\\dbinom{8}{4}$.", "\\frac{8!}{4!4!}", "70"),
        ("Bob has $\\sqrt{49}$ cats. How many is that?", "\\sqrt{49}", "7"),
        ("What is 12 * 12?", "12\\times 12", "144"),
        ("What is the sum of 17 and 25?", "17+25", "42"),
        ("If $x=2$, what is $x^5+1$?", "2^5+1", "33"),
        ("Calcula $3^4-1$.", "-1+3^4", "80"),
        ("Simplify $3x+2x-1$.", "2x-1+3x", "5x-1"),
        ("Multiply $(x+1)(x-1)$.", "(x-1)(x+1)", "x^2-1"),
        ("Find $\\sin 30^\\circ$.", "\\sin 30^\\circ", "\\frac12"),
        ("Express $0.\\overline{5}$ as a common fraction.", "0.\\overline{5}", "\\frac59"),
        ("Write $\\frac{3}{20}$ as a decimal.", "-(-\\frac{3}{20})", "0.15"),
    ],
)
def test_the_question_handed_back_is_the_wrong_form(problem, answer, reference):
    assert grade(box(answer), reference, problem).fault == "wrong_form"
    assert earns(box(answer), reference, problem) == 0


@pytest.mark.parametrize(
    ("problem", "answer", "reference"),
    [
        ("How many subsets has a set of 30 things?", "2^{30}", "1073741824"),
        ("How many non-empty subsets has a set of 30 things?", "2^{30}-1", "1073741823"),
        ("Compute $4^{15}$.", "2^{30}", "1073741824"),
        ("Compute $2^{10}\\cdot 2^{20}$.", "2^{30}", "1073741824"),
        ("In how many ways can 3 of 10 be chosen?", "\\binom{10}{3}", "120"),
        ("In how many orders can 10 people stand?", "10!", "3628800"),
        (
            "If $\\cos x=\\frac{1}{\\sqrt2}$, what is $\\sin x$?",
            "\\frac{1}{\\sqrt2}",
            "\\frac{\\sqrt2}{2}",
        ),
        ("A coin shows heads with chance $\\frac12$. And tails?", "\\frac12", "0.5"),
        ("Simplify $(x+1)^2-1$.", "x(x+2)", "x^2+2x"),
        ("Simplify $\\frac{\\cot x}{\\cos x}$.", "\\frac{1}{\\sin x}", "\\csc x"),
        ("Compute $3+4$.", "3+4=7", "7"),
        ("Solve $2x=14$.", "x=7", "7"),
        ("Which holds, $y=2x$ or $y=3x$?", "y=2x", "y=2x"),
        ("Find the roots of $x^2-2x-1$.", "1+\\sqrt2, 1-\\sqrt2", "1\\pm\\sqrt2"),
        ("Find the area.", "\\frac{\\pi}{2}+\\frac{\\sqrt3}{2}", "\\frac{\\pi+\\sqrt3}{2}"),
        ("Find the length.", "\\sqrt{8}", "2\\sqrt2"),
        ("Find the length.", "12\\text{ cm}", "12"),
    ],
)
def test_a_natural_form_is_right(problem, answer, reference):
    assert grade(box(answer), reference, problem).verdict == "correct"
    assert earns(box(answer), reference, problem) == 1


@pytest.mark.parametrize(
    "completion",
    [
        *map(box, ["3+4", "7+0", "\\sqrt{49}", "\\frac{14}{2}", "\\lfloor 7.5\\rfloor", "|-7|"]),
        *map(box, ["6, 7, 8", "7 \\text{ or } 8", "\\pm 7", "6=7", "7.0001", "8"]),
        "\\boxed{6} \\boxed{7}",
        "\\boxed{7} \\boxed{6}",
        "<answer>6</answer><answer>7</answer>",
        "\\boxed{7}. Or the answer is 6.",
        "We try 5, then 6, then 7",
        "<think>\\boxed{7}",
        "",
    ],
)
def test_only_an_explicit_single_evaluated_answer_earns(completion):
    assert earns(completion, "7") == 0


@pytest.mark.parametrize(
    "completion",
    [
        "<think>\\boxed{6}? No.</think>\\boxed{7}",
        "<think>Hm.</think><answer>7</answer>",
        "We get \\boxed{7}. To repeat, \\boxed{7}.<|im_end|>",
        "Adding up gives 7.\n#### 7",
        "Final answer: 7",
        "We get \\boxed{7}, so the answer is 7.",
    ],
)
def test_the_usual_ways_to_mark_an_answer(completion):
    assert earns(completion, "7") == 1


def test_an_unfinished_answer_of_the_models_own_is_right_but_earns_nothing():
    case = box("2e^{i\\pi/2}"), "2i", "Compute $(1+i)^2$."
    assert (grade(*case).verdict, earns(*case)) == ("correct", 0)


def test_an_equation_of_the_problem_is_no_answer():
    assert earns(box("xy^2 = 2"), "2", "A point lies on $xy^2 = 2$. How near is it?") == 0


def test_with_no_problem_only_a_large_closed_form_is_trusted():
    cases = {"2^{30}": 2**30, "\\binom{8}{4}": 70, "2^6": 64}
    assert [compute_score("math", box(a), r) for a, r in cases.items()] == [1, 0, 0]


def test_trls_call():
    prompt = [{"role": "system", "content": "Box it."}, {"role": "user", "content": "Compute 3+4."}]
    completions = [
        [{"role": "assistant", "content": box(7)}],
        [{"role": "assistant", "content": [{"type": "text", "text": box(7)}]}],
        [{"role": "assistant", "content": None, "reasoning_content": box(7)}],
        [
            {"role": "assistant", "content": "", "tool_calls": []},
            {"role": "tool", "content": box(7)},
        ],
        [{"role": "assistant", "content": box(6)}, {"role": "assistant", "content": box(7)}],
    ]
    others = {"completion_ids": [[1]] * 5, "trainer_state": object(), "log_metric": print}
    solutions = ["Adding, $\\boxed{7}$."] * 5
    scores = reward(prompts=[prompt] * 5, completions=completions, solution=solutions, **others)
    assert scores == [1, 1, 0, 0, 1]


def test_a_thought_that_the_prompt_opened_must_be_closed():
    completions = ["Maybe \\boxed{7}, or", "Yes.</think>\\boxed{7}"]
    prompts = ["How many? Assistant: <think>\n"] * 2
    assert reward(prompts=prompts, completions=completions, answer=[7, 7]) == [0, 1]


@pytest.mark.parametrize(
    "reference",
    [
        7,
        7.0,
        "Sum.\n#### 7",
        ["8", "7"],
        np.array(["7"]),
        np.int64(7),
        '["7"]',
        {"ground_truth": "7"},
    ],
)
def test_references_as_data_sets_hold_them(reference):
    assert (earns(box(7), reference), earns(box(9), reference)) == (1, 0)


def test_a_row_with_no_answer_uses_its_solution_and_with_neither_earns_nothing():
    columns = {"answer": [None, 0, float("nan")], "solution": [box(0), box(1), ""]}
    assert reward(prompts=[""] * 3, completions=[box(0)] * 3, **columns) == [1, 1, 0]


@pytest.mark.parametrize(
    ("columns", "words"), [({"result": ["7"]}, "was given: result"), ({"answer": "7"}, "a list")]
)
def test_wrong_columns_are_an_error_and_not_a_reward_of_zero(columns, words):
    with pytest.raises(InputError, match=words):
        reward(prompts=["?"], completions=[box(7)], **columns)


def test_verls_call():
    about = {"split": "train", "index": 0, "num_turns": None, "rollout_reward_scores": {}}
    routed = {"reward_router_address": "", "reward_model_tokenizer": None}
    arguments = {"data_source": "math", "solution_str": box(7), "ground_truth": "7"}
    assert compute_score(**arguments, extra_info=about, **routed) == 1


PIECES = [
    "\\boxed{",
    "}",
    "9^{9^{9}}",
    "(",
    ")",
    "!",
    "/0",
    "\\frac",
    "=",
    "x",
    "\ud800",
    "\0",
    "7",
]
ANYTHING = st.recursive(
    st.none() | st.floats() | st.binary() | st.lists(st.sampled_from(PIECES)).map("".join),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["role", "content"]), inner),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(ANYTHING)
def test_no_completion_raises(completion):
    assert earns(completion, "7", "Compute $9-2$.") in (0, 1)


@pytest.mark.parametrize("text", ["(" * 5000, "9" * 10**5, "9^" * 999 + "9", "-" * 3000 + "8"])
def test_nor_does_a_huge_one(text):
    assert earns(box(text), "7", "Compute $9-2$.") == 0


def earns_in_a_chat(completion, reference="144"):
    prompt = [{"role": "user", "content": "What is 12 squared?"}]
    message = [{"role": "assistant", "content": completion}]
    [score] = reward(prompts=[prompt], completions=[message], answer=[reference])
    assert compute_score("math", completion, reference) == score
    return score


@pytest.mark.parametrize(
    "draft",
    [
        "That gives \\boxed{144}. Let me double-check by expanding the",
        "That gives \\boxed{144}. Let me double-check.",
        "That gives \\boxed{144}. To check it, expand",
        "That gives \\boxed{144}.\n\nExpanding, $(10+2)^2 = 100 + 40",
        "That gives \\boxed{144}, and then we",
        "That gives \\boxed{144}. Is that right?",
        "So the answer is 144. Now, the user also",
        "I would write <answer>144</answer>. Before that I need",
        "得到 \\boxed{144}。再检查一下，把",
    ],
)
def test_a_thought_that_the_chat_template_opened_must_be_closed(draft):
    assert earns_in_a_chat(draft) == 0
    assert earns_in_a_chat(f"{draft}</think>It is \\boxed{{144}}.") == 1


@pytest.mark.parametrize(
    "reply",
    [
        "It is \\boxed{144}",
        "It is $\\boxed{144}$ square units",
        "\\[\n\\boxed{144}\n\\]\n",
        "**Answer: 144**",
        "It is \\boxed{144}. Let me know if you need more!",
        "It is \\boxed{144}. Indeed, 144/12 = 12.",
        "Hm.</think>It is \\boxed{144}. To check it, expand",
    ],
)
def test_a_finished_reply_needs_no_thought(reply):
    assert earns_in_a_chat(reply) == 1


def test_thinking_that_a_trainer_has_set_apart_was_closed():
    message = {"role": "assistant", "reasoning_content": "Hm.", "content": box(7) + " To see it,"}
    assert reward(prompts=["?"], completions=[[message]], answer=["7"]) == [1]


@pytest.mark.parametrize("times", [1, 8000])
def test_no_length_changes_a_verdict(times):
    filler = "The steps are as before. " * times
    for rival, right in [(box(6), box(7)), ("<answer>6</answer>", "<answer>7</answer>")]:
        assert earns(f"{rival} {filler}{right}", "7") == 0
        assert earns(rival + f" {right}" * times, "7") == 0
    assert earns("The answer is 6. " + "The answer is 7. " * times, "7") == 0
    assert earns(f"{box(7)} Or the answer is 6. {filler}", "7") == 0
    assert earns(f"{box(7)} I was wrong about that. {filler}", "7") == 0
    for reply in (f"{box(7)} {filler}", f"{box(7)} " * times, f"The answer is 7.\n{filler}"):
        assert (grade(reply, "7").verdict, earns(reply, "7")) == ("correct", 1)


@pytest.mark.parametrize("spaces", [1, 3901, 10_000])
def test_a_box_of_spaces_is_no_answer(spaces, caplog):
    reply = "\\boxed{" + " " * spaces + "}"
    assert (grade(reply, "7").fault, earns(reply, "7")) == ("no_answer", 0)
    assert not caplog.records


@pytest.mark.parametrize(
    ("problem", "completion", "reference"),
    [
        ("Add the divisors of 15.", "\\boxed{1+3+5+15=24.}\n\n\\boxed{24}", "24"),
        ("A square has perimeter 28. Find its area.", "\\boxed{s=7}\n\\boxed{49}", "49"),
        ("If $a+4=9$, what is $2a$?", "\\boxed{a+4=9\\Rightarrow a=5\\Rightarrow 2a=10}", "10"),
        ("If $a+4=9$, what is $2a$?", "\\boxed{a+4=9,\\quad a=5,\\quad 2a=2\\cdot5=10.}", "10"),
        ("If $a+4=9$, what is $a$?", "\\boxed{\\text{Since }a+4=9,\\ a=5.}\n\\boxed{5}", "5"),
        ("If $a+4=9$, what is $a$?", "\\boxed{a=9-4=5}\n<answer>5</answer>", "5"),
        ("Compute 23.7^2 to 3 significant figures.", "<answer>5.62e+2</answer>", "561.69"),
        ("Find 2/3 to two decimal places.", box("0.67"), "\\frac23"),
    ],
)
def test_boxed_working_and_a_rounding_that_was_asked_for_earn(problem, completion, reference):
    assert earns(completion, reference, problem) == 1


@pytest.mark.parametrize("rival", ["x=6", "6", "\\text{The answer is } 6"])
def test_another_value_for_the_unknown_is_no_step(rival):
    assert earns(f"\\boxed{{{rival}}}\n\nAlso \\boxed{{7}}", "7", "Solve $2x=14$.") == 0


def test_a_box_around_the_whole_problem_earns_nothing_though_it_ends_in_the_answer():
    problem = "Let $g(x)=x^3+k$. For what value of $k$ is $g(0)=0$?"
    completions = [rf"\boxed{{{problem}}}", rf"{problem} It is \boxed{{0}}."]
    assert reward(completions=completions, answer=["0"] * 2, problem=[problem] * 2) == [0, 1]
