"""OpenCompass's `predictions/MODEL/SET.json`, and the `details` in its `results/MODEL/SET.json`."""

import re
from itertools import zip_longest

from tripos.problems.formats import read_member
from tripos.problems.formats.folders import Folder
from tripos.problems.layouts import base
from tripos.problems.layouts.base import Layout
from tripos.problems.rows import Cells, Reading, Row
from tripos.schema.errors import InputError

_VERDICTS = ("correct", "is_correct", "cascade_correct")


def results_of(path: str) -> list[str]:
    """Where the verdicts on a file of predictions may be. A set's shards share one file."""
    if not (found := re.fullmatch(r"(.*/|)predictions/([^/]+/[^/]+)\.json", path)):
        return []
    names = dict.fromkeys([found[2], re.sub(r"_\d+$", "", found[2])])
    return [f"{found[1]}results/{name}.json" for name in names]


def verdicts_on(folder: Folder, path: str, results: str, reading: Reading) -> Cells:
    """By the keys of the predictions, which run through all the problems once for each repeat.
    Each shard goes on from the one before it, with keys that start again from 0."""
    rows = read_member(folder, results, reading)
    scores = (next((r.cells[k] for k in _VERDICTS if k in r.cells), None) for r in rows)
    repeats = zip_longest(*(each if isinstance(each, list) else [each] for each in scores))
    in_order = [score for repeat in repeats for score in repeat]
    if results != results_of(path)[0]:
        name, _, number = path.removesuffix(".json").rpartition("_")
        for shard in (f"{name}_{n}.json" for n in range(int(number))):
            if not folder.has(shard):
                return {}
            del in_order[: sum(1 for _ in read_member(folder, shard, reading))]
    return {"verdicts": {str(key): score for key, score in enumerate(in_order)}}


def _matches(cells: Cells) -> bool:
    is_prediction = "origin_prompt" in cells and "prediction" in cells
    is_result = "origin_prediction" in cells and "references" in cells
    return is_prediction or is_result or "example_abbr" in cells


def _rewrite(row: Row, reading: Reading) -> Cells:
    cells = row.cells
    if "example_abbr" in cells and not isinstance(cells.get("prediction"), str):
        # Where these have a `prediction`, it is the reply of the model that judged.
        raise InputError(
            f"{row.where}: these results of OpenCompass's hold only what it extracted. Give the "
            "file of the same name in `predictions/`, or the folder that holds both"
        )
    score = cells.get("correct", base.as_map(row.beside.get("verdicts")).get(row.default_id or ""))
    model = re.search(r"(?:^|/)(?:predictions|results)/([^/]+)/[^/]+$", row.path)
    renamed = ("origin_prompt", "prompt", "origin_prediction", "predictions", "references")
    found = {
        **base.without(cells, *renamed),
        "problem": cells.get("origin_prompt", cells.get("prompt")),
        **base.notes("OpenCompass", model and model[1], score),
    }
    if "origin_prediction" in cells:
        found |= {"answer": cells["references"], "response": cells["origin_prediction"]}
        found["extracted"] = cells.get("predictions")
    return found


# To repeat a data set, it lists the problems again under new numbers.
LAYOUT = Layout(
    "OpenCompass's predictions",
    ("origin_prompt", "origin_prediction", "example_abbr"),
    _matches,
    _rewrite,
    is_log=True,
    has_ids=False,
)
