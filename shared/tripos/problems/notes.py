"""The keys of a row's metadata that the readers write."""

from collections.abc import Mapping
from typing import Any

from tripos.schema.metadata import ERROR, FINISH_REASON

HUMAN_SCORE = "human_score"
"""How people rated the response, from 0 to 1."""
CLUSTER = "cluster"
"""Problems that share it, such as translations of one problem, count as one in an interval."""
IMAGES_LEFT_OUT = "images_left_out"
"""How many of the problem's pictures were not loaded."""

# A provider's filter or fault ended the reply. Anthropic's `refusal` is its classifier's doing.
_NOT_THE_MODELS = (
    *("content_filter", "refusal", "error", "abort"),
    *("SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST"),
)


def failure(metadata: Mapping[str, Any]) -> str | None:
    """Why a recorded response is not the model's own doing, if it is not."""
    if cause := metadata.get(ERROR):
        return str(cause)[:1000]
    ended = metadata.get(FINISH_REASON, metadata.get("stop_reason"))
    return f"the provider ended the reply with `{ended}`" if ended in _NOT_THE_MODELS else None
