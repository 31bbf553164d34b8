"""Which option a reference means: by its letter, its index from 0 or from 1, or its value.

`2` among the options 1, 2, 3 and 4 could be any of three. One row cannot tell, so each way of
reading is tried on the file's first rows, and the way that fits most of them is taken.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from tripos.problems.entries.entry import Entry
from tripos.problems.entries.options import LETTERS, Options, squeezed
from tripos.problems.rows import Reading
from tripos.schema.errors import InputError

_EVIDENCE_ROWS = 300
_WAYS = ("letter", "index0", "index1", "value")
_ADVICE = "say which with --field index0={0} (from 0), --field index1={0} or --field value={0}"
_LETTER = re.compile(
    r"(?:(?:option|choice)[ _]?)?[(\[]? ?(\w)(?: ?[)\].:]\.?\s*(.*))?", re.I | re.S
)


def settled(entries: Iterable[Entry], reading: Reading) -> Iterator[Entry]:
    """With a letter for each reference that is an index or a letter in another dress."""
    for _, of_file in groupby(entries, key=lambda entry: entry.part):
        rest = iter(of_file)
        for entry in rest:
            if entry.options is None:
                yield entry
                continue
            first = [entry, *islice(rest, _EVIDENCE_ROWS)]
            fits = Counter(way for each in first for way in _readings(each, reading))
            for each in chain(first, rest):
                _settle(each, fits, reading)
                yield each


def _comparable(text: str) -> str:
    return re.sub(r"(?<=\d)\.0+$", "", squeezed(text).replace("$", "")).removesuffix(".")


def _readings(entry: Entry, reading: Reading) -> dict[str, int]:
    """The position of the option that the reference means, by each way that can read it."""
    options, answer = entry.options, entry.answer
    if options is None or answer is None:
        return {}
    found = {}
    texts, value = [_comparable(text) for text in options.texts], _comparable(answer)
    if (position := _by_label(answer, options, texts)) is not None:
        found["letter"] = position
    if re.fullmatch("[0-9]{1,2}", value):
        places = {"index0": int(value), "index1": int(value) - 1}
        found |= {way: place for way, place in places.items() if 0 <= place < len(texts)}
    if value in texts and not entry.answer_is_index:
        found["value"] = texts.index(value)
    if (kind := reading.fields.choice_way) in _WAYS:
        return {way: place for way, place in found.items() if way == kind}
    return found


def _by_label(answer: str, options: Options, texts: list[str]) -> int | None:
    if found := _LETTER.fullmatch(answer):
        for labels in (options.labels, list(LETTERS[: len(texts)])):
            if found[1].upper() in labels:
                position = labels.index(found[1].upper())
                return position if _comparable(found[2] or "") in ("", texts[position]) else None
    return None


def _settle(entry: Entry, fits: Counter[str], reading: Reading) -> None:
    options, answer = entry.options, entry.answer
    if options is None or answer is None:
        return
    possible = _readings(entry, reading)
    other_base = "index0" if fits["index1"] > fits["index0"] else "index1"
    if reading.fields.choice_way == "index1":
        other_base = "index0"
    most = max(fits.values(), default=0)
    # A letter is plain in any file; a number is an index only where most of them can be.
    ways = [
        way
        for way in _WAYS
        if way in possible and way != other_base and ("index" not in way or 2 * fits[way] > most)
    ]
    if not ways:
        return _report_stray(entry, options, fits, reading)
    way = max(ways, key=lambda way: fits[way])
    is_contested = way != "value" and possible.get("value", possible[way]) != possible[way]
    if is_contested:
        as_what = "letter" if way == "letter" else "index"
        doubt = f"could be an option's {as_what} or its value"
        advice = _ADVICE.format(entry.answer_column)
        if fits["value"] >= fits[way]:
            entry.faults["answer"], entry.answer = f"the answer {doubt}; {advice}", None
            return None
        reading.warn(
            f"{entry.where}: the answer {answer} {doubt}; it is read as the {as_what}, since other "
            f"rows' answers are not among their options. If that is wrong, {advice}",
            once="index or value",
        )
    if way == "index0" and fits["index0"] == fits["index1"]:
        column = entry.answer_column
        raise InputError(
            f"{entry.where}: the answer {answer} could be an option's index from 0 or from 1, and "
            f"no other row shows which; add --field index0={column} or --field index1={column}"
        )
    # A value that is itself a letter would be taken for that letter's option.
    if way != "value" or "letter" in possible:
        entry.answer = LETTERS[possible[way]]
        entry.key.setdefault("answer_kind", "choice")
    return None


def _report_stray(entry: Entry, options: Options, fits: Counter[str], reading: Reading) -> None:
    answer = entry.answer or ""
    letters = re.sub(r"[\s,;()]|and", "", answer)
    if len(set(letters)) == len(letters) > 1 and set(letters) <= set(LETTERS[: len(options.texts)]):
        return
    is_index = entry.answer_is_index or max(fits["index0"], fits["index1"]) > fits["value"]
    if (re.fullmatch("[A-Z]", answer) and fits["letter"]) or (is_index and not fits["letter"]):
        entry.faults["answer"] = f"the answer {answer[:40]} names none of the options"
        entry.answer = None
    else:
        reading.warn(
            f"{entry.where}: the answer {answer[:40]} is not among the options as they are written",
            once="not an option",
        )
