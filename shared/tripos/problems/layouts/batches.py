"""The output of OpenAI's or Anthropic's batch API, whose `custom_id`s are the problems' ids."""

from tripos.problems.formats import read_member
from tripos.problems.formats.folders import Folder
from tripos.problems.layouts import base
from tripos.problems.layouts.base import Layout, Unanswered, as_map
from tripos.problems.rows import Cells, Reading, Row
from tripos.schema.errors import InputError

_OWN = ("custom_id", "response", "error", "result")
_RESULTS = ("succeeded", "errored", "canceled", "expired")
_REQUEST_IDS = ("batch_req", "vllm-")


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
    if cells.keys() <= {"id", *_OWN} and not reading.holds_responses_only:
        raise InputError(
            f"{row.where}: a batch's output has no problems or answers. Give the problems, whose "
            "ids are its `custom_id`s, as the source, and this file with --responses"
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


def sort_files(folder: Folder, paths: list[str], reading: Reading) -> tuple[list[str], list[str]]:
    """A folder's bare outputs, and its files that are neither those nor a batch's input."""
    firsts = {path: _first_row(folder, path, reading) for path in paths}
    outputs = [p for p, c in firsts.items() if _is_output(c) and not _has_problems(c, reading)]
    return outputs, [p for p, c in firsts.items() if p not in outputs and not _is_input(c)]


def _first_row(folder: Folder, path: str, reading: Reading) -> Cells:
    """If the file has to do with a batch."""
    with folder.open(path) as file:
        if b'"custom_id"' not in file.read(2**12):
            return {}
    cells = next((row.cells for row in read_member(folder, path, reading)), {})
    return cells if _is_output(cells) or "body" in cells or _is_input(cells) else {}


LAYOUT = Layout("a batch API's output", ("custom_id",), _is_output, _rewrite, is_log=True)
