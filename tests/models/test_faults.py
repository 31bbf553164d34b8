import json
import logging
import time
import traceback
from email.utils import formatdate

import pytest

from tests.models.calling import KEY, call
from tests.support.scripted_model import Reply, ScriptedModel, calls_tool, error, in_order, says
from tripos.models import ContextOverflow, ModelError, ModelUnavailable
from tripos.models.faults import Cause, diagnose
from tripos.models.redaction import Redactor

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (error(401, "Incorrect API key provided"), ModelUnavailable, "refused the key"),
        (Reply({"error": "Unauthorized"}, 401), ModelUnavailable, "refused the key"),
        (Reply([{"error": {"message": "API key not valid."}}], 400), ModelUnavailable, "the key"),
        (error(404, "The model `m` does not exist."), ModelUnavailable, "not found"),
        (Reply({"error": "model 'm' not found"}, 404), ModelUnavailable, "'m' not found"),
        (error(400, "m is not a valid model ID"), ModelUnavailable, "not found"),
        (Reply(b"404 page not found", 404), ModelUnavailable, "/v1"),
        (error(429, "Check your plan.", type="insufficient_quota"), ModelUnavailable, "quota"),
        (error(429, "No.", code="credit_balance_exhausted"), ModelUnavailable, "quota"),
        (error(402, "Pay up."), ModelUnavailable, "credit"),
        (Reply({"error": {"message": "Pay up.", "code": 402}}), ModelUnavailable, "credit"),
        (error(429, "Daily limit.", retry_after=7200), ModelUnavailable, "7200 s"),
        (error(400, "Too long.", code="context_length_exceeded"), ContextOverflow, "context"),
        (
            Reply({"object": "error", "message": "This model's maximum context length is 8"}, 400),
            ContextOverflow,
            "length is 8",
        ),
        (
            Reply({"detail": "The prompt has 9 tokens, but the model takes at most 8"}, 400),
            ContextOverflow,
            "9 tokens",
        ),
    ],
)
async def test_what_retrying_cannot_mend_is_not_retried(server, reply, kind, words):
    server.script = in_order(reply)
    with pytest.raises(ModelError, match=words) as raised:
        await call(server)
    assert (type(raised.value), server.calls) == (kind, 1)


def test_a_limit_by_the_minute_is_not_taken_for_an_empty_account():
    body = {"error": {"message": "You exceeded your current quota. Please retry in 12s."}}
    assert diagnose(429, {}, body).kind is Cause.THROTTLED


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "2"}, 2),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": formatdate(0, usegmt=True)}, 0),
        *(({"retry-after": odd}, None) for odd in ("soon", "nan", "-1", "")),
    ],
)
def test_retry_after(headers, seconds):
    assert diagnose(429, headers, None).retry_after == seconds


def test_retry_after_as_a_date():
    headers = {"retry-after": formatdate(time.time() + 100, usegmt=True)}
    assert 50 < diagnose(503, headers, None).retry_after <= 100


async def test_a_redirect_does_not_take_the_key_elsewhere(server):
    with ScriptedModel() as elsewhere:
        server.script = in_order(Reply({}, 307, {"Location": f"{elsewhere.url}/chat/completions"}))
        with pytest.raises(ModelUnavailable, match="base URL"):
            await call(server)
    assert elsewhere.calls == 0


@pytest.mark.parametrize(
    "reply",
    [
        error(401, f"Incorrect API key provided: {KEY}"),
        error(401, f"Incorrect API key provided: {KEY[:13]}********{KEY[-6:]}"),
        error(400, f"{'x' * 375} {KEY}"),
        error(500, f"headers were Bearer {KEY}"),
        Reply(f"<pre>{KEY}</pre>".encode(), 502),
        Reply({"choices": None, "echo": KEY}),
    ],
)
async def test_an_echoed_key_is_in_no_error_or_log(server, caplog, reply):
    caplog.set_level(logging.DEBUG)
    server.script = in_order(reply)
    with pytest.raises(ModelError, match="redacted") as raised:
        await call(server)
    everything = "".join(traceback.format_exception(raised.value)) + caplog.text
    assert KEY[:12] not in everything and KEY[-6:] not in everything


@pytest.mark.parametrize("reply", [says(KEY), says("5", reasoning=KEY), calls_tool(KEY, KEY)])
async def test_an_echoed_key_is_in_no_completion(server, reply):
    server.script = in_order(reply)
    stored = json.dumps((await call(server)).model_dump())
    assert KEY not in stored and "redacted" in stored


def test_a_dummy_key_does_not_eat_an_answer():
    text = "The set is EMPTY, so placeholder x = \\boxed{12345678}."
    assert Redactor(["EMPTY", "x", "12345678", "placeholder"]).reply(text) == text
