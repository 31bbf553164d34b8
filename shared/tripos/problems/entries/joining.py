"""Responses that were recorded apart from their problems, joined to them by id."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tripos.problems.entries.attempts import mark_unanswered
from tripos.problems.entries.entry import Entry
from tripos.problems.entries.options import squeezed
from tripos.problems.layouts.base import without
from tripos.problems.math_ids import task_id
from tripos.problems.rows import Reading
from tripos.schema.errors import InputError
from tripos.schema.metadata import FINISH_REASON, HARNESS, MODEL, VERDICT

_REPEAT = re.compile(r"(.+?)[-_#:/|.]+(?:r|rs|rep|repeat|s|sample|seed|run)?[-_]?\d+")
_COMPARED_CHARS = 40
# The problems may come from a log, whose own responses are replaced.
_OF_A_RESPONSE = ("response", "responses", HARNESS, VERDICT, MODEL, FINISH_REASON)


def joined(
    problems: Iterable[Entry], responses: Iterable[Entry], reading: Reading
) -> Iterator[Entry]:
    """An entry for each response, and a failed one for each problem that has none."""
    replies: list[Entry] = []
    for reply in responses:
        if "row" in reply.faults or "id" in reply.lacks:
            yield Entry(reply.where, faults={"row": reply.faults.get("row") or reply.lacks["id"]})
        else:
            replies.append(reply)
    if not any(reply.recorded for reply in replies):
        why = next((f": {r.lacks['response']}" for r in replies if "response" in r.lacks), "")
        raise InputError(f"there are no responses with ids to join to the problems{why}")
    entries = list(problems)
    keys = _keys(entries, {task_id(str(reply.id)) for reply in replies}, reading)
    asked = _by_key(entries, keys)
    answered: dict[str, list[Entry]] = {key: [] for key in asked}
    strays: list[Entry] = []
    for reply in sorted(replies, key=lambda reply: str(reply.id).zfill(100)):
        key = task_id(str(reply.id))
        if key not in answered and (repeat := _REPEAT.fullmatch(str(reply.id))):
            key = task_id(repeat[1])
        answered.get(key, strays).append(reply)
    _check_match(asked, answered, strays)
    if strays and all(answered.values()):
        reading.warn(
            f"{len(strays):,} of the {len(replies):,} responses are left out, since no problem has "
            f"their ids, such as {str(strays[0].id)!r}"
        )
    elif strays:
        fault = f"its id is not the id of a problem, such as {next(iter(asked))!r}"
        yield from (Entry(reply.where, faults={"row": fault}) for reply in strays)
    for key, problem in asked.items():
        problem.id, problem.has_id = key if problem.id is None else problem.id, True
        for reply in answered[key] if "row" not in problem.faults else ():
            yield _answered(problem, reply)
        if not answered[key] or "row" in problem.faults:
            yield _answered(problem, Entry(problem.where))


def _answered(problem: Entry, reply: Entry) -> Entry:
    if not reply.recorded:
        mark_unanswered(reply)
    return replace(
        problem,
        response=reply.response,
        responses=reply.responses,
        metadata=without(problem.metadata, *_OF_A_RESPONSE) | reply.metadata,
    )


def _keys(problems: list[Entry], ids: set[str], reading: Reading) -> list[str]:
    """The id that each problem's responses have."""
    own = [each.metadata.get("custom_id", each.id) for each in problems]
    for position, problem in enumerate(problems, 1):
        problem.id = position if problem.id is None else problem.id
    keys = [
        task_id(str(problem.id if label is None else label))
        for label, problem in zip(own, problems, strict=True)
    ]
    has_ids = any(label is not None for label in own)
    if ids == set(keys) or (has_ids and not ids.isdisjoint(keys)):
        return keys
    # Ids such as `request-0` are taken for numbers where they can pair off in only one way.
    stems = {each.rstrip("0123456789") for each in ids}
    positions = [[str(first + n) for n in range(len(keys))] for first in (0, 1)]
    for numbers in [keys] if has_ids else positions:
        if len(stems) == 1 and set(found := [min(stems) + each for each in numbers]) == ids:
            reading.warn(
                "the responses are matched to the problems by their numbers, so the response "
                f"{found[0]!r} goes with {problems[0].where}"
            )
            return found
    if not has_ids and keys and keys[-1] not in ids:
        raise InputError(
            "the problems have no ids, and the responses do not cover them all, so a response's "
            "id could count from 0 or from 1; give the problems an `id` column"
        )
    return keys


def _by_key(problems: list[Entry], keys: list[str]) -> dict[str, Entry]:
    asked: dict[str, Entry] = {}
    for key, problem in zip(keys, problems, strict=True):
        first = asked.setdefault(key, problem)
        if (first.problem, first.pictures) != (problem.problem, problem.pictures):
            raise InputError(
                f"{problem.where}: duplicate id {key!r}, also at {first.where}, so responses "
                "cannot be joined by id"
            )
    return asked


def _check_match(
    asked: dict[str, Entry], answered: dict[str, list[Entry]], strays: list[Entry]
) -> None:
    """Equal ids may be chance, as when one file counts from 0 and the other from 1."""
    if not any(answered.values()):
        raise InputError(
            f"{strays[0].where}: {str(strays[0].id)!r} is not the id of a problem, such as "
            f"{next(iter(asked), '')!r}, and neither is any other response's; name the column of "
            "ids with --field id=NAME"
        )
    pairs = [(asked[key], r) for key, replies in answered.items() for r in replies if r.problem]
    unlike = [(problem, reply) for problem, reply in pairs if not _is_alike(problem, reply)]
    if len(unlike) > len(pairs) / 2:
        problem, reply = unlike[0]
        raise InputError(
            f"{reply.where} has the id of {problem.where}, but another problem's text, as most of "
            "the responses do; name the column of ids with --field id=NAME"
        )


def _is_alike(problem: Entry, reply: Entry) -> bool:
    """A harness may have put its own words around the problem, and reformatted a part of it."""
    ours, theirs = squeezed(problem.problem or ""), squeezed(reply.problem or "")
    pieces = (ours[at : at + _COMPARED_CHARS] for at in range(0, len(ours), _COMPARED_CHARS))
    return ours in theirs or theirs in ours or any(p in theirs for p in pieces if len(p) > 15)
