"""Intervals and tests keep their level on scores between 0 and 1, on clusters and on failures."""

import random
import statistics as plain
from collections import Counter

import numpy as np
import pytest

from tripos.api.scoring.statistics import paired, rerun, tables
from tripos.api.scoring.statistics.evidence import Evidence, Shared
from tripos.api.scoring.statistics.outcomes import Outcomes, covering_interval
from tripos.api.scoring.statistics.sequential import Sequential

MARKS = np.array([0, 1, 6, 7]) / 7
SCORES = {
    "a rubric's 0, 1, 6 or 7": (
        3.4 / 7,
        lambda rng, n: rng.choice(MARKS, n, p=[0.4, 0.1, 0.2, 0.3]),
    ),
    "mostly a point of 7": (1.1 / 7, lambda rng, n: rng.choice(MARKS, n, p=[0.2, 0.75, 0, 0.05])),
    "anything": (0.5, lambda rng, n: rng.uniform(size=n)),
    "near full marks": (0.9, lambda rng, n: rng.beta(1.8, 0.2, n)),
    "about half, with rare zeros": (0.45, lambda rng, n: 0.5 * (rng.random(n) > 0.1)),
}


def one(score):
    return Outcomes(1, incorrect=1, points=score)


def evidence(a, b, clusters=None):
    rows = zip(range(len(a)) if clusters is None else clusters, a, b, strict=True)
    return Evidence([Shared(cluster, one(x), one(y)) for cluster, x, y in rows])


@pytest.mark.parametrize("problems", [17, 100])
@pytest.mark.parametrize("kind", SCORES)
def test_coverage_of_a_mean_score(kind, problems, simulations):
    truth, draw = SCORES[kind]
    rng, covered = np.random.default_rng(0), 0
    for _ in range(simulations):
        low, high = covering_interval(Counter(map(one, draw(rng, problems).round(2).tolist())))
        covered += low <= truth <= high
    print(f"{kind}, {problems}: {covered / simulations:.3f}")
    assert covered / simulations > 0.925


@pytest.mark.parametrize("problems", [17, 60])
@pytest.mark.parametrize("kept", [1, 0.8])
@pytest.mark.parametrize("kind", SCORES)
def test_coverage_of_a_difference_and_false_alarms(kind, kept, problems, simulations):
    mean, draw = SCORES[kind]
    rng, covered, alarms, simulations = np.random.default_rng(1), 0, 0, simulations // 3
    for _ in range(simulations):
        a, b = draw(rng, problems), draw(rng, problems) * (rng.random(problems) < kept)
        a, b = (((scores * 14).round() / 14).tolist() for scores in (a, b))
        (low, high), p_value = evidence(a, b).test
        covered += low <= mean * (kept - 1) <= high
        alarms += p_value < 0.05
    print(f"{kind}, {kept}, {problems}: {covered / simulations:.3f}, {alarms / simulations:.3f}")
    assert covered / simulations > 0.91
    assert kept < 1 or alarms / simulations < 0.085


def test_the_gate_seldom_fails_an_equal_model_with_partial_credit():
    draw, failed = random.Random(0), 0
    for _ in range(200):
        test = Sequential(margin=0, repeat=1)
        while test.outcome == "open" and test.problems < 200:
            a, b = draw.choices(MARKS.tolist(), [4, 1, 2, 3], k=2)
            test.observe(b - a, b - a, b - a)
        failed += test.outcome == "worse"
    assert failed <= 5


def test_the_rerun_error_is_that_of_the_scores_and_not_of_passing():
    draw = random.Random(1)
    means, errors = [], []
    for _ in range(300):
        scores = [[0.02 * n + draw.uniform(0, 0.3) for _ in range(4)] for n in range(30)]
        squares = sum(score**2 for each in scores for score in each)
        errors.append(rerun(Counter((sum(each), 4) for each in scores), squares)[0])
        means.append(sum(map(sum, scores)) / 120)
    assert plain.fmean(errors) == pytest.approx(plain.stdev(means), rel=0.1)


def test_coverage_when_the_hard_problems_fail(simulations):
    rng, covered = np.random.default_rng(2), 0
    for _ in range(simulations):
        chances = rng.uniform(size=60)
        problems = (
            Outcomes(1, failed=1) if chance < 0.4 else one(float(rng.random() < chance))
            for chance in chances
        )
        low, high = covering_interval(Counter(problems))
        covered += low <= 0.5 <= high
    assert covered / simulations > 0.95


def test_copies_of_a_problem_raise_no_false_alarms():
    rng, alarms, in_tables = np.random.default_rng(3), 0, 0
    for _ in range(300):
        clusters = np.repeat(np.arange(20), rng.integers(1, 12, 20)).tolist()
        a, b = ((rng.random(20) < 0.5)[clusters].astype(float).tolist() for _ in "ab")
        alarms += evidence(a, b, clusters).test.p_value < paired.LEVEL
        leads = [(cluster, y - x) for cluster, x, y in zip(clusters, a, b, strict=True)]
        in_tables += tables.p_behind([leads]) < paired.LEVEL
    assert alarms <= 18 and in_tables <= 12
