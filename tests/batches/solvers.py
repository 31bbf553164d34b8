import asyncio
import secrets


async def wide(chat):
    replies = await asyncio.gather(*(chat.ask(chat.problem) for _ in range(3)))
    return "|".join(reply.content for reply in replies)


async def fickle(chat):
    await chat.ask(f"{secrets.token_hex()} {chat.problem}")
