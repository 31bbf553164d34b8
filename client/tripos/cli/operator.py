"""The operator's flags: addresses, keys and sandboxes, which no request may choose."""

import sys
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from tripos.cli.flags import given
from tripos.cli.views.text import say
from tripos.schema.errors import InputError

if TYPE_CHECKING:
    from tripos.models import Endpoints
    from tripos.runtime.settings import Settings


@dataclass(frozen=True)
class OperatorFlags:
    """Each field is named after its flag. `grade` by rules needs neither the settings nor the
    endpoints, and starts sooner for not importing them."""

    model: str | None = None
    base_url: str | None = None
    config: str | None = None
    concurrency: int | None = None
    requests_per_minute: float | None = None
    sandbox: str | None = None
    native: bool = False
    docker_image: str | None = None
    requirements: Path | None = None
    solver: str | None = None
    """The user's own strategy, as `name=module:attribute`."""
    api: str | None = None
    no_stream: bool = False

    def check(self, server: str | None, detach: bool = False) -> None:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        given = [_flag(name) for name, v in values.items() if v is not None and v is not False]
        if server and given:
            raise InputError(
                f"{', '.join(given)} cannot be used with --server: endpoints, sandboxes, "
                "concurrency and import paths are set by whoever runs the server's workers."
            )
        if detach and not server:
            raise InputError("--detach needs --server: a local run works only while it is running.")

    def settings(self) -> "Settings":
        """The `TRIPOS_*` variables, with the flags over them."""

        from tripos.runtime import open_files
        from tripos.runtime.settings import Settings

        chosen = given(
            model=self.model,
            concurrency=self.concurrency,
            requests_per_minute=self.requests_per_minute,
            sandbox=self._sandbox(),
            sandbox_image=self.docker_image,
            sandbox_requirements=self.requirements,
        )
        try:
            settings = Settings(**chosen)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])
            where = _flag(name) if name in chosen else f"TRIPOS_{name.upper()}"
            raise InputError(f"{where}: {first['msg']}.") from None
        settings.solvers = ",".join(filter(None, [settings.solvers, self.solver]))
        if sys.stderr.isatty() and "log_format" not in settings.model_fields_set:
            settings.log_format = "text"
        open_files.make_room(settings, say)
        return settings

    def endpoints(self) -> "Endpoints":
        from tripos.models import Endpoints

        stream = False if self.no_stream else None
        return Endpoints.load(self.config, self.base_url, self.model, api=self.api, stream=stream)

    def _sandbox(self) -> str | None:
        asked = {
            f"--sandbox {self.sandbox}": None if self.sandbox == "auto" else self.sandbox,
            "--native": "local" if self.native else None,
            "--docker-image": "docker" if self.docker_image else None,
        }
        kinds = {flag: kind for flag, kind in asked.items() if kind}
        if len(set(kinds.values())) > 1:
            raise InputError(f"{' and '.join(kinds)} ask for different sandboxes.")
        return next(iter(kinds.values()), self.sandbox)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
