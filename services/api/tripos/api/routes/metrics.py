"""Prometheus metrics. Counters are of this API process; gauges are of the whole deployment."""

from collections.abc import Iterator, Sequence
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.process_collector import ProcessCollector

from tripos.api.db.runs import Run
from tripos.schema.jobs import Job, Result, Role
from tripos.schema.status import Status
from tripos.schema.summary import Counts, RunStatus


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._sent = Counter("tripos_jobs_sent", "Jobs queued.", ["role"], registry=registry)
        self.lost = Counter("tripos_jobs_lost", "Jobs that the queue lost.", registry=registry)
        self._results = Counter("tripos_results", "Results read.", ["kind"], registry=registry)
        self._storing = Histogram(
            "tripos_store_seconds", "Time to store a batch of results.", registry=registry
        )

    def sent(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            self._sent.labels(job.role).inc()

    def turned(self, results: Sequence[Result], seconds: float) -> None:
        for result in results:
            self._results.labels(result.outcome.kind).inc()
        if results:
            self._storing.observe(seconds)

    def render(self, runs: list[Run], status: Status | None) -> bytes:
        """`status` is `None` when the queue cannot be reached."""
        return generate_latest(self._registry) + generate_latest(_Gauges(runs, status))


class _Gauges:
    def __init__(self, runs: list[Run], status: Status | None) -> None:
        self._runs, self._status = runs, status

    def collect(self) -> Iterator[Metric]:
        runs, status = self._runs, self._status
        statuses = [run.status for run in runs]
        yield _gauge("runs", "Runs.", "status", {s: statuses.count(s) for s in get_args(RunStatus)})
        counts = [run.counts for run in runs]
        states = {s: sum(getattr(c, s) for c in counts) for s in Counts.model_fields}
        del states["total"]
        yield _gauge("attempts", "Attempts of all runs.", "state", states)
        spent = [run.usage + run.judge_usage for run in runs]
        tokens = {
            "prompt": sum(usage.prompt_tokens for usage in spent),
            "completion": sum(usage.completion_tokens for usage in spent),
        }
        yield _gauge("tokens", "Tokens of all runs.", "kind", tokens)
        yield GaugeMetricFamily("tripos_queue_up", "Whether the queue answers.", status is not None)
        if status is None:
            return
        yield _gauge("queue_depth", "Entries waiting.", "queue", status.queues)
        by_role = {role: [w for w in status.workers if w.role == role] for role in get_args(Role)}
        yield _gauge("workers", "Workers.", "role", {r: len(ws) for r, ws in by_role.items()})
        yield _gauge(
            "slots",
            "Jobs that the workers can do at once.",
            "role",
            {r: status.slots(r) for r in by_role},
        )
        busy = {role: sum(w.busy for w in workers) for role, workers in by_role.items()}
        yield _gauge("busy_slots", "Jobs that the workers are doing.", "role", busy)


def _gauge(name: str, meaning: str, label: str, values: dict[str, int]) -> Metric:
    gauge = GaugeMetricFamily(f"tripos_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
