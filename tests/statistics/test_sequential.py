import random
import statistics as plain
from collections import Counter

import pytest

from benchmarks.gate import simulate
from tripos.api.scoring import statistics
from tripos.api.scoring.statistics.sequential import stages


def test_stages_double_and_end_with_every_round():
    assert [stages(n) for n in (1, 2, 3, 8, 9)] == [
        [1],
        [1, 2],
        [1, 2, 3],
        [1, 2, 4, 8],
        [1, 2, 4, 8, 9],
    ]


@pytest.mark.parametrize(
    ("problems", "repeat", "drop"), [(300, 1, 0), (300, 1, 0.05), (30, 16, 0), (100, 4, 0.02)]
)
def test_a_model_that_is_just_at_the_margin_seldom_fails(problems, repeat, drop):
    draw = random.Random(1)
    runs = [
        simulate(draw, problems=problems, drop=drop, margin=drop, repeat=repeat) for _ in range(200)
    ]
    assert sum(outcome == "worse" for outcome, _ in runs) <= 10


def test_a_large_drop_is_settled_early():
    draw = random.Random(2)
    runs = [simulate(draw, problems=3000, drop=0.13, margin=0.02) for _ in range(60)]
    assert {outcome for outcome, _ in runs} == {"worse"}
    assert sum(attempts <= 600 for _, attempts in runs) >= 54


def test_the_rerun_error_is_the_spread_of_reruns_and_its_interval_holds_the_truth():
    draw = random.Random(3)
    chances = [draw.betavariate(0.4, 0.6) for _ in range(30)]
    scores, errors, held = [], [], 0
    for _ in range(400):
        right = [sum(draw.random() < chance for _ in range(32)) for chance in chances]
        error, (low, high) = statistics.rerun(Counter((n, 32) for n in right), sum(right))
        scores.append(sum(right) / 960)
        errors.append(error)
        held += low <= plain.fmean(chances) <= high
    assert plain.fmean(errors) == pytest.approx(plain.stdev(scores), rel=0.1)
    assert 0.94 <= held / 400 < 1


def test_there_is_no_rerun_error_without_repeats_and_agreement_leaves_some_doubt():
    assert statistics.rerun({(1, 1): 20, (0, 1): 10}, 20) is None
    error, (low, high) = statistics.rerun({(4, 4): 5, (0, 4): 5}, 20)
    assert error == 0
    assert low < 0.45 and high > 0.55
