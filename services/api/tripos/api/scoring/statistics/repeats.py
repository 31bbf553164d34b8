"""What k tries at a problem are worth: pass@k and maj@k, each unbiased.

Both are the mean, over every choice of k of a problem's scored attempts, of what that choice earns.
"""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import comb

from tripos.api.scoring.statistics.outcomes import Outcomes

_EVERY_K = 8
_EXACT_ATTEMPTS = 128
"""Above this, counting every choice takes too long for k > 8, and a seeded sample stands in."""
_SHUFFLES = 32
_CORRECT, _NO_VOTE = -1, -2


def ks(repeat: int) -> list[int]:
    """Every k to 8, then the powers of two, and the last."""
    powers = (2**exponent for exponent in range(repeat.bit_length()))
    return sorted({*range(1, min(repeat, _EVERY_K) + 1), *powers, repeat})


def pass_at_k(problems: Mapping[tuple[int, int], int], repeat: int) -> dict[str, float]:
    """The chance that any of k attempts is correct, over the problems with at least k scored.
    `problems` says how many have each (correct attempts, scored attempts)."""
    result = {}
    for k in ks(repeat):
        rows = [(right, n, count) for (right, n), count in problems.items() if n >= k and count]
        if rows:
            passed = sum(count * any_correct(right, n, k) for right, n, count in rows)
            result[str(k)] = passed / sum(count for _, _, count in rows)
    return result


@lru_cache(maxsize=2**14)
def any_correct(right: int, n: int, k: int) -> float:
    choices = comb(n, k)
    return (choices - comb(n - right, k)) / choices


@lru_cache(maxsize=2**14)
def majority_range(seen: float | None, of: Outcomes, n: int, k: int) -> tuple[float, float]:
    """The least and the most that maj@k could be over n attempts, of which only those in `of` are
    known. `seen` is maj@k over the scored ones, if there was a vote."""
    if seen is not None and of.decided == n:
        return seen, seen
    choices, right = comb(n, k), of.correct
    over_half = sum(comb(right, m) * comb(n - right, k - m) for m in range(k // 2 + 1, k + 1))
    least, most = over_half / choices, any_correct(n - of.incorrect, n, k)
    if seen is None:
        return least, most
    won = seen * (comb(of.scored, k) / choices)
    return max(least, won), min(most, won + 1 - comb(of.decided, k) / choices)


def majority(correct: int, wrong: Sequence[int], abstained: int, repeat: int) -> dict[int, float]:
    """The chance that the commonest answer among k of one problem's attempts is correct.

    `wrong` has the size of each pool of equal wrong answers. A tie among t answers, one of them
    correct, earns 1/t: what breaking it at random earns on average. An attempt with no answer
    takes one of the k places and casts no vote.
    """
    return dict(_majority(correct, tuple(sorted(filter(None, wrong))), abstained, repeat))


@lru_cache(maxsize=4096)
def _majority(
    correct: int, wrong: tuple[int, ...], abstained: int, repeat: int
) -> dict[int, float]:
    n = correct + sum(wrong) + abstained
    wanted = [k for k in ks(repeat) if k <= n]
    if not correct or not wrong:
        return {k: any_correct(correct, n, k) for k in wanted}
    counted = [k for k in wanted if k <= _EVERY_K or (k < n <= _EXACT_ATTEMPTS)]
    result = _count(correct, wrong, n, counted)
    if sampled := [k for k in wanted if k not in result and k < n]:
        result |= _sample(correct, wrong, abstained, sampled)
    if n in wanted:
        result[n] = _credit(correct, wrong)
    return result


def _credit(correct: int, wrong: Sequence[int]) -> float:
    return 1 / (1 + wrong.count(correct)) if correct and correct >= max(wrong, default=0) else 0.0


def _count(correct: int, wrong: Sequence[int], n: int, wanted: Sequence[int]) -> dict[int, float]:
    """Count the winning choices with generating functions, for each number of correct votes.

    A polynomial is held in one integer, `width` bits to a coefficient, so that multiplying two is
    one operation. The coefficient of x^m is the number of ways to choose m of the other attempts.
    """
    top = max(wanted)
    width = comb(n, min(top, n // 2)).bit_length()
    digit = (1 << width) - 1

    def up_to(size: int, most: int) -> int:
        return sum(comb(size, m) << width * m for m in range(min(size, most) + 1))

    wins = dict.fromkeys(wanted, 0.0)
    for votes in range(1, min(correct, top) + 1):
        places = top - votes
        rivals = [size for size in wrong if size >= votes] if votes <= places else []
        free = n - correct - sum(rivals)
        if not rivals:
            for k in wanted:
                if k >= votes:
                    wins[k] += comb(correct, votes) * comb(free, k - votes)
            continue
        # by_ties[t]: t rivals draw level and the rest stay behind. The t * votes attempts of those
        # level are left out of its powers of x, which keeps the integers short.
        by_ties = [up_to(free, places)]
        masks = [(1 << width * (room + 1)) - 1 for room in range(places, -1, -votes)]
        for size in rivals:
            behind, level = up_to(size, votes - 1), comb(size, votes)
            steps = zip([*by_ties, 0], [0, *by_ties], masks, strict=False)
            by_ties = [(same * behind + fewer * level) & mask for same, fewer, mask in steps]
        for k in wanted:
            rooms = enumerate(zip(by_ties, range(k - votes, -1, -votes), strict=False), start=1)
            ways = sum((poly >> width * room & digit) / tied for tied, (poly, room) in rooms)
            wins[k] += comb(correct, votes) * ways
    return {k: min(1.0, wins[k] / comb(n, k)) for k in wanted}


def _sample(
    correct: int, wrong: Sequence[int], abstained: int, wanted: Sequence[int]
) -> dict[int, float]:
    """Deal the attempts into hands of k, many times over. Each hand is a fair choice of k."""
    votes = [_CORRECT] * correct + [_NO_VOTE] * abstained
    votes += [pool for pool, size in enumerate(wrong) for _ in range(size)]
    dealer = random.Random(f"{correct} {wrong} {abstained}")
    credits: dict[int, list[float]] = {k: [] for k in wanted}
    for _ in range(_SHUFFLES):
        dealer.shuffle(votes)
        for k in wanted:
            for start in range(0, len(votes) - k + 1, k):
                hand = Counter(votes[start : start + k])
                hand.pop(_NO_VOTE, 0)
                credits[k].append(_credit(hand.pop(_CORRECT, 0), list(hand.values())))
    return {k: sum(earned) / len(earned) for k, earned in credits.items()}
