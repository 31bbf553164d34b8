import itertools
import random
from collections import Counter

import pytest
from scipy import stats

from tripos.api.scoring.statistics import intervals, paired, tables


def proportion(events, trials):
    return intervals.interval({(1, 1): events, (0, 1): trials - events})


def p_behind(benchmarks):
    """For how many problems of each benchmark show each difference."""
    clusters = itertools.count()
    return tables.p_behind(
        [[(next(clusters), d) for d in Counter(b).elements()] for b in benchmarks]
    )


@pytest.mark.parametrize(("ahead", "behind"), [(6, 0), (12, 3), (60, 41), (300, 250)])
def test_a_lead_on_one_benchmark_gets_mcnemars_exact_test(ahead, behind):
    exact = stats.binomtest(ahead, ahead + behind).pvalue
    assert p_behind([{1.0: ahead, -1.0: behind, 0.0: 50}]) == pytest.approx(exact)


def test_with_repeats_the_test_agrees_with_that_of_compare():
    rng = random.Random(0)
    for problems, repeat in ((30, 32), (500, 4), (12, 8)):
        a, b = (
            [sum(rng.random() < skill for _ in range(repeat)) / repeat for _ in range(problems)]
            for skill in (0.5, 0.56)
        )
        a, b = sorted([a, b], key=sum)
        lead = Counter(y - x for x, y in zip(a, b, strict=True))
        pairs = map(paired.Paired, itertools.count(), a, b)
        test = paired.compare(paired.differences(pairs))
        assert p_behind([lead]) == pytest.approx(test.p_value, abs=0.003)


def test_one_who_is_behind_on_the_shared_problems_has_no_lead():
    assert p_behind([{-1.0: 40}]) == p_behind([{}]) == 1


def test_in_the_mean_a_small_benchmark_weighs_as_much_as_a_large_one():
    # Pooled, 100 problems gained and 10 lost would be a clear lead.
    assert p_behind([{1.0: 100, 0.0: 900}, {-1.0: 10, 0.0: 20}]) == 1


def test_the_correction_counts_every_pair_of_models():
    assert tables.corrected([0.03]) == [0.03]
    assert tables.corrected([0.04, 0.001, 0.5]) == pytest.approx([0.2, 0.006, 1.0])


def test_among_ten_equal_models_one_is_seldom_told_from_the_best():
    rng, alarms = random.Random(1), 0
    for _ in range(300):
        chances = [rng.random() for _ in range(100)]
        models = sorted(([rng.random() < p for p in chances] for _ in range(10)), key=sum)
        leads = (Counter(x - y for x, y in zip(models[-1], m, strict=True)) for m in models[:-1])
        alarms += min(tables.corrected([p_behind([lead]) for lead in leads])) < paired.LEVEL
    assert alarms <= 15


@pytest.mark.parametrize("truth", [(0.5, 0.5, 0.5), (0.1, 0.6, 0.95), (0.03, 0.05, 0.2)])
def test_the_interval_of_a_mean_over_benchmarks_covers_the_truth(truth):
    rng, covered, sizes = random.Random(2), 0, (30, 30, 200)
    for _ in range(1000):
        right = [sum(rng.random() < p for _ in range(n)) for p, n in zip(truth, sizes, strict=True)]
        cells = [(r / n, proportion(r, n)) for r, n in zip(right, sizes, strict=True)]
        _, (low, high) = tables.mean_of_benchmarks([[cell] for cell in cells])
        covered += low <= sum(truth) / 3 <= high
    assert 930 <= covered <= 995


def test_scores_of_nought_or_one_get_the_interval_of_a_proportion():
    interval = tables.interval_of_sums([(1.0, 1)] * 12 + [(0.0, 1)] * 18)
    assert interval == pytest.approx(proportion(12, 30), abs=1e-6)
