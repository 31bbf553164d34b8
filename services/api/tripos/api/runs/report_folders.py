"""Keeps the folder that a local run has left in step with what is later done to the run."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from fastapi import Depends, Request, Response

from tripos.api.db import runs
from tripos.api.errors import NotFound, Unavailable
from tripos.api.pages.report import report_of
from tripos.api.routes.exports import json_lines
from tripos.api.runs.reader import Store
from tripos.api.suites import reports
from tripos.schema import folders
from tripos.schema.attempts import AttemptFilter
from tripos.schema.errors import TriposError

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.2


class ReportFolders:
    def __init__(self, store: Store, home: Path) -> None:
        self._store, self._home = store, home
        self._stale: set[str] = set()
        self._writing = threading.Lock()
        self._woken = threading.Event()
        self._stopping = threading.Event()

    def folder_of(self, run: str) -> tuple[Path, str] | None:
        """The run's folder and id, if it has a folder."""
        with suppress(NotFound), self._store.read() as db:
            found = runs.find(db, run)
            if folders.run_of(folder := self._home / found.name) == found.id:
                return folder, found.id
        return None

    def renew(self, run: str) -> None:
        """Write the run's reports again, if it has any, as soon as it is at rest."""
        if (found := self.folder_of(run)) and (found[0] / "summary.json").exists():
            self._stale.add(found[1])
            self._woken.set()

    def remove(self, folder: Path, run: str) -> None:
        try:
            with self._writing:
                folders.remove(folder, run)
                reports.renew(self._store, self._home, run)
        except OSError as error:
            raise Unavailable(
                f"The run is deleted, but its reports in {folder} remain: {error.strerror}."
            ) from error

    @asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        thread = threading.Thread(target=self._keep, name="reports", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self._woken.set()
            await asyncio.to_thread(thread.join)

    def _keep(self) -> None:
        while not self._stopping.is_set():
            self._woken.wait(_POLL_SECONDS if self._stale else None)
            self._woken.clear()
            started = time.monotonic()
            self._write_stale()
            # Someone who reviews a large run must not have the API do nothing but write it out.
            self._stopping.wait(time.monotonic() - started)
        self._write_stale()

    def _write_stale(self) -> None:
        for run in list(self._stale):
            self._stale.discard(run)
            try:
                with self._writing:
                    self._write(run)
            except NotFound:
                continue
            except (OSError, TriposError) as error:
                log.warning("The reports could not be updated: %s", error, extra={"run": run})

    def _write(self, run: str) -> None:
        summary = self._store.summary(run)
        if summary.status == "running" or summary.in_flight:
            self._stale.add(run)
        elif found := self.folder_of(run):
            report = (piece.encode() for piece in report_of(self._store, summary))
            lines = json_lines(self._store.iter_attempts(run, AttemptFilter(), True))
            folders.write(found[0], summary, report, (line.encode() for line in lines))
            reports.renew(self._store, self._home, run)


def _follow(request: Request, response: Response) -> Iterator[None]:
    keeper: ReportFolders = request.app.state.report_folders
    run = request.path_params.get("run")
    deleted = request.method == "DELETE" and request.scope["route"].path.endswith("{run}")
    doomed = keeper.folder_of(run) if run and deleted else None
    yield
    if deleted:
        try:
            if doomed:
                keeper.remove(*doomed)
        finally:
            request.app.state.store.purge()
    elif run := run or response.headers.get("Location", "").rpartition("/")[2]:
        keeper.renew(run)


FOLLOW_CHANGES = Depends(_follow, scope="function")
"""For the routes that change a run."""
