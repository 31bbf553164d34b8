"""The strategies that a worker offers: its own, the installed ones and the operator's."""

import importlib
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache, cached_property
from importlib.metadata import entry_points

from tripos.runtime import user_code
from tripos.schema import solvers
from tripos.schema.errors import InputError
from tripos.schema.jobs import SolveJob
from tripos.schema.solvers import BUILT_IN, RECORDED, Traits
from tripos.solver.prompting import shipped_prompts
from tripos.solver.strategy import Strategy

_DECLARED = [field.name for field in fields(Traits) if field.name != "code"]
_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"


class Registry:
    def __init__(self, operators: str = "") -> None:
        """`operators` is `TRIPOS_SOLVERS`. Those are loaded at once, so that a slip shows at the
        start; an installed one is loaded on first use, so that a broken package harms no other."""
        self._operators: dict[str, tuple[str, str]] = {}
        self._loaded: dict[str, tuple[Strategy, Traits]] = {}
        for item in filter(None, map(str.strip, operators.split(","))):
            if not (parts := re.fullmatch(rf"({_NAME})\s*=\s*(.+):([\w.]+)", item)):
                raise InputError(f"TRIPOS_SOLVERS takes name=module:attribute, not {item!r}.")
            name, module, attribute = parts.groups()
            if name in BUILT_IN or name in self._loaded:
                raise InputError(f"TRIPOS_SOLVERS: there already is a solver named {name!r}.")
            self._operators[name] = module, attribute
            self.get(name)

    @cached_property
    def _installed(self) -> dict[str, tuple[str, str]]:
        """Found on first use, since that reads a file of every installed package."""
        points = entry_points(group="tripos.solvers")
        return {p.name: (p.module, p.attr) for p in points if p.name not in BUILT_IN}

    @property
    def _places(self) -> dict[str, tuple[str, str]]:
        return self._installed | self._operators

    @property
    def names(self) -> list[str]:
        return [name for name in (*BUILT_IN, *self._places) if name != RECORDED]

    def traits(self, name: str) -> Traits:
        """For a built-in strategy, known without importing AutoGen."""
        return BUILT_IN.get(name) or self._own(name)[1]

    def own_traits(self) -> dict[str, Traits]:
        """Of the strategies that are not built in, and can be loaded."""
        found = {}
        for name in self._places:
            with suppress(InputError):
                found[name] = self.traits(name)
        return found

    def get(self, name: str, prompts: Mapping[str, str] | None = None) -> Strategy:
        """The strategy, with `prompts` in place of its own. Raises `InputError`."""
        is_built_in = name in BUILT_IN and name != RECORDED
        return _with_prompts(name, _built_in(name) if is_built_in else self._own(name)[0], prompts)

    def for_job(self, job: SolveJob, *, base_model: bool) -> Strategy:
        """As `get`, with the prompts that are true of this job. Raises `InputError`."""
        traits = self.traits(job.solver)
        if job.code not in (None, traits.code):
            raise InputError(
                f"The code of the solver {job.solver!r} is not what this run began with. To go on, "
                "put the earlier code back on every worker. To score the new code, start a new run."
            )
        settings = {**dict(job), "stop": job.sampling.stop, "sampling_seed": job.seed}
        solvers.check(job.solver, traits, settings)
        if job.solver not in BUILT_IN:
            return self.get(job.solver, job.prompts)
        variants = {"session": job.session, "papers-text": base_model and job.template is not None}
        strategy = _built_in(job.solver, *(name for name, holds in variants.items() if holds))
        return _with_prompts(job.solver, strategy, job.prompts)

    def _own(self, name: str) -> tuple[Strategy, Traits]:
        if name not in self._loaded:
            strategy, code = self._load(name)
            # Its prompts may come from files, which the hash of its modules does not cover.
            code = user_code.digest(code, dict(strategy.prompts))
            declared = {field: getattr(strategy, field) for field in _DECLARED}
            self._loaded[name] = strategy, Traits(**declared, code=code)
        return self._loaded[name]

    def _load(self, name: str) -> tuple[Strategy, str]:
        if name not in self._places:
            known = ", ".join([*self.names, RECORDED])
            raise InputError(
                f"There is no solver named {name!r}; there are {known}. For one of your own, use "
                f"`tripos run --solver MODULE:NAME`, or set TRIPOS_SOLVERS={name}=MODULE:NAME."
            )
        try:
            found, code = user_code.load(*self._places[name])
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"The solver {name!r} cannot be loaded: {cause}") from error
        if isinstance(found, Strategy):
            return found, code
        if not callable(found):
            raise InputError(
                f"The solver {name!r} is a {type(found).__name__}. It must be a Strategy, or a "
                "function that takes a Chat and gives a response or a new AutoGen team."
            )
        return Strategy(found), code


def _with_prompts(name: str, strategy: Strategy, prompts: Mapping[str, str] | None) -> Strategy:
    if not prompts:
        return strategy
    if unknown := sorted(prompts.keys() - strategy.prompts.keys()):
        raise InputError(
            f"The solver {name!r} has no prompt named {unknown[0]!r}; "
            f"it has {', '.join(strategy.prompts) or 'none'}."
        )
    return replace(strategy, prompts={**strategy.prompts, **prompts})


@cache
def _built_in(name: str, *variants: str) -> Strategy:
    module = importlib.import_module(f"tripos.solver.strategies.{name.replace('-', '_')}")
    declared = {field: getattr(BUILT_IN[name], field) for field in _DECLARED}
    return Strategy(module.solve, shipped_prompts(name, variants), **declared)
