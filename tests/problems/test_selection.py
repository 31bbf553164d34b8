from collections import Counter

import pytest

from tripos.problems import select, subsample
from tripos.schema.errors import InputError
from tripos.schema.problem import Problem

PROBLEMS = [
    Problem(id=label, problem="?", answer="1", subject=subject, level=level)
    for label, subject, level in [
        ("test/algebra/1.json", "Algebra", 1),
        ("x", "Counting & Probability", 5),
        (None, "Algebra", 5),
        (None, None, None),
    ]
]
MANY = [Problem(id=f"p{n}", problem="?", answer="1") for n in range(50)]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, ["test/algebra/1.json", "x", "3", "4"]),
        ({"subjects": ["counting_and_probability"]}, ["x"]),
        ({"subjects": ["ALGEBRA"], "levels": [5, None]}, ["3"]),
        ({"levels": [None]}, ["4"]),
        ({"ids": ["4", "test_algebra_1"]}, ["test/algebra/1.json", "4"]),
    ],
)
def test_filters(filters, expected):
    assert [problem.id for problem in select(PROBLEMS, **filters)] == expected


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"subjects": ["Algebra", "Algbra"]}, "subject 'Algbra'; the subjects are .*Algebra"),
        ({"levels": [2]}, "the levels are 1, 5"),
        ({"ids": ["x"], "levels": [1]}, "all of the filters"),
    ],
)
def test_a_filter_that_matches_nothing_is_an_error(filters, message):
    with pytest.raises(InputError, match=message):
        select(PROBLEMS, **filters)


@pytest.mark.parametrize(
    ("size", "count"), [(None, 50), (1, 1), (1.0, 50), (0.25, 13), (0.001, 1), (7, 7), (99, 50)]
)
def test_an_integer_is_a_count_and_a_decimal_a_fraction(size, count):
    positions = subsample(MANY, size, 0)
    assert len(positions) == count
    assert positions == sorted(set(positions))


@pytest.mark.parametrize("size", [0, -1, 1.5, float("nan")])
def test_an_impossible_size(size):
    with pytest.raises(InputError):
        subsample(MANY, size, 0)


def test_a_larger_sample_holds_a_smaller():
    samples = [set(subsample(MANY, size, 3)) for size in range(1, 51)]
    assert all(samples[n] < samples[n + 1] for n in range(49))


def test_the_order_of_the_file_does_not_matter():
    backwards = MANY[::-1]
    chosen = {backwards[position].id for position in subsample(backwards, 9, 0)}
    assert chosen == {MANY[position].id for position in subsample(MANY, 9, 0)}


def test_every_problem_is_about_as_likely():
    picks = Counter(position for seed in range(1000) for position in subsample(MANY, 10, seed))
    assert len(picks) == 50
    assert 150 < min(picks.values()) <= max(picks.values()) < 250


def test_a_seed_keeps_its_sample_so_that_old_runs_can_be_extended():
    assert subsample(MANY, 4, 0) == [2, 14, 23, 30]
