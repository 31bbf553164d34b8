"""Who may import whom, and whether each image has what its code imports."""

import ast
import graphlib
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
WORKING = {"schema", "runtime", "models", "broker"}
MAY_IMPORT = {
    "schema": set(),
    "runtime": {"schema", "models", "broker"},
    "models": {"schema", "runtime", "broker"},
    "broker": {"schema", "runtime", "models"},
    "sandbox": {"schema", "runtime"},
    "lean": {"schema", "runtime", "sandbox"},
    "problems": {"schema", "runtime", "suites"},
    "suites": {"schema", "runtime", "problems"},
    "api": {"schema", "runtime", "broker", "problems", "suites"},
    "solver": {*WORKING, "sandbox", "lean"},
    "judge": {*WORKING, "sandbox", "lean"},
    "client": {"schema", "runtime", "problems", "suites"},
    "cli": {*WORKING, "sandbox", "problems", "suites", "api", "solver", "judge", "client", "local"},
    "local": {*WORKING, "sandbox", "problems", "suites", "api", "solver", "judge", "client"},
}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PARENTS = [ROOT / parent for parent in PROJECT["tool"]["hatch"]["build"]["dev-mode-dirs"]]
FOLDERS = {
    init.parent.name: init.parent
    for parent in PARENTS
    for init in parent.glob("tripos/*/__init__.py")
}


def imports(folder, files=None):
    """Every module named in an import, lazy ones too."""
    for file in files or folder.rglob("*.py"):
        package = ["tripos", *file.relative_to(folder.parent).parts[:-1]]
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) + 1 - node.level] if node.level else []
                module = ".".join(filter(None, [*base, node.module]))
                yield from (f"{module}.{alias.name}" for alias in node.names)


def requirements(file):
    for line in file.read_text().splitlines():
        if line.startswith("-r "):
            yield from requirements(file.parent / line.removeprefix("-r "))
        elif line and not line.startswith("#"):
            yield Requirement(line)


def names(listed):
    return {canonicalize_name(Requirement(str(each)).name) for each in listed}


def installed_in(service):
    found, waiting = set(), names(requirements(ROOT / "services" / service / "requirements.txt"))
    while waiting:
        found.add(name := waiting.pop())
        needed = map(Requirement, requires(name) or ())
        waiting |= names(r for r in needed if not r.marker or r.marker.evaluate()) - found
    return found


def test_tripos_is_a_namespace_of_these_parts():
    assert FOLDERS.keys() == MAY_IMPORT.keys()
    assert not any((parent / "tripos/__init__.py").exists() for parent in PARENTS)


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_a_part_imports_only_those_below_it(part):
    ours = {name.split(".")[1] for name in imports(FOLDERS[part]) if name.startswith("tripos.")}
    assert ours - {part} <= MAY_IMPORT[part]


def module_graph():
    """Each module of ours, and those of ours that it imports."""
    named = {}
    for folder in FOLDERS.values():
        for file in folder.rglob("*.py"):
            parts = file.relative_to(folder.parent).with_suffix("").parts
            module = ".".join(["tripos", *parts]).removesuffix(".__init__")
            named[module] = set(imports(folder, [file]))
    return {
        module: {n if n in named else n.rpartition(".")[0] for n in wanted} & named.keys()
        for module, wanted in named.items()
    }


def test_no_modules_import_each_other_in_a_circle():
    graph = module_graph()
    graphlib.TopologicalSorter(graph).prepare()
    graph["tripos.schema.fields"].add("tripos.api.app")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(graph).prepare()


@pytest.fixture(scope="module")
def providers():
    return packages_distributions()


@pytest.mark.parametrize("service", ["api", "solver", "judge"])
def test_an_image_has_the_libraries_that_its_service_imports(service, providers):
    folders = [FOLDERS[part] for part in {service, *MAY_IMPORT[service]}]
    libraries = {name.partition(".")[0] for folder in folders for name in imports(folder)}
    # The local model is started by the command line alone.
    libraries -= {*sys.stdlib_module_names, "tripos", "torch", "transformers"}
    installed = installed_in(service)
    assert {each for each in libraries if not names(providers.get(each, ())) & installed} == set()


def test_every_library_that_is_imported_is_declared(providers):
    project = PROJECT["project"]
    declared = names(project["dependencies"] + project["optional-dependencies"]["local"])
    libraries = {name.partition(".")[0] for each in FOLDERS.values() for name in imports(each)}
    libraries -= {*sys.stdlib_module_names, "tripos"}
    assert {
        each for each in libraries if not names(providers.get(each, [each])) & declared
    } == set()


def test_an_image_has_no_library_of_another_service():
    assert not installed_in("api") & {"sympy", "numpy", "scipy", "autogen-core", "docker"}
    assert not installed_in("solver") & {"fastapi", "sqlalchemy", "pyarrow"}
    assert not installed_in("judge") & {"fastapi", "sqlalchemy", "autogen-core"}


def test_every_dependency_is_pinned_within_its_range():
    pins = {canonicalize_name(pin.name): pin for pin in requirements(ROOT / "constraints.txt")}
    extras = PROJECT["project"]["optional-dependencies"].values()
    for line in [*PROJECT["project"]["dependencies"], *(line for each in extras for line in each)]:
        wanted = Requirement(line)
        [pin] = pins[canonicalize_name(wanted.name)].specifier
        assert pin.version in wanted.specifier, line
