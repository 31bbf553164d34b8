"""What RUN on a command line means: a name, an id, or a path to a run's folder."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tripos.client import ApiError, Client, Summary
from tripos.local.client import LocalClient
from tripos.local.host import has_runs
from tripos.local.machine import Machine
from tripos.runtime import logs
from tripos.runtime.settings import Settings
from tripos.schema.errata import Erratum
from tripos.schema.errors import InputError
from tripos.schema.folders import DATABASE, run_of
from tripos.suites.folders import suite_of


class ForeignFolder(InputError):
    """RUN is a folder that Tripos did not make, such as one of AutoGenBench's."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is not the folder of a Tripos run. If AutoGenBench wrote it, "
            f"`tripos run {path}` imports it."
        )
        self.path = path


class LoneReports(InputError):
    """RUN is a folder of reports that was copied away from its database."""

    def __init__(self, path: Path, home: Path) -> None:
        super().__init__(f"{path} holds the reports of a run that is not in {home}'s database.")
        self.path = path


class OpenRun(NamedTuple):
    client: Client
    summary: Summary
    home: Path | None
    """None for a run on a server."""


def connect(server: str | None, machine: Machine, settings: Settings | None = None) -> Client:
    """A client of the server, or else of an API in this process, whose log is kept quiet."""
    if server:
        return Client(server)
    settings = settings or machine.settings()
    quiet = {"log_level": "warning", "log_format": "text"}
    changes = {name: v for name, v in quiet.items() if name not in settings.model_fields_set}
    settings = settings.model_copy(update=changes)
    logs.configure(settings)
    if "log_level" in changes:
        # It warns of each pause and each failed attempt, which the command sums up itself.
        logging.getLogger("tripos.api.scheduling.results").setLevel(logging.ERROR)
    return LocalClient(machine, settings)


@contextmanager
def find(run: str, server: str | None, machine: Machine | None = None) -> Iterator[OpenRun]:
    """The run, and a client of the API that holds it. No worker is started."""
    key, parent = _read(run)
    if server:
        with Client(server) as client:
            yield OpenRun(client, client.summary(key), None)
        return

    machine = machine or Machine()
    settings = machine.settings()
    if parent and (parent / DATABASE).is_file():
        settings.home = parent
    elif parent and not Path(run).exists() and parent.resolve() != settings.home.resolve():
        raise InputError(f"There is no folder {run}.")
    if not has_runs(settings):
        raise _missing(run, settings.home, [])

    with connect(None, machine, settings) as client:
        yield OpenRun(client, _summary(client, run, key, settings.home), settings.home)


def beside(found: OpenRun, run: str) -> Summary:
    """A second run, from the same database as the first."""
    key, _ = _read(run)
    if found.home is None:
        return found.client.summary(key)
    return _summary(found.client, run, key, found.home)


def every_run(server: str | None, tags: Sequence[str] = ()) -> list[Summary]:
    if not server and not has_runs(Machine().settings()):
        return []
    with connect(server, Machine()) as client:
        return client.runs(tags=tags)


def every_erratum(server: str | None) -> list[Erratum]:
    if not server and not has_runs(Machine().settings()):
        return []
    with connect(server, Machine()) as client:
        return client.errata()


def _summary(client: Client, run: str, key: str, home: Path) -> Summary:
    try:
        return client.summary(key)
    except ApiError as error:
        if error.status_code == 404:
            raise _missing(run, home, client.runs()) from None
        raise


def _read(run: str) -> tuple[str, Path | None]:
    """The name or id to ask for and, if `run` is a path, the folder that it is in."""
    path = Path(run)
    inside_home = run_of(path) and Path(DATABASE).is_file()
    if not run or (path.name == run and run != ".." and not inside_home):
        return run, None
    if not path.exists():
        return path.name, path.parent
    if run_id := run_of(path):
        return run_id, path.resolve().parent
    raise _not_a_run(path)


def _not_a_run(folder: Path) -> InputError:
    if suite := suite_of(folder):
        return InputError(
            f"{suite!r} is a suite, not a run. `tripos table` prints its table, and `tripos list` "
            "names its runs."
        )
    return ForeignFolder(folder)


def _missing(run: str, home: Path, runs: list[Summary]) -> InputError:
    for path in (Path(run), home / run):
        if run and path.is_dir() and path.resolve() != home.resolve():
            return LoneReports(path, home) if run_of(path) else _not_a_run(path)
    if not runs:
        return InputError(f"There is no run {run!r}: {home} holds no runs.")
    names = ", ".join(summary.name for summary in runs[:8])
    return InputError(f"There is no run {run!r} in {home}. The latest are: {names}.")
