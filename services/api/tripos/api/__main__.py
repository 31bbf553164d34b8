"""`python -m tripos.api`: the API alone, on Redis, as its image runs it."""

import argparse
import asyncio
import sys

import uvicorn

from tripos.api.app import create_app
from tripos.api.pages import site
from tripos.broker import open_broker
from tripos.runtime import logs, open_files
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError, TriposError


async def serve(settings: Settings, host: str, port: int) -> None:
    if settings.redis_url is None:
        raise InputError(
            "To run the API without workers of its own, set TRIPOS_REDIS_URL. To run it without "
            "Redis, use `tripos serve`."
        )
    async with open_broker(settings) as broker:
        app = create_app(settings, broker, host=host)
        site.prepare()
        # An event stream does not end by itself, so shutting down waits only briefly.
        config = uvicorn.Config(
            app, host, port, log_config=None, access_log=False, timeout_graceful_shutdown=3
        )
        await uvicorn.Server(config).serve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    arguments = parser.parse_args()
    settings = Settings()
    logs.configure(settings)
    open_files.raise_limit()
    try:
        asyncio.run(serve(settings, arguments.host, arguments.port))
    except TriposError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


if __name__ == "__main__":
    main()
