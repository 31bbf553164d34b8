"""A cell of any type as the text that its author meant."""

import datetime
import json
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from tripos.problems.rows import Damaged


class BadValue(Exception):
    """The message goes on from the field's name: "is a list of 3 values"."""


def as_text(value: object) -> str | None:
    """None for an empty cell."""
    if isinstance(value, str):
        return value if value and not value.isspace() else None
    if value is None:
        return None
    if isinstance(value, Damaged):
        raise BadValue(f"is {value.shown}: {value.cause}")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float | Decimal):
        return _number(Decimal(str(value)))
    if isinstance(value, bytes):
        return as_text(value.decode(errors="surrogateescape"))
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        raise BadValue(f"is stored as a date or a time ({value}); store it as text")
    if isinstance(value, list):
        if len(value) > 1:
            raise BadValue(f"is a list of {len(value)} values; write it as one text")
        return as_text(value[0]) if value else None
    raise BadValue("is an object, not text; name the part of it with --field, as in answer=a.b")


_UNSEEN = re.compile("[\xa0\u202f\u200b\ufeff\r]")


def tidy(text: str) -> str:
    """Without what cannot be seen, and so would make equal texts differ."""
    if (not text.isascii() or "\r" in text) and _UNSEEN.search(text):
        text = re.sub("[\u200b\ufeff]|\r(?=\n)", "", re.sub("[\xa0\u202f]", " ", text))
    return unicodedata.normalize("NFC", text).strip(" \n\x00")


def plain_number(answer: str) -> str:
    """A number without the dress of a spreadsheet or a keyboard: 1E-07, 1 234, １２."""
    if len(answer) > 40 or (answer.isascii() and answer.isdecimal()):
        return answer
    if re.fullmatch("[０-９．－\\d.-]+", answer):
        return unicodedata.normalize("NFKC", answer)
    if re.fullmatch(r"-?\d(?:\.\d+)?[eE][-+]\d\d", answer):
        return _number(Decimal(answer)) or answer
    if re.fullmatch(r"-?[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d+)?", answer):
        return answer.replace(" ", "").replace(",", ".")
    return answer


def _number(number: Decimal) -> str | None:
    # A data frame marks a gap with NaN, and makes 5.0 of every 5 in a column that has one.
    if number.is_nan():
        return None
    if number.is_infinite():
        return r"-\infty" if number < 0 else r"\infty"
    if abs(number.adjusted()) > 400:
        return str(number)
    whole = number.to_integral_value()
    return format(whole if whole == number else number, "f")


_ROLES = {"human": "user", "bot": "assistant", "gpt": "assistant", "model": "assistant"}


def _role(message: object) -> str | None:
    role = message.get("role", message.get("from")) if isinstance(message, dict) else None
    return _ROLES.get(role.lower(), role.lower()) if isinstance(role, str) else None


def is_chat(value: object) -> bool:
    messages = value if isinstance(value, list) else [value]
    return bool(messages) and all(map(_role, messages))


def spoken(value: Any, role: str) -> object:
    """What `role` said last, if the value is a chat; otherwise the value."""
    if isinstance(value, str) or not is_chat(value):
        return value
    messages = value if isinstance(value, list) else [value]
    # Some harnesses record a model's thinking as a message of its own.
    said = [m for m in messages if _role(m) == role and m.get("type") not in ("cot", "reasoning")]
    keys = ("content", "prompt", "value", "parts")
    content = next((said[-1][key] for key in keys if key in said[-1]), None) if said else None
    return text_of_parts(content) if isinstance(content, list) else content


def text_of_parts(parts: list[Any]) -> str:
    """Of a message's content, without its thinking and its images."""
    shown = (part for part in parts if isinstance(part, dict) and not part.get("thought"))
    return "".join(str(part.get("text") or "") for part in shown)


def pictures_in_chat(value: Any) -> list[object]:
    """Those of the last user message."""
    if isinstance(value, str) or not is_chat(value):
        return []
    messages = value if isinstance(value, list) else [value]
    parts = next((m.get("content") for m in reversed(messages) if _role(m) == "user"), None)
    found: list[object] = []
    for part in parts if isinstance(parts, list) else ():
        if isinstance(part, dict) and "image" in str(part.get("type")):
            # A part with no picture in it still says that the problem has one.
            found += as_pictures(part) or [None]
    return found


_IN_A_PICTURE = ("bytes", "data", "image_url", "image", "source", "url", "path")


def as_pictures(value: object, depth: int = 0) -> list[object]:
    """The paths, data URLs or bytes in a cell. The hub's Parquet has `bytes` beside `path`."""
    value = as_list(value)
    if is_gap(value):
        return []
    if isinstance(value, list) and depth < 4:
        return [one for each in value for one in as_pictures(each, depth + 1)]
    if isinstance(value, dict) and depth < 4 and not value.keys().isdisjoint(_IN_A_PICTURE):
        return as_pictures(next(filter(None, map(value.get, _IN_A_PICTURE)), None), depth + 1)
    return [value]


_LIST_OF_TEXTS = re.compile(r"""\s*\[\s*["']""")
_ANY_LIST = re.compile(r"\s*\[")
_GAPS = ("", "nan", "none", "null", "n/a", "na", "<na>", "[]", "{}")


def is_gap(value: object) -> bool:
    """Whether an optional cell is empty, in any of the ways in which a data frame writes that."""
    if isinstance(value, str):
        return len(value) < 10 and value.strip().lower() in _GAPS
    return value is None or value != value or (isinstance(value, list | dict) and not value)


def as_list(value: object, *, numbers: bool = False) -> object:
    """A list of texts, where a table's cell holds one as JSON or as Python prints it."""
    if isinstance(value, str) and (_ANY_LIST if numbers else _LIST_OF_TEXTS).match(value):
        return _parsed_list(value)
    return value


def as_listing(value: list[Any], depth: int = 0) -> str:
    """Numbers in order, or a matrix of them: `[4, 3]`."""
    if depth > 10:
        raise BadValue("is nested too deeply")
    members = (as_listing(v, depth + 1) if isinstance(v, list) else as_text(v) for v in value)
    return f"[{', '.join(member or '' for member in members)}]"


def as_passage(value: object) -> str | None:
    """Context, which may come as paragraphs, or as a table by rows or by columns."""
    if isinstance(value, dict) and value and all(isinstance(v, list) for v in value.values()):
        value = [list(value), *map(list, zip_longest(*value.values()))]
    elif isinstance(value, dict):
        value = [[key, each] for key, each in value.items()]
    if not isinstance(value, list):
        return as_text(value)
    if value and all(isinstance(line, dict) for line in value):
        value = [list(value[0]), *([line.get(key) for key in value[0]] for line in value)]
    lines = (line if isinstance(line, list) else [line] for line in value)
    return "\n".join(" | ".join(map(_shown, line)) for line in lines).strip() or None


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return as_text(value) or ""


_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""


def _parsed_list(text: str) -> object:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        # NumPy prints an array without commas.
        if not re.fullmatch(rf"\s*\[(?:\s*{_QUOTED}\s*,?)++\]\s*", text):
            return text
    try:
        return [_unquoted(quoted) for quoted in re.findall(_QUOTED, text)]
    except UnicodeError:
        return text


def _unquoted(quoted: str) -> str:
    return quoted[1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape")


_IN_JSON = {"True": "true", "False": "false", "None": "null", "nan": "null", "(": "[", ")": "]"}
_NOT_JSON = re.compile("|".join([_QUOTED, *map(re.escape, _IN_JSON)]))


def from_printed(text: str) -> object:
    """The value that Python printed so, or else the text. `ast` would take far more memory."""
    try:
        return json.loads(
            _NOT_JSON.sub(lambda m: _IN_JSON.get(m[0]) or json.dumps(_unquoted(m[0])), text)
        )
    except (ValueError, RecursionError):
        return text


@lru_cache(256)
def as_level(text: str) -> int | None:
    level = plain_number(text).casefold().removeprefix("level").strip(" :_-\xa0")
    if level in ("", "?", "n/a", "na", "nan", "null", "none"):
        return None
    if whole := re.fullmatch(r"(\d{1,6})(?:[.,]0+)?", level):
        return int(whole[1])
    raise BadValue(f"is {text[:40]!r}, not a whole number")


def final_line(solution: str) -> str | None:
    """The answer on the last line of a GSM8K solution: `#### 1,080`."""
    before, mark, after = solution.rpartition("####")
    answer = after.strip()
    if not mark or not answer or "\n" in answer or before.endswith("#") or r"\boxed" in answer:
        return None
    return answer.replace(",", "") if re.fullmatch(r"-?\d{1,3}(,\d{3})+", answer) else answer
