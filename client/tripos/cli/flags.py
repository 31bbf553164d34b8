"""From the text of flags to the values of requests, with errors that name the flag."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from tripos.cli.views.text import warn
from tripos.runtime.text import read_text
from tripos.schema.errors import InputError
from tripos.schema.settings import Sampling

R = TypeVar("R", bound=BaseModel)

_FLAGS = {"prompts": "prompt", "source": "name", "tags": "tag"}


def given(**values: Any) -> dict[str, Any]:
    """Only what was set, so that every default has one home: the record that it belongs to."""
    return {name: value for name, value in values.items() if value is not None}


def build(kind: type[R], /, **values: Any) -> R:
    try:
        return kind(**given(**values))
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][0]) if first["loc"] else ""
        flag = "--" + _FLAGS.get(field, field).replace("_", "-")
        why = first["msg"].removeprefix("Value error, ")
        if flag == "--name" and first["type"] != "value_error":
            why = "a name has 1 to 100 characters, no slash, and no dot at the start"
        raise InputError(f"{'SOURCE' if field == 'problems' else flag}: {why}.") from None


def subsample(text: str | None) -> int | float | None:
    """As in AutoGenBench, 1 is one problem and 1.0 is all of them."""
    if text is None:
        return None
    try:
        if text.strip().isdecimal() and int(text) > 0:
            return int(text)
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"--subsample is a count, such as 50, or a fraction up to 1.0, not {text!r}.")


def levels(texts: list[str] | None) -> list[int]:
    parts = [part.strip() for text in texts or () for part in text.split(",")]
    try:
        return [int(part.lower().removeprefix("level")) for part in parts]
    except ValueError:
        raise InputError(f"--level takes numbers, such as 5 or 3,4, not {parts}.") from None


def fields(texts: list[str] | None) -> dict[str, str] | None:
    columns = {}
    for text in texts or ():
        ours, equals, theirs = text.partition("=")
        if not (ours and equals):
            raise InputError(f"--field looks like answer=gold, not {text!r}.")
        columns[ours.strip().lower()] = theirs
    return columns or None


def prices(text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    try:
        amounts = list(map(float, text.split(",")))
        names = ("input", "output", "cached_input")[: max(2, len(amounts))]
        return dict(zip(names, amounts, strict=True))
    except ValueError:
        raise InputError(
            "--prices is two prices per million tokens, such as 2.5,10, or three with that of "
            f"cached input, not {text!r}."
        ) from None


def extra_body(text: str | None, flag: str = "--extra-body") -> object:
    if text is None:
        return None
    try:
        body = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{flag} is not JSON: {error}.") from None
    if not isinstance(body, dict):
        raise InputError(f'{flag} is a JSON object, such as {{"top_k": 20}}.')
    return body


def judge_sampling(
    temperature: float | None, max_tokens: int | None, effort: str | None, body: str | None
) -> Sampling | None:
    chosen = given(
        temperature=temperature,
        max_tokens=max_tokens,
        reasoning_effort=effort,
        extra_body=extra_body(body, "--judge-extra-body"),
    )
    try:
        return build(Sampling, **chosen) if chosen else None
    except InputError as error:
        raise InputError(str(error).replace("--", "--judge-", 1)) from None


def solver(text: str | None) -> tuple[str | None, str | None]:
    """The name for the request and, for the user's own strategy, the setting that registers it."""
    if text is None or ":" not in text:
        return text, None
    name, _, path = text.rpartition("=")
    name = name or re.sub(r"[^A-Za-z0-9_]+", "-", path).strip("-_")[-64:].lstrip("-_")
    return name, f"{name}={path}"


def prompts(texts: list[str] | None) -> dict[str, str] | None:
    replaced = {}
    for text in texts or ():
        name, equals, file = text.partition("=")
        if not equals or Path(text).exists():
            name, file = "system", text
        replaced[name] = _read_prompt(Path(file), "--prompt")
    return replaced or None


def template(file: str | None) -> str | None:
    """The newline that an editor ends a file with is not part of the message."""
    return None if file is None else _read_prompt(Path(file), "--template").removesuffix("\n")


def shots(source: str | None) -> list[dict[str, str]] | None:
    if source is None:
        return None
    from tripos.problems import load_source

    return [
        {"problem": example.problem, "solution": example.solution or example.reference}
        for example in load_source(source, warn=warn).problems
    ]


def tags(texts: list[str] | None) -> dict[str, str] | None:
    pairs: dict[str, str] = {}
    for text in texts or ():
        key, _, value = (part.strip() for part in text.partition("="))
        if not (key and value):
            raise InputError(f"--tag looks like step=200, not {text!r}.")
        if pairs.setdefault(key, value) != value:
            raise InputError(f"--tag {key} is given twice, as {pairs[key]} and as {value}.")
    return pairs or None


def _read_prompt(file: Path, flag: str) -> str:
    """One prompt is one run, whichever editor saved it: line endings and marks do not count."""
    try:
        return read_text(file, warn)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None
