from my_agent import answer

from tripos.solver import Chat, Strategy


async def solve(chat: Chat) -> None:
    chat.record(chat.problem, role="user")
    for step in await answer(chat.problem):
        chat.record(step.text, name=step.agent, completion_tokens=step.tokens)


strategy = Strategy(solve, runs_code=False, needs_model=False)
