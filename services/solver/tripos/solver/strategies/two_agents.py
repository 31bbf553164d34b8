"""An assistant writes code and an executor runs it, after AutoGenBench's MATH task."""

import re

from tripos.solver import Chat, agents, replies

_MATHEMATICS = re.compile(r"[\d\\$=]")


async def solve(chat: Chat) -> str | None:
    ran: list[list[replies.Block]] = []
    guess = ""

    async def respond(text: str) -> str | None:
        nonlocal guess
        said = replies.read(text)
        if _is_cut_short(chat) or not said.blocks:
            return None
        # An answer that comes with code is a guess until the model has seen that code's output.
        if said.has_answer and (said.blocks in ran[-1:] or not chat.calls_left):
            return None
        chat.require_call()
        guess = text if said.has_answer else ""
        ran.append(said.blocks)
        return await chat.run_blocks(text)

    await agents.converse(chat.model_client, chat.opening(chat.prompts["system"]), respond)
    last = chat.last_reply.content if chat.last_reply else ""
    return guess if guess and not _is_cut_short(chat) and _only_agrees(last) else None


def _is_cut_short(chat: Chat) -> bool:
    return chat.last_reply is not None and chat.last_reply.is_cut_short


def _only_agrees(text: str) -> bool:
    """Such as "The output confirms it", which leaves the answer before it standing."""
    agrees = re.search(r"\b(confirm|verif|match|agree|correct\b|right\b|as expected)", text, re.I)
    denies = re.search(r"\b(not|no|wrong|but|however|instead|actually)\b|n't", text, re.I)
    return bool(agrees) and not denies and not _MATHEMATICS.search(text)
