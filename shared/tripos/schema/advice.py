"""Settings of a run that are allowed, but seldom do what was meant."""

from collections.abc import Iterator

from tripos.schema.errors import InputError
from tripos.schema.settings import RunSettings


def about(settings: RunSettings) -> Iterator[str]:
    for name, prompt in settings.prompts.items():
        if "{problem}" in prompt:
            yield (
                f"The {name} prompt holds {{problem}}, which is sent as it is. To put the problem "
                "inside a text, give that text as --template."
            )
    if _shares_a_seed(settings):
        yield (
            "Every repeat was sent the one seed in --extra-body, so the repeats may be copies of "
            "each other."
        )


def check(settings: RunSettings) -> None:
    """Refuse what would give a wrong figure. A stored run may still have such settings."""
    if _shares_a_seed(settings):
        raise InputError(
            "Every repeat would be sent the one seed in --extra-body, and so be a copy of the "
            "first. Give the seed as --sampling-seed (`sampling_seed`), which gives each repeat "
            "its own seed."
        )


def _shares_a_seed(settings: RunSettings) -> bool:
    seeded = "seed" in (settings.extra_body or {}) and settings.sampling_seed is None
    return seeded and settings.repeat > 1 and not settings.is_recorded
