"""The strategies that a worker offers: its own, the installed ones and the operator's."""

import importlib
import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial, reduce
from importlib.metadata import entry_points

from tripos.schema import solvers
from tripos.schema.errors import InputError
from tripos.schema.jobs import FIRST_EDITION, SolveJob
from tripos.schema.solvers import BUILT_IN, RECORDED, Traits
from tripos.solver.prompting import shipped_prompts
from tripos.solver.strategy import Strategy

_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"


class Registry:
    def __init__(self, operators: str = "") -> None:
        """`operators` is `TRIPOS_SOLVERS`. Those are loaded at once, so that a slip shows at the
        start; an installed one is loaded on first use, so that a broken package harms no other."""
        self._loaders: dict[str, Callable[[], object]] = {
            name: partial(_built_in, name) for name in BUILT_IN if name != RECORDED
        }
        for point in entry_points(group="tripos.solvers"):
            if point.name not in BUILT_IN:
                self._loaders[point.name] = point.load
        self._loaded: dict[str, Strategy] = {}
        for item in filter(None, map(str.strip, operators.split(","))):
            if not (parts := re.fullmatch(rf"({_NAME})\s*=\s*(.+):([\w.]+)", item)):
                raise InputError(f"TRIPOS_SOLVERS takes name=module:attribute, not {item!r}.")
            name, module, attribute = parts.groups()
            if name in BUILT_IN or name in self._loaded:
                raise InputError(f"TRIPOS_SOLVERS: there already is a solver named {name!r}.")
            self._loaders[name] = partial(_imported, module, attribute)
            self.get(name)

    @property
    def names(self) -> list[str]:
        return list(self._loaders)

    def traits(self, name: str) -> Traits:
        """For a built-in strategy, known without importing AutoGen."""
        if name in BUILT_IN:
            return BUILT_IN[name]
        own = self.get(name)
        return Traits(own.needs_model, own.runs_code, own.takes_shots)

    def own_traits(self) -> dict[str, Traits]:
        """Of the strategies that are not built in, and can be loaded."""
        found = {}
        for name in self._loaders.keys() - BUILT_IN.keys():
            with suppress(InputError):
                found[name] = self.traits(name)
        return found

    def get(self, name: str, prompts: Mapping[str, str] | None = None) -> Strategy:
        """The strategy, with `prompts` in place of its own. Raises `InputError`."""
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return _with_prompts(name, self._loaded[name], prompts)

    def for_job(self, job: SolveJob, *, base_model: bool) -> Strategy:
        """As `get`, with the prompts that are true of this job. Raises `InputError`."""
        settings = {"shots": job.shots, "session": job.session, "stop": job.sampling.stop}
        solvers.check(job.solver, self.traits(job.solver), settings | {"sampling_seed": job.seed})
        if job.solver not in BUILT_IN:
            return self.get(job.solver, job.prompts)
        variants = {
            "first-edition": job.edition == FIRST_EDITION,
            "session": job.session,
            "papers-text": base_model and job.template is not None,
        }
        strategy = _built_in(job.solver, *(name for name, holds in variants.items() if holds))
        return _with_prompts(job.solver, strategy, job.prompts)

    def _load(self, name: str) -> Strategy:
        if name not in self._loaders:
            known = ", ".join([*self.names, RECORDED])
            raise InputError(f"There is no solver named {name!r}; there are {known}.")
        try:
            found = self._loaders[name]()
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"The solver {name!r} cannot be loaded: {cause}") from error
        if isinstance(found, Strategy):
            return found
        if not callable(found):
            raise InputError(
                f"The solver {name!r} is a {type(found).__name__}. It must be a Strategy, or a "
                "function that takes a Chat and gives a response or a new AutoGen team."
            )
        return Strategy(found)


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
    solve = module.solve
    if "first-edition" in variants:
        solve = getattr(module, "solve_as_first_released", solve)
    return Strategy(solve, shipped_prompts(name, variants), **vars(BUILT_IN[name]))


def _imported(module: str, attribute: str) -> object:
    """A console script does not look in the working folder, where such a module usually is."""
    if module.endswith(".py"):
        folder, module = os.path.split(os.path.abspath(module.removesuffix(".py")))
    else:
        folder = os.getcwd()
    if folder not in sys.path:
        sys.path.append(folder)
    return reduce(getattr, attribute.split("."), importlib.import_module(module))
