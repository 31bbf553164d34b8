from dataclasses import replace

from tripos.models import Endpoints, Models, Patience
from tripos.runtime.settings import Settings

KEY = "sk-test-0123456789abcdefghij"
QUICK = Patience(first_wait=0.002, longest_wait=0.01, errors=0, first_contact=0, throttling=0)


def models_at(server, *, broker=None, settings=None, api=None, stream=None, **patience):
    endpoints = Endpoints((), {"OPENAI_API_KEY": KEY}, server.url, api=api, stream=stream)
    return Models(
        endpoints, settings or Settings(concurrency=500), broker, replace(QUICK, **patience)
    )


def asking(text="2 + 3?"):
    return [{"role": "user", "content": text}]


async def call(server, messages=None, *, api=None, stream=None, **options):
    async with models_at(server, api=api, stream=stream) as models:
        return await models.complete("m", messages or asking(), **options)
