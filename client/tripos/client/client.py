"""The client: one method for each thing that the API does, and `run` for the whole of a run."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from tripos.client import following, sources
from tripos.client.errata import ErrataCalls
from tripos.client.runs import RunCalls
from tripos.client.suites import SuiteCalls
from tripos.client.transport import Transport
from tripos.schema.errors import InputError
from tripos.schema.requests import RunRequest
from tripos.schema.summary import Summary


class Client(RunCalls, SuiteCalls, ErrataCalls):
    """A connection to a Tripos server. `run` is always a run's id or name.

    `api_key` defaults to `TRIPOS_API_KEY`. `timeout` is the seconds of silence after which a
    request has failed, and `patience` the seconds for which an outage is sat out.
    """

    home: Path | None = None
    """The folder of the results, if they are on this machine."""

    def __init__(
        self, url: str, api_key: str | None = None, *, timeout: float = 300, patience: float = 120
    ) -> None:
        key = api_key or os.environ.get("TRIPOS_API_KEY")
        self._transport = Transport(url, key, timeout, patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def run(
        self, source: str | os.PathLike[str] | Iterable[Mapping[str, Any]], **settings: Any
    ) -> Summary:
        """Do what `tripos run` does: read the source, solve it with progress on standard error,
        and give the summary. The same call again resumes the run, or returns it if it is finished.

            client.run("gsm8k_test.jsonl", model="policy", repeat=4, tags={"step": 200})

        `source` is a file, a folder, a benchmark's name, `hf:ORG/NAME`, or a list of rows. The
        `settings` are the command's flags. A run that a budget or a fault pauses is returned too,
        so check `status`. Ctrl-C lets the chats in flight finish, and is then raised.
        """
        options, own_code = sources.options_of(settings)
        if own_code:
            self._register(own_code)
        defaults = self._defaults(source, options.model)
        request = self.prepare(sources.request_for(source, options, defaults).request)
        summary = following.follow(
            self,
            lambda: following.announce(self.submit(request), request.doubts),
            self.home,
            pass_on_signal=True,
        )
        following.tell_if_unfinished(summary)
        return summary

    def prepare(self, request: RunRequest) -> RunRequest:
        """Do the slow part of starting a run, which spends nothing. Gives the request to submit."""
        if request.is_recorded or request.model or not os.getenv("TRIPOS_MODEL"):
            return request
        return request.model_copy(update={"model": os.getenv("TRIPOS_MODEL")})

    def prepare_to_resume(self, *runs: Summary) -> None:
        """Do the slow part of going on with runs. A server's workers are always ready."""

    def _register(self, own_code: Mapping[str, str]) -> None:
        variables = " and ".join(f"TRIPOS_{registry.upper()}" for registry in own_code)
        raise InputError(
            "A server cannot import code that a request names. Ask whoever runs the server to add "
            f"your code to {variables}, as NAME=module:attribute. Then give that NAME."
        )

    def _defaults(self, source: object, model: str | None) -> dict[str, Any]:
        return {}
