"""Which files of a repository on the hub hold a split: by its card, or else by their names."""

from fnmatch import fnmatchcase
from typing import Any

from tripos.problems.formats import folders
from tripos.problems.rows import Reading, listed
from tripos.schema.errors import InputError


def choose_parts(
    repo: str, files: list[str], configs: object, part: str | None, reading: Reading
) -> dict[str, list[str]]:
    """The files to read, by part. `configs` is that entry of the card's YAML header."""
    declared = _declared(configs, files)
    if declared and (part is None or part in declared):
        wanted = [part] if part else ["default"] if "default" in declared else list(declared)
        splits = {split for name in wanted for split in declared[name]}
        split = folders.choose_split(splits, repo, reading)
        return {name: declared[name][split] for name in wanted if split in declared[name]}
    inside = [file for file in files if part in (None, file) or file.startswith(f"{part}/")]
    if part and not inside:
        there = declared or sorted({file.partition("/")[0] for file in files if "/" in file})
        raise InputError(f"{repo} has no part {part!r}; its parts are: {listed(there) or 'none'}")
    parts: dict[str, list[str]] = {}
    for file in folders.choose_files(inside, repo, reading):
        parts.setdefault(file.partition("/")[0] if "/" in file else "", []).append(file)
    return parts


def _declared(configs: Any, files: list[str]) -> dict[str, dict[str, list[str]]]:
    """Files by configuration and split. Empty if the card names none, or cannot be understood."""
    declared: dict[str, dict[str, list[str]]] = {}
    try:
        for config in configs or ():
            for entry in _as_list(config["data_files"]):
                # The hub calls files `train` that the card puts in no split.
                entry = entry if isinstance(entry, dict) else {"split": "train", "path": entry}
                patterns = [path.removeprefix("./").split("/") for path in _as_list(entry["path"])]
                found = [f for f in sorted(files) if any(_fits(f.split("/"), p) for p in patterns)]
                if found:
                    splits = declared.setdefault(str(config.get("config_name", "default")), {})
                    splits.setdefault(str(entry["split"]), []).extend(found)
    except (KeyError, TypeError, AttributeError):
        return {}
    return declared


def _fits(path: list[str], pattern: list[str]) -> bool:
    """A `*` stays within one name, and only `**` crosses folders."""
    if not path or not pattern:
        return path == pattern
    if pattern[0] == "**":
        return len(pattern) == 1 or _fits(path, pattern[1:]) or _fits(path[1:], pattern)
    return fnmatchcase(path[0], pattern[0]) and _fits(path[1:], pattern[1:])


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
