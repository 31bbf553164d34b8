"""MathArena: a competition's folder, its published outputs, and the files of a local run."""

import re
from collections.abc import Iterator
from posixpath import dirname, join

from tripos.problems.formats import member_text, read_member
from tripos.problems.formats.folders import Folder
from tripos.problems.layouts import base
from tripos.problems.layouts.base import Layout, PerResponse
from tripos.problems.rows import Cells, Reading, Row

_PROBLEM = re.compile(r"problems/[^./][^/]*\.(?:tex|png)$")


def read_folder(folder: Folder, reading: Reading) -> Iterator[Row] | None:
    """`answers.csv`, and for each of its rows `problems/ID.tex`, `problems/ID.png` or both."""
    holders = {dirname(dirname(path)) for path in folder.paths if _PROBLEM.search(path)}
    roots = sorted(root for root in holders if join(root, "answers.csv") in folder.paths)
    if not roots:
        return None
    reading.refuse_split(folder.name)
    reading.layouts["MathArena's competition"] = False
    return (row for root in roots for row in _competition(folder, root, reading))


def _competition(folder: Folder, root: str, reading: Reading) -> Iterator[Row]:
    left = {path for path in folder.paths if dirname(path) == join(root, "problems")}
    answers = join(root, "answers.csv")
    opener = folder.pictures_of(answers)
    for row in read_member(folder, answers, reading):
        name = f"problems/{str(row.cells.get('id')).strip()}"
        text, picture = (join(root, name + ending) for ending in (".tex", ".png"))
        left -= {text, picture}
        cells = dict(row.cells)
        if text in folder.paths:
            cells["problem"] = member_text(folder, text, reading)
        if picture in folder.paths:
            cells["image"] = f"{name}.png"
        if cells == row.cells:
            yield row._replace(fault=row.fault or f"there is no file {text}, and no picture")
        else:
            yield row._replace(cells=cells, part=root, open_picture=opener)
    for path in sorted(left):
        if path.endswith(".tex") and "/." not in path:
            yield Row(f"{folder.name}/{path}", {}, "answers.csv has no row for it")


def _matches(cells: Cells) -> bool:
    return "gold_answer" in cells and (
        ("answer" in cells and not {"idx_answer", "parsed_answer"}.isdisjoint(cells))
        or (isinstance(cells.get("messages"), list) and isinstance(cells.get("correct"), list))
    )


def _rewrite(row: Row, reading: Reading) -> Cells:
    cells = row.cells
    found = base.without(cells, "answer", "messages", "all_messages", "history", "user_message")
    if "problem" not in cells:
        found["problem"] = cells.get("user_message")
    if "answer" in cells:  # That is the model's.
        found["response"] = cells["answer"]
        return found | base.notes("MathArena", cells.get("model_name"), cells.get("correct"))
    model = re.search(r"(?:^|/)outputs/.+/([^/]+)/[^/]+\.json", row.path)
    found = base.without(found, "answers", "correct", "types")
    found |= {
        "responses": cells["messages"],
        "parsed_answer": PerResponse(cells.get("answers") or ()),
    }
    return found | base.notes("MathArena", model and model[1], PerResponse(cells["correct"]))


LAYOUT = Layout("MathArena's outputs", ("gold_answer",), _matches, _rewrite, is_log=True)
