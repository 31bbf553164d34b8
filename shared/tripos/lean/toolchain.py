"""Find the operator's Lean, and the libraries of their Lake project."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from tripos.sandbox.base import SandboxError

_NO_LEAN = (
    "These problems need Lean 4, and `lean` is not on the path. Install it with elan, or with "
    "`conda install -c conda-forge lean4`. Under Compose, start with `--profile lean`."
)
_BUILT = (".lake/build/lib/lean", ".lake/build/lib")
"""Where Lake puts a package's modules, and where it used to."""


class Toolchain(NamedTuple):
    version: str
    commit: str
    folders: list[str]
    """All that the sandbox may read: Lean's `bin` and `lib`, and then each compiled library."""


def find_toolchain(project: Path | None) -> Toolchain:
    """Blocks. Raises `SandboxError`."""
    libraries = _libraries(project) if project else []
    if not (lean := shutil.which("lean")):
        raise SandboxError(_NO_LEAN)

    def ask(flag: str) -> str:
        # In the project's folder, elan's `lean` is the one that its `lean-toolchain` names.
        try:
            ran = subprocess.run(
                [Path(lean).absolute(), flag], cwd=project, capture_output=True, text=True
            )
        except OSError as error:
            raise SandboxError(f"Lean does not start: {error}") from error
        if ran.returncode or not ran.stdout.strip():
            raise SandboxError(f"`lean {flag}` failed: {ran.stderr.strip()[-500:]}")
        return ran.stdout.strip()

    prefix, said = Path(ask("--print-prefix")).resolve(), ask("--version")
    version = said.partition("version ")[2].partition(",")[0]
    folders = [prefix / "bin", prefix / "lib", *libraries]
    return Toolchain(version, said, list(dict.fromkeys(map(str, folders))))


def _libraries(project: Path) -> list[Path]:
    """From the manifest, because `lake env` may fetch, or delete and clone, a package again."""
    if not any(project.glob("lakefile.*")):
        raise SandboxError(
            f"TRIPOS_LEAN_PROJECT must name a Lake project, and {project} has no lakefile."
        )
    packages = [project]
    if (file := project / "lake-manifest.json").exists():
        try:
            manifest = json.loads(file.read_bytes())
            for package in manifest["packages"]:
                fetched = Path(manifest["packagesDir"], package["name"].strip("«»"))
                packages.append(
                    project / package.get("dir", fetched) / (package.get("subDir") or "")
                )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SandboxError(f"Cannot read {file}: {error!r}. Run `lake update`.") from error
    found = [next((p / name for name in _BUILT if (p / name).is_dir()), None) for p in packages]
    if not any(found):
        raise SandboxError(f"The Lake project {project} is not built. Run `lake build` in it.")
    return [folder.resolve() for folder in found if folder]
