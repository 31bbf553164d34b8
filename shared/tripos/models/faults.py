"""What a failed call means. Servers agree on statuses only loosely, so their words count too.

Only two wordings lead to a score: a context that is full, and a limit of tokens that was reached.
The others make a message clearer or a pause sooner, and one that is not known here is a rejection.
"""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from enum import Enum
from typing import Any


class Cause(Enum):
    """The value is what to tell the user."""

    THROTTLED = "keeps limiting the rate of calls"
    UNREACHABLE = "cannot be reached"
    BROKEN = "keeps failing"
    KEY = "refused the key; check OPENAI_API_KEY, ANTHROPIC_API_KEY or the config list's `api_key`"
    FORBIDDEN = "forbids the call; check the key and what it may use"
    QUOTA = "says that the quota or credit is used up"
    NOT_FOUND = (
        "was not found; check the model's name, the base URL, which often ends in /v1, and --api"
    )
    OVERFLOW = "has too short a context for this conversation"
    OUT_OF_TOKENS = "reached the limit of tokens"
    FILTERED = "was stopped by its provider's content filter"
    TIMED_OUT = "ran out of time, and was not asked again"
    ONLY_REASONING = "sends replies that hold nothing but reasoning, which is never judged"
    UNFINISHED = "did not finish its reply"
    REJECTED = "rejected the request"


@dataclass(frozen=True)
class ServerFault:
    kind: Cause
    detail: str
    """What the server said, which may hold a key."""
    status: int | None = None
    retry_after: float | None = None

    def is_like(self, other: "ServerFault") -> bool:
        """Ids and counts in the two messages may differ."""
        one, two = (re.sub(r"\S*\d\S*", "", fault.detail)[:80] for fault in (self, other))
        return (self.kind, self.status, one) == (other.kind, other.status, two)


class RequestFailed(Exception):
    """Of a request that is not a model call."""

    def __init__(self, fault: ServerFault) -> None:
        self.fault = fault

    @property
    def was_refused(self) -> bool:
        """Whether it is certain that the server did nothing."""
        return self.fault.kind is Cause.UNREACHABLE or 300 <= (self.fault.status or 0) < 500


_INPUT = r"(prompt|input|messages?|conversation)"
_CONTEXT = r"(context[ _]?(window|length|size|limit)|max(imum)?[ _](model|seq\w*)[ _]len)"
_OVER = r"(exceed|overflow|(longer|larger|greater|more) than|too (long|large) for)"
_OVERFLOW = re.compile(
    r"context_?(length|window)_?exceeded|exceed_context_size"
    r"|maximum (context|model|prompt) length|but the model takes at most"
    rf"|{_OVER}.{{0,60}}{_CONTEXT}|{_CONTEXT}.{{0,40}}(exceed|is only|of only|is full)"
    rf"|{_INPUT} (is |was |are )?too long|reduce the length of the {_INPUT}"
    rf"|{_INPUT}[ _](token count|tokens|length).{{0,40}}{_OVER}.{{0,30}}(max|limit)"
    rf"|{_INPUT} exceeds (the )?max\w* (length|tokens)|range of input length should be"
    r"|exceeded model token limit|`inputs` (tokens \+ `max_new_tokens` must|must have less than)"
    r"|too many (input )?tokens: (total|max|size)|total message token length exceed"
)
# Not the conversation's length: an allowance, or the cache that llama.cpp's slots share.
_NOT_OVERFLOW = re.compile(
    r"per (minute|day|min)\b|\btp[md]\b|rate.?limit|quota|credit|your (plan|tier)|free tier"
    r"|context size has been exceeded|kv.cache|out of memory"
)
_OUT_OF_TOKENS = re.compile(r"max_tokens or model output limit was reached")
_FILTERED = re.compile(
    r"content[_ ](filter|policy|management)|usage polic|flagged|data_inspection_failed"
    r"|content exists risk|invalid_prompt|inappropriate content"
)
_QUOTA = re.compile(
    r"insufficient[_ ](quota|credit|balance|funds)|credit[_ ]balance|exceeded your current quota"
    r"|billing_(hard_limit|not_active)|(spend|usage)_limit_(exceeded|reached)|budget.{0,20}exceeded"
    r"|reached your specified .{0,20}usage limits"
)
_KEY = re.compile(
    r"invalid_api_key|api_key_invalid|(invalid|incorrect) api key"
    r"|api key (is |has )?(not valid|invalid|expired)"
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model\b(?! (output|response))|not a valid model"
    r"|\bmodel\b\W+(\S+ )?(does not exist|(was |is )?not found)|server is pinned to"
)
_WAIT = re.compile(r"(?:retry|try again) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s\b|sec)")
# An error inside a stream has no status of its own, only a name.
_STATUSES = {
    "overloaded_error": 529,
    "rate_limit": 429,
    "invalid_request_error": 400,
    "authentication_error": 401,
}
_WRAPPERS = ("error", "detail", "details", "metadata", "raw", "innererror", "errors", "base_resp")
_MESSAGES = ("message", "msg", "status_msg", "error_msg")


def diagnose(status: int, headers: Mapping[str, str], document: Any, body: str = "") -> ServerFault:
    """For a reply that is not a completion. `document` is `body` as JSON, if it is that."""
    errors = list(_errors(document))
    said = (str(error[name]) for error in errors for name in _MESSAGES if error.get(name))
    named = (error.get(name) for error in errors for name in ("type", "code", "reason"))
    labels = " ".join(str(label) for label in named if label)
    message = ": ".join(dict.fromkeys(said)) or (body if status != 200 else "") or labels
    for param in (str(error["param"]) for error in errors if error.get("param")):
        message += "" if param in message else f" ({param})"
    for place in (error["loc"] for error in errors if isinstance(error.get("loc"), list)):
        message += f" ({'.'.join(map(str, place))})"
    if status == 200:
        # Gateways that have already sent their 200 put the true status in the body.
        codes = (str(error.get(name)) for error in errors for name in ("code", "status"))
        numbers = (int(code) for code in codes if re.fullmatch("[45][0-9][0-9]", code))
        by_name = (number for name, number in _STATUSES.items() if name in labels)
        status = next(numbers, None) or next(by_name, status)
        message = message or f"not a reply of this API: {body.strip() or 'an empty body'}"
    words = f"{labels} {message[:4000]}".lower()
    # Google tells a caller to retry in a few seconds even when a whole day's quota is used up.
    wait = _retry_after(headers, "" if "PerDay" in body else words)
    return ServerFault(_kind(status, words, wait), f"HTTP {status}: {message}", status, wait)


def _kind(status: int, words: str, wait: float | None) -> Cause:
    if status == 402 or _QUOTA.search(words):
        # Google words its limit by the minute as an empty account, and so does OpenRouter its
        # limit on calls in flight. Both say when to come back.
        return Cause.QUOTA if wait is None else Cause.THROTTLED
    if status == 429:
        # OpenAI's answer to one request that is larger than a whole minute's allowance.
        return Cause.REJECTED if "request too large" in words else Cause.THROTTLED
    if status in (401, 407) or _KEY.search(words):
        return Cause.KEY
    if _OVERFLOW.search(words) and not _NOT_OVERFLOW.search(words):
        return Cause.OVERFLOW
    if status < 500 and _OUT_OF_TOKENS.search(words):
        return Cause.OUT_OF_TOKENS
    if status < 500 and _FILTERED.search(words):
        return Cause.FILTERED
    if status == 403:
        return Cause.FORBIDDEN
    if status in (404, 405, 410) or 300 <= status < 400:
        return Cause.NOT_FOUND
    if status < 500 and _UNKNOWN_MODEL.search(words):
        return Cause.NOT_FOUND
    return Cause.REJECTED if 400 <= status < 500 and status not in (408, 409) else Cause.BROKEN


def _errors(value: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """Each error in a body, outermost first. OpenAI nests an object under `error`, Ollama may put
    a string there, FastAPI says `detail`, Google wraps it all in a list, and a gateway holds its
    upstream's whole reply as a string of JSON."""
    if depth > 8:
        return
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            if isinstance(inner := json.loads(value), dict | list):
                yield from list(_errors(inner, depth + 1)) or [{"message": value}]
                return
        yield {"message": value}
    elif isinstance(value, list):
        for item in value[:4]:
            yield from _errors(item, depth + 1)
    elif isinstance(value, dict):
        if not value.keys().isdisjoint((*_MESSAGES, "code", "reason")):
            yield value
        elif depth and "type" in value:
            yield {"type": value["type"]}
        for name in _WRAPPERS:
            yield from _errors(value.get(name), depth + 1)


def _retry_after(headers: Mapping[str, str], words: str) -> float | None:
    """`Retry-After` holds seconds or a date. OpenAI and Azure may add a finer `retry-after-ms`."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]*)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after")):
            return max(0.0, mktime_tz(date) - time.time())
    wait = _WAIT.search(words)
    return float(wait[1]) * (0.001 if wait[2] == "ms" else 1) if wait else None
