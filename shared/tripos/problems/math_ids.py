"""MATH names a problem by its path, `test/algebra/1.json`; AutoGenBench by `test_algebra_1`."""

import re

SUBJECTS = {
    "algebra": "Algebra",
    "counting_and_probability": "Counting & Probability",
    "geometry": "Geometry",
    "intermediate_algebra": "Intermediate Algebra",
    "number_theory": "Number Theory",
    "prealgebra": "Prealgebra",
    "precalculus": "Precalculus",
}

_ID = re.compile(rf"(?:MATH/)?(train|test)[/_]({'|'.join(SUBJECTS)})[/_](\d+)(?:\.json)?")


def task_id(label: str) -> str:
    """AutoGenBench's spelling of a MATH id. Any other id stays as it is."""
    found = label.startswith(("t", "M")) and _ID.fullmatch(label)
    return "_".join(found.groups()) if found else label


def subject_of(label: str) -> str | None:
    found = _ID.fullmatch(label)
    return SUBJECTS[found[2]] if found else None
