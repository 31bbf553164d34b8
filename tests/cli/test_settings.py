"""A setting is declared once, and its flag, its suite key and its form field follow from that."""

from pathlib import Path
from typing import Annotated, Literal

import pytest
import typer
from pydantic import Field

from tests.support.terminal import sums, write_rows
from tripos.api.pages import forms
from tripos.cli.commands.options import Flags
from tripos.cli.flags import expand
from tripos.problems import load_suite
from tripos.runtime.operator import Operator
from tripos.schema.errors import InputError
from tripos.schema.options import Option, flagged, settings_of
from tripos.schema.requests import RunOptions
from tripos.schema.settings import Request


class Oven(Request):
    heat: Annotated[int, Option("-t", "--heat")] = Field(180, le=300, description="In degrees.")
    mode: Literal["bake", "grill"] = "bake"
    fan: bool = True
    light: bool = False
    cooks: str | list[str] | None = None
    timers: dict[str, int] = Field(default_factory=dict)


def bake(*arguments):
    def command(oven: Annotated[Oven, Flags(f"{__name__}:Oven")]):
        made.append(oven.model_dump(exclude_unset=True))

    made, app = [], typer.Typer(rich_markup_mode=None)
    app.command()(expand(command))
    app(list(arguments), standalone_mode=False)
    return made


def test_a_field_is_a_flag_by_its_type(capsys):
    assert bake() == [{}]
    flags = "-t 200 --mode grill --no-fan --light --cooks ana --timers top=5 --timers low=9"
    assert bake(*flags.split()) == [
        {"heat": 200, "mode": "grill", "fan": False, "light": True, "cooks": "ana"}
        | {"timers": {"top": 5, "low": 9}}
    ]
    assert bake("--cooks", "ana", "--cooks", "bo") == [{"cooks": ["ana", "bo"]}]
    with pytest.raises(InputError, match=r"^--heat: .*300"):
        bake("-t", "301")
    bake("--help")
    assert "In degrees.  [default: 180]" in capsys.readouterr().out


def test_every_flag_has_help():
    assert [s.flag for kind in (RunOptions, Operator) for s in flagged(kind) if not s.help] == []


def test_new_run_has_one_field_for_each_setting():
    form = forms.new_run()
    groups = [form["of_a_file"], form["first"], *form["groups"].values()]
    controls = [control for group in groups for control in group]
    wanted = {setting.name for setting in settings_of(RunOptions) if setting.option.in_forms}
    assert {control.setting.path[0] for control in controls} == wanted
    assert len({control.name for control in controls}) == len(controls)


def test_a_suite_takes_a_setting_by_its_name_or_its_flag(tripos):
    write_rows("sums.jsonl", sums(4))
    lines = ["models: [a]", "benchmarks: [sums.jsonl]"]
    lines += ["defaults: {max-tokens: 9, top_p: 0.5, tag: {step: 2}, stop: END, prices: '1,2'}"]
    Path("suite.yaml").write_text("\n".join(lines))
    given = load_suite("suite.yaml").defaults
    assert (given.max_tokens, given.top_p, given.tags) == (9, 0.5, {"step": "2"})
    assert (given.stop, given.prices.output) == (["END"], 2)
