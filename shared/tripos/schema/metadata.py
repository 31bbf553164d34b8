"""The keys of a row's metadata that Tripos itself writes and reads."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from tripos.schema.usage import Usage

HARNESS = "harness"
"""The program whose log the row came from."""
VERDICT = "harness_verdict"
"""What that program made of the response: `correct` or `incorrect`."""
MODEL = "model"
FINISH_REASON = "finish_reason"
PAST_THINKING = "past_thinking"
"""The response was cut off, but its thinking had come apart from it."""
ERROR = "harness_error"
"""Why that program got no response, in which case the attempt is `failed`."""
USAGE = "harness_usage"
"""What the response cost, as the fields of a `Usage`."""
HUMAN_SCORE = "human_score"
"""How people rated the response, from 0 to 1."""
CLUSTER = "cluster"
"""Problems that share it, such as translations of one problem, count as one in an interval."""
IMAGES_LEFT_OUT = "images_left_out"
"""How many pictures the problem has that were not loaded."""
REPEATS = "_repeats"
"""In a problem's metadata, a list with what differs from one of its repeats to the next."""
GRADE = "harness_grade"
"""From a log that Tripos exported: the fields of a `Verdict`, and the `reference` that it had."""
OURS = "tripos"
"""Where an exported log keeps what its own format has no place for."""

_TOKEN_LIMIT = ("length", "max_tokens", "model_length", "max_output_tokens", "MAX_TOKENS")
# A provider's filter or fault ended the reply. Anthropic's `refusal` is its classifier's doing.
_NOT_THE_MODELS = (
    *("content_filter", "refusal", "error", "abort"),
    *("SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST"),
)


def of_problem(repeats: Sequence[dict[str, Any]]) -> dict[str, Any]:
    first, *others = repeats
    shared = {k: v for k, v in first.items() if all(k in r and r[k] == v for r in others)}
    own = [{key: value for key, value in each.items() if key not in shared} for each in repeats]
    return {**shared, REPEATS: own} if any(own) else shared


def of_repeat(metadata: Mapping[str, Any], repeat: int) -> dict[str, Any]:
    """One attempt's share of its problem's metadata. Repeats count from 0."""
    own = metadata.get(REPEATS)
    if not isinstance(own, list) or not all(isinstance(each, dict) for each in own):
        return dict(metadata)
    shared = {key: value for key, value in metadata.items() if key != REPEATS}
    return shared | (own[repeat] if repeat < len(own) else {})


def is_cut_off(metadata: Mapping[str, Any]) -> bool:
    """Whether a recorded response is said to have ended at the token limit."""
    return metadata.get(FINISH_REASON, metadata.get("stop_reason")) in _TOKEN_LIMIT


def failure(metadata: Mapping[str, Any]) -> str | None:
    """Why a recorded response is not the model's own doing, if it is not."""
    if cause := metadata.get(ERROR):
        return str(cause)[:1000]
    ended = metadata.get(FINISH_REASON, metadata.get("stop_reason"))
    return f"the provider ended the reply with `{ended}`" if ended in _NOT_THE_MODELS else None


def is_past_thinking(metadata: Mapping[str, Any]) -> bool:
    """A column named `reasoning` shows nothing, since it may be the data set's own solution."""
    told = str(metadata.get(PAST_THINKING)).lower() == "true"
    return told or bool(metadata.get("reasoning_content"))


def error_of(metadata: Mapping[str, Any], repeat: int) -> str | None:
    return failure(of_repeat(metadata, repeat))


def usage_of(metadata: Mapping[str, Any]) -> dict[str, Any] | None:
    """From one attempt's share of the metadata. A user's own column may hold anything."""
    try:
        return Usage.model_validate(metadata[USAGE]).model_dump(exclude_defaults=True)
    except (KeyError, ValidationError):
        return None


def rating_of(metadata: Mapping[str, Any]) -> float | None:
    """From one attempt's share of the metadata."""
    rating = metadata.get(HUMAN_SCORE)
    return float(rating) if isinstance(rating, int | float) and 0 <= rating <= 1 else None
