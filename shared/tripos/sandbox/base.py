"""Where model-written code runs."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Literal, Protocol

from tripos.schema.errors import TriposError

Language = Literal["python", "sh"]


class SandboxError(TriposError):
    """The sandbox itself is broken, even after retries. Never shown to the model."""


@dataclass(frozen=True)
class Execution:
    exit_code: int
    output: str
    """Standard output and error, interleaved and capped, and a line on any limit that was hit."""
    seconds: float
    timed_out: bool = False
    """It was stopped at its time limit, whereas any program can exit with the same code."""


class Workspace(Protocol):
    """One attempt's folder. Files last from one snippet to the next, and in a session so do
    the variables of Python snippets."""

    async def run(self, code: str, language: Language = "python") -> Execution: ...


class Sandbox(Protocol):
    name: str
    """`docker`, `local` or `none`."""
    versions: dict[str, str]
    """Of Python and the maths libraries as snippets see them, and the image if there is one."""

    def workspace(
        self, timeout: float, session: bool = False
    ) -> AbstractAsyncContextManager[Workspace]:
        """A fresh folder, whose snippets each get `timeout` seconds once they start."""
