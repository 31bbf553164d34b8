"""Import and exercise libraries ahead of the snippets that will use them."""

from __future__ import annotations

import contextlib
import sys
from importlib import import_module

_STANDARD = "cmath collections decimal fractions functools heapq itertools math traceback"
_NUMERIC = "numpy numpy.linalg numpy.random scipy.integrate scipy.optimize scipy.special"


def warm(flavour: str) -> None:
    _import(_STANDARD)
    if flavour == "numeric":
        _import(_NUMERIC)
    if flavour != "plain":
        # A user's image may lack a library. The snippet that imports it will say so.
        with contextlib.suppress(Exception):
            _exercise_sympy()


def reseed(seed: int | None) -> None:
    """Forks would otherwise all draw the same numbers. `random` sees to its own generator.

    A session has a seed, so that it draws the same numbers again if it has to be rebuilt.
    """
    if seed is not None:
        import_module("random").seed(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(None if seed is None else [seed, 1])
    if sympy_random := sys.modules.get("sympy.core.random"):
        sympy_random.rng.seed(None if seed is None else f"{seed} sympy")


def _import(names: str) -> None:
    for name in names.split():
        with contextlib.suppress(Exception):
            import_module(name)


def _exercise_sympy() -> None:
    """SymPy imports much of itself, and fills its dispatch tables, only on first use."""
    import sympy as s
    import sympy.abc

    u, v = s.symbols("u v")
    for _ in range(2):
        str(s.solve(s.Eq(3 * u**2 + u, 7), u))
        s.solve([u + 3 * v - 1, u - v - s.Rational(1, 3)], [u, v])
        s.latex(s.simplify(s.sqrt(12) * u / (u**2 + u)))
        s.factor(s.expand((u + 2) ** 3)).subs(u, s.pi).evalf()
        s.Matrix([[2, u], [1, 3]]).det()
        s.core.cache.clear_cache()
