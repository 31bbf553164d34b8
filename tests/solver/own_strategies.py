"""Strategies as a user might write them, well and badly."""

import asyncio
import contextlib

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat

from tests.models.calling import KEY
from tripos.solver import Strategy


def reviewed(chat):
    agents = [AssistantAgent(name, chat.model_client) for name in ("author", "critic")]
    return RoundRobinGroupChat(agents, termination_condition=TextMentionTermination("TERMINATE"))


def modelless(chat):
    return RoundRobinGroupChat([chat.executor()])


def with_a_tool(chat):
    async def run(code: str) -> str:
        return (await chat.run(code)).output

    return AssistantAgent("solver", chat.model_client, tools=[run], max_tool_iterations=5)


async def side_by_side(chat):
    replies = await asyncio.gather(chat.ask("first"), chat.ask("second"))
    return " ".join(reply.content for reply in replies)


async def swallows_errors(chat):
    with contextlib.suppress(Exception):
        await chat.ask(chat.problem)
    return "\\boxed{0}"


async def crashes(chat):
    raise ValueError(f"oops {KEY}")


async def gives_a_number(chat):
    return 5


not_a_strategy = 5


async def says_the_same_twice(chat):
    messages = [{"role": "user", "content": "Go on."}]
    for _ in range(2):
        reply = await chat.ask(messages)
        messages += [{"role": "assistant", "content": reply.content}, messages[0]]
    await chat.ask(reply.content, name="critic")


async def edits_replies(chat):
    messages = [{"role": "user", "content": chat.problem}]
    reply = await chat.ask(messages)
    messages += [{"role": "assistant", "content": reply.content[:2]}]
    await chat.ask([*messages, {"role": "user", "content": "Sure?"}])


async def samples_twice(chat):
    return " ".join([(await chat.ask(chat.problem)).content for _ in range(2)])


def _calls_an_agent(chat):
    chat.record(chat.problem, role="user")
    chat.record(f"Looking it up with {KEY}.", name="scout", prompt_tokens=10, completion_tokens=5)
    chat.record("5", role="tool", name="search")
    chat.record("<think>\\boxed{4}?</think>\\boxed{5}", name="writer", prompt_tokens=20, cost=1)


elsewhere = Strategy(_calls_an_agent, runs_code=False, needs_model=False)
undeclared = _calls_an_agent


async def by_hand(chat):
    """As the first release's manual showed it, with only the words of each reply."""
    messages = [{"role": "user", "content": chat.problem}]
    while results := await chat.run_blocks(text := (await chat.ask(messages)).content):
        messages += [{"role": "assistant", "content": text}, {"role": "user", "content": results}]


async def branches(chat):
    async def branch():
        two = [(await chat.ask(chat.problem)).content for _ in range(2)]
        return (await chat.ask(f"Choose between {two}")).content

    return " ".join(await chat.gather(branch(), branch()))


async def best_of_eight(chat):
    for _ in range(8):
        await chat.ask(f"Is this right? {(await chat.ask(chat.problem)).content}")
    return "So \\boxed{5}."


async def spends_what_is_left(chat):
    while chat.calls_left:
        await chat.ask(chat.problem)


async def endless(chat):
    while True:
        await chat.ask(chat.problem)
