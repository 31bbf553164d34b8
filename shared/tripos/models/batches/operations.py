"""A worker's part in a batch: it alone has the address and the key."""

import asyncio
from contextlib import aclosing, suppress

from tripos.models import reading
from tripos.models.batches.apis import AnthropicBatches, BatchApi, Line, OpenAiBatches
from tripos.models.faults import Cause, RequestFailed, ServerFault, diagnose
from tripos.models.providers import PROVIDERS
from tripos.models.providers.base import MALFORMED, Provider
from tripos.models.route import Route
from tripos.schema.batches import BatchReport, BatchResult
from tripos.schema.blobs import pack_any, unpack
from tripos.schema.jobs import BatchJob

_PAGE_BYTES = 32 * 2**20
"""Of results, compressed, in one report."""
_CLOCKS_DIFFER_BY = 900
_PASSING = (Cause.BROKEN, Cause.UNREACHABLE, Cause.THROTTLED)
_NO_BATCHES = " If this server has no batch API, go on without --batch."


async def perform(job: BatchJob, route: Route) -> BatchReport:
    provider = PROVIDERS[route.endpoint.api]
    kind = AnthropicBatches if provider.sdk == "anthropic" else OpenAiBatches
    api = kind(await route.sender.connection(), provider.path)
    was_refused = False
    try:
        return await _perform(job, route, api, provider)
    except RequestFailed as failure:
        fault, was_refused = failure.fault, failure.was_refused
    except TimeoutError:
        fault = ServerFault(Cause.BROKEN, "its batch API did not answer in time")
    except MALFORMED as error:
        fault = ServerFault(Cause.BROKEN, f"not a reply of its batch API: {error!r}")
    is_unknown = job.action == "submit" and fault.kind is Cause.NOT_FOUND
    return BatchReport(
        state="unsure" if job.action == "submit" and not was_refused else None,
        trouble=route.describe(fault) + _NO_BATCHES * is_unknown,
        is_passing=fault.kind in _PASSING,
        is_too_large=job.action == "submit" and fault.status == 413,
        is_gone=job.action != "submit" and fault.status == 404,
    )


async def _perform(job: BatchJob, route: Route, api: BatchApi, provider: Provider) -> BatchReport:
    if job.action == "submit":
        return await _submit(job, route, api)
    if job.action == "find":
        return await _find(job, api)
    if job.action == "collect":
        return await _collect(job, api, provider)
    if job.action == "remove":
        await api.remove(job.provider_id)
        return BatchReport(state="removed")
    state = await api.state(job.provider_id)
    if job.action == "cancel" and not (state.has_ended or state.was_cancelled):
        try:
            await api.cancel(job.provider_id)
        except RequestFailed as failure:
            # One that is being finalized can no longer be cancelled, and ends soon by itself.
            if failure.fault.status not in (400, 409):
                raise
    if state.errors:
        codes = {error.get("code") for error in state.errors}
        return BatchReport(
            state="collected",
            trouble=route.describe(diagnose(400, {}, {"errors": state.errors})),
            is_too_large="token_limit_exceeded" in codes,
        )
    return BatchReport(
        state="ended" if state.has_ended else "open", was_cancelled=state.was_cancelled
    )


async def _submit(job: BatchJob, route: Route, api: BatchApi) -> BatchReport:
    if job.ticket.job != job.first_ticket:
        return BatchReport(state="unsure")  # Another worker had this job, and may have done it.
    if not route.endpoint.batch:
        return BatchReport(state="removed", is_direct=True)
    bodies = await asyncio.to_thread(
        lambda: {f"{job.batch}-{id}": unpack(body) for id, body in job.bodies.items()}
    )
    return BatchReport(state="open", provider_id=await api.submit(job.batch, bodies))


async def _find(job: BatchJob, api: BatchApi) -> BatchReport:
    since = job.sent_at - _CLOCKS_DIFFER_BY
    if found := await api.find(job.batch, job.size, since, job.others):
        return BatchReport(state="open", provider_id=found)
    if found is None or not job.may_give_up:
        return BatchReport(state="unsure")
    if isinstance(api, OpenAiBatches):
        with suppress(RequestFailed):
            await api.remove_upload(job.batch, since)
    return BatchReport(state="new")


async def _collect(job: BatchJob, api: BatchApi, provider: Provider) -> BatchReport:
    """As many of the wanted results as one report holds."""
    steps: dict[int, bytes] = {}
    doubtful: dict[int, BatchResult] = {}
    size, wanted = 0, {f"{job.batch}-{id}": id for id in job.wanted}
    async with aclosing(api.lines(job.provider_id)) as lines:
        async for line in lines:
            if (id := wanted.pop(line.custom_id, None)) is None:
                continue
            key, sent = job.wanted[id]
            result = BatchResult(
                batch_key=key, id=line.custom_id, sent=sent, status=line.status, body=line.body
            )
            if not _is_answer(line, provider):
                doubtful[id] = result
                continue
            result.others_were_answered = True
            steps[id] = pack_any(result.model_dump())
            if (size := size + len(steps[id])) > _PAGE_BYTES:
                break
            await asyncio.sleep(0)
    has_answers = bool(steps) or job.has_answers
    for id, result in doubtful.items():
        result.others_were_answered = has_answers
        steps[id] = pack_any(result.model_dump())
    state = "ended" if size > _PAGE_BYTES else "collected"
    return BatchReport(state=state, steps=steps, has_answers=has_answers)


def _is_answer(line: Line, provider: Provider) -> bool:
    reply = reading.answer_in(provider, line.body, {}, {}, bytearray())
    if line.status != 200 or isinstance(reply, ServerFault):
        return False
    output = reply.output
    return not (reading.fault_in(output, needs_reason=True) or reading.is_only_reasoning(output))
