"""Runs and workers, a line each."""

from tripos.cli.views.table import show_table
from tripos.cli.views.text import show, show_json
from tripos.runtime.terminal import count, percent, say, span
from tripos.schema.status import Status
from tripos.schema.summary import Summary


def show_runs(runs: list[Summary], *, filtered: bool = False) -> None:
    if not runs:
        none_yet = "There are no runs yet. `tripos suite demo` makes some, with no model."
        say("No run has these tags." if filtered else none_yet)
        return
    rows = list(map(_row, runs))
    header = [name for name in rows[0] if any(row[name] != "" for row in rows)]
    words = [at for at, name in enumerate(header) if name in ("Run", "Status", "Model", "Tags")]
    show_table(header, [[row[name] for name in header] for row in rows], left=words)
    if "Open range" in header:
        show(
            "\nOpen range: the accuracy if all undecided and failed attempts were wrong, and if "
            "they were all right."
        )


def _row(summary: Summary) -> dict[str, object]:
    counts, settings = summary.counts, summary.settings
    is_open = summary.accuracy is not None and (counts.undecided or counts.failed)
    return {
        "Run": summary.name,
        "Status": summary.status,
        "Model": settings.model or settings.solver,
        "Tags": " ".join(f"{key}={value}" for key, value in settings.tags.items()),
        "Done": f"{counts.total - counts.pending}/{counts.total}",
        "Accuracy": percent(summary.accuracy),
        "Undecided": counts.undecided,
        "Failed": counts.failed,
        "Open range": span(summary.bounds) if is_open else "",
    }


def show_state(summary: Summary, *, as_json: bool = False) -> None:
    if as_json:
        show_json(summary.model_dump_json(indent=2))
        return
    left = f"{count(summary.counts.pending, 'attempt')} to go, {summary.in_flight:,} in flight"
    show(f"Run {summary.name} is {summary.status}: {left}. {summary.message or ''}".rstrip())


def show_status(status: Status) -> None:
    rows = [
        [
            worker.name,
            worker.role + (" (draining)" if worker.draining else ""),
            worker.model or "-",
            worker.sandbox or "-",
            worker.busy,
            worker.slots,
        ]
        for worker in sorted(status.workers, key=lambda worker: (worker.role, worker.name))
    ]
    if rows:
        show_table(["Worker", "Role", "Model", "Sandbox", "Busy", "Slots"], rows, left=range(4))
        show()
    else:
        show("No workers.")
    show(f"Slots: {status.slots('solver')} solver, {status.slots('judge')} judge.")
    show(f"Queues: {', '.join(f'{depth:,} {name}' for name, depth in status.queues.items())}.")
