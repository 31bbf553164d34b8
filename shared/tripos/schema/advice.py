"""Settings of a run that are allowed, but seldom do what was meant."""

from collections.abc import Iterator

from tripos.schema.settings import RunSettings


def about(settings: RunSettings) -> Iterator[str]:
    for name, prompt in settings.prompts.items():
        if "{problem}" in prompt:
            yield (
                f"The {name} prompt holds {{problem}}, which is sent as it is. To put the problem "
                "inside a text, give that text as --template."
            )
    if settings.repeat > 1 and "seed" in (settings.extra_body or {}):
        yield (
            "Every repeat is sent the one seed in --extra-body, so the repeats may be copies of "
            "each other. --sampling-seed gives each its own."
        )
