"""The fields of the dashboard's forms, from the declarations of the settings."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pydantic import BaseModel

from tripos.schema import limits
from tripos.schema.options import Setting, settings_of
from tripos.schema.requests import RunOptions
from tripos.schema.settings import FileOptions
from tripos.schema.status import WorkerInfo

_GROUPS = ("Problems", "Solving", "Sampling", "Judging", "Baseline", "Limits")
_FIRST = ("model", "solver", "repeat", "subsample", "name", "tags")
_OF_A_FILE = (*FileOptions.model_fields, "skip_bad")
# A form has one box for a mapping of long texts, and this is the entry that it fills.
_ENTRIES = {"prompts": "system"}
# The spaces of a stop string count, and shots are pasted from a file.
_SYNTAXES = {"stop": "lines", "shots": "rows"}


@dataclass(frozen=True)
class Control:
    setting: Setting
    given: Any = None

    @property
    def name(self) -> str:
        entry = _ENTRIES.get(self.setting.name)
        return ".".join([*self.setting.path, *filter(None, [entry])])

    @property
    def syntax(self) -> str:
        """How `fieldsOf`, in app.js, reads the box: as `text`, or by one of its `SYNTAXES`."""
        shape = self.setting.shape
        if shape == "list" and any("\n" in str(item) for item in self._items):
            return "json"
        if self.setting.name in _SYNTAXES:
            return _SYNTAXES[self.setting.name]
        return shape if shape in ("list", "pairs", "json") and not self._is_entry else "text"

    @property
    def is_long(self) -> bool:
        is_passage = self.setting.constraint("max_length") == limits.MAX_TEXT_CHARS
        return is_passage or self._is_entry or self.syntax not in ("text", "pairs")

    @property
    def text(self) -> str:
        """The present value, as it would be typed."""
        if self.given in (None, [], {}):
            return ""
        match self.syntax:
            case "json":
                return json.dumps(self.given, ensure_ascii=False)
            case "list" | "lines":
                return "\n".join(map(str, self._items))
            case "pairs":
                return ", ".join(f"{key}={value}" for key, value in self.given.items())
        return str(self.given)

    def choices(self, offered: dict[str, str] | None = None) -> dict[str, str]:
        """The blank choice sends nothing, so that a benchmark's own solver or grader applies."""
        setting = self.setting
        listed = offered or dict(setting.option.choices) or {c: c for c in setting.choices}
        if not listed or (self.given is not None and setting.default is not None):
            return listed
        blank = f"Default: {setting.default_text}" if setting.default_text else "Not set"
        return {"": blank} | listed

    @property
    def _is_entry(self) -> bool:
        return self.setting.name in _ENTRIES

    @property
    def _items(self) -> list[Any]:
        return self.given if isinstance(self.given, list) else [self.given]


def controls(*wanted: str, values: BaseModel | None = None) -> list[Control]:
    """For the settings with these names, or else in this group, filled in from `values`."""
    by_name = {s.name: s for s in settings_of(RunOptions) if s.option.in_forms}
    chosen = [by_name[name] for name in wanted if name in by_name]
    chosen += [setting for setting in by_name.values() if setting.group in wanted]
    present = values.model_dump(mode="json", include={s.name for s in chosen}) if values else {}
    return [Control(part, _at(present, part.path)) for each in chosen for part in each.parts()]


def new_run() -> dict[str, Any]:
    """The controls of New run: those for an upload, those in view, and the rest by group."""
    placed = {*_FIRST, *_OF_A_FILE}
    rest = [c for c in controls(*RunOptions.model_fields) if c.setting.path[0] not in placed]
    order = list(dict.fromkeys([*_GROUPS, *(control.setting.group for control in rest)]))
    rest.sort(key=lambda control: order.index(control.setting.group))
    return {
        "of_a_file": controls(*_OF_A_FILE),
        "first": controls(*_FIRST),
        "groups": {name: list(each) for name, each in groupby(rest, lambda c: c.setting.group)},
    }


def graders(workers: Iterable[WorkerInfo]) -> dict[str, str]:
    """The choices of `judge`: the built-in graders, and then the operator's own."""
    [control] = controls("judge")
    own = {name: name for worker in workers for name in worker.graders}
    return {**control.setting.option.choices, **own}


def _at(values: Any, path: tuple[str, ...]) -> Any:
    for name in path:
        values = (values or {}).get(name)
    return values
