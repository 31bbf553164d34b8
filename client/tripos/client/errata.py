"""The client's methods for errata."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from tripos.client.calls import BaseClient
from tripos.client.runs import checked, run_path
from tripos.schema.errata import Correction, Errata, ErrataChange, Erratum


class ErrataCalls(BaseClient):
    """Each change gives the ids of the runs that are graded again, to `wait` for."""

    def errata(self, run: str | None = None) -> list[Erratum]:
        """All of them, or those that apply to a run."""
        return self._get(Errata, "/v1/errata", **{"run": run} if run else {}).errata

    def add_erratum(
        self,
        run: str,
        problem_id: str,
        *,
        answer: str | None = None,
        drop: bool = False,
        reason: str = "",
    ) -> ErrataChange:
        """Correct a problem of this run, or drop it, in every run that has it, now or later."""
        fields = {"problem_id": problem_id, "answer": answer, "drop": drop, "reason": reason}
        correction = checked(Correction, fields)
        self._prepare_to_grade()
        return self._post(ErrataChange, run_path(run, "errata"), correction)

    def import_errata(self, errata: Iterable[Erratum | Mapping[str, Any]]) -> ErrataChange:
        given = checked(Errata, {"errata": list(errata)})
        self._prepare_to_grade()
        return self._post(ErrataChange, "/v1/errata", given)

    def remove_erratum(self, erratum_id: str) -> ErrataChange:
        self._prepare_to_grade()
        path = f"/v1/errata/{quote(erratum_id, safe='')}"
        return self._read(
            ErrataChange, self._transport.send("DELETE", path, repeatable=False).content
        )

    def _prepare_to_grade(self) -> None:
        """A server has its own workers."""
