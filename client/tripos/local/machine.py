"""This machine's settings and endpoints: the variables, with the operator's options over them."""

import os
import sys
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from tripos.runtime.operator import EndpointOptions, Operator, WorkerOptions
from tripos.runtime.terminal import say
from tripos.schema.errors import InputError
from tripos.schema.options import settings_of

if TYPE_CHECKING:
    from tripos.models import Endpoints
    from tripos.runtime.settings import Settings

# The options add to these lists, where they replace any other variable.
_REGISTRIES = ("solvers", "graders")


class Machine(Operator):
    """`grade` by rules needs neither the settings nor the endpoints, and starts sooner for not
    importing them."""

    def check(self, server: str | None, detach: bool = False) -> None:
        flags = [each.flag for each in settings_of(Machine) if each.name in self.model_fields_set]
        if server and flags:
            raise InputError(
                f"{', '.join(flags)} cannot be used with --server: endpoints, sandboxes, "
                "concurrency and import paths are set by whoever runs the server's workers."
            )
        if detach and not server:
            raise InputError("--detach needs --server: a local run stops when its command ends.")

    def settings(self) -> "Settings":
        from tripos.runtime import open_files
        from tripos.runtime.settings import Settings

        chosen = self.model_dump(include=set(WorkerOptions.model_fields), exclude_unset=True)
        if sandbox := self._sandbox():
            chosen["sandbox"] = sandbox
        if file := self.sandbox_requirements:
            if not file.is_file():
                raise InputError(f"--requirements: there is no file {file}.")
            chosen["sandbox_requirements"] = file.absolute()
        registered = {name: chosen.pop(name) for name in _REGISTRIES if name in chosen}
        try:
            settings = Settings(**chosen)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"TRIPOS_{str(first['loc'][0]).upper()}: {first['msg']}.") from None
        for name, own in registered.items():
            setattr(settings, name, ",".join(filter(None, [getattr(settings, name), own])))
        if sys.stderr.isatty() and "log_format" not in settings.model_fields_set:
            settings.log_format = "text"
        open_files.make_room(settings, say)
        return settings

    def endpoints(self) -> "Endpoints":
        from tripos.models import Endpoints

        chosen = self.model_dump(include=set(EndpointOptions.model_fields), exclude_defaults=True)
        return Endpoints.load(default_model=self.model, **chosen)

    def defaults_for(self, source: object, model: str | None) -> dict[str, Any]:
        """The tiny model writes 5 tokens a second on two cores, and repeats itself until it is
        stopped, so its demo is kept short."""
        model = model or self.model or os.getenv("TRIPOS_MODEL")
        is_demo = isinstance(source, str) and (source, model) == ("demo", "local")
        if is_demo and self.endpoints().must_be_started("local"):
            return {"max_turns": 1, "max_tokens": 128}
        return {}

    def _sandbox(self) -> str | None:
        asked = {
            f"--sandbox {self.sandbox}": None if self.sandbox == "auto" else self.sandbox,
            "--native": "local" if self.native else None,
            "--docker-image": "docker" if self.sandbox_image else None,
        }
        kinds = {flag: kind for flag, kind in asked.items() if kind}
        if len(set(kinds.values())) > 1:
            raise InputError(f"{' and '.join(kinds)} ask for different sandboxes.")
        return next(iter(kinds.values()), None)
