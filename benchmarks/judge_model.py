"""A judge model on the rows of a labelled file that the rules leave undecided.

    python -m benchmarks.judge_model FILE... -m MODEL [--rows N] [--judge cascade llm]

FILE is as for `benchmarks.judge`. The model is found as `tripos grade` finds it. `llm` asks the
wide question of the same rows, for comparison.
"""

import argparse
import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.judge import Row, read
from tripos.broker.memory import MemoryBroker
from tripos.judge import grade
from tripos.judge.worker import open_judge
from tripos.models import Endpoints
from tripos.runtime.settings import Settings
from tripos.schema.jobs import Judged, JudgeJob, Ticket
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging, Sampling
from tripos.schema.usage import Usage


def item_of(row: Row) -> GradeItem:
    return GradeItem(problem=row.get("problem"), answer=row["answer"], response=row["response"])


def undecided(rows: list[Row], count: int, longest: int, seed: int) -> list[Row]:
    """A random sample, with as many right responses as wrong ones while both last."""
    by_label: dict[bool, list[Row]] = {True: [], False: []}
    for row in random.Random(seed).sample(rows, len(rows)):
        item = item_of(row)
        fits = len(f"{item.problem}{item.answer}{item.response}") <= longest
        if fits and grade(item.response, item.reference, item.problem).verdict == "undecided":
            by_label[bool(row["correct"])].append(row)
    ranked = [(rank, row) for found in by_label.values() for rank, row in enumerate(found)]
    return [row for _, row in sorted(ranked, key=lambda pair: pair[0])[:count]]


@asynccontextmanager
async def judge_worker(judging: Judging) -> AsyncIterator[Callable[..., Awaitable[Judged]]]:
    """Gives a function that does one job. A model is asked whatever its controls would show."""
    settings = Settings()
    slots = asyncio.Semaphore(settings.concurrency)

    async def do(*items: GradeItem, **fields: object) -> Judged:
        job = JudgeJob(ticket=Ticket(job="benchmark"), items=list(items), judging=judging)
        async with slots:
            outcome = await handle(job.model_copy(update=fields))
        if not isinstance(outcome, Judged):
            raise SystemExit(f"The judge model cannot be used: {outcome!r}")
        return outcome

    async with open_judge(settings, MemoryBroker(), Endpoints.load()) as (_, handle):
        yield do


async def measure(rows: list[Row], judging: Judging, *, controls: bool) -> None:
    async with judge_worker(judging) as do:
        started = time.perf_counter()
        outcomes = await asyncio.gather(*(do(item_of(row)) for row in rows))
        judged = [outcome.judgements[0] for outcome in outcomes]
        pairs = zip(rows, judged, strict=True)
        tally = Counter((bool(row["correct"]), each.verdict.verdict) for row, each in pairs)
        print(f"\n{judging.judge:16}accepted  rejected  undecided")
        for label, title in ((True, "right responses"), (False, "wrong responses")):
            counts = (tally[label, verdict] for verdict in ("correct", "incorrect", "undecided"))
            print(title, "{:8}  {:8}  {:9}".format(*counts))
        reasons = (j.verdict.reason for j in judged if j.verdict.verdict == "undecided")
        unread = sum("no clear verdict" in reason for reason in reasons)
        usage = sum((outcome.usage for outcome in outcomes), Usage())
        print(
            f"{unread} replies had no readable verdict. {usage.prompt_tokens:,} tokens in and "
            f"{usage.completion_tokens:,} out, in {time.perf_counter() - started:.0f} s.",
            flush=True,
        )
        if controls:
            print(f"On the control pairs, {(await do(task='controls')).controls}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("-m", "--model", help="by default, TRIPOS_MODEL")
    parser.add_argument("--judge", nargs="*", choices=["cascade", "llm"], default=["cascade"])
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument(
        "--longest", type=int, default=10**9, help="in characters, for a slow model"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sampling", default="{}", help='as JSON: {"max_tokens": 250}')
    parser.add_argument("--controls", action="store_true", help="try the control pairs too")
    parser.add_argument("--save", type=Path, help="write the chosen rows here")
    given = parser.parse_args()
    everything = [row for file in given.files for row in read(file)]
    rows = undecided(everything, given.rows, given.longest, given.seed)
    right = sum(bool(row["correct"]) for row in rows)
    print(f"{len(rows)} undecided rows: {right} right and {len(rows) - right} wrong.")
    if given.save:
        given.save.write_text("".join(json.dumps(row) + "\n" for row in rows))
    for mode in given.judge:
        name = Endpoints.load().resolve(given.model)
        sampling = Sampling.model_validate_json(given.sampling)
        judging = Judging(judge=mode, judge_model=name, judge_sampling=sampling)
        asyncio.run(measure(rows, judging, controls=given.controls))


if __name__ == "__main__":
    main()
