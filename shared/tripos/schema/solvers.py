"""What each solver needs and takes, declared once for the API, workers and command line."""

from collections.abc import Mapping
from dataclasses import dataclass

from tripos.schema.errors import InputError

DEFAULT = "two-agents"
RECORDED = "recorded"
"""The solver of responses that came with their problems. No worker runs it."""


@dataclass(frozen=True)
class Traits:
    needs_model: bool | None = None
    """None if the solver has not said: it gets the default model, and may run without one."""
    runs_code: bool = True
    takes_shots: bool = False


BUILT_IN = {
    DEFAULT: Traits(needs_model=True, takes_shots=True),
    "direct": Traits(needs_model=True, runs_code=False, takes_shots=True),
    "tools": Traits(needs_model=True, takes_shots=True),
    "mathchat": Traits(needs_model=True, takes_shots=True),
    "cumulative": Traits(needs_model=True, runs_code=False, takes_shots=True),
    RECORDED: Traits(needs_model=False, runs_code=False),
}


def check(solver: str, traits: Traits, settings: Mapping[str, object]) -> None:
    """Refuse a setting that would do nothing, though the run's record would say that it had."""
    body = settings.get("extra_body")
    if settings.get("sampling_seed") is not None and isinstance(body, dict) and "seed" in body:
        raise InputError("Give --sampling-seed or a `seed` in --extra-body, not both.")
    unused: dict[str, str] = {}
    if not traits.takes_shots:
        unused["shots"] = "does not say `takes_shots=True`"
    if not traits.runs_code:
        unused["session"] = "runs no code"
    if traits.needs_model is False:
        unused |= dict.fromkeys(("stop", "sampling_seed"), "calls no model")
    if solver == RECORDED:
        unused |= dict.fromkeys(("template", "shots"), "calls no model")
    for name, why in unused.items():
        value = settings.get(name)
        if value is not None and value is not False and value != []:
            flag = name.replace("_", "-")
            raise InputError(f"The solver {solver!r} {why}, so --{flag} (`{name}`) has no effect.")


def check_api(solver: str, api: str) -> None:
    if (solver, api) == ("tools", "completions"):
        raise InputError(
            "The solver 'tools' needs tool calls, which --api completions does not have. "
            "Choose another --api, or --solver direct."
        )
