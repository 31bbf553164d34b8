"""How long to wait between tries, and when to stop trying."""

import random
import time
from dataclasses import dataclass

from tripos.models.faults import ServerFault


@dataclass(frozen=True)
class Patience:
    """How long to go on trying. Times are in seconds."""

    first_wait: float = 0.5
    longest_wait: float = 8
    errors: float = 30
    first_contact: float = 8
    """For an address that has never answered, which is most likely mistyped."""
    throttling: float = 65
    """For nothing but 429s. Rate limits are mostly counted by the minute."""
    retry_after: float = 120
    """A server that asks for a longer wait than this pauses the run."""
    probe: float = 15
    """For the test call that tells a server that is down from a request that it chokes on."""
    silence: float = 600
    """For a stream in which the model had begun to write. vLLM sends nothing for minutes to a
    request that it has set aside to make room for others."""
    progress: float = 3600
    """For a call that shows no progress at all, unless the user has set a limit."""
    least_tries: int = 3
    draws: int = 3
    """The most replies that one call may begin. Each is paid for."""
    several: int = 3
    """A rejection of this many different problems in a row pauses the run."""
    many: int = 8
    """The same, for one that is known to depend on the problem: a filter, or a long prompt."""

    def wait_after(self, fault: ServerFault, tries: int) -> float:
        ceiling = min(self.longest_wait, self.first_wait * 2 ** min(tries - 1, 30))
        asked_for = (fault.retry_after or 0) * random.uniform(1, 1.1)
        return max(random.uniform(ceiling / 2, ceiling), asked_for)


@dataclass
class Streak:
    """Failures in a row."""

    count: int = 0
    since: float = 0.0

    def add(self) -> None:
        self.since = self.since if self.count else time.monotonic()
        self.count += 1

    def has_lasted(self, tries: int, seconds: float) -> bool:
        return self.count >= tries and time.monotonic() - self.since >= seconds
