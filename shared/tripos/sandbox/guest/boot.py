"""Run as a script: load the rest of this package from standard input, and start it."""

from __future__ import annotations

import json
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

PACKAGE = "_sandbox"


class Importer:
    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != PACKAGE:
            return None
        return ModuleSpec(name, self, is_package=name == PACKAGE)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__.partition(".")[2] or "__init__"]
        exec(compile(source, f"<{module.__name__}>", "exec", dont_inherit=True), vars(module))


if __name__ == "__main__":
    sources, config = json.loads(sys.stdin.buffer.readline())
    sys.meta_path.append(Importer(sources))
    import_module(f"{PACKAGE}.supervisor").main(config)
