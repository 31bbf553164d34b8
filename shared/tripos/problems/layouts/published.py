"""Published benchmarks that the usual names alone would misread."""

import re
from functools import lru_cache

from tripos.problems import values
from tripos.problems.fields import plain
from tripos.problems.layouts import base
from tripos.problems.layouts.base import Layout, as_map
from tripos.problems.rows import Cells, Damaged, Reading, Row

_OF_A_MODEL = re.compile("pred|output|result|response|extract|generat|completion|judg|^model", re.I)
_REFERENCES = ("answer", "all_of", "any_of", "solution", "rubric", "formal_statement", "checker")
_UNIT = re.compile(r"(?<=\S) \([A-Za-z][^()]*\)(?=;|$)")
_MASK = re.compile(r"\b(?:number|N_)([0-9]{1,2})\b")
_MGSM_FILE = re.compile(r"mgsm.*[/_](?:bn|de|en|es|fr|ja|ru|sw|te|th|zh)[/._]", re.I)


@lru_cache(16)
def is_translation(path: str) -> bool:
    """MGSM has a file for each language, with the same problems in the same order."""
    return _MGSM_FILE.search(path) is not None


def _theoremqa(row: Row, reading: Reading) -> Cells:
    answer = row.cells["Answer"]
    return {**row.cells, "Answer": str(answer) if isinstance(answer, bool) else answer}


def _asdiv(row: Row, reading: Reading) -> Cells:
    """An answer has its unit after it: `9 (apples)`."""
    answers = {name: row.cells.get(name) for name in ("answer", "Answer")}
    bare = {name: _UNIT.sub("", text) for name, text in answers.items() if isinstance(text, str)}
    return {**row.cells, **bare}


def _is_asdiv(cells: Cells) -> bool:
    names = set(map(plain, cells))
    return "solutiontype" in names or names >= {"formula", "body"}


def _masked(row: Row, reading: Reading) -> Cells:
    """The text has `number0` or `N_00` for the first of its `Numbers`."""
    numbers = [each.removesuffix(".0") for each in str(row.cells["Numbers"]).split()]

    def unmasked(mask: re.Match[str]) -> str:
        return numbers[int(mask[1])] if int(mask[1]) < len(numbers) else mask[0]

    texts = {name: row.cells.get(name) for name in ("Question", "Body", "Ques")}
    found = {name: _MASK.sub(unmasked, v) for name, v in texts.items() if isinstance(v, str)}
    return {**row.cells, **found}


def _gsm_symbolic(row: Row, reading: Reading) -> Cells:
    """`id` is that of the template, from which each instance is made with other numbers."""
    cells = row.cells
    return {**cells, "id": f"{cells['id']}/{cells['instance']}", "template": cells["id"]}


def _numina(row: Row, reading: Reading) -> Cells:
    cause = "the data set's mark for a problem with no final answer"
    return {**row.cells, "answer": Damaged(row.cells["answer"], cause)}


def _scibench(row: Row, reading: Reading) -> Cells:
    """The reference is a number of its `unit`, which may hold a power of ten."""
    if not (unit := str(row.cells["unit"] or "").strip()):
        return row.cells
    problem = f"{row.cells['problem_text']}\n\nGive the answer in units of {unit}."
    return {**base.without(row.cells, "unit"), "problem_text": problem}


def _is_printed_bytes(cells: Cells) -> bool:
    texts = (cells.get(name) for name in ("question", "answer"))
    return all(isinstance(text, str) and text.startswith(("b'", 'b"')) for text in texts)


def _printed_bytes(row: Row, reading: Reading) -> Cells:
    texts = {name: values.from_printed(row.cells[name][1:]) for name in ("question", "answer")}
    return {**row.cells, **texts}


def _inner_problem(row: Row, reading: Reading) -> Cells:
    """`question` is an object, with the text and the options or the answer."""
    inner = row.cells["question"]
    if "problem" in reading.fields.chosen or "problem" not in reading.fields.columns(inner):
        return row.cells
    return {**inner, **base.without(row.cells, "question")}


def _mgsm(row: Row, reading: Reading) -> Cells:
    """Only the worked examples have an `answer`."""
    return base.without(row.cells, "answer")


def _instruction(row: Row, reading: Reading) -> Cells:
    cells = row.cells
    if reading.fields.columns(cells).get("problem") != ["instruction", "input"]:
        return cells
    texts = dict.fromkeys(filter(None, (cells["instruction"].strip(), cells["input"].strip())))
    return {**base.without(cells, "input"), "instruction": "\n\n".join(texts)}


def _choice_answer(row: Row, reading: Reading) -> Cells:
    """Of a multiple-choice problem, `answer` is the working."""
    cells = row.cells
    if not re.fullmatch("[A-H]+", str(cells["choice_answer"])):
        return cells
    return {
        **base.without(cells, "choice_answer"),
        "answer": cells["choice_answer"],
        "answer_text": cells["answer"],
    }


def _target_scores(row: Row, reading: Reading) -> Cells:
    scores = row.cells["target_scores"]
    right = base.Alternatives(option for option, score in scores.items() if score == 1)
    found = {**base.without(row.cells, "target_scores"), "options": list(scores)}
    return found if "target" in found else found | {"target": right}


def _keyed(row: Row, reading: Reading) -> Cells:
    [(key, cells)] = row.cells.items()
    return {"id": key, **cells} if reading.fields.is_header(cells) else row.cells


def lift_nested(row: Row, reading: Reading) -> Row:
    """With the problem or the answer out of a column that is an object, if it is nowhere else."""
    if dict not in map(type, row.cells.values()):
        return row
    columns = reading.fields.columns(row.cells)
    wanted = [] if "problem" in columns else ["problem"]
    wanted += ["answer"] if columns.keys().isdisjoint(_REFERENCES) else []
    lifted: dict[str, object] = {}
    for field in wanted:
        if field in reading.fields.chosen or field in reading.fields.ignored:
            continue
        for name, value in row.cells.items():
            if isinstance(value, dict) and not _OF_A_MODEL.search(name):
                inner = reading.fields.columns(value)
                if field in inner and field not in lifted:
                    path = f"{name}.{inner[field][0]}"
                    reading.layouts[f"the {field} in `{path}`"] = False
                    parts = ("context", "options") if field == "problem" else ()
                    lifted |= {c: value[c] for part in parts for c in inner.get(part, ())}
                    lifted[field] = value[inner[field][0]]
    return row._replace(cells={**lifted, **row.cells}) if lifted else row


LAYOUTS = (
    Layout(
        "MGSM",
        ("answer_number",),
        lambda c: "answer_number" in c and c.get("answer", 0) in (None, ""),
        _mgsm,
    ),
    Layout(
        "TheoremQA", ("Answer_type",), lambda c: "Answer_type" in c and "Answer" in c, _theoremqa
    ),
    Layout("ASDiv", ("formula", "Formula", "solution_type"), _is_asdiv, _asdiv),
    Layout("masked numbers", ("Numbers",), lambda c: "Numbers" in c and "Question" in c, _masked),
    Layout(
        "GSM-Symbolic",
        ("instance",),
        lambda c: c.keys() >= {"id", "instance", "original_id"},
        _gsm_symbolic,
    ),
    Layout(
        "NuminaMath",
        ("question_type",),
        lambda c: "question_type" in c and c.get("answer") in ("proof", "notfound"),
        _numina,
    ),
    Layout(
        "SciBench",
        ("answer_latex",),
        lambda c: c.keys() >= {"problem_text", "answer_latex", "unit"},
        _scibench,
    ),
    Layout("bytes as Python prints them", ("question",), _is_printed_bytes, _printed_bytes),
    Layout(
        "the problem in an object",
        ("question",),
        lambda c: isinstance(c.get("question"), dict) and not values.is_chat(c["question"]),
        _inner_problem,
    ),
    Layout(
        "an instruction and its input",
        ("instruction",),
        lambda c: isinstance(c.get("instruction"), str) and isinstance(c.get("input"), str),
        _instruction,
    ),
    Layout(
        "Gaokao's mixed papers",
        ("choice_answer",),
        lambda c: "choice_answer" in c and "answer" in c,
        _choice_answer,
    ),
    Layout(
        "BIG-bench",
        ("target_scores",),
        lambda c: bool(as_map(c.get("target_scores"))),
        _target_scores,
    ),
    Layout(
        "each row under its id",
        (),
        lambda c: len(c) == 1 and isinstance(next(iter(c.values())), dict),
        _keyed,
    ),
)
