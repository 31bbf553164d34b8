from collections import Counter

import numpy as np
import pytest
from scipy import stats

from tripos.api.scoring.statistics import audit, interval


def test_rates_and_the_corrected_accuracy():
    sample = [(True, True)] * 114 + [(True, False)] * 6 + [(False, False)] * 72
    sample += [(False, True)] * 8
    report = audit(250, 7, 600, 400, sample, {(1, 1): 600, (0, 1): 400})
    assert (report.size, report.seed, report.reviewed) == (250, 7, 200)
    assert (report.false_accepts, report.false_rejects) == (6, 8)
    assert (report.false_accept_rate.value, report.false_reject_rate.value) == (0.05, 0.1)
    wilson = stats.binomtest(6, 120).proportion_ci(method="wilson")
    assert report.false_accept_rate.interval == pytest.approx(tuple(wilson), abs=1e-7)
    assert report.corrected_accuracy.value == pytest.approx((570 + 40) / 1000)

    rng = np.random.default_rng(0)
    share, accepts, rejects = rng.beta([600, 6.5, 8.5], [400, 114.5, 72.5], (100_000, 3)).T
    posterior = np.quantile(share * (1 - accepts) + (1 - share) * rejects, [0.025, 0.975])
    assert report.corrected_accuracy.interval == pytest.approx(tuple(posterior), abs=0.006)


@pytest.mark.parametrize("errors", [0, 1, 2, 3, 29, 30])
def test_rare_errors_have_wilsons_interval_too(errors):
    sample = [(judge, judge != (n < errors)) for judge in (True, False) for n in range(30)]
    report = audit(60, 0, 50, 50, sample, {(1, 1): 50, (0, 1): 50})
    wilson = pytest.approx(tuple(stats.binomtest(errors, 30).proportion_ci(method="wilson")))
    assert report.false_accept_rate.interval == wilson
    assert report.false_reject_rate.interval == wilson


def test_nothing_reviewed_gives_no_rates():
    report = audit(10, 0, 5, 5, [], {(1, 1): 5, (0, 1): 5})
    assert report.false_accept_rate is report.false_reject_rate is report.corrected_accuracy is None


def test_rejections_that_nobody_looked_at_may_all_be_right():
    report = audit(50, 0, 900, 100, [(True, True)] * 50, {(1, 1): 900, (0, 1): 100})
    assert report.false_reject_rate is None
    assert report.corrected_accuracy.value == pytest.approx(0.9)
    assert report.corrected_accuracy.interval[1] == 1


@pytest.mark.parametrize(("problems", "size"), [(17, 60), (500, 200)])
@pytest.mark.parametrize(("accepts", "rejects"), [(0, 0), (0.01, 0.03), (0.05, 0.2), (0, 0.9)])
def test_simulated_coverage_of_the_corrected_accuracy(
    problems, size, accepts, rejects, simulations
):
    rng = np.random.default_rng(4)
    covered = 0
    for _ in range(simulations):
        right = rng.random((problems, 4)) < rng.beta(0.6, 0.4, (problems, 1))
        # A judge's slips come by the problem: it misreads one reference for all four repeats.
        slip = rng.random((problems, 1))
        judged = np.where(right, slip >= rejects, slip < accepts)
        picks = rng.choice(judged.size, size, replace=False)
        sample = list(zip(judged.flat[picks].tolist(), right.flat[picks].tolist(), strict=True))
        clusters = Counter((count, 4) for count in judged.sum(axis=1).tolist())
        report = audit(size, 0, int(judged.sum()), int((~judged).sum()), sample, clusters)
        low, high = report.corrected_accuracy.interval
        covered += low <= 0.6 <= high
    print(f"{problems} problems, slips {accepts} and {rejects}: {covered / simulations:.3f}")
    assert covered / simulations > 0.925


def test_with_partial_credit_the_bias_is_taken_off_and_a_full_audit_is_the_peoples_score():
    sample = [(1, 6 / 7), (1 / 7, 0), (1, 1), (0, 2 / 7)] * 10
    clusters = Counter((judge, 1) for judge, _ in sample)
    report = audit(40, 0, 20, 20, sample, clusters)
    assert (report.bias.value, report.mean_error) == pytest.approx((0, 1 / 7))
    assert report.judge_accuracy == pytest.approx(15 / 28) == report.corrected_accuracy.value
    people = interval(Counter((person, 1) for _, person in sample))
    assert report.corrected_accuracy.interval == pytest.approx(people)
    generous = audit(10, 0, 40, 0, [(1, 0.5)] * 10, {(1, 1): 40})
    assert (generous.bias.value, generous.corrected_accuracy.value) == (0.5, 0.5)


JURIES = {
    "fair": lambda marks, slip, rng: marks + rng.integers(-1, 2, marks.shape),
    "generous": lambda marks, slip, rng: np.where(slip < 0.15, 7, marks),
    "middling": lambda marks, slip, rng: np.round(2 + marks * 0.4),
    "blind": lambda marks, slip, rng: rng.integers(0, 8, marks.shape),
}


@pytest.mark.parametrize(("problems", "repeat", "size"), [(30, 1, 30), (60, 1, 20), (60, 4, 80)])
@pytest.mark.parametrize("jury", JURIES)
def test_simulated_coverage_of_a_jurys_corrected_score(problems, repeat, size, jury, simulations):
    rng = np.random.default_rng(5)
    covered = 0
    for _ in range(simulations):
        marks = rng.binomial(7, rng.beta(0.3, 0.45, (problems, 1)), (problems, repeat))
        judged = JURIES[jury](marks, rng.random((problems, 1)), rng).clip(0, 7) / 7
        picks = rng.choice(judged.size, size, replace=False)
        sample = list(
            zip(judged.flat[picks].tolist(), (marks.flat[picks] / 7).tolist(), strict=True)
        )
        clusters = Counter((points, repeat) for points in judged.sum(axis=1).tolist())
        accepted = int((judged == 1).sum())
        whose = (picks // repeat).tolist()
        report = audit(size, 0, accepted, judged.size - accepted, sample, clusters, whose)
        low, high = report.corrected_accuracy.interval
        covered += low <= 0.4 <= high
    print(f"{problems} x {repeat}, {size} audited, {jury} jury: {covered / simulations:.3f}")
    assert covered / simulations > 0.925
