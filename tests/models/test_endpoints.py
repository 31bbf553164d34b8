import asyncio
import json
import re
from pathlib import Path

import pytest

from tests.models.calling import asking
from tripos.models import Endpoints, Models
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError
from tripos.schema.status import WorkerInfo

LIST = [
    {
        "model": "big",
        "api_key": "key-big-0001",
        "base_url": "http://a.invalid/v1",
        "tags": ["best"],
    },
    {"model": "small", "base_url": "http://b.invalid/v1/", "tags": "cheap", "cache_seed": None},
    {"model": "big", "api_key": "key-big-0002", "base_url": "http://c.invalid", "tags": ["spare"]},
]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listing(*entries):
    Path("OAI_CONFIG_LIST").write_text(json.dumps(entries))
    return Endpoints.load()


def test_with_nothing_set_the_error_lists_the_ways():
    with pytest.raises(InputError, match=r"(?s)--base-url.*TRIPOS_MODEL.*OAI_CONFIG_LIST.*local"):
        Endpoints.load().resolve(None)


def test_openai_is_the_default_only_with_a_key(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    with pytest.raises(InputError, match="No endpoint"):
        Endpoints.load().find("m")
    monkeypatch.setenv("OPENAI_API_KEY", " key-0001\n")
    found = Endpoints.load().find("m")
    assert found.url == "https://api.openai.com/v1"
    assert found.headers == {"Authorization": "Bearer key-0001"}
    assert "key-0001" not in repr(found)


@pytest.mark.parametrize("way", ["file", "variable", "path", "-c file", "-c variable", "ENV.json"])
def test_where_a_config_list_is_found(monkeypatch, way):
    text, config = json.dumps(LIST), None
    Path("OAI_CONFIG_LIST" if way == "file" else "models.json").write_text(text)
    if way in ("variable", "path"):
        monkeypatch.setenv("OAI_CONFIG_LIST", text if way == "variable" else "models.json")
    elif way == "ENV.json":
        Path(way).write_text(json.dumps({"OAI_CONFIG_LIST": LIST}))
    elif way != "file":
        monkeypatch.setenv("MINE", text)
        config = "MINE" if way == "-c variable" else Path("models.json")
    assert Endpoints.load(config).default_model == "big"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_config_list_as_editors_save_it(encoding):
    text = f"// Café's models\r\n{json.dumps(LIST, indent=2)}\r\n"
    Path("OAI_CONFIG_LIST").write_bytes(text.encode(encoding))
    assert Endpoints.load().resolve("cheap") == "small"


def test_names_and_tags():
    endpoints = listing(*LIST)
    assert [endpoints.resolve(name) for name in (None, "best", "small")] == ["big", "big", "small"]
    assert endpoints.find("cheap").url == "http://b.invalid/v1"
    assert endpoints.find(endpoints.resolve("spare")).address == "http://c.invalid"
    with pytest.raises(InputError, match="has big, best, small, cheap, spare"):
        endpoints.resolve("huge")


def test_what_overrides_what(monkeypatch):
    saved = {"OPENAI_API_KEY": "from-file", "OPENAI_BASE_URL": "http://file.invalid", "N": 3}
    Path("ENV.json").write_text(json.dumps(saved))
    monkeypatch.setenv("OPENAI_API_KEY", "from-shell")
    monkeypatch.setenv("TRIPOS_MODEL", "small")
    endpoints = listing(*LIST)
    assert endpoints.default_model == "small"
    assert endpoints.find("other").address == "http://file.invalid"
    assert endpoints.find("other").headers["Authorization"] == "Bearer from-shell"
    assert endpoints.find("big").headers["Authorization"] == "Bearer key-big-0001"
    assert endpoints.find("big").address == "http://a.invalid/v1"
    assert (
        Endpoints.load(base_url="http://flag.invalid").find("big").address == "http://flag.invalid"
    )


@pytest.mark.anyio
async def test_azure(server):
    root = server.url.removesuffix("v1")
    endpoints = listing(
        {
            "model": "old",
            "api_type": "azure",
            "base_url": root,
            "api_key": "k",
            "api_version": "v9",
        },
        {"model": "new", "azure_endpoint": root, "azure_deployment": "d", "azure_ad_token": "t"},
        {"model": "v1", "api_type": "azure", "base_url": f"{root}openai/v1/", "api_key": "k"},
    )
    async with Models(endpoints, Settings()) as models:
        for name in ("old", "new", "v1"):
            await models.complete(name, asking())
    old, new, v1 = server.log
    assert old.path == "/openai/deployments/old/chat/completions?api-version=v9"
    assert (old.headers["api-key"], old.headers.get("authorization")) == ("k", None)
    assert (new.path, new.body["model"]) == ("/openai/v1/chat/completions", "d")
    assert (new.headers.get("api-key"), new.headers["authorization"]) == (None, "Bearer t")
    assert v1.path == "/openai/v1/chat/completions"


@pytest.mark.anyio
async def test_an_entrys_price_is_by_the_thousand(server):
    endpoints = listing({"model": "m", "base_url": server.url, "price": [0.01, 0.1]})
    async with Models(endpoints, Settings()) as models:
        assert (await models.complete("m", asking())).usage.cost == pytest.approx(0.003)


def test_secrets_in_a_url_are_not_shown():
    endpoints = Endpoints(base_url="http://me:hunter22@a.invalid/v1?key=sesame11")
    found = endpoints.find("m")
    assert (found.url, found.query) == ("http://a.invalid/v1", {"key": "sesame11"})
    said = f"{found.address} hunter22 sesame11 {found.headers['Authorization']}"
    assert endpoints.redact.error(said) == "[address] [redacted] [redacted] Basic [redacted]"


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"api_type": "google", "api_key": "secret-0001"}, "needs the `base_url`"),
        ({"api_type": "azure", "api_key": "secret-0001"}, "needs the `base_url`"),
        ({"base_url": "localhost:8000"}, "must look like"),
        ({"base_url": "http://a.invalid:port"}, "must look like"),
        ({"base_url": "http://a.invalid", "api_key": "“secret-0001”"}, "curly quote"),
    ],
)
def test_an_entry_that_cannot_be_called(entry, words):
    with pytest.raises(InputError, match=words) as raised:
        listing({"model": "m", **entry}).resolve("m")
    assert "secret-0001" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[{"model": "m", "api_key": "secret-0001",}]', "not valid JSON.*line 1"),
        ('[{"model": "m"}, {"api_key": "secret-0001"}]', "Entry 2 .*`model`"),
        ('[{"model": "m", "api_key": ["secret-0001"]}]', "Entry 1 .*`api_key`"),
        ('["secret-0001"]', "Entry 1 .* object"),
        ("secret-0001", "neither a JSON list nor"),
    ],
)
def test_a_broken_config_list_is_explained_without_its_keys(monkeypatch, text, words):
    monkeypatch.setenv("OAI_CONFIG_LIST", text)
    with pytest.raises(InputError, match=words) as raised:
        Endpoints.load()
    assert "secret-0001" not in str(raised.value)


def test_a_config_list_that_was_asked_for_must_exist():
    with pytest.raises(InputError, match=r"missing\.json"):
        Endpoints.load("missing.json")


def test_a_request_cannot_start_a_local_model():
    with pytest.raises(InputError, match="started by the operator"):
        Endpoints(variables={"OPENAI_BASE_URL": "http://a.invalid"}).resolve("hf:some/model")


def test_the_flags_override_an_entry_and_an_entry_overrides_the_variables(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://a.invalid/v1")
    monkeypatch.setenv("TRIPOS_API", "responses")
    monkeypatch.setenv("TRIPOS_STREAM", "false")
    endpoints = listing({"model": "m", "api": "messages", "stream": True})
    flagged = Endpoints.load(api="completions", stream=False)
    found = endpoints.find("other"), endpoints.find("m"), flagged.find("m")
    expected = [("responses", False), ("messages", True), ("completions", False)]
    assert [(each.api, each.stream) for each in found] == expected


@pytest.mark.parametrize("name", ["TRIPOS_API", "TRIPOS_STREAM"])
def test_a_mistyped_variable_is_named(monkeypatch, name):
    monkeypatch.setenv(name, "chatty")
    with pytest.raises(InputError, match=f"{name} must be"):
        Endpoints.load()


def test_one_makers_key_does_not_go_to_the_other():
    openai, anthropic = {"OPENAI_API_KEY": "key-openai"}, {"ANTHROPIC_API_KEY": "key-anthropic"}
    found = Endpoints(variables=openai | anthropic, api="messages").find("m")
    assert found.url == "https://api.anthropic.com/v1"
    assert found.headers == {"x-api-key": "key-anthropic", "Authorization": "Bearer key-anthropic"}
    for variables, api in ((openai, "messages"), (anthropic, "chat")):
        with pytest.raises(InputError, match="No endpoint"):
            Endpoints(variables=variables, api=api).find("m")
    assert listing({"model": "m", "api_type": "anthropic", "api_key": "k"}).api("m") == "messages"


@pytest.mark.parametrize(
    ("urls", "flag", "api", "host", "key"),
    [
        (["OPENAI", "ANTHROPIC"], None, "messages", "anthropic", "ANTHROPIC"),
        (["OPENAI", "ANTHROPIC"], None, "chat", "openai", "OPENAI"),
        (["OPENAI"], None, "messages", "openai", "OPENAI"),
        (["OPENAI"], "openai", "messages", "openai", "OPENAI"),
        (["ANTHROPIC"], "anthropic", "chat", "anthropic", "ANTHROPIC"),
    ],
)
def test_a_key_goes_only_to_its_own_providers_address(urls, flag, api, host, key):
    variables = {f"{maker}_BASE_URL": f"http://{maker.lower()}.invalid/v1" for maker in urls}
    variables |= {"OPENAI_API_KEY": "OPENAI", "ANTHROPIC_API_KEY": "ANTHROPIC"}
    base_url = flag and f"http://{flag}.invalid/v1"
    found = Endpoints((), variables, base_url, api=api).find("m")
    assert (found.host, found.headers["Authorization"]) == (f"{host}.invalid", f"Bearer {key}")
    del variables[f"{key}_API_KEY"]
    assert Endpoints((), variables, base_url, api=api).find("m").headers == {}


@pytest.mark.anyio
@pytest.mark.parametrize("path", ["anthropic", "anthropic/", "anthropic/v1/messages"])
async def test_claude_on_azure(server, path):
    url = server.url.removesuffix("v1") + path
    endpoints = listing({"model": "m", "api_type": "azure", "base_url": url, "api_key": "k"})
    async with Models(endpoints, Settings()) as models:
        await models.complete("m", asking())
    [sent] = server.log
    assert (sent.path, sent.headers["x-api-key"]) == ("/anthropic/v1/messages", "k")


@pytest.mark.anyio
async def test_a_config_list_is_read_again_when_it_changes(server, caplog):
    endpoints = Endpoints.load()
    worker = WorkerInfo(name="w", role="solver", slots=1)
    async with Models(endpoints, Settings()) as models, endpoints.advertised(worker):
        assert (worker.models, worker.any_model) == ([], False)
        for key in ("first-key-0001", "second-key-00002"):
            entry = {"model": "m", "tags": ["t"], "base_url": server.url, "api_key": key}
            Path("OAI_CONFIG_LIST").write_text(json.dumps([entry]))
            server.script = lambda call: call.headers["authorization"]
            assert (await models.complete("t", asking())).content == "Bearer [redacted]"
            assert server.log[-1].headers["authorization"] == f"Bearer {key}"
        Path("OAI_CONFIG_LIST").write_text('[{"model": ')
        await models.complete("m", asking())
        assert "not valid JSON" in caplog.text
        async with asyncio.timeout(30):
            while (worker.models, worker.model) != (["m", "t"], "m"):
                await asyncio.sleep(0.05)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("listed", "behind"),
    [
        ([{"id": "other"}, {"id": "m", "root": "/ckpt/200", "created": 1}], "weights-*"),
        ([{"id": "a.gguf", "meta": {"size": 12}}], "weights-* (12 bytes)"),
        ([{"id": "m", "root": "runs/200"}], "weights-*"),
        ([{"id": "qwen3:8b"}], "qwen3:8b"),
        ([{"id": "m", "root": "m"}], None),
        ("nonsense", None),
        (None, None),
    ],
)
async def test_what_a_server_says_that_it_serves(server, listed, behind):
    server.listing = listed
    async with Models(Endpoints(base_url=server.url), Settings()) as models:
        served = await models.served("m")
    assert (served.listed and re.sub("-[0-9a-f]{12}", "-*", served.listed)) == behind
    assert served.address != Endpoints(base_url="http://a.invalid/v1").find("m").digest
    assert str(server.port) not in served.model_dump_json()
