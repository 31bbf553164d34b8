"""A run as a JSON log of Inspect AI, in version 2 of its format."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tripos.schema.attempts import Attempt
from tripos.schema.grade import Verdict
from tripos.schema.message import Message
from tripos.schema.metadata import OURS
from tripos.schema.summary import Summary
from tripos.schema.usage import Usage

Json = dict[str, Any]

_STOP_REASONS = {"truncated": "max_tokens", "context_overflow": "model_length"}
_CONFIG = ("temperature", "top_p", "max_tokens", "extra_body")


def pieces(
    summary: Summary, attempts: Iterable[Attempt], image_url: Callable[[str], str]
) -> Iterator[str]:
    """The samples come last, so that neither this nor a reader holds them all."""
    yield json.dumps(_header(summary)).removesuffix("}") + ', "samples": [\n'
    ended = (attempt for attempt in attempts if attempt.status in ("judged", "failed"))
    for at, attempt in enumerate(ended):
        yield ",\n" * bool(at) + json.dumps(_sample(summary, attempt, image_url))
    yield "\n]}\n"


def file_name(summary: Summary) -> str:
    """`inspect view` lists a JSON log only if its name starts with a time."""
    return f"{summary.created_at:%Y-%m-%dT%H-%M-%S}_{summary.name}_{summary.id}.json"


def _header(summary: Summary) -> Json:
    settings, counts = summary.settings, summary.counts
    config = settings.model_dump(mode="json", include=set(_CONFIG), exclude_none=True)
    about = summary.model_dump(mode="json", include={"name", "version", "settings", "warnings"})
    scored = counts.correct + counts.incorrect + counts.undecided
    low, high = summary.interval or (None, None)
    metrics = {"accuracy": summary.accuracy, "accuracy_low": low, "accuracy_high": high}
    score = {
        "name": settings.judge,
        "scorer": settings.judge,
        "scored_samples": scored,
        "metrics": {k: {"name": k, "value": v} for k, v in metrics.items() if v is not None},
    }
    return {
        "version": 2,
        "status": "success" if summary.status == "finished" else "cancelled",
        "eval": {
            "eval_id": summary.id,
            "run_id": summary.id,
            "task_id": summary.id,
            "created": summary.created_at.isoformat(),
            "task": summary.source or summary.name,
            "dataset": {"name": summary.source, "samples": summary.problems},
            "model": _model(summary),
            "model_generate_config": config,
            "solver": settings.solver,
            "tags": [f"{key}={value}" for key, value in settings.tags.items()],
            "config": {"epochs": counts.total // max(summary.problems, 1)},
            "metadata": {OURS: about},
        },
        "plan": {"name": "plan", "steps": [{"solver": settings.solver}], "config": config},
        "results": {"total_samples": counts.total, "completed_samples": scored, "scores": [score]},
        "stats": {
            "started_at": summary.created_at.isoformat(),
            "completed_at": summary.finished_at.isoformat() if summary.finished_at else "",
            "model_usage": {_model(summary): _usage(summary.usage)},
        },
    }


def _input(attempt: Attempt, image_url: Callable[[str], str]) -> str | list[Json]:
    """The text keeps its marks, such as `<image1>`, so that the problem reads back as it was."""
    if not attempt.images:
        return attempt.problem
    pictures = [{"type": "image", "image": image_url(each)} for each in attempt.images]
    return [{"role": "user", "content": [*pictures, {"type": "text", "text": attempt.problem}]}]


def _sample(summary: Summary, attempt: Attempt, image_url: Callable[[str], str]) -> Json:
    model, usage = _model(summary), _usage(attempt.usage)
    key = attempt.answer_key.model_dump(mode="json", exclude_defaults=True)
    labels = attempt.model_dump(include={"subject", "level"}, exclude_none=True)
    sample: Json = {
        "id": attempt.problem_id,
        "epoch": attempt.repeat + 1,
        "input": _input(attempt, image_url),
        "target": attempt.answer_key.any_of or attempt.answer,
        "messages": list(_messages(attempt.messages)),
        "output": {"model": model, "choices": [], "usage": usage},
        "metadata": {**attempt.metadata, **labels, OURS: {"answer_key": key}},
        "model_usage": {model: usage},
        "total_time": attempt.usage.seconds,
    }
    if attempt.response is not None:
        reply = {"role": "assistant", "content": attempt.response}
        choice = {"message": reply, "stop_reason": _STOP_REASONS.get(attempt.ending or "", "stop")}
        sample["output"] |= {"choices": [choice], "completion": attempt.response}
        sample["messages"] = sample["messages"] or [
            {"role": "user", "content": attempt.problem},
            reply,
        ]
    if attempt.status == "failed":
        why = attempt.error or "The attempt failed."
        return sample | {"error": {"message": why, "traceback": "", "traceback_ansi": ""}}
    # An undecided attempt counts as 0 in our accuracy, so it must in Inspect's mean too.
    grade = attempt.model_dump(mode="json", include=set(Verdict.model_fields) - {"id"})
    grade |= {"reason": attempt.reason or "", "reference": attempt.answer}
    score = {
        "value": attempt.score or 0.0,
        "answer": attempt.extracted,
        "explanation": attempt.reason,
        "metadata": {OURS: grade},
    }
    return sample | {"scores": {summary.settings.judge: score}}


def _messages(messages: Iterable[Message]) -> Iterator[Json]:
    unanswered: list[dict[str, str]] = []
    for message in messages:
        entry: Json = {"role": "user", "content": message.content}
        if message.role == "assistant":
            unanswered = message.tool_calls or []
            entry |= {"role": "assistant", "tool_calls": list(map(_tool_call, unanswered)) or None}
            if message.reasoning:
                thought = {"type": "reasoning", "reasoning": message.reasoning}
                entry["content"] = [thought, {"type": "text", "text": message.content}]
        elif message.role == "tool" and unanswered:
            call = unanswered.pop(0)
            entry |= {"role": "tool", "tool_call_id": call["id"], "function": call["name"]}
        elif message.role == "system":
            entry["role"] = "system"
        yield entry


def _tool_call(call: dict[str, str]) -> Json:
    """Inspect takes only an object as the arguments, and a model may write anything."""
    try:
        arguments = json.loads(call["arguments"])
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        arguments = {"arguments": call["arguments"]}
    return {"id": call["id"], "function": call["name"], "arguments": arguments}


def _usage(usage: Usage) -> Json:
    """Inspect's input tokens leave out those that were read from a cache."""
    return {
        "input_tokens": usage.prompt_tokens - usage.cached_tokens,
        "input_tokens_cache_read": usage.cached_tokens,
        "output_tokens": usage.completion_tokens,
        "reasoning_tokens": usage.reasoning_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "total_cost": usage.cost,
    }


def _model(summary: Summary) -> str:
    return summary.settings.model or summary.settings.solver
