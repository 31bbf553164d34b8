"""The operator's models: which endpoint goes with the name that a run gives."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import TypeAdapter, ValidationError

from tripos.models.addresses import KEY_VARIABLES, URL_VARIABLES, Endpoint, endpoint_of, secrets_in
from tripos.models.config_list import ConfigList, ModelEntry, read_environment
from tripos.models.providers import PROVIDERS
from tripos.models.redaction import Redactor
from tripos.runtime import logs
from tripos.schema.errors import InputError
from tripos.schema.status import WorkerInfo

_ORDINARY_HEADERS = ("user-agent", "http-referer", "x-title")
_REFRESH_SECONDS = 1

NO_MODEL = """No model is set. Choose one in any of these ways:
  -m NAME --base-url URL   any OpenAI-compatible server, such as vLLM, Ollama or llama.cpp
  -m NAME                  with OPENAI_API_KEY, and OPENAI_BASE_URL unless it is OpenAI's
  -m NAME --api messages   with ANTHROPIC_API_KEY
  TRIPOS_MODEL=NAME        in place of -m
  OAI_CONFIG_LIST          a variable or a file that lists models; the first is the default
  -m local                 a tiny model on this machine, with no key (needs the `local` extra)"""


class Offer(NamedTuple):
    models: list[str]
    """The names and tags that can be called."""
    any_model: bool
    """There is a default address, to which any other name goes."""


class Endpoints:
    """`base_url`, `api`, `stream` and `batch` are flags, which override every entry."""

    def __init__(
        self,
        entries: Sequence[ModelEntry] | ConfigList = (),
        variables: Mapping[str, str] | None = None,
        base_url: str | None = None,
        default_model: str | None = None,
        *,
        api: str | None = None,
        stream: bool | None = None,
        batch: bool | None = None,
    ) -> None:
        self._list = entries if isinstance(entries, ConfigList) else None
        self._entries = entries.entries if isinstance(entries, ConfigList) else entries
        self._variables, self._base_url, self._default = variables or {}, base_url, default_model
        for where, name in (("--api", api), ("TRIPOS_API", self._variables.get("TRIPOS_API"))):
            if name is not None and name not in PROVIDERS:
                raise InputError(f"{where} must be one of {', '.join(PROVIDERS)}, not {name!r}.")
        flags = {"api": api, "stream": stream, "batch": batch}
        self._flags = {name: value for name, value in flags.items() if value is not None}
        self._streams = _switch(self._variables, "TRIPOS_STREAM", default=True)
        self._batches = _switch(self._variables, "TRIPOS_BATCH", default=False)
        self._served: dict[str, Endpoint] = {}
        self._found: dict[str, Endpoint] = {}
        self.secrets = self._gather_secrets()
        self.redact = Redactor(self.secrets)

    @classmethod
    def load(
        cls,
        config: str | Path | None = None,
        base_url: str | None = None,
        default_model: str | None = None,
        *,
        api: str | None = None,
        stream: bool | None = None,
        batch: bool | None = None,
    ) -> Self:
        """From the variables, `ENV.json` and the config list."""
        variables = read_environment()
        model = default_model or variables.get("TRIPOS_MODEL")
        entries = ConfigList(config, variables)
        loaded = cls(entries, variables, base_url, model, api=api, stream=stream, batch=batch)
        for secret in loaded.secrets:
            logs.conceal(secret)
        return loaded

    @property
    def default_model(self) -> str | None:
        self._refresh()
        return self._default or (self._entries[0].model if self._entries else None)

    def serve(self, name: str, endpoint: Endpoint) -> None:
        """Send the calls for `name` to a server that this process has started."""
        settings: dict[str, Any] = {**self._settings(ModelEntry(model=name)), "batch": False}
        self._served[name] = replace(endpoint, **settings)

    def is_served(self, name: str) -> bool:
        return name in self._served

    def must_be_started(self, name: str) -> bool:
        """With `--base-url` or an entry of its own, `local` is a name like any other."""
        return is_local(name) and not (self._base_url or self._listed(name))

    def resolve(self, name_or_tag: str | None) -> str:
        """The name to record for a model. Raises `InputError` if it could not be called."""
        name = name_or_tag or self.default_model
        if not name:
            raise InputError(NO_MODEL)
        self.find(name)
        entry = None if name in self._served else self._listed(name)
        # A tag may be all that tells two entries for one model apart.
        return entry.model if entry and self._listed(entry.model) is entry else name

    def find(self, name: str) -> Endpoint:
        self._refresh()
        if found := self._served.get(name) or self._found.get(name):
            return found
        if self.must_be_started(name):
            raise InputError(
                f"The model {name!r} must be started by the operator, and not by a request: give "
                "its name to `tripos run -m`, or set TRIPOS_MODEL for `tripos serve`."
            )
        self._found[name] = self._endpoint(self._listed(name) or ModelEntry(model=name))
        self.redact.add_places(self._found[name].places)
        return self._found[name]

    def api(self, name: str) -> str:
        """The API that a model is called through, or would be if it had an address."""
        with suppress(InputError):
            return self.find(name).api
        return str(self._settings(self._listed(name) or ModelEntry(model=name))["api"])

    def offer(self) -> Offer:
        default = self.default_model
        listed = (name for entry in self._entries for name in (entry.model, *entry.tags))
        names = dict.fromkeys(filter(None, (default, *self._served, *listed)))
        return Offer(list(filter(self._can_call, names)), self._can_call("an unlisted model"))

    @asynccontextmanager
    async def advertised(self, worker: WorkerInfo) -> AsyncIterator[None]:
        """Keep what a worker says of itself in step with the config list."""

        def update() -> None:
            worker.models, worker.any_model = self.offer()
            if worker.role == "solver":
                worker.model = self.default_model or worker.model

        async def keep_updating() -> None:
            while True:
                await asyncio.sleep(_REFRESH_SECONDS)
                update()

        update()
        updating = asyncio.create_task(keep_updating())
        try:
            yield
        finally:
            updating.cancel()

    def _refresh(self) -> None:
        if self._list and self._list.refresh():
            self._entries, self._found = self._list.entries, {}
            self.secrets |= self._gather_secrets()
            self.redact.add(self.secrets)
            for secret in self.secrets:
                logs.conceal(secret)

    def _can_call(self, name: str) -> bool:
        try:
            self.find(name)
        except InputError:
            return False
        return True

    def _listed(self, name: str) -> ModelEntry | None:
        named = (entry for entry in self._entries if entry.model == name)
        tagged = (entry for entry in self._entries if name in entry.tags)
        return next(named, None) or next(tagged, None)

    def _settings(self, entry: ModelEntry) -> dict[str, Any]:
        api = entry.api or self._variables.get("TRIPOS_API", "chat")
        stream = self._streams if entry.stream is None else entry.stream
        batch = self._batches if entry.batch is None else entry.batch
        return {"api": api, "stream": stream, "batch": batch, **self._flags}

    def _endpoint(self, entry: ModelEntry) -> Endpoint:
        switches = {name: self._settings(entry)[name] for name in ("stream", "batch")}
        chosen = entry.model_copy(update=switches | self._flags)
        if endpoint := endpoint_of(chosen, self._variables, self._base_url):
            return endpoint
        if entry.api_type:
            raise InputError(
                f"The config list's entry for {entry.model!r} (api_type {entry.api_type!r}) needs "
                "the `base_url` of its server."
            )
        listed = dict.fromkeys(name for e in self._entries for name in (e.model, *e.tags))
        home = "OPENAI_API_KEY for OpenAI"
        if self._settings(entry)["api"] == "messages":
            home = "ANTHROPIC_API_KEY for Anthropic"
        raise InputError(
            f"No endpoint is set for the model {entry.model!r}: set {home}, OPENAI_BASE_URL or "
            "--base-url for another server, or give the model an entry in OAI_CONFIG_LIST"
            + (f", which has {', '.join(listed)}." if listed else ".")
        )

    def _gather_secrets(self) -> set[str]:
        found = {self._variables.get(name, "") for name in KEY_VARIABLES}
        urls = [self._base_url, *map(self._variables.get, URL_VARIABLES)]
        for entry in self._entries:
            headers = (entry.default_headers or {}).items()
            keys = [value for name, value in headers if name.lower() not in _ORDINARY_HEADERS]
            for key in filter(None, (entry.api_key, entry.azure_ad_token, *keys)):
                found.add(key.get_secret_value().strip().removeprefix("Bearer "))
            urls += [entry.base_url, entry.api_base, entry.azure_endpoint]
        for url in filter(None, urls):
            found |= secrets_in(url)
        return found - {""}


def is_local(name: str | None) -> bool:
    """Whether `name` asks for a model to be started on this machine."""
    return name == "local" or (name or "").startswith("hf:")


def _switch(variables: Mapping[str, str], name: str, *, default: bool) -> bool:
    try:
        return TypeAdapter(bool).validate_python(variables.get(name, default))
    except ValidationError:
        raise InputError(f"{name} must be true or false.") from None
