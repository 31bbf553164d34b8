from collections import Counter
from itertools import combinations
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tripos.api.scoring.statistics import ks, majority, pass_at_k


def earned(hand):
    votes = Counter(vote for vote in hand if vote is not None)
    leaders = [vote for vote, count in votes.items() if count == max(votes.values())]
    return leaders.count("right") / len(leaders) if leaders else 0


def test_ks():
    assert ks(1) == [1]
    assert ks(5) == [1, 2, 3, 4, 5]
    assert ks(50) == [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 50]
    assert ks(64)[-3:] == [16, 32, 64]


def test_pass_at_k_is_the_mean_over_every_choice():
    problems = [(0, 6), (1, 6), (1, 6), (4, 6), (6, 6), (2, 4)]
    expected = {
        str(k): mean(
            mean(any(hand) for hand in combinations([1] * right + [0] * (n - right), k))
            for right, n in problems
            if n >= k
        )
        for k in range(1, 7)
    }
    assert pass_at_k(Counter(problems), 6) == pytest.approx(expected)


def test_pass_at_k_leaves_out_a_k_that_no_problem_has_reached():
    assert list(pass_at_k({(1, 2): 3}, 8)) == ["1", "2"]
    assert pass_at_k({}, 8) == {}


def test_pass_at_k_with_the_most_repeats():
    expected = stats.hypergeom.sf(0, 1024, 3, 512)
    assert pass_at_k({(3, 1024): 1}, 1024)["512"] == pytest.approx(expected)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(["right", "right", "a", "a", "b", "c", "d", None]), max_size=11))
def test_majority_is_the_mean_over_every_choice(votes):
    wrong = Counter(vote for vote in votes if vote not in ("right", None))
    expected = {k: mean(map(earned, combinations(votes, k))) for k in ks(11) if k <= len(votes)}
    result = majority(votes.count("right"), list(wrong.values()), votes.count(None), 11)
    assert result == pytest.approx(expected)


def test_a_tie_earns_an_equal_share():
    assert majority(2, [2, 2, 1], 1, 8)[8] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("pools", "tolerance"), [((25, 22, 14, 3), 1e-9), ((90, 85, 70, 11), 0.06)]
)
def test_majority_with_many_repeats_follows_the_hypergeometric_law(pools, tolerance):
    right, first, second, silent = pools
    result = majority(right, [first, second], silent, sum(pools))
    for k in (8, 16, 32):
        hands = [
            (a, b, c, k - a - b - c)
            for a in range(k + 1)
            for b in range(k + 1 - a)
            for c in range(k + 1 - a - b)
        ]
        chances = stats.multivariate_hypergeom.pmf(hands, pools, k)
        credits = [earned(["right"] * a + ["b"] * b + ["c"] * c) for a, b, c, _ in hands]
        assert result[k] == pytest.approx(chances @ credits, abs=1e-9 if k == 8 else tolerance)
    assert result[sum(pools)] == 1
