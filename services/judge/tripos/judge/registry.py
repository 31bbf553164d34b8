"""The graders that a worker offers: its own and the operator's."""

import importlib
import re
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, cast

from tripos.judge.grading import Loaded, is_async
from tripos.judge.submission import Grader
from tripos.schema.answer_key import AnswerKey
from tripos.schema.errors import InputError
from tripos.schema.graders import BUILT_IN, Traits, unknown
from tripos.schema.settings import Judging

if TYPE_CHECKING:
    from tripos.judge.model.controls import MakeControls

_ENTRY = re.compile(r"([A-Za-z0-9][A-Za-z0-9_-]{0,63})\s*=\s*(.+):([\w.]+)")
_RESERVED = {*BUILT_IN, "human"}


class Registry:
    def __init__(self, operators: str = "") -> None:
        """`operators` is `TRIPOS_GRADERS`. They are loaded at once, so that a slip shows at the
        start. Raises `InputError`."""
        self._own: dict[str, Loaded] = {}
        entries: dict[str, tuple[str, str]] = {}
        for item in filter(None, map(str.strip, operators.split(","))):
            if not (parts := _ENTRY.fullmatch(item)):
                raise InputError(f"TRIPOS_GRADERS takes name=module:attribute, not {item!r}.")
            name, place = parts[1], (parts[2], parts[3])
            if name in _RESERVED or entries.setdefault(name, place) != place:
                raise InputError(f"TRIPOS_GRADERS: there already is a grader named {name!r}.")
            self._own[name] = _imported(name, *place)

    def own_traits(self) -> dict[str, Traits]:
        return {name: loaded.traits for name, loaded in self._own.items()}

    def get(self, name: str) -> Loaded:
        if name in BUILT_IN:
            return built_in(name)
        if name not in self._own:
            raise InputError(unknown(name, [*BUILT_IN, *self._own]))
        return self._own[name]

    def for_judging(self, judging: Judging) -> Loaded:
        """One run's grades never come from two versions of a grader."""
        loaded = self.get(judging.judge)
        if judging.judge_code not in (None, loaded.traits.code):
            raise InputError(
                f"The code of the grader {loaded.name!r} is not the code that this grading began "
                "with. Give every judge worker the same code, then grade the run again with "
                "`tripos rejudge RUN`."
            )
        return loaded


@cache
def built_in(name: str) -> Loaded:
    module, traits = _module(name), BUILT_IN[name]
    check = module.check if traits.has_check else None
    return Loaded(name, Grader(module.grade, needs=traits.needs, check=check), traits)


def controls_of(name: str) -> "MakeControls":
    return cast("MakeControls", _module(name).controls)


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"tripos.judge.graders.{name}")


def _imported(name: str, module: str, attribute: str) -> Loaded:
    from tripos.runtime import user_code

    try:
        found, code = user_code.load(module, attribute)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"The grader {name!r} cannot be loaded: {cause}") from error
    if isinstance(found, type) or not (isinstance(found, Grader) or callable(found)):
        raise InputError(
            f"The grader {name!r} is a {type(found).__name__}. It must be a function that takes a "
            "Submission, or a Grader."
        )
    grader = found if isinstance(found, Grader) else Grader(found)
    if unknown := set(grader.needs) - {"reference", *AnswerKey.model_fields}:
        raise InputError(f"The grader {name!r} needs {min(unknown)!r}, which no problem can have.")
    traits = Traits(
        needs=tuple(grader.needs),
        model="optional" if is_async(grader.grade) else "never",
        has_check=grader.check is not None,
        code=code,
    )
    return Loaded(name, grader, traits)
