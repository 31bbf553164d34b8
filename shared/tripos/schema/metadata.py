"""The keys of a row's metadata that Tripos itself writes and reads."""

from collections.abc import Mapping, Sequence
from typing import Any

HARNESS = "harness"
"""The program whose log the row came from."""
VERDICT = "harness_verdict"
"""What that program made of the response: `correct` or `incorrect`."""
MODEL = "model"
FINISH_REASON = "finish_reason"
REPEATS = "_repeats"
"""In a problem's metadata, a list with what differs from one of its repeats to the next."""

_TOKEN_LIMIT = ("length", "max_tokens", "model_length", "max_output_tokens", "MAX_TOKENS")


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
