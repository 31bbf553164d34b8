"""What a setting's declaration says about its flag and its form field.

A setting is a field of a record. Its `description` is its help, its `title` is its label in a
form, and its type decides how it is typed. An `Option` in its annotation says the rest:

    repeat: Annotated[int, Option("-r", "--repeat")] = Field(
        1, ge=1, title="Attempts per problem", description="More than one gives pass@k."
    )
"""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, JsonValue
from pydantic.fields import FieldInfo

Shape = Literal["switch", "integer", "number", "choice", "text", "path", "list", "pairs", "json"]


class Option:
    """Whatever is left out follows from the field's name and type."""

    def __init__(
        self,
        *flags: str,
        metavar: str | None = None,
        unset: str | None = None,
        group: str | None = None,
        choices: Mapping[str, str] | None = None,
        prefix: tuple[str, str] | None = None,
        registry: str | None = None,
        has_flag: bool = True,
        in_forms: bool = True,
    ) -> None:
        self.flags = flags
        self.metavar = metavar
        self.unset = unset
        """What happens when the setting is not given, in words."""
        self.group = group
        """The heading in the help and in forms, instead of the `group` of its record."""
        self.choices = choices or {}
        """The values that a form offers, and its words for each."""
        self.prefix = prefix
        """For a nested record whose fields each have a flag: what their flags and their labels
        start with."""
        self.registry = registry
        """The operator's setting in which a value such as `module:attribute` is registered."""
        self.has_flag = has_flag
        self.in_forms = in_forms


@dataclass(frozen=True)
class Setting:
    """One declaration, with everything worked out."""

    path: tuple[str, ...]
    """Its name, after that of the setting that it is nested in."""
    flags: tuple[str, ...]
    label: str
    help: str
    group: str
    default: Any
    types: tuple[Any, ...]
    """Each type that its value may have, apart from None."""
    constraints: tuple[Any, ...]
    option: Option

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def flag(self) -> str:
        return self.flags[-1]

    @property
    def keyword(self) -> str:
        """Its flag as a word of Python or of a suite file, such as `tag` for `tags`."""
        return self.name if self.default is True else self.flag[2:].replace("-", "_")

    @property
    def shape(self) -> Shape:
        kinds = {get_origin(kind) or kind: kind for kind in self.types}
        if list in kinds:
            [item] = get_args(kinds[list])
            return "json" if _record_in(_unwrap(item)[0]) else "list"
        if dict in kinds:
            return "json" if get_args(kinds[dict])[1] in (JsonValue, Any) else "pairs"
        return next((shape for kind, shape in _SHAPES.items() if kind in kinds), "json")

    @property
    def is_always_a_list(self) -> bool:
        return self.shape == "list" and len(self.types) == 1

    @property
    def choices(self) -> tuple[Any, ...]:
        listed = (get_args(kind) for kind in self.types if get_origin(kind) is Literal)
        return tuple(value for values in listed for value in values)

    @property
    def default_text(self) -> str:
        if self.option.unset is not None:
            return self.option.unset
        return str(self.default) if type(self.default) in (str, int, float) else ""

    def constraint(self, *names: str) -> Any:
        """The first of these that it has, such as `ge` or `max_length`."""
        found = (getattr(each, name, None) for name in names for each in self.constraints)
        return next((value for value in found if value is not None), None)

    def parts(self) -> list["Setting"]:
        """The settings of the record that this one holds, or else only itself."""
        if not (record := _record_in(self.types)):
            return [self]
        flag, label = self.option.prefix or ("", "")
        return [
            replace(
                part,
                path=(*self.path, part.name),
                flags=(f"--{flag}{part.flag.removeprefix('--')}",),
                label=f"{label} {part.label[0].lower()}{part.label[1:]}" if label else part.label,
                help=f"{self.help} {part.help}" if label else part.help,
                group=self.group,
                option=Option(metavar=part.option.metavar),
            )
            for part in settings_of(record)
        ]


_SHAPES: dict[Any, Shape] = {
    str: "text",
    Path: "path",
    Literal: "choice",
    float: "number",
    int: "integer",
    bool: "switch",
}


@cache
def settings_of(record: type[BaseModel]) -> tuple[Setting, ...]:
    return tuple(_setting(record, name, field) for name, field in record.model_fields.items())


def flagged(record: type[BaseModel]) -> Iterator[Setting]:
    """One setting for each flag."""
    for setting in settings_of(record):
        if setting.option.has_flag:
            yield from setting.parts() if setting.option.prefix else [setting]


@cache
def spellings(record: type[BaseModel]) -> dict[str, str]:
    """Each field's name, by its keyword."""
    return {each.keyword: each.name for each in settings_of(record) if each.option.has_flag}


def _setting(record: type[BaseModel], name: str, field: FieldInfo) -> Setting:
    types, constraints = _unwrap(field.annotation)
    constraints = [*field.metadata, *constraints]
    option = next((each for each in constraints if isinstance(each, Option)), Option())
    owner = next(base for base in record.__mro__ if name in inspect.get_annotations(base))
    flag = ("--no-" if field.default is True else "--") + name.replace("_", "-")
    return Setting(
        path=(name,),
        flags=option.flags or (flag,),
        label=field.title or name.replace("_", " ").capitalize(),
        help=field.description or "",
        group=option.group or getattr(owner, "group", "Options"),
        default=field.default,
        types=tuple(types),
        constraints=tuple(constraints),
        option=option,
    )


def _unwrap(annotation: Any) -> tuple[list[Any], list[Any]]:
    """The members of a union, and the constraints that are attached to them."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        types, constraints = _unwrap(arguments[0])
        for each in arguments[1:]:
            constraints += each.metadata if isinstance(each, FieldInfo) else [each]
        return types, constraints
    if origin in (Union, UnionType):
        members = [_unwrap(member) for member in arguments if member is not NoneType]
        return [t for types, _ in members for t in types], [c for _, cs in members for c in cs]
    return [annotation], []


def _record_in(types: Any) -> type[BaseModel] | None:
    return next((t for t in types if inspect.isclass(t) and issubclass(t, BaseModel)), None)
