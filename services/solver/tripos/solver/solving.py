"""One job, from its problem to its outcome."""

import inspect
import logging
import os
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from tripos.models import ContextOverflow, ModelError, ModelUnavailable
from tripos.sandbox.base import SandboxError
from tripos.schema import limits
from tripos.schema.image import Image, as_content
from tripos.schema.jobs import Blocked, Failed, Outcome, Provenance, Solved, SolveJob
from tripos.schema.message import Ending, Message
from tripos.solver import served
from tripos.solver.calls import Calls, Endless, TurnCap
from tripos.solver.chat import Chat
from tripos.solver.pictures import Pictures
from tripos.solver.strategy import Strategy
from tripos.solver.transcript import Transcript

log = logging.getLogger(__name__)

_ENDINGS: dict[str | None, Ending] = {"length": "truncated", "content_filter": "refused"}
_PICTURES_UNUSED = (
    "The solver {!r} finished without the problem's pictures. Pass `chat.images` on to its agent, "
    "or give --no-images (`no_images`) to run without pictures on purpose."
)


async def solve(
    strategy: Strategy,
    job: SolveJob,
    images: Sequence[Image],
    calls: Calls,
    provenance: Provenance,
    redact: Callable[[str], str],
) -> Outcome:
    started, pictures = time.monotonic(), Pictures(job.problem, images)
    transcript = Transcript(pictures)
    chat = Chat(job, strategy.prompts, calls, transcript, pictures, provenance.notes)
    response, raised = None, None
    try:
        try:
            response = await _run(strategy, chat, calls, transcript, pictures)
        except (Exception, SystemExit) as error:
            raised = error
        await calls.settle()
        cause = calls.stopped_by or raised
    finally:
        await calls.close()
    transcript.add_outputs()
    usage = calls.usage.model_copy(update={"seconds": round(time.monotonic() - started, 3)})

    if isinstance(cause, ModelUnavailable):
        return Blocked(reason=str(cause), usage=usage)
    if cause and not isinstance(cause, TurnCap | ContextOverflow):
        return Failed(
            error=redact(_explain(cause, job)),
            messages=transcript.messages,
            usage=usage,
            resumable=isinstance(cause, ModelError | SandboxError),
        )
    for ended in filter(None, (cause, raised)):
        ended.__traceback__ = None  # Its frames would keep the chat until garbage is collected.
    if not pictures.were_used:
        return Blocked(reason=_PICTURES_UNUSED.format(job.solver), usage=usage)

    replies = transcript.replies
    notes = [*provenance.notes, *(note for reply in replies for note in reply.notes)]
    provenance.notes = list(dict.fromkeys(notes))
    if replies and replies[-1].model:
        provenance.versions["model"] = replies[-1].model
    if provenance.served:
        provenance.served.replied = served.replied(replies, job.model)
    if response is None:
        response = transcript.response()
    return Solved(
        response=response[-limits.MAX_RESPONSE_CHARS :],
        messages=transcript.messages,
        ending=_ending(cause, transcript.finish_reason(response)),
        usage=usage,
        provenance=provenance,
        images=pictures.made,
    )


async def _run(
    strategy: Strategy, chat: Chat, calls: Calls, transcript: Transcript, pictures: Pictures
) -> str | None:
    result = strategy.solve(chat)
    if inspect.isawaitable(result):
        result = await result
    if result is None or isinstance(result, str):
        return result
    if not hasattr(result, "run_stream"):
        raise TypeError(f"it gave a {type(result).__name__}, not text, None or an AutoGen team")
    try:
        await _run_team(result, chat.problem, calls, transcript, pictures)
    except Exception:
        if not calls.stopped_by:
            raise
    # The last word in a team is often a critic's "Approved".
    return transcript.response(prefer_boxed=True)


async def _run_team(
    team: Any, problem: str, calls: Calls, transcript: Transcript, pictures: Pictures
) -> None:
    from tripos.solver.agents import run_team  # AutoGen takes half a second to import.

    made, silent_turns = calls.made, 0

    def heard(speaker: str, text: str | None) -> None:
        nonlocal made, silent_turns
        if text is not None:
            transcript.attribute(text, speaker)
        # Agents that never call the run's model would otherwise have no cap.
        silent_turns = silent_turns + 1 if made == calls.made else 0
        made = calls.made
        if silent_turns > 2 * (calls.most + 1):
            calls.run_out()

    transcript.add(Message(role="user", parts=pictures.parts(as_content(pictures.placed(problem)))))
    pictures.were_used = True
    await run_team(team, pictures.placed(problem) if pictures.images else problem, heard)


def _ending(cause: BaseException | None, finish_reason: str | None) -> Ending:
    if cause:
        return "context_overflow" if isinstance(cause, ContextOverflow) else "turn_cap"
    return _ENDINGS.get(finish_reason, "answered")


def _explain(cause: BaseException, job: SolveJob) -> str:
    if isinstance(cause, ModelError | Endless):
        return str(cause)
    if isinstance(cause, SandboxError):
        return f"The sandbox failed: {cause}"
    ids = {"run": job.ticket.run, "attempt": next(iter(job.ticket.attempts), None)}
    log.info("The solver %r raised", job.solver, exc_info=cause, extra=ids)
    frame = traceback.extract_tb(cause.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}, line {frame.lineno}"
    return f"The solver {job.solver!r} raised {type(cause).__name__}: {cause} ({place})"
