"""The Jinja environment."""

import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tripos.api.pages import charts, forms, prose, transcript, wording
from tripos.schema.message import problem_parts

_HERE = Path(__file__).parent


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # Folding constants takes a fifth of the time to compile.
    )
    filters = (
        *(prose.prose, prose.preview, prose.answer, prose.boxes, prose.code, prose.clip),
        *(wording.percent, wording.span, wording.points, wording.number, wording.plural),
        *(wording.money, wording.duration, wording.moment, wording.ago, wording.setting),
        *(prose.reason, transcript.turns),
    )
    jinja.filters.update({function.__name__: function for function in filters})
    jinja.globals.update(
        SHOWN_CHARS=prose.SHOWN_CHARS,
        asset=_asset,
        charts=charts,
        problem_parts=problem_parts,
        forms=forms,
        LOSSES=wording.LOSSES,
        DECIDERS=wording.DECIDERS,
    )
    return jinja


@cache
def _asset(name: str) -> str:
    """The address changes with the file, so a browser never pairs a new page with an old script."""
    digest = hashlib.sha256((_HERE / "static" / name).read_bytes()).hexdigest()
    return f"/static/{name}?v={digest[:8]}"
