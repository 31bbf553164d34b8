"""What the arguments of `tripos compare` mean: runs in one database, or in two."""

from pathlib import Path

from tripos.api.scoring import comparison, pairing
from tripos.cli import lookup
from tripos.client import ApiError, InputError, reports
from tripos.schema.comparison import Comparing, Comparison
from tripos.schema.folders import DATABASE, run_of


def runs(a: str, b: str, how: Comparing, server: str | None) -> Comparison:
    # A copied database has the same ids, so a folder is looked for only where it lies.
    if not Path(b).is_dir() or Path(a).resolve().parent == Path(b).resolve().parent:
        try:
            with lookup.find(a, server) as found:
                other = lookup.beside(found, b)
                return found.client.compare(found.summary.id, other.id, **dict(how))
        except (InputError, ApiError):
            if not (Path(a).is_dir() or Path(b).is_dir()):
                raise
    return comparison.of_runs(_results(a, server), _results(b, server), how)


def _results(run: str, server: str | None) -> pairing.Results:
    path = Path(run)
    if (path / DATABASE).is_file():
        path = _only_run(path)
    try:
        here = run_of(path) is not None
        with lookup.find(str(path.resolve()) if here else run, None if here else server) as found:
            return pairing.exported(found.summary, found.client.attempts(found.summary.id))
    except lookup.LoneReports as lone:
        return pairing.exported(*reports.read(lone.path))


def _only_run(home: Path) -> Path:
    folders = sorted(folder for folder in home.iterdir() if run_of(folder))
    if len(folders) != 1:
        names = ", ".join(str(folder) for folder in folders[:8]) or "it has none"
        raise InputError(
            f"{home} is a folder of results, not one run. Name the folder of one run in it: "
            f"{names}."
        )
    return folders[0]
