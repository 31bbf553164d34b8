"""A suite as one HTML file that needs no other, and no script."""

from datetime import UTC, datetime
from typing import Any

from tripos.api.pages import report
from tripos.api.pages.suite_charts import chart
from tripos.api.pages.templating import environment
from tripos.api.suites.tables.sweeps import by_cost
from tripos.schema.settings import RunSettings
from tripos.suites.cells import Suite
from tripos.suites.resolved import Document
from tripos.suites.tables import notes

_PLAIN = {"label", "row", "column"}
_NAMED_POINTS = 12


def render_suite_report(suite: Suite, resolved: Document) -> str:
    page = environment().get_template("suite_report.html")
    return page.render(
        **context(suite, resolved),
        written=datetime.now(UTC),
        stylesheet=report.stylesheet(),
        policy=report.policy(),
    )


def context(suite: Suite, resolved: Document) -> dict[str, Any]:
    """What the report and the suite's page both show."""
    usual = RunSettings().model_dump(mode="json")
    parts = [("Every cell", resolved["defaults"])]
    parts += [(part["label"], part) for part in (*resolved["models"], *resolved["benchmarks"])]
    parts += [(f"{cell['row']} on {cell['column']}", cell) for cell in resolved["cells"]]

    def worth_saying(key: str, value: object) -> bool:
        return key in ("solver", "judge") or (value != usual[key] if key in usual else bool(value))

    settings = [
        (title, {k: _said(v) for k, v in part.items() if k not in _PLAIN and worth_saying(k, v)})
        for title, part in parts
    ]
    charts = list(map(chart, suite.curves))
    if costs := by_cost(suite):
        charts.append(chart(costs, names_points=len(suite.rows) <= _NAMED_POINTS))
    said = [*notes.method(suite), *notes.flagged(suite)]
    return {"suite": suite, "notes": said, "sweeps": charts, "settings": settings}


def _said(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={_said(each)}" for key, each in value.items() if each is not None)
    return "; ".join(map(_said, value)) if isinstance(value, list) else str(value)
