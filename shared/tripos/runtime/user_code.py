"""A user's own solver or grader: importing it, and the hash by which its code is known."""

import ast
import hashlib
import importlib
import importlib.util
import inspect
import json
import marshal
import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import NamedTuple

_hashed: dict[str, tuple[ModuleSpec | None, str]] = {}
"""A file that is edited after its import is not the code that runs, so each is read only once."""


class Loaded(NamedTuple):
    value: object
    code: str
    """Its hash."""


def load(module: str, attribute: str) -> Loaded:
    """`module` is installed, in the working folder, or a path that ends in `.py`.

    The hash covers the attribute's name, the text of the module, and that of each module that it
    imports, directly or not, except Tripos, the standard library and other installed packages."""
    if module.endswith(".py"):
        folder, module = os.path.split(os.path.abspath(module.removesuffix(".py")))
    else:
        folder = os.getcwd()  # A console script does not look there.
    if folder not in sys.path:
        sys.path.append(folder)
    imported = importlib.import_module(module)
    value = reduce(getattr, attribute.split("."), imported)
    if not getattr(imported, "__file__", None):
        return Loaded(value, digest(attribute, _typed_in(getattr(value, "solve", value))))
    if module not in _hashed or _hashed[module][0] is not imported.__spec__:
        spec = imported.__spec__ or ModuleSpec(module, None, origin=imported.__file__)
        _hashed[module] = imported.__spec__, digest(_sources(spec))
    return Loaded(value, digest(attribute, _hashed[module][1]))


def digest(*parts: object) -> str:
    """A hash of JSON values, such as a `code` and the prompts that go with it."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def _typed_in(function: object) -> str:
    """A function of a notebook or of the interpreter, which has no file."""
    with suppress(OSError, TypeError):
        return inspect.getsource(function)  # type: ignore[arg-type]
    return marshal.dumps(getattr(function, "__code__", None), 2).hex()


def _sources(first: ModuleSpec) -> dict[str, str]:
    """Imports are read from the text, so those inside functions count before they have run."""
    package = first.name.partition(".")[0]
    found: dict[str, str] = {}
    waiting, seen = [first], {first.name}
    while waiting:
        spec = waiting.pop()
        if not spec.origin or not os.path.isfile(spec.origin):
            continue
        source = Path(spec.origin).read_bytes().replace(b"\r\n", b"\n")
        found[spec.name] = hashlib.sha256(source).hexdigest()
        for name in _imports(source, spec.parent) if spec.origin.endswith(".py") else ():
            for imported in _own_modules(name, package):
                if imported.name not in seen:
                    seen.add(imported.name)
                    waiting.append(imported)
    return found


def _imports(source: bytes, package: str | None) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)


def _own_modules(name: str, package: str) -> Iterator[ModuleSpec]:
    """`a`, `a.b` and `a.b.c`, as far as they are modules. None of them is imported."""
    top, *inner = name.split(".")
    if top in ("tripos", "__main__"):
        return
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return
    if spec is None or (top != package and _is_installed(spec)):
        return
    while spec:
        yield spec
        folders = list(spec.submodule_search_locations or ())
        spec = _inside(spec.name, inner.pop(0), folders) if inner and folders else None


def _inside(package: str, name: str, folders: Sequence[str]) -> ModuleSpec | None:
    """Asked for a dotted name, the finder would need the package to have been imported."""
    if not (found := PathFinder.find_spec(name, folders)):
        return None
    spec = ModuleSpec(f"{package}.{name}", None, origin=found.origin)
    if found.submodule_search_locations is not None:
        spec.submodule_search_locations = [os.path.join(folder, name) for folder in folders]
    return spec


def _is_installed(spec: ModuleSpec) -> bool:
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages()]
    return "site-packages" in place.parts or any(map(place.is_relative_to, libraries))
