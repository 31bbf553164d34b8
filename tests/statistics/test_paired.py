import math

import numpy as np
import pytest
from scipy import optimize, stats

from tripos.api.scoring import findings
from tripos.api.scoring.statistics import paired
from tripos.api.scoring.statistics.evidence import Evidence, Shared
from tripos.api.scoring.statistics.outcomes import Outcomes


def compare(a, b):
    sides = ([Outcomes(1, incorrect=1, points=score) for score in side] for side in (a, b))
    evidence = Evidence([Shared(at, *both) for at, both in enumerate(zip(*sides, strict=True))])
    return paired.mean(evidence.seen), *evidence.test, findings.conclusion(evidence, None)


def flips(gained, lost, problems):
    same = [1] * (problems - gained - lost)
    return [0] * gained + [1] * lost + same, [1] * gained + [0] * lost + same


def tango(gained, lost, n):
    def z(d):
        b = -gained - lost + (2 * n - gained + lost) * d
        q = (math.sqrt(b * b + 8 * n * lost * d * (1 - d)) - b) / (4 * n)
        return (gained - lost - n * d) / math.sqrt(n * (2 * q + d * (1 - d)))

    seen = (gained - lost) / n
    return (
        optimize.brentq(lambda d: z(d) - 1.959964, -0.9999, seen - 1e-9),
        optimize.brentq(lambda d: z(d) + 1.959964, seen + 1e-9, 0.9999),
    )


@pytest.mark.parametrize(
    "table", [(1, 0, 17), (6, 0, 17), (3, 2, 17), (2, 11, 30), (40, 22, 500), (700, 640, 5000)]
)
def test_one_attempt_each_gives_mcnemars_exact_test_and_tangos_interval(table):
    gained, lost, problems = table
    difference, interval, p_value, _ = compare(*flips(*table))
    assert difference == pytest.approx((gained - lost) / problems)
    assert p_value == pytest.approx(stats.binomtest(gained, gained + lost).pvalue)
    assert interval == pytest.approx(tango(*table), abs=1e-6)


def test_repeats_give_the_exact_permutation_test():
    a = np.array([0, 1, 2, 3, 1, 0, 2, 3, 1, 1]) / 3
    b = np.array([2, 3, 5, 4, 2, 1, 3, 5, 4, 0]) / 5
    expected = stats.permutation_test((b - a,), np.mean, permutation_type="samples", rng=0)
    assert compare(a.tolist(), b.tolist())[2] == pytest.approx(expected.pvalue)


def test_many_problems_agree_with_the_paired_t_test():
    rng = np.random.default_rng(2)
    chance = rng.beta(0.5, 0.5, 5000)
    a, b = rng.binomial(64, chance) / 64, rng.binomial(50, 0.996 * chance) / 50
    _, interval, p_value, _ = compare(a.tolist(), b.tolist())
    expected = stats.ttest_rel(b, a)
    assert p_value == pytest.approx(expected.pvalue, rel=0.05)
    assert interval == pytest.approx(tuple(expected.confidence_interval()), abs=2e-4)


def test_swapping_the_runs_mirrors_the_result():
    a, b = [0, 0.25, 0.5, 0.25, 0.75, 0, 0.5] * 2, [0.25, 0.5, 1, 0.5, 1, 0, 0.75] * 2
    difference, (low, high), p_value, sentence = compare(a, b)
    assert compare(b, a)[:3] == (-difference, (-high, -low), p_value)
    assert "higher" in sentence and "lower" in compare(b, a)[3]


def test_the_sentence_says_whether_it_is_more_than_noise():
    assert "is more than noise" in compare(*flips(6, 0, 17))[3]
    assert "could be noise" in compare(*flips(9, 6, 17))[3]
    assert "only 4: too few" in compare(*flips(4, 0, 17))[3]


def test_identical_runs_are_not_proved_equal():
    difference, (low, high), p_value, sentence = compare(*flips(0, 0, 17))
    assert (difference, p_value) == (0, 1)
    assert low < -0.18 and high > 0.18
    assert "does not prove" in sentence


def test_no_shared_problem():
    assert Evidence([]).test == ((-1, 1), 1)


def single(gain, loss):
    def draw(rng, n):
        change = rng.choice([1, -1, 0], n, p=[gain, loss, 1 - gain - loss])
        return 1.0 * (change < 0), 1.0 * (change > 0)

    return gain - loss, draw


def repeated(truth, improve):
    def draw(rng, n):
        chance = rng.beta(0.5, 0.5, n)
        return rng.binomial(8, chance) / 8, rng.binomial(8, improve(rng, chance)) / 8

    return truth, draw


CHANGES = {
    "no change, few flips": single(0.04, 0.04),
    "no change, many flips": single(0.2, 0.2),
    "a gain, few flips": single(0.06, 0.01),
    "a large gain": single(0.35, 0.05),
    "8 repeats, no change": repeated(0, lambda rng, chance: chance),
    "8 repeats, a gain on all": repeated(0.1, lambda rng, chance: 0.2 + 0.8 * chance),
    "8 repeats, a tenth broken": repeated(-0.05, lambda rng, p: p * (rng.random(len(p)) > 0.1)),
}


@pytest.mark.parametrize("problems", [17, 100])
@pytest.mark.parametrize("change", CHANGES)
def test_simulated_coverage_and_false_alarms(change, problems, simulations):
    truth, draw = CHANGES[change]
    rng = np.random.default_rng(3)
    covered = alarms = 0
    for _ in range(simulations):
        _, (low, high), p_value, _ = compare(*(side.tolist() for side in draw(rng, problems)))
        covered += low <= truth <= high
        alarms += p_value < 0.05
        assert not low < 0 < high if p_value < 0.05 else low <= 0 <= high
    print(f"{change}, {problems}: {covered / simulations:.3f}, p<.05 {alarms / simulations:.3f}")
    assert covered / simulations > 0.925
    assert truth or alarms / simulations < 0.065
