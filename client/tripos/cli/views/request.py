"""A request to a model, as `tripos run --dry-run` shows it."""

import json
from typing import Any

from tripos.cli.views.text import show
from tripos.models import RequestPreview

_TEXTS = ("system", "instructions", "messages", "input", "prompt")


def show_request(request: RequestPreview) -> None:
    """Texts are shown whole and unescaped, so that they can be held against a paper's."""
    show()
    show(f"The first problem's first request, to {request.path}:")
    settings = {name: value for name, value in request.body.items() if name not in _TEXTS}
    show(json.dumps(settings, ensure_ascii=False))
    for name in _TEXTS:
        value = request.body.get(name)
        if isinstance(value, list):
            for part in value:
                _show_text(part.get("role", name), _text(part))
        elif value is not None:
            _show_text(name, value)
    show("--- end")


def _show_text(title: str, text: str) -> None:
    show(f"--- {title}")
    show(text)


def _text(part: dict[str, Any]) -> str:
    if "image" in part.get("type", ""):
        return "[picture]"
    content = part.get("content", part.get("text", ""))
    return "".join(map(_text, content)) if isinstance(content, list) else str(content)
