"""A verifier reviews the solution, and the model revises it until the verifier finds no fault."""

import re

from tripos.solver import Chat

_VERDICT = re.compile(r"\bverdict(?: is)?[\W_]{1,9}(correct|incorrect)\b", re.IGNORECASE)


async def solve(chat: Chat) -> str:
    messages = chat.opening(chat.prompts["system"])
    solution = await chat.ask(messages)
    # A review is of use only if a call is left for the revision.
    while chat.calls_left >= 2 and not solution.is_cut_short:
        question = (
            f"{chat.prompts['verifier']}\n\nProblem:\n{chat.problem}\n\n"
            f"Solution:\n{solution.content}"
        )
        review = await chat.ask(question, name="verifier", model=chat.verifier_model)
        if review.is_cut_short or not (verdicts := _VERDICT.findall(review.content)):
            chat.note("The verifier gave some solutions no verdict, so those were not revised.")
            break
        if verdicts[-1].lower() == "correct":
            break
        request = f"{chat.prompts['revise']}\n\nReview:\n{review.content}"
        messages += [solution.as_input(), {"role": "user", "content": request}]
        if (revised := await chat.ask(messages)).is_cut_short:
            break
        solution = revised
    return solution.content
