"""How often the advice of `compare` on what would settle a comparison comes true, by simulation.

Each problem's chance of being solved is drawn from Beta(0.6, 0.6). B adds to its log-odds a gain
and a shift of the problem's own. Two runs that leave the question open are extended as advised.
"""

import argparse
import math
import random
from collections import Counter

from tripos.api.scoring import comparison
from tripos.api.scoring.pairing import Results, Scored
from tripos.api.scoring.statistics.outcomes import Outcomes
from tripos.schema.comparison import Comparing, Comparison
from tripos.schema.settings import RunSettings
from tripos.schema.summary import Counts
from tripos.schema.usage import Usage

_MANY = 256
"""The repeats that are tried where the advice is that no number will do."""


def results(right: list[int], repeat: int) -> Results:
    problems = [
        Scored(at, str(at), str(at), (None, None), "", Outcomes(repeat, n, repeat - n, points=n), n)
        for at, n in enumerate(right)
    ]
    counts = Counts(total=repeat * len(right))
    return Results("id", "run", RunSettings(repeat=repeat), counts, 0, Usage(), [], problems)


def simulate(draw: random.Random, *, problems: int, repeat: int, gain: float, shift: float) -> str:
    """What became of one comparison."""
    odds = [1 / min(max(draw.betavariate(0.6, 0.6), 1e-3), 0.999) - 1 for _ in range(problems)]
    sides = [odds, [each * math.exp(-draw.gauss(gain, shift)) for each in odds]]
    right = [[0] * problems for _ in sides]

    def extend(more: int, to: int) -> Comparison:
        for counts, side in zip(right, sides, strict=True):
            for at, against in enumerate(side):
                counts[at] += sum(draw.random() * (1 + against) < 1 for _ in range(more))
        return comparison.of_runs(results(right[0], to), results(right[1], to), Comparing())

    advice = extend(repeat, repeat).to_settle
    if advice is None or advice.problems is None:
        return "no advice"
    then = advice.repeat or _MANY
    settled = extend(then - repeat, then).to_settle is None
    told = "never" if not advice.repeat else "might" if "might" in advice.advice else "repeats"
    return f"{told}, {'settled' if settled else 'open'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=300)
    simulations = parser.parse_args().simulations
    print(
        "| problems | repeats | gain | shift | would | settled | might | settled | none | settled |"
    )
    print("| --- " * 10 + "|")
    cases = [(30, 4, 0.5, 0), (30, 16, 0.3, 0.3), (30, 16, 0.5, 2), (200, 4, 0.2, 0.5)]
    for problems, repeat, gain, shift in [*cases, (30, 1, 0.5, 0.5), (200, 1, 0.3, 0.5)]:
        draw = random.Random(0)
        ends = Counter(
            simulate(draw, problems=problems, repeat=repeat, gain=gain, shift=shift)
            for _ in range(simulations)
        )
        cells: list[object] = [problems, repeat, gain, shift]
        for told in ("repeats", "might", "never"):
            times = ends[f"{told}, settled"] + ends[f"{told}, open"]
            cells += [times, f"{ends[f'{told}, settled'] / times:.0%}" if times else "-"]
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
