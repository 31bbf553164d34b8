"""Cumulative Reasoning (Zhang et al., arXiv 2308.04371): a proposer suggests one step at a time,
a verifier keeps the sound ones, and a reporter answers from those."""

import re

from tripos.models import Completion
from tripos.solver import Chat, replies

_VERDICT = re.compile(r"(?:^|verdict)[\W_]*(sound|unsound)[\W_]*$", re.IGNORECASE)


async def solve(chat: Chat) -> str:
    kept: list[str] = []
    rejected: list[str] = []
    # As turns of the chat, whole solutions would teach the proposer and the verifier to answer.
    examples = [f"A worked example:\n{question}\n\n{solution}" for question, solution in chat.shots]

    async def consult(role: str, *more: str) -> Completion:
        system = _joined(chat.prompts["system"], chat.prompts[role], *examples).strip()
        question = _joined(f"Problem:\n{chat.problem}", _listed("Established steps", kept), *more)
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        return await chat.ask(messages if system else messages[1:], name=role)

    # A round takes two calls, and one is always kept for the reporter.
    while chat.calls_left >= 3:
        proposal = await consult("proposer", _listed("Rejected steps", rejected))
        step = proposal.content.strip()
        if proposal.is_cut_short or step.strip(".*`").upper() in ("", "DONE"):
            break
        if not _is_sound(await consult("verifier", f"Proposed step:\n{step}")):
            rejected.append(step)
            continue
        kept.append(step)
        if replies.read(step).is_boxed:
            break
    return (await consult("reporter")).content


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _listed(title: str, steps: list[str]) -> str:
    lines = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    return "\n".join([f"{title}:", *lines]) if steps else ""


def _is_sound(review: Completion) -> bool:
    """Only a plain verdict on the last line counts: "I cannot call this sound" does not."""
    verdict = _VERDICT.search(review.content.strip().rpartition("\n")[2][-200:])
    return verdict is not None and verdict[1].lower() == "sound"
