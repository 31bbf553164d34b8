"""Tables of models by benchmarks."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Path, Query, Response

from tripos.api.routes.context import Api
from tripos.api.suites.tables import views
from tripos.suites.tables import Table, render

router = APIRouter(tags=["suites"])

_TYPES = {
    "text": "text/plain",
    "markdown": "text/markdown",
    "latex": "text/x-tex",
    "csv": "text/csv",
}
_AS_TEXT: dict[int | str, dict[str, Any]] = {200: {"content": {t: {} for t in _TYPES.values()}}}

SuiteRef = Annotated[str, Path(description="The suite's id or name.", examples=["release"])]
MetricName = Annotated[
    str, Query(description="`accuracy`, `pass@8`, `maj@8`; or `pass@k`, for each run's repeats.")
]
TagFilter = Annotated[
    list[str],
    Query(default_factory=list, description="Only runs with `KEY=VALUE`, or with any `KEY`."),
]


class _Layout:
    def __init__(
        self,
        format: Literal["json", "text", "markdown", "latex", "csv"] = "json",
        usage: Annotated[bool, Query(description="Also show tokens and cost.")] = False,
    ) -> None:
        self._format, self._usage = format, usage

    def of(self, table: Table) -> Table | Response:
        if self._format == "json":
            return table
        text = render(table, self._format, usage=self._usage)
        return Response(text, media_type=_TYPES[self._format])


@router.get("/v1/suites/{suite}/table", response_model=Table, responses=_AS_TEXT)
def suite_table(
    suite: SuiteRef,
    api: Api,
    layout: Annotated[_Layout, Depends()],
    tag: TagFilter,
    metric: MetricName = "accuracy",
) -> Table | Response:
    """A suite's table, as far as its cells have come."""
    return layout.of(views.of_suite(api.store, suite, metric, tag))


@router.get("/v1/table", response_model=Table, responses=_AS_TEXT)
def runs_table(
    run: Annotated[
        list[str], Query(default_factory=list, description="An id or a name.", examples=[["first"]])
    ],
    api: Api,
    layout: Annotated[_Layout, Depends()],
    tag: TagFilter,
    metric: MetricName = "accuracy",
) -> Table | Response:
    """The table of any runs: those named, or all that have a tag."""
    return layout.of(views.of_runs(api.store, run, metric, tag))
