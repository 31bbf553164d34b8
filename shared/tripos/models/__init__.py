"""Calling models: where they are served, and what to do when a call goes wrong."""

from tripos.models.addresses import Endpoint
from tripos.models.call import RequestPreview, preview
from tripos.models.client import Models
from tripos.models.completion import Completion
from tripos.models.endpoints import Endpoints, is_local
from tripos.models.errors import ContextOverflow, ModelError, ModelUnavailable, WaitsForBatch
from tripos.models.patience import Patience

__all__ = [
    "Completion",
    "ContextOverflow",
    "Endpoint",
    "Endpoints",
    "ModelError",
    "ModelUnavailable",
    "Models",
    "Patience",
    "RequestPreview",
    "WaitsForBatch",
    "is_local",
    "preview",
]
