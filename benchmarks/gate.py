"""How often the gate of `run --against` fails a model, and after how many problems, by simulation.

A problem's chance of being solved is drawn from Beta(0.6, 0.4): 60% on average, with many that are
nearly always or never solved. Both runs sample it afresh, so equal models differ on a quarter.
"""

import argparse
import random
from statistics import quantiles

from tripos.api.scoring.statistics import paired
from tripos.api.scoring.statistics.sequential import Sequential

_MEAN = 0.6


def simulate(
    draw: random.Random, *, problems: int, drop: float, margin: float, repeat: int = 1
) -> tuple[str, int]:
    """One gated run of a model that is `drop` worse: its outcome and the attempts that it took."""
    chances = [draw.betavariate(_MEAN, 1 - _MEAN) for _ in range(problems)]
    a = [sum(draw.random() < chance for _ in range(repeat)) / repeat for chance in chances]
    correct, before = [0] * problems, 0
    test: Sequential | None = Sequential(margin=margin, repeat=repeat)
    while test:
        for n, chance in enumerate(chances):
            chance *= 1 - drop / _MEAN
            correct[n] += sum(draw.random() < chance for _ in range(before, test.rounds))
            difference = correct[n] / test.rounds - a[n]
            test.observe(difference, difference, difference)
            if test.outcome != "open":
                return test.outcome, (test.rounds - 1) * problems + n + 1
        before, test = test.rounds, test.next_stage()
    pairs = (paired.Paired(n, a[n], right / repeat) for n, right in enumerate(correct))
    return paired.compare(paired.differences(pairs)).finding(margin), problems * repeat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=3000)
    parser.add_argument("--simulations", type=int, default=400)
    options = parser.parse_args()
    print("| margin | true drop | fails | attempts: median | 9 in 10 within |")
    print("| --- | --- | --- | --- | --- |")
    cases = [(0, 0), (2, 0), (5, 0), (2, 2), (2, 5), (2, 8), (2, 13), (2, 20), (5, 13)]
    for margin, drop in cases:
        draw = random.Random(f"{margin} {drop}")
        runs = [
            simulate(draw, problems=options.problems, drop=drop / 100, margin=margin / 100)
            for _ in range(options.simulations)
        ]
        fails = sum(outcome == "worse" for outcome, _ in runs) / len(runs)
        tenths = quantiles([attempts for _, attempts in runs], n=10)
        print(f"| {margin} | {drop} | {fails:.1%} | {tenths[4]:,.0f} | {tenths[8]:,.0f} |")


if __name__ == "__main__":
    main()
