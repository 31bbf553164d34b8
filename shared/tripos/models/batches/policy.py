"""What becomes of a call whose tries go in batches: a reply, another try, a failure or a pause.

Replies are read, and faults are told apart and counted, as those of direct calls are. A direct call
sends a trivial request to tell its own fault from the server's. Here its batch does that.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Set
from typing import Any

from tripos.models import metering, reading
from tripos.models.batches.ledger import Ledger
from tripos.models.call import ModelCall
from tripos.models.completion import Completion
from tripos.models.dialect import NATIVE, may_be_refusal, parts_of
from tripos.models.errors import ContextOverflow, ModelError, ModelUnavailable, WaitsForBatch
from tripos.models.faults import Cause, ServerFault, diagnose
from tripos.models.providers import PROVIDERS
from tripos.models.providers.base import MALFORMED, Body, Output, Provider
from tripos.models.reading import Answered, Exchange
from tripos.models.route import CHECK_THE_PARSER, FOR_THE_OPERATOR, TRIES, Route
from tripos.models.sender import Received
from tripos.schema.batches import BatchRequest, BatchResult
from tripos.schema.blobs import pack_any
from tripos.schema.settings import Prices
from tripos.schema.usage import Usage

_SHARE_OF_PRICE = 0.5
_TRIES_AFTER_ERRORS = 4
_MOST_TRIES = 20
_STREAMING = ("stream", "stream_options")
_NOTE = "Calls went through the batch API, and cost half the prices given."


class BatchedCall:
    """It goes through its tries from the first each time that its job runs."""

    def __init__(self, route: Route, call: ModelCall, ledger: Ledger) -> None:
        self._route, self._call, self._ledger = route, call, ledger
        self._provider, self._dialect = PROVIDERS[route.endpoint.api], route.sender.dialect
        self._prices = call.prices and _halved(call.prices)
        self._faults: Counter[Cause] = Counter()
        self._trying: Set[str] = frozenset()
        self._was_empty = self._others_were_answered = False
        call.is_slow_to_try = True

    def complete(self) -> Completion | None:
        """None if the next try is to be a direct call."""
        call, ledger = self._call, self._ledger
        key, tries = ledger.take(_digest([self._route.endpoint.api, _unstreamed(call.body)]))
        for number, result in enumerate(tries, 1):
            request, notes = self._fitted()
            reply, tokens, _ = exchange_in(self._provider, result, request)
            spent = metering.priced(tokens, self._prices) if tokens else Usage()
            spent = Usage() if ledger.is_counted(result) else spent
            call.usage += spent
            call.draws += tokens is not None
            self._others_were_answered |= result.others_were_answered
            try:
                kept = self._judge(reply, result, request, is_last=number == _MOST_TRIES)
            except ModelError as error:
                ledger.mark(result, spent, ends=True)
                error.usage = call.usage + self._redrawn(isinstance(error, ModelUnavailable))
                raise
            if kept:
                # The caller's own step has the usage.
                ledger.mark(result, Usage(), is_kept=True)
                self._dialect.left_out ^= self._trying
                call.usage += self._redrawn(False)
                call.usage.reasoning_only = int(reading.is_only_reasoning(kept.output))
                completion = self._route.read(call, Received(*kept, None, [*notes, _NOTE], 0))
                completion.usage = call.usage
                return completion
            if not ledger.is_counted(result):
                ledger.mark(result, spent)
        if not self._route.endpoint.batch:
            call.draws, call.is_slow_to_try = 0, False
            return None
        ledger.requests.append(self._request(key))
        waits = WaitsForBatch()
        waits.usage = call.usage
        raise waits

    def _judge(
        self, reply: Answered | ServerFault, result: BatchResult, request: Body, *, is_last: bool
    ) -> Answered | None:
        """The reply if it is kept, and None if the call is to be tried again."""
        call, may_draw = self._call, self._call.draws < self._route.patience.draws
        if isinstance(reply, Answered):
            if reading.is_only_reasoning(reply.output) and not self._others_were_answered:
                raise ModelUnavailable(self._route.describe(CHECK_THE_PARSER))
            if not (fault := reading.fault_in(reply.output, needs_reason=True)):
                if self._was_empty or not may_draw or not reading.may_be_lost(reply.output):
                    return reply
                self._was_empty = True
                return None
        else:
            fault = reply
        if fault.kind in FOR_THE_OPERATOR:
            raise ModelUnavailable(self._route.describe(fault))
        was_trying, self._trying = self._trying, frozenset()
        is_of_its_form = fault.kind in (Cause.REJECTED, Cause.OVERFLOW)
        if not is_last and may_draw:
            if is_of_its_form and result.sent != _digest(request):
                return None  # It was refused in a form that is no longer sent.
            if not was_trying and self._dialect.learn(call, request, fault):
                return None
            self._faults[fault.kind] += 1
            if self._faults[fault.kind] < TRIES.get(fault.kind, _TRIES_AFTER_ERRORS):
                return None
            spare = (parts_of(call) & {*call.optional, NATIVE}) - self._dialect.left_out
            if spare and may_be_refusal(fault) and not was_trying:
                self._trying = spare
                return None
        reason = self._route.describe(fault)
        if fault.kind is Cause.OVERFLOW and not call.first:
            raise ContextOverflow(reason)
        if not self._others_were_answered:
            raise ModelUnavailable(f"{reason} No other request of its batch was answered.")
        raise ModelError(reason)

    def _fitted(self) -> tuple[Body, list[str]]:
        body, notes = self._dialect.fit(self._call, self._trying)
        return _unstreamed(body), notes

    def _redrawn(self, is_pausing: bool) -> Usage:
        return Usage(redrawn=max(0, self._call.draws - (not is_pausing)))

    def _request(self, key: str) -> BatchRequest:
        request, _ = self._fitted()
        body = self._provider.write(request)
        limit = request.get("max_tokens") or request.get("max_completion_tokens")
        return BatchRequest(
            key=key,
            model=self._route.name,
            sent=_digest(request),
            body=pack_any(body),
            size=len(json.dumps(body)),
            prompt_tokens=metering.estimate(request["messages"]),
            max_tokens=limit if isinstance(limit, int) else None,
            prices=self._prices,
        )


def exchange_in(provider: Provider, result: BatchResult, request: Body) -> Exchange:
    document: Any = result.body
    if result.status == 200:
        reply = reading.answer_in(provider, document, provider.write(request), {}, bytearray())
    else:
        reply = diagnose(result.status, {}, document)
    if isinstance(reply, Answered):
        return Exchange(reply, metering.billed(request, reply.output))
    if reply.kind is Cause.OUT_OF_TOKENS:
        return reading.out_of_tokens(request)
    try:
        tokens = provider.tokens(document.get("usage"))
    except MALFORMED:
        tokens = None
    return Exchange(reply, tokens and metering.billed(request, Output("", None, tokens)))


def _halved(prices: Prices) -> Prices:
    return Prices(**{name: price and price * _SHARE_OF_PRICE for name, price in prices})


def _unstreamed(body: Body) -> Body:
    return {name: value for name, value in body.items() if name not in _STREAMING}


def _digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=12).hexdigest()
