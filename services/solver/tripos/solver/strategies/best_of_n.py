"""Several solutions are sampled side by side, a verifier scores each, and the best is judged."""

import re

from tripos.models import Completion
from tripos.solver import Chat

# A scale in brackets, as in "Score (0-10): 7", is not the score.
_SCORE = re.compile(
    r"\bscore(?: ?\([^()]*\))?+(?: is)?[\W_]{1,9}?(10|\d(?:\.\d+)?)(?!\d)", re.IGNORECASE
)
_CUT_SHORT, _NO_SCORE = -2.0, -1.0


async def solve(chat: Chat) -> str:
    async def candidate() -> tuple[float, Completion]:
        solution = await chat.ask(chat.opening(chat.prompts["system"]))
        if solution.is_cut_short or not solution.content.strip():
            return _CUT_SHORT, solution
        question = (
            f"{chat.prompts['verifier']}\n\nProblem:\n{chat.problem}\n\n"
            f"Solution:\n{solution.content}"
        )
        review = await chat.ask(question, name="verifier", model=chat.verifier_model)
        if review.is_cut_short or not (scores := _SCORE.findall(review.content)):
            chat.note("The verifier gave some solutions no score, so those were ranked last.")
            return _NO_SCORE, solution
        return float(scores[-1]), solution

    scored = await chat.gather(*(candidate() for _ in range(chat.best_of)))
    return max(scored, key=lambda pair: pair[0])[1].content
