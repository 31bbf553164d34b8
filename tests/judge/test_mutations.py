import random
import re

import pytest

from benchmarks.mutations import mutants
from tests.judge.casebook import cases
from tripos.judge import rules

# A change leaves these as they were: a free constant, a family's parameter, a number that only
# labels, and cases that then overlap.
UNCHANGED = re.compile(r"[Cc]_|C$|\\pi|\\circ.*[nk]|x_1|\(1\)|cases|boxed")
PLAIN = [case for case in cases() if case.expected == "+" and not UNCHANGED.search(case.reference)]


@pytest.mark.parametrize("seed", range(4))
def test_no_reference_accepts_itself_with_one_change(seed):
    accepted, tried = set(), 0
    for case in random.Random(seed).sample(PLAIN, 60):
        for mutant in mutants(case.reference):
            tried += 1
            verdict = rules.judge(
                f"\\boxed{{{mutant}}}", case.reference, case.problem, voting=False
            )
            if verdict.verdict == "correct":
                accepted.add((case.reference, mutant))
    assert tried > 200
    assert not accepted
