from collections import Counter

import numpy as np
import pytest
from scipy import stats

from tripos.api.scoring.statistics import interval


def binary(right, problems, repeat=1):
    return {(repeat, repeat): right, (0, repeat): problems - right}


def clusters(right, scored):
    return Counter(zip(right.tolist(), scored.tolist(), strict=True))


@pytest.mark.parametrize(
    ("right", "problems"), [(0, 17), (17, 17), (4, 17), (9, 17), (13, 17), (1, 1), (2731, 5000)]
)
def test_one_attempt_each_gives_wilsons_interval(right, problems):
    wilson = stats.binomtest(right, problems).proportion_ci(method="wilson")
    assert interval(binary(right, problems)) == pytest.approx(tuple(wilson), abs=1e-7)


@pytest.mark.parametrize("right", [1, 2, 3])
def test_rare_successes_get_the_poisson_limit(right):
    low, _ = interval(binary(right, 100))
    _, high = interval(binary(100 - right, 100))
    assert low == pytest.approx(stats.gamma.ppf(0.05, right) / 100, abs=2e-4)
    assert high == pytest.approx(1 - low)


@pytest.mark.parametrize("right", [0, 2, 9, 17])
def test_repeats_that_always_agree_add_nothing(right):
    assert interval(binary(right, 17, repeat=64)) == pytest.approx(interval(binary(right, 17)))


def test_many_problems_give_the_cluster_robust_interval():
    rng = np.random.default_rng(0)
    scored = rng.integers(3, 9, 5000)
    right = rng.binomial(scored, rng.beta(0.7, 0.5, 5000))
    mean = right.sum() / scored.sum()
    arm = 1.96 * np.sqrt(((right - mean * scored) ** 2).sum()) / scored.sum()
    assert interval(clusters(right, scored)) == pytest.approx((mean - arm, mean + arm), abs=2e-4)


def test_problems_that_all_score_alike_leave_room_for_one_that_does_not():
    low, high = interval({(4, 8): 17})
    assert low < 0.42 and high > 0.58


def test_nothing_scored_has_no_interval():
    assert interval({}) is None
    assert interval({(1, 1): 0}) is None


@pytest.mark.parametrize("problems", [17, 30, 100])
def test_exact_coverage_at_every_true_accuracy(problems):
    ends = np.array([interval(binary(right, problems)) for right in range(problems + 1)])
    truths = np.linspace(0, 1, 1001)[:, None]
    chances = stats.binom.pmf(np.arange(problems + 1), problems, truths)
    coverage = (chances * ((ends[:, 0] <= truths) & (truths <= ends[:, 1]))).sum(axis=1)
    print(f"{problems} problems: mean {coverage.mean():.3f}, least {coverage.min():.3f}")
    assert coverage.min() > 0.91
    assert 0.95 < coverage.mean() < 0.97


DIFFICULTIES = {
    "mostly solved always or never": (0.6, lambda rng, n: rng.beta(0.3, 0.2, n)),
    "spread evenly": (0.5, lambda rng, n: rng.uniform(size=n)),
    "all alike": (0.7, lambda rng, n: np.full(n, 0.7)),
    "near 0%": (0.02, lambda rng, n: rng.beta(0.1, 4.9, n)),
    "easy, with a tenth impossible": (0.882, lambda rng, n: 0.98 * (rng.random(n) > 0.1)),
}


@pytest.mark.parametrize("problems", [17, 100])
@pytest.mark.parametrize("difficulty", DIFFICULTIES)
def test_simulated_coverage_with_correlated_repeats(difficulty, problems, simulations):
    truth, draw = DIFFICULTIES[difficulty]
    rng = np.random.default_rng(1)
    covered = 0
    for _ in range(simulations):
        scored = 8 - rng.binomial(3, 0.05, problems)  # Some attempts fail and are not scored.
        low, high = interval(clusters(rng.binomial(scored, draw(rng, problems)), scored))
        covered += low <= truth <= high
    print(f"{difficulty}, {problems} problems: {covered / simulations:.3f}")
    assert covered / simulations > 0.925
