"""All of one worker's calls to one model: when to try again, to fail an attempt, or to pause."""

import asyncio
import logging
import time
from collections.abc import Set
from functools import lru_cache
from typing import NoReturn

from tripos.broker.progress import waiting
from tripos.models import images, reading, rejections
from tripos.models.addresses import Endpoint
from tripos.models.answers import Answers
from tripos.models.call import ModelCall
from tripos.models.completion import Completion
from tripos.models.dialect import NATIVE, may_be_refusal, parts_of
from tripos.models.errors import ContextOverflow, ModelError, ModelUnavailable
from tripos.models.faults import Cause, ServerFault
from tripos.models.listing import Listing
from tripos.models.patience import Patience, Streak
from tripos.models.reading import NO_REASON
from tripos.models.redaction import Redactor
from tripos.models.rejections import Rejections
from tripos.models.sender import Received, Sender
from tripos.schema import private
from tripos.schema.usage import Usage

log = logging.getLogger(__name__)

# The server is up, and says no to this request. The numbers are how often it is asked.
TRIES = {Cause.REJECTED: 2, Cause.UNFINISHED: 3, Cause.FILTERED: 2, Cause.OVERFLOW: 1}
_OF_THE_PROBLEM = (Cause.FILTERED, Cause.OVERFLOW)
_MAYBE_THIS_REQUEST = (Cause.BROKEN, Cause.FORBIDDEN)
FOR_THE_OPERATOR = (Cause.KEY, Cause.QUOTA, Cause.NOT_FOUND)
CHECK_THE_PARSER = ServerFault(
    Cause.ONLY_REASONING,
    "the likely cause is the server's reasoning parser: check that it is the one for this model, "
    "and that it agrees with the chat template",
)
_NO_REASONS = "The server gives no finish reasons, so a reply that was cut off may seem whole."


class Route:
    def __init__(
        self, name: str, endpoint: Endpoint, sender: Sender, redact: Redactor, patience: Patience
    ) -> None:
        self.endpoint, self.sender = endpoint, sender
        self.listing = Listing(endpoint.model, sender, redact)
        self.name, self._redact, self.patience = name, redact, patience
        self._has_answered = False
        self._gives_reasons: bool | None = None
        self._streak = Streak()
        """Of all calls together: when errors are slow, any one call gets few tries."""
        self._probing = asyncio.Lock()
        self._down_until = 0.0
        """Until then, or until an answer, a call gets one try: the run is already pausing."""
        # Runs that share a model may differ in what is rejected, and in how it thinks.
        self._rejections = lru_cache(1024)(lambda settings, turn: Rejections())
        self._answers = lru_cache(256)(lambda settings: Answers())

    async def complete(self, call: ModelCall) -> Completion:
        row, answers = self._rejections(call.settings, call.turn), self._answers(call.settings)
        started = time.monotonic()
        try:
            with row.place() as number, answers.open_call():
                received = await self._answer(call, row, number)
                is_only_reasoning = reading.is_only_reasoning(received.output)
                if not (is_only_reasoning or reading.is_cut_off(received.output)):
                    answers.saw_answer()
            if is_only_reasoning and not await answers.any_since(started):
                await self._check_reasoning(call, answers, row)
            weights = await call.check(received.began_at) if call.check else None
        except ModelError as error:
            # After a pause, the last reply is drawn again too.
            kept = not isinstance(error, ModelUnavailable)
            error.usage = call.usage + Usage(redrawn=max(0, call.draws - kept))
            raise
        finally:
            waiting(None)
        completion = self.read(call, received)
        completion.weights, completion.usage = weights, call.usage
        completion.usage.redrawn = call.draws - 1
        completion.usage.reasoning_only = int(is_only_reasoning)
        return completion

    async def _answer(self, call: ModelCall, row: Rejections, number: int) -> Received:
        """Try until there is a reply that is the model's own doing."""
        outage, refusals, is_last_try, was_empty = Streak(), 0, False, False
        while True:
            reply = await self._try(call, is_retry=bool(outage.count or refusals))
            # Not at the first refusal, which may be chance.
            if (
                isinstance(reply, ServerFault)
                and may_be_refusal(reply)
                and outage.count + refusals == 1
                and not call.draws
            ):
                reply = await self._try_without_parts(call, reply)
                if isinstance(reply, ServerFault) and call.has_images:
                    await self._check_takes_images(call, reply, row)
            if isinstance(reply, Received):
                if (
                    was_empty
                    or call.draws >= self.patience.draws
                    or not reading.may_be_lost(reply.output)
                ):
                    return reply
                was_empty = True
            elif reply.kind is Cause.TIMED_OUT or self._has_had_its_draws(call, reply):
                await self._fail_or_give_up(call, reply)
            elif reply.kind in TRIES:
                refusals += 1
                await self._after_refusal(call, reply, refusals, row, number)
            else:
                outage.add()
                is_last_try = await self._after_outage(call, reply, outage, is_last_try)

    async def _try(
        self, call: ModelCall, *, is_retry: bool = True, trying: Set[str] = frozenset()
    ) -> Received | ServerFault:
        reply = await self.sender.send(call, trying=trying, is_retry=is_retry)
        if isinstance(reply, ServerFault):
            return reply
        self._has_answered, self._down_until, self._streak = True, 0.0, Streak()
        if reply.output.finish:
            self._gives_reasons = True
        fault = reading.fault_in(reply.output, needs_reason=self._gives_reasons is not False)
        if fault is NO_REASON and await self._never_gives_reasons(call):
            return reply
        return fault or reply

    async def _try_without_parts(
        self, call: ModelCall, fault: ServerFault
    ) -> Received | ServerFault:
        """A server may refuse a part that the request can do without, in words that we do not
        know. Some refuse the very reasoning that others demand back."""
        optional = set(call.optional) - self.sender.dialect.left_out
        parts = parts_of(call) & (optional | {NATIVE} if fault.kind is Cause.REJECTED else optional)
        reply = await self._try(call, trying=parts) if parts else fault
        return reply if isinstance(reply, Received) else fault

    async def _after_refusal(
        self, call: ModelCall, fault: ServerFault, tries: int, row: Rejections, number: int
    ) -> None:
        """Returns if the call is to be tried again."""
        # With a status of 500, the context that is full may be one that all calls share.
        allowed = self.patience.least_tries if (fault.status or 0) >= 500 else TRIES[fault.kind]
        is_overflow = fault.kind is Cause.OVERFLOW and not call.first
        if not is_overflow:
            row.add(number, call.problem)
            if time.monotonic() < row.pausing_until:
                raise ModelUnavailable(row.reason)
        may_draw = call.draws < self.patience.draws
        if tries < allowed and may_draw:
            return await self._back_off(fault, tries)
        if is_overflow:
            raise ContextOverflow(self.describe(fault))

        patience, is_known = self.patience, fault.kind in _OF_THE_PROBLEM
        if not is_known or row.in_a_row(number) >= patience.several:
            if await self._refuses_all(call, fault, row):
                self._pause(
                    row, f"{self.describe(fault)} A trivial test call fails in the same way."
                )
            has_changed = call.left_out != self.sender.dialect.left_out & parts_of(call)
            if has_changed and tries == allowed and may_draw:
                return  # It was refused in a form that is no longer sent.
        if (problems := row.in_a_row(number)) >= (patience.many if is_known else patience.several):
            self._pause(
                row, f"{self.describe(fault)} That happened for {problems} problems in a row."
            )
        raise ModelError(self.describe(fault))

    async def _refuses_all(self, call: ModelCall, fault: ServerFault, row: Rejections) -> bool:
        """Asked before an attempt is failed, since a pause keeps the turns that are paid for."""
        refused_at = time.monotonic()
        async with self._probing:
            if time.monotonic() < row.pausing_until:
                raise ModelUnavailable(row.reason)
            if row.probed_at > refused_at:
                return False
            started = time.monotonic()
            answer = await self._probe(call, rejections.like(call, self.patience.probe))
            if isinstance(answer, ServerFault) and answer.kind in FOR_THE_OPERATOR:
                self._give_up(answer)
            if isinstance(answer, ServerFault) and answer.is_like(fault):
                return True
            row.probed_at = started
            return False

    async def _check_takes_images(
        self, call: ModelCall, fault: ServerFault, row: Rejections
    ) -> None:
        """Servers refuse pictures in many words, and some with a 500. A model that answers a
        trivial request, but not with a blank picture in it, takes none."""
        async with self._probing:
            if time.monotonic() < row.pausing_until:
                raise ModelUnavailable(row.reason)
            if row.takes_images:
                return
            timeout = self.patience.probe
            refusal = await self._probe(call, rejections.with_picture(call, timeout))
            row.takes_images = isinstance(refusal, Received)
            if not (isinstance(refusal, ServerFault) and refusal.is_like(fault)):
                return
            if isinstance(await self._probe(call, rejections.least(call, timeout)), Received):
                self._pause(
                    row, f"{self.describe(fault)} The model takes no pictures. {images.REFUSED}"
                )

    async def _never_gives_reasons(self, call: ModelCall) -> bool:
        """Tells a server that has no finish reasons from one that has lost this reply's."""
        async with self._probing:
            if self._gives_reasons is None:
                answer = await self._probe(call, rejections.least(call, self.patience.probe))
                self._gives_reasons = False if answer is NO_REASON else self._gives_reasons
        return self._gives_reasons is False

    async def _probe(self, call: ModelCall, probe: ModelCall) -> Received | ServerFault:
        """If it is refused, it is sent again without asking for usage, and then unstreamed."""
        reply = await self.sender.send(probe, at_once=True)
        for part in ("stream_options", "stream"):
            is_sent = part in probe.body and not {part, "stream"} & self.sender.dialect.left_out
            if isinstance(reply, ServerFault) and may_be_refusal(reply) and is_sent:
                again = await self.sender.send(probe, trying={part}, at_once=True)
                reply = again if isinstance(again, Received) else reply
        call.usage += probe.usage
        if isinstance(reply, ServerFault):
            return reply
        needs_reason = self._gives_reasons is not False
        return reading.fault_in(reply.output, needs_reason=needs_reason) or reply

    def _has_had_its_draws(self, call: ModelCall, fault: ServerFault) -> bool:
        return call.draws >= self.patience.draws and fault.kind not in TRIES

    async def _fail_or_give_up(self, call: ModelCall, fault: ServerFault) -> NoReturn:
        """For a call that may not be tried again."""
        if fault.kind is Cause.TIMED_OUT and call.draws:
            raise ModelError(self.describe(fault))
        self._streak.add()
        if not await self._answers_others(call):
            self._give_up(fault)
        raise ModelError(f"{self.describe(fault)} The model still answers other requests.")

    async def _after_outage(
        self, call: ModelCall, fault: ServerFault, own: Streak, is_last: bool
    ) -> bool:
        """Returns, if the call is to be tried again, whether that try is its last."""
        self._streak.add()
        if self._is_hopeless(fault):
            self._give_up(fault)
        spent = fault.kind is Cause.FORBIDDEN or self._is_spent(own, fault)
        if fault.kind in _MAYBE_THIS_REQUEST and (spent or self._is_spent(self._streak, fault)):
            if not await self._answers_others(call):
                self._give_up(fault)
            # It gets one more try first, since the server may have come back only just now.
            if is_last:
                raise ModelError(f"{self.describe(fault)} The model still answers other requests.")
            is_last = spent
        await self._back_off(fault, own.count)
        return is_last

    def _is_spent(self, streak: Streak, fault: ServerFault) -> bool:
        seconds = self.patience.errors
        if fault.kind is Cause.THROTTLED:
            seconds = self.patience.throttling
        elif fault.kind is Cause.UNREACHABLE and not self._has_answered:
            seconds = self.patience.first_contact
        return streak.has_lasted(self.patience.least_tries, seconds)

    def _is_hopeless(self, fault: ServerFault) -> bool:
        now, patience = time.monotonic(), self.patience
        if fault.kind in FOR_THE_OPERATOR or now < self._down_until:
            return True
        if (fault.retry_after or 0) > patience.retry_after:
            return True
        if fault.kind is Cause.THROTTLED:
            # While the server is at work on a long call of ours, this one only waits its turn.
            oldest = next(iter(self.sender.sent_at.values()), now)
            return now - oldest < patience.probe and self._is_spent(self._streak, fault)
        return fault.kind is Cause.UNREACHABLE and self._is_spent(self._streak, fault)

    async def _answers_others(self, call: ModelCall) -> bool:
        """Tells a server that is down, which pauses the run, from one request that it chokes on,
        which would otherwise pause the run again at every resume."""
        async with self._probing:
            if time.monotonic() < self._down_until:
                return False
            if not self._streak.count:  # an answer came during the wait
                return True
            answer = await self._probe(call, rejections.least(call, self.patience.probe))
            if isinstance(answer, ServerFault) and answer.kind not in TRIES:
                return False
            self._down_until, self._streak = 0.0, Streak()
            return True

    async def _check_reasoning(self, call: ModelCall, answers: Answers, row: Rejections) -> None:
        """Returns if a reply that holds only reasoning is the model's own doing."""
        answers.without.add(call.problem)
        async with self._probing:
            if time.monotonic() < row.pausing_until:
                raise ModelUnavailable(row.reason)
            most = self.patience.many if answers.last_at else self.patience.several
            if len(answers.without) < most:
                probe = await self._probe(call, rejections.like(call, self.patience.probe))
                if isinstance(probe, ServerFault) or reading.is_cut_off(probe.output):
                    can_answer = bool(answers.last_at)
                else:
                    can_answer = not reading.is_only_reasoning(probe.output)
                # The replies that came beside this one were counted while the probe was out.
                if can_answer and len(answers.without) < most:
                    return
            answers.without.clear()
            self._pause(row, self.describe(CHECK_THE_PARSER))

    def read(self, call: ModelCall, received: Received) -> Completion:
        output, redact = received.output, self._redact.reply
        completion = reading.complete(output, call, self.endpoint.api, redact)
        name = redact(received.model)[:300].encode(errors="replace").decode()
        completion.model = private.replied_name(name, self.endpoint.model) or None
        completion.seconds = received.seconds
        completion.notes = [*received.notes, *call.notes]
        completion.notes += [] if output.finish or output.refusal else [_NO_REASONS]
        return completion

    async def _back_off(self, fault: ServerFault, tries: int) -> None:
        # 429s come back at once, so a lower limit on calls in flight does not slow them. A call
        # that keeps getting them keeps its place while it waits, which holds the others back too.
        inside = fault.kind is Cause.THROTTLED and tries >= self.patience.least_tries
        wait = self.patience.wait_after(fault, self._streak.count if inside else tries)
        log.info("Calling %r again in %.1f s, after %s", self.name, wait, self._quote(fault))
        waiting(self.describe(fault))
        if inside:
            await self.sender.throttle.enter(at_once=True)
        try:
            async with self.sender.until_given_up():
                await asyncio.sleep(min(wait, self.patience.retry_after * 1.1))
        finally:
            if inside:
                self.sender.throttle.leave()

    def _pause(self, row: Rejections, reason: str) -> NoReturn:
        """Pause the runs that make such calls. Others on this model go on."""
        row.pausing_until, row.reason = time.monotonic() + self.patience.longest_wait, reason
        raise ModelUnavailable(reason)

    def _give_up(self, fault: ServerFault) -> NoReturn:
        """Pause every run on this model."""
        if time.monotonic() >= self._down_until:
            self._down_until = time.monotonic() + self.patience.longest_wait
            # The reason for the pause is stored, so only the operator's log has the host.
            log.warning("Calls to the model %r go to %s.", self.name, self.endpoint.host)
        self._streak = Streak()
        self.sender.give_up(trouble := self.describe(fault))
        raise ModelUnavailable(trouble)

    def describe(self, fault: ServerFault) -> str:
        problem = fault.kind.value
        if (fault.retry_after or 0) > self.patience.retry_after:
            problem = f"asks for a wait of {fault.retry_after:.0f} s"
        return f"The model {self.name!r} {problem} ({self._quote(fault)})."

    def _quote(self, fault: ServerFault) -> str:
        # Redacted before it is shortened, or half a key could be left.
        words = " ".join(self._redact.error(fault.detail).split())
        return words if len(words) <= 400 else f"{words[:400]}..."
