from tripos.solver import Chat, Strategy

PROMPTS = {
    "system": "Solve the problem, and put the final answer inside \\boxed{}.",
    "check": "Write a Python script that checks that answer. After its output, answer again.",
}


async def solve(chat: Chat) -> str:
    messages = chat.opening(chat.prompts["system"])
    answer = await chat.ask(messages)
    messages += [answer.as_input(), {"role": "user", "content": chat.prompts["check"]}]
    check = await chat.ask(messages)
    if report := await chat.run_blocks(check.content):
        answer = await chat.ask([*messages, check.as_input(), {"role": "user", "content": report}])
    return answer.content


strategy = Strategy(solve, PROMPTS, needs_model=True, takes_shots=True)
