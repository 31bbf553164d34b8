"""The hashes by which a run, a problem and a response are known again.

They are stored, so a change to what any of them covers needs a migration that recomputes it.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from tripos.schema.answer_key import AnswerKey
from tripos.schema.metadata import error_of
from tripos.schema.problem import Problem
from tripos.schema.settings import Judging, Solving


def fingerprint(settings: Solving) -> str:
    """Of how problems are solved, whatever the model. A setting counts by its value, whether or
    not that is the default, so a default may change. Only what is off or empty is left out."""
    values = settings.model_dump(mode="json", include=Solving.model_fields.keys() - {"model"})
    return hashed([{k: v for k, v in values.items() if v is not False and v not in (None, [], {})}])


def seen(problem: Problem, *, recorded: bool) -> str:
    """Of all that a solver sees of a problem. Recorded responses stand in for the solver."""
    responses = [
        None if error_of(problem.metadata, repeat) else response
        for repeat, response in enumerate(problem.recorded if recorded else ())
    ]
    images = [image.sha256 for image in problem.images]
    return hashed([problem.problem, responses, *images])[:32]


def problems_hash(problems: Iterable[Problem], *, recorded: bool) -> str:
    """Of a benchmark's contents, as summaries and a suite's `resolved.yaml` give it."""
    return hashed(
        [p.id, p.problem, p.reference, p.subject, p.level, p.recorded if recorded else []]
        for p in problems
    )


def answer_key(problem: AnswerKey) -> dict[str, Any]:
    """As it is stored."""
    fields = set(AnswerKey.model_fields)
    return problem.model_dump(mode="json", include=fields, exclude_defaults=True)


def given(key: Mapping[str, Any], metadata: Mapping[str, Any] | None, judging: Judging) -> str:
    """Of what this grader reads of a problem. While it stays the same, so does a grade."""
    if not judging.grader.final_answers:
        return hashed([key, metadata or {}])[:32]
    reference = AnswerKey.model_validate(key).reference
    return hashed([{**key, "answer": reference, "solution": None}])[:32]


def hashed(values: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value, sort_keys=True).encode() + b"\n")
    return digest.hexdigest()
