"""Checks a suite as a whole, and makes a batch of each of its cells."""

import dataclasses
import re
from collections.abc import Callable, Hashable
from typing import NamedTuple

from tripos.api.runs import batches
from tripos.api.runs.batches import Batch
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError
from tripos.schema.requests import RunRequest
from tripos.schema.settings import Budget, RunSettings
from tripos.schema.status import Status
from tripos.suites.cells import CellRequest, SuiteRequest, SuiteSettings, refuse, run_request
from tripos.suites.resolved import Document, resolved

_FILTERS = [name for name in SuiteSettings.model_fields if name not in RunSettings.model_fields]
_NAME_CHARS = 90


class CellBatch(NamedTuple):
    row: str
    column: str
    key: str
    """Where its model is in the suite, as in `models[1]`."""
    batch: Batch


class SuiteBatch(NamedTuple):
    name: str
    budget: Budget
    cells: list[CellBatch]
    resolved: Document
    warnings: list[str]


def prepare(request: SuiteRequest, operator: Settings, status: Status) -> SuiteBatch:
    """Raises one `InputError` with every fault, each behind its key."""
    warnings, faults, cells, settings = list(request.overruled()), [], [], {}
    known: dict[Hashable, batches.Chosen] = {}
    for cell in request.expand():
        try:
            run, batch = _prepare(cell, operator, status, known, warnings.append)
        except InputError as error:
            faults.append(str(error))
            continue
        stem = _run_name(request.name, cell.row, cell.column)
        batch = dataclasses.replace(batch, stem=stem)
        cells.append(CellBatch(cell.row, cell.column, f"models[{cell.place[0]}]", batch))
        settings[cell.row, cell.column] = {
            "source": batch.source,
            "problems_hash": batch.problems_hash,
            **run.model_dump(mode="json", include=set(_FILTERS)),
            **batch.settings.model_dump(mode="json"),
        }
        if origin := cell.values.get("origin"):
            settings[cell.row, cell.column] |= origin.model_dump(mode="json", exclude_unset=True)
    refuse(faults)
    budget = Budget(token_budget=request.token_budget, cost_budget=request.cost_budget)
    document = resolved({"name": request.name, **budget.model_dump()}, settings)
    return SuiteBatch(request.name, budget, cells, document, list(dict.fromkeys(warnings)))


def _prepare(
    cell: CellRequest,
    operator: Settings,
    status: Status,
    known: dict[Hashable, batches.Chosen],
    warn: Callable[[str], None],
) -> tuple[RunRequest, Batch]:
    run = run_request(cell)
    column = f"benchmarks[{cell.place[1]}]"
    choice = [getattr(run, name) for name in (*_FILTERS, "dataset", "subsample", "seed")]
    if run.dataset:  # A benchmark's own settings hold where the cell gives none.
        choice += [cell.values.get(name) for name in ("repeat", "judge", "no_images", "skip_bad")]
    # Hashing a benchmark takes longer than all the rest, and its cells mostly share it.
    same = id(cell.values.get("problems")), repr(choice), run.is_recorded
    key = cell.key("solver")
    try:
        batches.check_solver(run.solver, status)
        key = column
        if same not in known:
            known[same] = batches.choose(run, warn)
        key = f"models[{cell.place[0]}] on {column}"
        # Its advice is also among each run's warnings, which the table gives.
        batch = batches.prepare(run, operator, status, lambda advice: None, known[same])
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    if cell.values.get("problems_hash") not in (None, batch.problems_hash):
        raise InputError(
            f"{cell.key('problems_hash')}: the problems of {cell.column} are not those that were "
            "recorded. Restore the data, or remove the hash to run on it as it is now."
        )
    return run, batch


def _run_name(*parts: str) -> str:
    """It is typed on command lines, and is also a folder's name."""
    words = (re.sub(r"[^\w.=+]+", "-", part).strip("-.") for part in parts)
    return "-".join(word[: _NAME_CHARS // len(parts)] for word in words if word) or "cell"
