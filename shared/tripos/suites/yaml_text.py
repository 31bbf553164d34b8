"""A suite file's YAML, read so that each value is what its writer meant."""

import re
from pathlib import Path
from typing import Any

import yaml

from tripos.problems.rows import Warn
from tripos.runtime.text import read_text
from tripos.schema.errors import InputError
from tripos.suites.cells import key_of

_TAG = "tag:yaml.org,2002:"
_TEXT_KEYS = frozenset(
    {
        *("name", "label", "row", "column", "model", "models", "judge_model", "reasoning_effort"),
        *("benchmarks", "source", "split", "problems_hash", "against", "stop"),
        *("id", "ids", "subject", "subjects", "problem", "solution", "dataset"),
    }
)
_TEXT_MAPPINGS = frozenset({"tags", "fields"})
_MOST_VALUES = 2_000_000


class _Loader(yaml.SafeLoader):
    pass


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# YAML 1.1 takes 1e-3 for text, since it has no point.
for _kind in (_Loader, _Dumper):
    _kind.add_implicit_resolver(
        f"{_TAG}float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
    )


def read(path: Path, warn: Warn | None) -> tuple[Any, dict[str, int]]:
    """The file's value, and the line of each key in it."""
    lines: dict[str, int] = {}
    text = read_text(path, warn)
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None, lines
        _mend(root, [], lines, path)
        return loader.construct_document(root), lines
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        where = f"{path}, line {mark.line + 1}" if mark else path
        problem = ", ".join(filter(None, [error.context, error.problem]))
        hint = " Indent with spaces, not tabs." * ("'\\t'" in problem)
        hint += " Put quotes around a value that holds { or }." * ("flow mapping" in problem)
        hint += " The file has no-break spaces: replace them with plain spaces." * ("\xa0" in text)
        raise InputError(f"{where}: this is not YAML: {problem}.{hint}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not YAML: {str(error).splitlines()[0]}.") from None


def write(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _mend(node: yaml.Node, place: list[Any], lines: dict[str, int], path: Path) -> None:
    """YAML would keep the last of two keys in silence, and read the label `no` as false, the tag
    `1.10` as 1.1 and the seed `010` as 8."""
    lines.setdefault(key_of(place), node.start_mark.line + 1)
    if len(lines) > _MOST_VALUES:
        raise InputError(f"{path} has over {_MOST_VALUES:,} values.")
    if isinstance(node, yaml.MappingNode):
        seen: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{path}, line {line}: put quotes around a value with {{ in it.")
            if key.tag == f"{_TAG}merge":
                _mend(value, place, lines, path)
                continue
            key.tag, here = f"{_TAG}str", [*place, key.value]
            if key.value in seen:
                raise InputError(
                    f"{path}, line {line}: {key_of(here)}: this key is a duplicate of the one on "
                    f"line {seen[key.value]}."
                )
            seen[key.value] = lines[key_of(here)] = line
            _mend(value, here, lines, path)
    elif isinstance(node, yaml.SequenceNode):
        for at, item in enumerate(node.value):
            _mend(item, [*place, at], lines, path)
    elif node.tag in (f"{_TAG}{kind}" for kind in ("bool", "int", "float", "timestamp")):
        if _is_text(place) or node.tag == f"{_TAG}timestamp" or ":" in node.value:
            node.tag = f"{_TAG}str"
        elif node.value.isdecimal():
            node.value = str(int(node.value))


def _is_text(place: list[Any]) -> bool:
    names = ["", "", *(part for part in place if isinstance(part, str))]
    return "extra_body" not in names and (names[-1] in _TEXT_KEYS or names[-2] in _TEXT_MAPPINGS)
