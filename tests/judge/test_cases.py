import json
from collections import defaultdict

import pytest

from tests.judge.casebook import FOLDER, cases, mark
from tripos.judge import rules

REPORTED = [
    json.loads(line)
    for name in ("reported.jsonl", "faults.jsonl", "kinds.jsonl")
    for line in (FOLDER / name).read_text("utf-8").splitlines()
]
BY_KIND = defaultdict(list)
for case in cases():
    BY_KIND[case.kind].append(case)


@pytest.mark.parametrize("kind", BY_KIND)
def test_written_cases(kind):
    verdicts = {c: rules.judge(c.response, c.reference, c.problem) for c in BY_KIND[kind]}
    wrong = [(c.line, c.response, v.reason) for c, v in verdicts.items() if mark(v) != c.expected]
    assert not wrong


@pytest.mark.parametrize("row", REPORTED, ids=lambda row: row["id"])
def test_reported_faults(row):
    verdict = rules.judge(row["response"], row["answer"], row["problem"])
    right = "correct" if row["correct"] else "incorrect"
    assert verdict.verdict == ("undecided" if row.get("may_be_undecided") else right), (
        verdict.reason
    )


@pytest.mark.parametrize("kind", sorted({row["kind"] for row in REPORTED}))
def test_every_reported_kind_has_right_and_wrong_cases_of_our_own(kind):
    kind = kind.removesuffix("_refused").replace("space_accepted", "space")
    assert {case.expected in "+~" for case in BY_KIND[kind]} == {True, False}


def test_what_is_extracted_does_not_depend_on_the_reference():
    for case in cases():
        extracted = {
            rules.judge(case.response, reference, case.problem).extracted
            for reference in (case.reference, "987654", "1, 2")
        }
        assert len(extracted) == 1, case
