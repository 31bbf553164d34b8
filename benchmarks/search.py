"""How quickly a run of 50,000 attempts of 20,000 characters is searched, beside `grep`.

python -m benchmarks.search [RESPONSES] [--attempts N] [--characters N] [--database URL]

RESPONSES is JSON Lines with `problem`, `answer` and `responses`. Each attempt's response is put
together from these at random. Each time with the index is the best of three, over HTTP.
"""

import argparse
import json
import os
import random
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import httpx

from benchmarks.processes import program, timed
from tests.support.servers import free_port, until
from tripos.api.db.database import Database
from tripos.api.runs import batches, search_index
from tripos.api.runs.reader import Store
from tripos.api.runs.submit import submit
from tripos.client import Client
from tripos.runtime.settings import Settings
from tripos.schema.folders import DATABASE
from tripos.schema.requests import RunRequest
from tripos.schema.status import Status

_RARE = "A lone pangolin."
_PHRASES = {
    "in one response": _RARE.upper(),
    "in most": "the",
    "of common words": "so the sum of the terms is",
    "of two characters": "42",
    "not ASCII, in none": "pängolin",
}
_RUN = {"name": "large", "solver": "recorded", "judge": "exact"}


def made_up() -> list[dict[str, Any]]:
    def response(n: int, repeat: int) -> str:
        steps = (rf"Then the term is \( {n * k + repeat} \cdot x^{{{k}}} \)." for k in range(32))
        return " ".join(steps) + rf" So it is \boxed{{{n + (n * repeat % 5 == 1)}}}."

    return [
        {"problem": f"Find {n}.", "answer": n, "responses": [response(n, r) for r in range(8)]}
        for n in range(100)
    ]


def enlarged(rows: list[dict[str, Any]], attempts: int, characters: int) -> list[dict[str, Any]]:
    pool, chance = [text for row in rows for text in row["responses"]], random.Random(0)

    def response(ending: str) -> str:
        while len(ending) < characters:
            ending = f"{chance.choice(pool)}\n{ending}"
        return ending[-characters:]

    problems = []
    for n, row in enumerate(cycle(rows)):
        responses = [response(text) for text in row["responses"][:attempts]]
        problem = f"{row['problem']} ({n})"
        problems.append({"problem": problem, "answer": row["answer"], "responses": responses})
        if not (attempts := attempts - len(responses)):
            responses[-1] = f"A **lone**\npangolin. {responses[-1]}"
            break
    return problems


def store(settings: Settings, problems: list[dict[str, Any]]) -> None:
    """Straight into the database, since so many responses are too large for one request."""
    request = RunRequest.model_validate({"problems": problems, **_RUN})
    batch = batches.prepare(request, settings, Status(workers=[], queues={}), print)
    with closing(Store(settings, shared=False)) as stored, stored.write() as db:
        submit(db, batch, None, stored.owner, settings.home)
        stored.owner.leave(db)


def wait_for_index(settings: Settings, run: str, attempts: int) -> None:
    with closing(Database(settings)) as database:
        while True:
            with database.read() as db:
                if len(search_index.indexed(db, run)) == attempts:
                    return
            time.sleep(1)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def served(home: str, database: str) -> Iterator[str]:
    port = str(free_port())
    env = {name: value for name, value in os.environ.items() if not name.startswith("TRIPOS_")}
    env |= {"TRIPOS_HOME": home, "TRIPOS_LOG_LEVEL": "error", "TRIPOS_DATABASE_URL": database}
    command = [program("tripos"), "serve", "--port", port, "--sandbox", "none"]
    with subprocess.Popen(command, env=env, cwd=home) as server:
        try:
            until(lambda: _listens(int(port)) or server.poll() is not None)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("responses", nargs="?", type=Path)
    parser.add_argument("--attempts", type=int, default=50_000)
    parser.add_argument("--characters", type=int, default=20_000)
    parser.add_argument("--database", default="", help="An empty Postgres database.")
    arguments = parser.parse_args()
    file = arguments.responses
    rows = [json.loads(line) for line in file.read_bytes().splitlines()] if file else made_up()
    problems = enlarged(rows, arguments.attempts, arguments.characters)
    size = sum(len(response) for each in problems for response in each["responses"])
    print(f"{arguments.attempts:,} responses of {size / arguments.attempts:,.0f} characters")

    with (
        tempfile.TemporaryDirectory() as home,
        served(home, arguments.database) as url,
        Client(url) as client,
    ):
        settings = Settings(home=Path(home), database_url=arguments.database or None)
        store(settings, problems)
        run = client.wait(client.resume("large").id)
        with (export := Path(home, "attempts.jsonl")).open("wb") as out:
            out.writelines(client.export("large", transcripts=False))
        peer = min(timed(["grep", "-ciF", "pangolin", export]).seconds for _ in range(3))
        print(f"grep -i on the export: {peer:.2f} s")

        stored, began = Path(home, DATABASE), time.monotonic()
        before = 0 if arguments.database else stored.stat().st_size
        httpx.get(f"{url}/v1/runs/large/attempts", params={"search": _RARE}, timeout=600)
        print(f"The first search, with no index yet: {time.monotonic() - began:.2f} s")
        wait_for_index(settings, run.id, arguments.attempts)
        print(f"The index is complete after {time.monotonic() - began:.0f} s")
        if before:
            print(f"It takes {(stored.stat().st_size - before) / size:.1f} bytes a character")

        def best(path: str, **params: str) -> tuple[float, httpx.Response]:
            replies = [httpx.get(url + path, params=params, timeout=600) for _ in range(3)]
            seconds = min(reply.raise_for_status().elapsed.total_seconds() for reply in replies)
            return seconds, replies[0]

        for name, phrase in _PHRASES.items():
            seconds, reply = best("/v1/runs/large/attempts", search=phrase)
            page, _ = best("/runs/large", search=phrase)
            print(
                f"A phrase {name}: {reply.json()['total']:,} found in {seconds:.2f} s "
                f"({seconds / peer:.1f} times grep's); the run's page in {page:.2f} s"
            )
        for path in ("problems?sort=hardest", "problem?id=1", "review", "tokens"):
            route, _, query = path.partition("?")
            seconds, _ = best(f"/runs/large/{route}", **httpx.QueryParams(query))
            print(f"The page {path}: {seconds:.2f} s")


if __name__ == "__main__":
    main()
