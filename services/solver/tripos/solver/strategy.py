"""A way of solving a problem."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tripos.solver.chat import Chat


@dataclass(frozen=True)
class Strategy:
    solve: Callable[[Chat], object]
    """Called once for each attempt, and awaited if it is async. It gives the response to be
    judged, or None for the model's last message, or an AutoGen team or agent to run."""
    prompts: Mapping[str, str] = field(default_factory=dict)
    """The defaults, by name. A run may replace any of them, and records those it used."""
    runs_code: bool = True
    """If so, no model call is paid for until there is a sandbox."""
    needs_model: bool | None = field(default=None, kw_only=True)
    """False for an agent that is called elsewhere. If True, a run with no model is refused at
    once. Otherwise it pauses when the strategy first asks for one."""
    runs_lean: bool = field(default=False, kw_only=True)
    """Whether it calls `Chat.check_proof`. If so, no model call is paid for until Lean works."""
    takes_shots: bool = field(default=False, kw_only=True)
    """Whether it shows the model the run's worked examples, as `Chat.opening` does."""
    takes_verifier: bool = field(default=False, kw_only=True)
    """Whether it asks `Chat.verifier_model`, which a run may then set."""
    max_turns: int | None = field(default=None, kw_only=True)
    """For a run that sets none. Give it if the strategy would otherwise go on for ever."""
    best_of: int | None = field(default=None, kw_only=True)
    """If it reads `Chat.best_of`, the value for a run that sets none."""
