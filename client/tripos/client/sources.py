"""From a source and the options of `run` to a request. Files are read here, never by a server."""

import os
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic_core import to_json

from tripos.client.runs import checked
from tripos.runtime.operator import Operator
from tripos.runtime.terminal import warn
from tripos.schema.errors import InputError
from tripos.schema.options import Setting, flagged, settings_of
from tripos.schema.requests import RunOptions, RunRequest
from tripos.schema.settings import FileOptions
from tripos.suites import values

if TYPE_CHECKING:
    from tripos.problems import Source


class Loaded(NamedTuple):
    request: RunRequest
    source: "Source"


def request_for(
    source: str | os.PathLike[str] | Iterable[Mapping[str, Any]],
    options: RunOptions,
    defaults: Mapping[str, Any],
) -> Loaded:
    """The `defaults` give way to the options, and to what the source implies."""
    from tripos.problems import Selection, load_source, load_upload

    settings = options.model_dump(exclude_unset=True)
    how = {name: settings.pop(name) for name in FileOptions.model_fields if name in settings}
    filters = {name: settings.pop(name, ()) for name in ("subjects", "levels", "ids")}
    selection = Selection(
        **filters, subsample=options.subsample, seed=options.seed, model=options.model
    )
    how |= {"warn": warn, "skip_bad": options.skip_bad, "selection": selection}
    how["settings"] = settings
    if isinstance(source, str | os.PathLike):
        loaded = load_source(os.path.expanduser(source), **how)
    elif how.keys() & {"responses", "split"}:
        raise InputError(
            "`responses` and `split` apply to a file or a data set, and not to a list of rows."
        )
    else:
        loaded = load_upload("problems.jsonl", _as_lines(source), **how)
    settings = {**defaults, **loaded.completed(settings, warn)}
    settings |= {"problems": loaded.problems, "source": loaded.name, "resume": True}
    return Loaded(checked(RunRequest, settings), loaded)


def options_of(keywords: Mapping[str, Any]) -> tuple[RunOptions, dict[str, str]]:
    """The keywords of `Client.run` as options, and what they register with the workers.

    A keyword is a setting's name or its flag's, so `tags` and `tag` are the same.
    """
    known = {setting.keyword: setting for setting in flagged(RunOptions)}
    known |= {setting.name: setting for setting in settings_of(RunOptions)}
    given: dict[str, Any] = {}
    own_code: dict[str, str] = {}
    for keyword, value in keywords.items():
        if keyword not in known:
            raise InputError(_unknown(keyword, known))
        setting = known[keyword]
        if value is None:
            continue
        if setting.option.registry and isinstance(value, str) and ":" in value:
            value, own_code[setting.option.registry] = values.own_code(value)
        within = given.setdefault(setting.path[0], {}) if len(setting.path) > 1 else given
        if setting.name in within:
            raise InputError(f"`{setting.name}` is given twice, the second time as `{keyword}`.")
        within[setting.name] = _read(setting, value)
    return checked(RunOptions, given), own_code


def _read(setting: Setting, value: Any) -> Any:
    """A value is what the REST field takes. Where the flag takes a file, so does the keyword."""
    is_word = isinstance(value, str | os.PathLike)
    match setting.name:
        case "template" if is_word and "{problem}" not in str(value):
            return values.template(os.fspath(value))
        case "prompts" if is_word:
            return values.prompts([os.fspath(value)])
        case "shots" if is_word:
            return values.shots(os.fspath(value))
        case "prices" | "verifier_prices" | "judge_prices" if isinstance(value, str | tuple | list):
            return values.prices(value)
    if setting.is_always_a_list and isinstance(value, str | int):
        return [value]
    return os.fspath(value) if is_word else value


def _unknown(keyword: str, known: Iterable[str]) -> str:
    if any(keyword in (each.name, each.keyword) for each in settings_of(Operator)):
        return (
            f"`{keyword}` is not a setting of a run. Give it to `tripos.local.connect`, or to the "
            "workers of a server."
        )
    close = get_close_matches(keyword, list(known), 1)
    return f"A run has no setting `{keyword}`." + (f" Did you mean `{close[0]}`?" if close else "")


def _as_lines(rows: Iterable[Mapping[str, Any]]) -> bytes:
    try:
        return b"\n".join(to_json(dict(row), inf_nan_mode="null") for row in rows)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"A source is a path, a name, or a list of dictionaries of JSON values: {error}."
        ) from None
