"""The output of OpenAI's or Anthropic's batch API, joined to the problems by `custom_id`."""

import re
from collections.abc import Iterator

from tripos.problems.fields import cell
from tripos.problems.formats import read_member
from tripos.problems.formats.folders import Folder
from tripos.problems.layouts import base, values
from tripos.problems.layouts.base import Layout, Unanswered, as_map
from tripos.problems.rows import Cells, Reading, Row
from tripos.schema.errors import InputError

_OWN = ("custom_id", "response", "error", "result")
_RESULTS = ("succeeded", "errored", "canceled", "expired")
_REQUEST_IDS = ("batch_req", "vllm-")
_REPEAT = re.compile(r"(.+?)[-_#:/|.]+(?:r|rs|rep|repeat|s|sample|seed|run)?[-_]?\d+")


def _is_output(cells: Cells) -> bool:
    return "custom_id" in cells and (
        "body" in as_map(cells.get("response"))
        or as_map(cells.get("result")).get("type") in _RESULTS
        or ("error" in cells and cells.get("response", "") is None)
    )


def _is_input(cells: Cells) -> bool:
    return "url" in cells or "params" in cells


def _has_problems(cells: Cells, reading: Reading) -> bool:
    found = reading.fields.columns(base.without(cells, "id", *_OWN))
    return "reward_model" in cells or not found.keys().isdisjoint({"answer", "solution", "options"})


def _rewrite(row: Row, reading: Reading) -> Cells:
    cells = row.cells
    if cells.keys() <= {"id", *_OWN}:
        raise InputError(
            f"{row.where}: a batch's output has no problems or answers. Put it in a folder with "
            "the file of problems, whose ids are its `custom_id`s, and give that folder"
        )
    response, result = as_map(cells.get("response")), as_map(cells.get("result"))
    body = as_map(response.get("body") or result.get("message"))
    found = base.without(cells, "response", "error", "result")
    if str(cells.get("id", "batch_req")).startswith(_REQUEST_IDS):
        found.pop("id", None)
        if "id" not in reading.fields.columns(found):
            found["id"] = cells["custom_id"]
    error = as_map(cells.get("error") or body.get("error"))
    if error or response.get("status_code", 200) != 200 or not body:
        status = result.get("type") or f"status {response.get('status_code')}"
        cause = error.get("message") or status
        return found | {"response": Unanswered(f"the request failed ({str(cause)[:100]})")}
    maker = "Anthropic" if result else "OpenAI"
    return found | {"response": body} | base.notes(f"{maker}'s batch API", body.get("model"))


def read_files(folder: Folder, paths: list[str], reading: Reading) -> Iterator[Row] | None:
    """Outputs, files of errors and the problems in one folder. The batch's input may be there."""
    firsts = {path: _first_row(folder, path, reading) for path in paths}
    outputs = [p for p, c in firsts.items() if _is_output(c) and not _has_problems(c, reading)]
    others = [p for p, c in firsts.items() if p not in outputs and not _is_input(c)]
    return _joined(folder, outputs, others, reading) if outputs and others else None


def _first_row(folder: Folder, path: str, reading: Reading) -> Cells:
    """If the file has to do with a batch."""
    with folder.open(path) as file:
        if b'"custom_id"' not in file.read(2**12):
            return {}
    cells = next((row.cells for row in read_member(folder, path, reading)), {})
    return cells if _is_output(cells) or "body" in cells or _is_input(cells) else {}


def _joined(
    folder: Folder, outputs: list[str], others: list[str], reading: Reading
) -> Iterator[Row]:
    problems = [row for path in others for row in read_member(folder, path, reading)]
    replies = [row for path in outputs for row in read_member(folder, path, reading)]
    keys = [_key(row, reading) for row in problems]
    if numbered := _numbered(keys, {str(row.cells.get("custom_id")) for row in replies}):
        keys = numbered
        reading.warn(
            f"{folder.name}: the `custom_id`s are matched to the problems by their numbers, so "
            f"{keys[0]!r} is {problems[0].where}"
        )
    answered: dict[str, list[Row]] = {key: [] for key in keys}
    for row in replies:
        key = str(row.cells.get("custom_id"))
        if key not in answered and (repeat := _REPEAT.fullmatch(key)):
            key = repeat[1]
        if key in answered:
            answered[key].append(row)
        else:
            fault = f"its `custom_id` is not the id of a problem, such as {''.join(keys[:1])!r}"
            yield Row(row.where, {}, row.fault or fault)
    for key, problem in zip(keys, problems, strict=True):
        if not (key or problem.fault):  # Its position could count from 0 or from 1.
            problem = problem._replace(fault="it has no `id` for a `custom_id` to match")
        if problem.fault:
            yield problem
            continue
        missing = {"custom_id": key, "response": None, "error": {"message": "it has no output"}}
        rows = sorted(answered[key], key=lambda row: str(row.cells["custom_id"]).zfill(100))
        for cells in [row.cells for row in rows] or [missing]:
            own = {name: cells.get(name) for name in _OWN}
            named = {} if "id" in reading.fields.columns(problem.cells) else {"id": key}
            yield problem._replace(cells={**problem.cells, **named, **own})


def _numbered(keys: list[str], custom_ids: set[str]) -> list[str] | None:
    """Each problem's `custom_id`, where those are such as `request-1` and can pair off only so."""
    stems = {each.rstrip("0123456789") for each in custom_ids}
    if len(stems) != 1 or len(keys) != len(custom_ids) or not custom_ids.isdisjoint(keys):
        return None
    [stem] = stems
    positions = [[str(first + n) for n in range(len(keys))] for first in (0, 1)]
    tried = ([stem + each for each in numbers] for numbers in ([keys] if any(keys) else positions))
    return next((found for found in tried if set(found) == custom_ids), None)


def _key(row: Row, reading: Reading) -> str:
    columns = ["custom_id", *reading.fields.columns(row.cells).get("id", ())]
    given = next((v for column in columns if (v := cell(row.cells, column)) is not None), None)
    is_plain = isinstance(given, str | int)
    return (is_plain and values.as_text(given)) or row.default_id or ""


LAYOUT = Layout("a batch API's output", ("custom_id",), _is_output, _rewrite, is_log=True)
