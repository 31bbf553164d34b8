"""Which of a file's columns holds each of our fields."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from tripos.schema.errors import InputError

# In order of preference. A name is compared without its case, spaces and punctuation.
_USUAL = {
    "id": "id unique_id problem_id question_id task_id uid uuid qid problem_idx idx data_id",
    "problem": "problem question problem_text question_text problem_statement prompt query "
    "instruction input",
    "answer": "answer ground_truth final_answer expected_answer correct_answer reference_answer "
    "gold_answer ground_truth_answer gt_answer gt gold reference target expected answers",
    "solution": "solution worked_solution reference_solution",
    "subject": "subject type category topic",
    "level": "level difficulty",
    "response": "response model_response model_output completion generation generated_text "
    "prediction model_answer output pred",
    "responses": "responses completions generations predictions outputs",
    "context": "passage context body pre_text table_title table post_text",
    "options": "options choices option answer_choices answer_options answer_option_list "
    "multiple_choice_targets",
    "verdict": "",
    # Of these, the one that holds a picture's bytes comes before one that holds its path.
    "images": "decoded_image images image image_path image_paths image_file image_url img "
    "picture pictures figure figures diagram diagrams",
    "rubric": "rubric rubrics grading_guidelines grading_scheme marking_scheme",
    "formal_statement": "formal_statement lean_statement lean4_statement",
    **{
        name: name
        for name in (
            *("all_of", "any_of", "answer_kind", "answer_unit", "decimal_places"),
            *("relative_tolerance", "absolute_tolerance", "max_points", "header", "checker"),
        )
    },
}
# These may well mean something else, so they count only in a row that has none of the above.
_RARE = {
    "problem": "new_question s_question question_content problem_content question_stem "
    "question_en problem_en statement content inputs turns messages conversations text "
    "original_text stem",
    "answer": "short_answer numeric_answer answer_number answer_value answer_text final_answers "
    "true_answer golden golden_answer golden_answers gold_answers accepted_answers gts targets "
    "references expected_output ideal l_solutions final_ans ans standard_answer output_answer",
    "response": "model_generation model_prediction model_completion generated_solution "
    "llm_response llm_output llm_answer raw_output raw_response output_text response_text "
    "generated_answer generated_response reply",
    "responses": "model_responses model_outputs generated_responses preds",
}
_CHOICE_WAYS = ("index0", "index1", "value")
"""Each names the answer's column, and says how it refers to an option."""
FIELDS = (*_USUAL, *_CHOICE_WAYS)

_STANDS_IN = {"answer": "solution", "response": "responses", "responses": "response"}
# Such a rare name is a better reference than a worked solution.
_FINAL_ANSWER = re.compile("(?:short|numeric|true|golden|standard)answer|answernumber|finalans")
# Beside a rare name for a whole response, these hold what was extracted from it.
_MAY_BE_EXTRACTED = ("prediction", "modelanswer", "pred")
# Beside a response, a plain `answer` or `final_answer` may be the model's own.
_IS_THE_TRUTH = re.compile("truth|gold|expectedanswer|correct|referenceanswer|gtanswer")
_NUMBERED_IMAGE = re.compile(r"(?:image|img)(\d{1,2})")
_PUNCTUATION = re.compile(r"[\W_]+")


@lru_cache(4096)
def plain(name: str) -> str:
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name)).casefold()


@lru_cache(256)
def subject_key(subject: str) -> str:
    """MATH's folder `counting_and_probability` holds its subject "Counting & Probability"."""
    words = unicodedata.normalize("NFKC", subject).casefold().replace("&", "and")
    return re.sub(r"[\s_-]+|\.$", "", words)


class Fields:
    """The usual names, and the ones that the user chose in their place ("" for none)."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        chosen = {"images" if ours == "image" else ours: name for ours, name in chosen.items()}
        if unknown := [name for name in chosen if name not in FIELDS]:
            raise InputError(f"`{unknown[0]}` is not a field; the fields are {', '.join(FIELDS)}")
        self.choice_way = next((way for way in _CHOICE_WAYS if chosen.get(way)), None)
        chosen = {
            "answer" if ours == self.choice_way else ours: theirs for ours, theirs in chosen.items()
        }
        self.chosen = {ours: theirs for ours, theirs in chosen.items() if theirs}
        self.ignored = {ours for ours, theirs in chosen.items() if not theirs}
        # A chosen column loses its usual meaning, except that a worked solution can be judged
        # as a response to its own problem.
        taken = {plain(theirs) for theirs in chosen.values()} - {"solution"}
        self._usual = {
            ours: [name for name in map(plain, names.split()) if name not in taken]
            for ours, names in _USUAL.items()
            if chosen.get(ours) != ""
        }
        self._rare = {
            ours: [name for name in map(plain, names.split()) if name not in taken]
            for ours, names in _RARE.items()
            if ours not in chosen
        }
        if "response" in self.chosen:
            self._usual["responses"] = self._rare["responses"] = []
        self._known: dict[tuple[str, ...], dict[str, list[str]]] = {}

    def columns(self, names: Iterable[str]) -> dict[str, list[str]]:
        """For each field that these names provide, the columns that may hold it, best first."""
        key = tuple(names)
        if key not in self._known:
            if len(self._known) * len(key) > 20_000:
                self._known.clear()
            self._known[key] = self._match(key)
        return self._known[key]

    def named_in(self, cells: Mapping[str, object]) -> dict[str, object]:
        """The cells that the user named, which mean what they said whatever the layout."""
        columns = self.columns(cells)
        paths = [path for ours in self.chosen for path in columns.get(ours, ())]
        roots = [path if path in cells else path.partition(".")[0] for path in paths]
        return {root: cells[root] for root in roots}

    def is_header(self, names: Iterable[str]) -> bool:
        found = self.columns(names).keys() - {"context", "header"}
        return len(found) > 1 and not found <= {"id", "subject", "level"}

    def _match(self, names: tuple[str, ...]) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in names:
            spellings.setdefault(plain(name), []).append(name)
        found = {}
        for ours, usual in self._usual.items():
            theirs = self.chosen.get(ours)
            if theirs is None:
                columns = [name for known in usual for name in spellings.get(known, ())]
                if ours == "images":
                    columns = numbered_images(names) or columns
            else:
                columns = _named(theirs, names, spellings)
                if not columns and ours in ("context", "options", "images"):
                    several = (_named(each, names, spellings) for each in theirs.split(","))
                    columns = [name for each in several for name in each]
            if columns:
                found[ours] = columns
        if "formal_statement" not in found and "header" not in self.chosen:
            found.pop("header", None)
        if "answer" in found and not found.keys().isdisjoint({"response", "responses"}):
            found["answer"].sort(key=lambda name: not _IS_THE_TRUTH.search(plain(name)))
        had = set(found)
        if had & {"all_of", "any_of"}:
            had.add("answer")
        for ours, rare in self._rare.items():
            columns = [name for known in rare for name in spellings.get(known, ())]
            if columns and not had & {ours, _STANDS_IN.get(ours)}:
                found[ours] = columns[:1]
            elif ours == "answer" and ours not in had and "solution" not in self.chosen:
                if final := [name for name in columns if _FINAL_ANSWER.match(plain(name))]:
                    found[ours] = final[:1]
            elif ours == "response" and ours in had and plain(found[ours][0]) in _MAY_BE_EXTRACTED:
                whole = [name for name in columns if not plain(name).endswith("answer")]
                found[ours] = whole[:1] or found[ours]
        return found


def numbered_images(names: Iterable[str]) -> list[str]:
    found = {name: n for name in names if (n := _NUMBERED_IMAGE.fullmatch(plain(name)))}
    return sorted(found, key=lambda name: int(found[name][1]))


def _named(theirs: str, names: tuple[str, ...], spellings: dict[str, list[str]]) -> list[str]:
    if theirs in names:
        return [theirs]
    return spellings.get(plain(theirs)) or ([theirs] if theirs.partition(".")[0] in names else [])


def cell(cells: Mapping[str, object], column: str) -> Any:
    """The value of a column, or at a path into one, such as `reward.truth` or `choices.0.text`."""
    if column in cells:
        return cells[column]
    value: object = cells
    for step in column.split("."):
        if isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value
