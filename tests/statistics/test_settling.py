import random
from collections import Counter

from benchmarks.settling import results, simulate
from tripos.api.scoring.comparison import of_runs
from tripos.schema.comparison import Comparing


def ends(times, **case):
    draw = random.Random(0)
    return Counter(simulate(draw, **case) for _ in range(times))


def test_the_repeats_that_are_advised_mostly_settle_it():
    found = ends(120, problems=30, repeat=8, gain=0.4, shift=0)
    assert found["repeats, settled"] > 2 * found["repeats, open"] > 0


def test_where_no_number_is_said_to_do_many_repeats_seldom_settle_it():
    found = ends(40, problems=30, repeat=16, gain=0.3, shift=2)
    assert found["never, open"] >= 20 > 4 * found["never, settled"]


def test_a_gain_on_three_problems_alone_needs_more_problems():
    a, b = results([0] * 15 + [32] * 15, 32), results([0] * 12 + [32] * 18, 32)
    advice = of_runs(a, b, Comparing()).to_settle
    assert advice.repeat is None and "no number of repeats" in advice.advice
    times = -(-advice.problems // 30)
    a, b = (results(([0] * n + [32] * (30 - n)) * times, 32) for n in (15, 12))
    assert of_runs(a, b, Comparing()).to_settle is None
