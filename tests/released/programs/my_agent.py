from types import SimpleNamespace


async def answer(problem):
    return [SimpleNamespace(text=r"It is \boxed{100}.", agent="guesser", tokens=7)]
