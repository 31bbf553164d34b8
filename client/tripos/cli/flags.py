"""Flags from the declarations of settings, and records from what was typed for them."""

import inspect
import json
import re
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, TypeVar

import typer
from pydantic import BaseModel, ValidationError

from tripos.cli.commands.options import Flags
from tripos.schema.errors import InputError
from tripos.schema.options import Setting, flagged, settings_of
from tripos.suites import values

R = TypeVar("R", bound=BaseModel)

_TYPED: dict[str, tuple[Any, str | None]] = {
    "switch": (bool, None),
    "integer": (int, "N"),
    "number": (float, "X"),
    "choice": (str, None),
    "text": (str, "TEXT"),
    "path": (Path, "FILE"),
    "list": (list[str], "TEXT"),
    "pairs": (list[str], "KEY=VALUE"),
    "json": (str, "JSON"),
}
_PANELS = ("Options", "Problems", "Solving", "Sampling", "Judging", "Baseline", "Limits")


def expand(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with a parameter for each setting of each record in it."""
    own, records = [], {}
    for parameter in inspect.signature(command).parameters.values():
        marker = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(marker, Flags):
            kind = resolve_name(marker.record)
            records[parameter.name] = kind, [s for s in flagged(kind) if s.name not in marker.but]
        else:
            own.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    def call(**typed: Any) -> None:
        arguments = {parameter.name: typed[parameter.name] for parameter in own}
        registered: dict[str, str] = {}
        # The operator's options come last in a signature, so they get what was registered.
        for name, (kind, settings) in records.items():
            given = _values(settings, typed, registered)
            given |= {key: value for key, value in registered.items() if key in kind.model_fields}
            arguments[name] = build(kind, **given)
        command(**arguments)

    every = [setting for _, settings in records.values() for setting in settings]
    every.sort(key=lambda s: _PANELS.index(s.group) if s.group in _PANELS else len(_PANELS))
    parameters = [*own, *map(_parameter, every)]
    call.__dict__["__signature__"] = inspect.Signature(parameters)
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    call.__doc__ = command.__doc__
    return call


def build(kind: type[R], /, **given: Any) -> R:
    """A record of the values that were given, or an error that names the flag."""
    try:
        return kind(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        flags = {s.path: s.flag for s in (*settings_of(kind), *flagged(kind))}
        flag = flags.get(first["loc"][:2]) or flags.get(first["loc"][:1])  # type: ignore[arg-type]
        why = first["msg"].removeprefix("Value error, ")
        if flag == "--name" and first["type"] != "value_error":
            why = "a name has 1 to 100 characters, no slash, and no dot at the start"
        if not flag:
            why = re.sub(r"`(\w+)`", lambda name: flags.get((name[1],), name[0]), why)
        raise InputError(f"{flag}: {why}." if flag else f"{why}.") from None


def _parameter(setting: Setting) -> inspect.Parameter:
    """A flag that is not given is None, so that the record supplies the default."""
    kind, metavar = _TYPED[setting.shape]
    if setting.shape == "choice":
        kind = Literal[setting.choices]
        metavar = "|".join(setting.choices)
    help = setting.help + " Repeatable." * (kind == list[str])
    if setting.name in _READERS:
        kind = _READERS[setting.name][0]
    if setting.default_text:
        help += f"  [default: {setting.default_text}]"
    option = typer.Option(
        *setting.flags,
        help=help,
        metavar=setting.option.metavar or metavar,
        rich_help_panel=setting.group,
    )
    return inspect.Parameter(
        "_".join(setting.path),
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _values(
    settings: list[Setting], typed: dict[str, Any], registered: dict[str, str]
) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for setting in settings:
        if (text := typed["_".join(setting.path)]) in (None, []):
            continue
        value = _read(setting, text)
        if setting.option.registry and ":" in value:
            value, registered[setting.option.registry] = values.own_code(value)
        within = given.setdefault(setting.path[0], {}) if len(setting.path) > 1 else given
        within[setting.name] = value
    return given


def _read(setting: Setting, text: Any) -> Any:
    if setting.name in _READERS:
        return _READERS[setting.name][1](text)
    match setting.shape:
        case "switch":
            return setting.default is not True
        case "json":
            return _json(text, setting.flag)
        case "pairs":
            return _pairs(text, setting)
        case "list" if len(text) == 1 and not setting.is_always_a_list:
            return text[0]
    return text


def _json(text: str, flag: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{flag} is not JSON: {error}.") from None


def _pairs(texts: list[str], setting: Setting) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        key, _, value = (part.strip() for part in text.partition("="))
        if not (key and value):
            form = setting.option.metavar or "KEY=VALUE"
            raise InputError(f"{setting.flag} looks like {form}, not {text!r}. {setting.help}")
        if pairs.setdefault(key, value) != value:
            raise InputError(f"{setting.flag} {key} is given twice: {pairs[key]} and {value}.")
    return pairs


def _model(names: list[str]) -> str:
    if len(set(names)) > 1:
        raise not_one_run(names, ["SOURCE"])
    return names[0]


def not_one_run(models: list[str], sources: list[str]) -> InputError:
    return InputError(
        "A run is one model on one source. For several, list them in a suite file and run "
        f"`tripos suite FILE`:\n  models: [{', '.join(models)}]\n"
        f"  benchmarks: [{', '.join(sources)}]"
    )


def _subsample(text: str) -> int | float:
    try:
        if text.strip().isdecimal() and int(text) > 0:
            return int(text)
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"--subsample is a count, such as 50, or a fraction up to 1.0, not {text!r}.")


def _levels(texts: list[str]) -> list[int]:
    parts = [part.strip() for text in texts for part in text.split(",")]
    try:
        return [int(part.lower().removeprefix("level")) for part in parts]
    except ValueError:
        raise InputError(f"--level takes numbers, such as 5 or 3,4, not {parts}.") from None


def _fields(texts: list[str]) -> dict[str, str]:
    """A column's name is kept as typed, since it may be empty or end in a space."""
    columns = {}
    for text in texts:
        ours, equals, theirs = text.partition("=")
        if not (ours and equals):
            raise InputError(f"--field looks like answer=gold, not {text!r}.")
        columns[ours.strip().lower()] = theirs
    return columns


_READERS: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "model": (list[str], _model),
    "subsample": (str, _subsample),
    "levels": (list[str], _levels),
    "fields": (list[str], _fields),
    "prices": (str, values.prices),
    "verifier_prices": (str, values.prices),
    "judge_prices": (str, values.prices),
    "prompts": (list[str], values.prompts),
    "template": (str, values.template),
    "shots": (str, values.shots),
}
"""The settings that are typed in a way of their own: what Typer parses, and what reads that."""
