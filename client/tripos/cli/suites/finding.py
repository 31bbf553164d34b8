"""What the arguments of `tripos table` mean: one suite, or any runs."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from tripos.api.errors import NotFound
from tripos.api.runs.reader import Store
from tripos.api.suites.tables import views
from tripos.client import ApiError, Client, InputError
from tripos.local.host import has_runs
from tripos.local.machine import Machine
from tripos.schema.comparison import Comparing, Comparison
from tripos.schema.folders import DATABASE, run_of
from tripos.suites.cells import SuiteState
from tripos.suites.folders import suite_of
from tripos.suites.tables import Table


class _Stored:
    """Reads as the routes do. Starting the API would take longer than a large table does."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def suites(self) -> list[SuiteState]:
        return views.states(self._store)

    def table(
        self,
        suite: str | None = None,
        *,
        runs: Sequence[str] = (),
        tags: Sequence[str],
        metric: str,
    ) -> Table:
        if suite is None:
            return views.of_runs(self._store, runs, metric, tags)
        return Table(**dict(views.of_suite(self._store, suite, metric, tags)))


def table(names: Sequence[str], tags: Sequence[str], metric: str, server: str | None) -> Table:
    marks = {name: suite_of(Path(name)) or run_of(Path(name)) for name in names}
    keys = [marks[name] or name for name in names]
    if server:
        with Client(server) as client:
            return _ask(client, keys, tags, metric)
    with closing(_store([name for name in names if marks[name]])) as store:
        return _ask(_Stored(store), keys, tags, metric)


def rows(suite: str, a: str, b: str, how: Comparing, server: str | None) -> Comparison:
    mark = suite_of(Path(suite))
    key = mark or suite.removesuffix(".yaml").removesuffix(".yml")
    if server:
        with Client(server) as client:
            return client.compare(a, b, suite=key, **dict(how))
    with closing(_store([suite] if mark else [])) as store:
        return views.compare_rows(store, key, a, b, how)


def _store(folders: Sequence[str]) -> Store:
    """That beside the first of these folders of reports, or else the usual one."""
    settings = Machine().settings()
    homes = (Path(name).resolve().parent for name in folders)
    settings.home = next((home for home in homes if (home / DATABASE).is_file()), settings.home)
    if not has_runs(settings):
        raise InputError(
            f"{settings.home} holds no runs. `tripos suite demo` makes some, with no model."
        )
    return Store(settings, shared=False)


def _ask(source: Client | _Stored, keys: list[str], tags: Sequence[str], metric: str) -> Table:
    if len(keys) > 1 or (tags and not keys):
        return source.table(runs=keys, tags=tags, metric=metric)
    suites = source.suites()
    known = f"The suites are: {', '.join(suite.name for suite in suites[:8]) or 'none'}."
    if not keys:
        raise InputError(f"Name a suite, some runs, or a --tag that runs have. {known}")
    [key] = keys
    # The suite of `release.yaml` is mostly `release`.
    for name in (key, Path(key).stem if key.endswith((".yaml", ".yml")) else key):
        if any(name in (suite.id, suite.name) for suite in suites):
            return source.table(name, tags=tags, metric=metric)
    try:
        return source.table(runs=keys, tags=tags, metric=metric)
    except (NotFound, ApiError) as error:
        if tags or getattr(error, "status_code", 404) != 404:
            raise
        raise InputError(f"There is no suite or run {key!r}. {known}") from None
