"""What each solver needs and takes, declared once for the API, workers and command line."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tripos.schema.errors import InputError

DEFAULT = "two-agents"
RECORDED = "recorded"
"""The solver of responses that came with their problems. No worker runs it."""
USUAL_TURNS = 10
"""AutoGenBench's limit, which is a part of the method of each built-in solver that loops."""


@dataclass(frozen=True)
class Traits:
    needs_model: bool | None = None
    """None if the solver has not said: it gets the default model, and may run without one."""
    runs_code: bool = True
    runs_lean: bool = False
    takes_shots: bool = False
    takes_verifier: bool = False
    max_turns: int | None = None
    """For a run that sets none."""
    best_of: int | None = None
    """For a run that sets none. None if the solver has no use for it."""
    code: str | None = None
    """The hash of a user's solver."""


_PROMPTED = Traits(needs_model=True, takes_shots=True, max_turns=USUAL_TURNS)
_NO_CODE = replace(_PROMPTED, runs_code=False)
BUILT_IN = {
    DEFAULT: _PROMPTED,
    "direct": _NO_CODE,
    "tools": _PROMPTED,
    "mathchat": _PROMPTED,
    "cumulative": _NO_CODE,
    "best-of-n": replace(_NO_CODE, takes_verifier=True, max_turns=None, best_of=4),
    "self-verify": replace(_NO_CODE, takes_verifier=True),
    "lean": replace(_NO_CODE, runs_lean=True),
    RECORDED: Traits(needs_model=False, runs_code=False, max_turns=USUAL_TURNS),
}


def defaults(traits: Traits, settings: Mapping[str, object]) -> dict[str, object]:
    """The solver's own values for the settings that a run leaves open."""
    return {n: getattr(traits, n) for n in ("max_turns", "best_of") if settings.get(n) is None}


def check(solver: str, traits: Traits, settings: Mapping[str, Any]) -> None:
    """Refuse a setting that would do nothing, though the run's record would say that it had."""
    body = settings.get("extra_body")
    if settings.get("sampling_seed") is not None and isinstance(body, dict) and "seed" in body:
        raise InputError("Give --sampling-seed or a `seed` in --extra-body, not both.")
    unused: dict[str, str] = {}
    if not traits.takes_shots:
        unused["shots"] = "does not say `takes_shots=True`"
    if not traits.takes_verifier:
        unused["verifier_model"] = "asks no verifier"
    if traits.best_of is None:
        unused["best_of"] = "does not choose among samples"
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
    turns, samples = settings.get("max_turns"), settings.get("best_of") or traits.best_of
    if solver == "best-of-n" and samples and turns is not None and turns + 1 < 2 * samples:
        raise InputError(
            f"The best of {samples} takes {2 * samples} calls, and --max-turns {turns} allows "
            f"{turns + 1}. Leave --max-turns out, or lower --best-of."
        )


def check_api(solver: str, api: str) -> None:
    if (solver, api) == ("tools", "completions"):
        raise InputError(
            "The solver 'tools' needs tool calls, which --api completions does not have. "
            "Choose another --api, or --solver direct."
        )
