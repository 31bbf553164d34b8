"""A jury's marks beside people's ratings of the same proofs.

    python -m benchmarks.rubric FILE... -m MODEL [-m MODEL] [--rows N] [--longest CHARACTERS]

FILE is DeepSeekMath-V2's rated proofs (JSON lines, with points out of 7) or the Open Proof Corpus
(Parquet, with correct or incorrect). The corpus calls a proof correct if it would earn 5 of 7, so
a mark of 5 or more counts as accepting it. Models are found as `tripos grade` finds them.

The jury is measured even if it fails its controls, although it would not count in a run.
"""

import argparse
import asyncio
import html
import json
import random
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.judge_model import judge_worker
from tripos.schema import graders
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging, Sampling
from tripos.schema.usage import Usage

FULL, PASS = 7, 5


class Rated(NamedTuple):
    item: GradeItem
    points: float | None
    """None where people said only whether the proof is correct."""
    is_correct: bool

    @property
    def size(self) -> int:
        item = self.item
        return sum(len(t or "") for t in (item.problem, item.solution, item.rubric, item.response))


def read(file: Path) -> list[Rated]:
    return list(_corpus(file) if file.suffix == ".parquet" else _deepseek(file))


def _deepseek(file: Path) -> Iterator[Rated]:
    for row in map(json.loads, file.read_bytes().splitlines()):
        item = GradeItem(
            id=row["problem_idx"],
            problem=row["question"],
            solution=row["solution"],
            rubric=row["grading guidelines"],
            response=row["model_prediction"]["proof"],
        )
        points = float(row["model_prediction"]["human_rating"])
        yield Rated(item, points, points >= PASS)


def _corpus(file: Path) -> Iterator[Rated]:
    import pyarrow.parquet

    for row in pyarrow.parquet.read_table(file).to_pylist():
        asked = row["prompt"][0]["content"].partition("### Problem Statement:")[2]
        problem, _, proof = asked.partition("### Model Solution:")
        scheme = " ".join(part["description"] for part in row["grading_scheme"])
        item = GradeItem(
            id=row["problem_id"],
            problem=problem.strip(),
            solution=row["solutions"][0]["solution"] if row["solutions"] else None,
            rubric=html.unescape(re.sub(r"</?\w+>", " ", scheme)).strip(),
            response=proof.strip(),
        )
        yield Rated(item, None, row["reward_model"]["ground_truth"] == "correct")


async def measure(rows: list[Rated], judging: Judging, *, controls: bool) -> None:
    started, usages = time.perf_counter(), []
    async with judge_worker(judging) as do:

        async def mark(row: Rated) -> float | None:
            outcome = await do(row.item)
            usages.append(outcome.usage)
            score = outcome.judgements[0].verdict.score
            points = None if score is None else round(score * FULL, 9)
            people = row.is_correct if row.points is None else row.points
            print(f"  {row.item.id}: people {people}, jury {points}", flush=True)
            return points

        marks = await asyncio.gather(*map(mark, rows))
        report([(row, m) for row, m in zip(rows, marks, strict=True) if m is not None], len(rows))
        if controls:
            outcome = await do(*graders.control_problems(r.item for r in rows), task="controls")
            usages.append(outcome.usage)
            assert outcome.controls is not None
            counted = ", ".join(each.model for each in outcome.controls.each if each.counts)
            print(f"Controls: {outcome.controls}. A run would count: {counted or 'no juror'}.")
    usage = sum(usages, Usage())
    print(
        f"{usage.calls:,} calls, {usage.prompt_tokens:,} tokens in and "
        f"{usage.completion_tokens:,} out, in {time.perf_counter() - started:.0f} s."
    )


def report(marked: list[tuple[Rated, float]], total: int) -> None:
    print(f"{len(marked)} of {total} proofs got a mark.")
    for title, label in (("correct", True), ("incorrect", False)):
        marks = [mark for row, mark in marked if row.is_correct is label]
        accepted = sum(mark >= PASS for mark in marks)
        print(f"Of {len(marks)} that people found {title}, the jury accepted {accepted}.")
    errors = [mark - row.points for row, mark in marked if row.points is not None]
    if len(errors) > 1:
        error = statistics.stdev(errors) / len(errors) ** 0.5
        print(
            f"Mean error {statistics.fmean(map(abs, errors)):.2f} of {FULL} points. "
            f"Bias {statistics.fmean(errors):+.2f}, with a standard error of {error:.2f}."
        )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("-m", "--model", action="append", required=True, help="repeat for a jury")
    parser.add_argument("--samples", type=int, default=1, help="marks from each model")
    parser.add_argument("--jury", choices=["median", "lowest"], default="median")
    parser.add_argument("--rows", type=int, default=10**9, help="a random sample of each file")
    parser.add_argument(
        "--longest",
        type=int,
        default=10**9,
        help="leave out a row whose problem, solution, guidelines and proof have more characters",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sampling", default="{}", help='as JSON: {"max_tokens": 250}')
    parser.add_argument("--no-controls", action="store_true", help="saves six calls a model")
    given = parser.parse_args(arguments)
    judging = Judging(
        judge="rubric",
        judge_model=given.model,
        judge_samples=given.samples,
        jury=given.jury,
        judge_sampling=Sampling.model_validate_json(given.sampling),
    )
    for file in given.files:
        everything = read(file)
        fitting = [row for row in everything if row.size <= given.longest]
        rows = random.Random(given.seed).sample(fitting, min(given.rows, len(fitting)))
        print(f"\n{file.name}: {len(rows)} of the {len(fitting)} that fit, of {len(everything)}.")
        if rows:
            asyncio.run(measure(rows, judging, controls=not given.no_controls))


if __name__ == "__main__":
    main()
