"""Where one model's calls go, and with which key, from its entry and the variables."""

import base64
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import parse_qsl, unquote, urlsplit

from tripos.models.config_list import ModelEntry
from tripos.models.providers import PROVIDERS
from tripos.schema.errors import InputError
from tripos.schema.settings import Prices

KEY_VARIABLES = (
    *("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
)
URL_VARIABLES = ("OPENAI_BASE_URL", "OPENAI_API_BASE", "ANTHROPIC_BASE_URL")

_ANTHROPIC_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_OPENAI = "https://api.openai.com/v1"
_ANTHROPIC = "https://api.anthropic.com/v1"
# For a URL that names a deployment, which Azure does not answer without a version.
_AZURE_VERSION = "2024-10-21"
_ROUTE = re.compile(f"({'|'.join(provider.path for provider in PROVIDERS.values())})?/*$")


@dataclass(frozen=True)
class Endpoint:
    """Where one model's calls go."""

    model: str
    """The name that the server knows."""
    url: str = field(repr=False)
    """The base URL, without a user, a password or a query."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    prices: Prices | None = None
    requests_per_minute: float | None = None
    defaults: Mapping[str, int] = field(default_factory=dict)
    """Request fields for a run that does not set them."""
    api: str = "chat"
    stream: bool = True
    batch: bool = False
    query: Mapping[str, str] = field(default_factory=dict, repr=False)
    azure_version: str | None = None
    """Set for Azure's older API, in which case `url` is the resource's root."""

    @property
    def address(self) -> str:
        """Users often give the whole URL of a route where the base URL is meant."""
        return _ROUTE.sub("", self.url, count=1)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def places(self) -> set[str]:
        """The parts of the address that no stored message may hold. A host that is a short plain
        word, such as `model`, tells nothing, and messages are full of such words."""
        parts = urlsplit(self.address)
        words = {parts.hostname or "", *parts.path.split("/"), *unquote(parts.path).split("/")}
        telling = (w for w in words if len(w) >= 12 or (len(w) >= 4 and not w.isalpha()))
        return {*telling, *([self.host] if parts.port else [])} - {self.model}

    @cached_property
    def digest(self) -> str:
        """Stands for the address in what is stored. The hash is slow, since addresses are few."""
        return hashlib.pbkdf2_hmac("sha256", self.address.encode(), b"tripos", 50_000).hex()[:12]


def endpoint_of(
    entry: ModelEntry, variables: Mapping[str, str], base_url: str | None
) -> Endpoint | None:
    """None if nothing says where the model is. `base_url` overrides every other address."""
    kind = (entry.api_type or "").lower()
    azure = kind.startswith("azure") or bool(entry.azure_endpoint)
    base = base_url or entry.azure_endpoint or entry.base_url or entry.api_base
    usual = "messages" if kind == "anthropic" and not base else variables.get("TRIPOS_API", "chat")
    is_claude_on_azure = azure and re.search(r"/anthropic(/v1)?(/messages)?/*$", base or "")
    api = entry.api or ("messages" if is_claude_on_azure else usual)
    key_variables = ["OPENAI_API_KEY"]
    if api == "messages":
        key_variables = [*_ANTHROPIC_KEYS, "OPENAI_API_KEY"]
    if not base and azure:
        base = variables.get("AZURE_OPENAI_ENDPOINT")
    elif not base and kind in ("", "openai", "open_ai", "anthropic"):
        base, key_variables = _default_base(entry, variables, api)
    if not base:
        return None

    try:
        parts = urlsplit(base.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise InputError(
            f"The base URL for {entry.model!r} must look like http://localhost:8000/v1."
        ) from None
    host = parts.netloc.rpartition("@")[2]
    key_variables = _keys_for(host, key_variables, variables)
    headers = _headers(entry, variables, key_variables, azure=azure, api=api)
    if parts.username:
        headers["Authorization"] = f"Basic {_basic(parts.username, parts.password)}"
    path, query = _ROUTE.sub("", parts.path, count=1), dict(parse_qsl(parts.query))
    version = None
    if path.endswith("/anthropic") and (azure or api == "messages"):
        path += "/v1"  # As Anthropic's own tools do.
    elif azure and api == "messages" and not path:
        path = "/anthropic/v1"
    elif azure and not path.endswith("/v1"):
        version = query.pop("api-version", None) or entry.api_version
        version = version or variables.get("OPENAI_API_VERSION")
        if "/deployments/" in path:
            query["api-version"], version = version or _AZURE_VERSION, None
        elif version in (None, "v1", "preview", "latest"):
            path, version = f"{path.removesuffix('/openai')}/openai/v1", None
        else:
            path = path.removesuffix("/openai")
    per_million = zip(Prices.model_fields, entry.price or (), strict=False)
    prices = {name: price * 1000 for name, price in per_million}
    return Endpoint(
        model=(azure and entry.azure_deployment) or entry.model,
        url=f"{parts.scheme}://{host}{path}",
        headers=headers,
        prices=Prices(**prices) if prices else None,
        requests_per_minute=entry.requests_per_minute,
        api=api,
        stream=entry.stream is not False,
        batch=bool(entry.batch),
        query=query,
        azure_version=version,
    )


def secrets_in(url: str) -> set[str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return set()
    found = {value for name, value in parse_qsl(parts.query) if name != "api-version"}
    if parts.username:
        found |= {unquote(parts.password or parts.username), _basic(parts.username, parts.password)}
    return found


def _default_base(
    entry: ModelEntry, variables: Mapping[str, str], api: str
) -> tuple[str | None, list[str]]:
    """The address, and the variables whose key may be sent there: only those of the same maker."""
    is_anthropic = (entry.api_type or "").lower() == "anthropic"
    wants_anthropic = is_anthropic or api == "messages"
    if wants_anthropic and (root := variables.get("ANTHROPIC_BASE_URL")):
        # Anthropic's own tools add the /v1.
        return root.rstrip("/").removesuffix("/v1") + "/v1", [*_ANTHROPIC_KEYS]
    if not is_anthropic and (base := _openai_base(variables)):
        return base, ["OPENAI_API_KEY"]
    home, keys = (
        (_ANTHROPIC, [*_ANTHROPIC_KEYS]) if wants_anthropic else (_OPENAI, ["OPENAI_API_KEY"])
    )
    has_key = entry.api_key or "Authorization" in (entry.default_headers or {})
    return (home if has_key or any(map(variables.get, keys)) else None), keys


def _openai_base(variables: Mapping[str, str]) -> str | None:
    return variables.get("OPENAI_BASE_URL") or variables.get("OPENAI_API_BASE")


def _keys_for(host: str, usual: list[str], variables: Mapping[str, str]) -> list[str]:
    """A host that is known to be one provider's never gets the other's key, even when a flag or
    an entry names it."""

    def is_among(*urls: str | None) -> bool:
        return any(
            re.match(rf"\s*\w+://([^/]*@)?{re.escape(host)}(/|\?|$)", u or "", re.I) for u in urls
        )

    is_anthropics = is_among(_ANTHROPIC, variables.get("ANTHROPIC_BASE_URL"))
    if is_anthropics == is_among(_OPENAI, _openai_base(variables)):
        return usual
    return [*_ANTHROPIC_KEYS] if is_anthropics else ["OPENAI_API_KEY"]


def _headers(
    entry: ModelEntry,
    variables: Mapping[str, str],
    key_variables: list[str],
    *,
    azure: bool,
    api: str,
) -> dict[str, str]:
    variable = variables.get
    own_key = entry.api_key and entry.api_key.get_secret_value().strip()
    if azure:
        own_token = entry.azure_ad_token and entry.azure_ad_token.get_secret_value().strip()
        token = own_token or (None if own_key else variable("AZURE_OPENAI_AD_TOKEN"))
        key = None if token else own_key or variable("AZURE_OPENAI_API_KEY")
        wanted = {"x-api-key" if api == "messages" else "api-key": key}
    else:
        token = own_key or next(filter(None, map(variable, key_variables)), None)
        wanted = {
            "OpenAI-Organization": entry.organization or variable("OPENAI_ORG_ID"),
            "OpenAI-Project": variable("OPENAI_PROJECT_ID"),
        }
        if api == "messages":  # Servers of this API differ in which header they read.
            wanted = {"x-api-key": None if token == variable("ANTHROPIC_AUTH_TOKEN") else token}
    wanted["Authorization"] = token and f"Bearer {token}"
    wanted |= {k: v.get_secret_value() for k, v in (entry.default_headers or {}).items()}
    headers = {name: value for name, value in wanted.items() if value}
    if not all(value.isascii() and value.isprintable() for value in headers.values()):
        raise InputError(
            f"The key for {entry.model!r} holds a character that no key has, such as a line "
            "break or a curly quote."
        )
    return headers


def _basic(user: str, password: str | None) -> str:
    return base64.b64encode(unquote(f"{user}:{password or ''}").encode()).decode()
