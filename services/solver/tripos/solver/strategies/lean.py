"""The model writes a proof in Lean, and is shown Lean's errors until one is accepted."""

from tripos.solver import Chat


async def solve(chat: Chat) -> str:
    messages = chat.opening()
    while not (reply := await chat.ask(messages)).is_cut_short and chat.calls_left:
        if not (checked := await chat.check_proof(reply.content)).exit_code:
            break
        errors = chat.report(checked, note=chat.prompts["retry"])
        messages += [reply.as_input(), {"role": "user", "content": errors}]
    return reply.content
