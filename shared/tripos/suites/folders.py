"""A suite's folder of reports. Tripos writes only into a folder that holds its mark."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tripos.schema.folders import names_for, replace
from tripos.suites.cells import Suite

RESOLVED, TABLE, REPORT = "resolved.yaml", "table.json", "report.html"
_MARK = ".tripos-suite"


def suite_of(folder: Path) -> str | None:
    """The name of the suite for which Tripos made this folder."""
    try:
        return (folder / _MARK).read_text("utf-8", errors="replace").removesuffix("\n") or None
    except OSError:
        return None


def place_of(home: Path, suite: str) -> Path:
    """Where the suite's folder is, or would be. A run or a person may have taken its plain name."""
    places = (home / name for name in names_for(suite))
    return next(place for place in places if suite_of(place) == suite or not os.path.lexists(place))


def claim(home: Path, suite: str) -> Path:
    if suite_of(folder := place_of(home, suite)) is None:
        folder.mkdir(parents=True)
        try:
            replace(folder / _MARK, [f"{suite}\n".encode()])
        except OSError:  # Without its mark, it would be taken for someone else's for ever.
            folder.rmdir()
            raise
    return folder


def write_results(folder: Path, suite: Suite, report: Iterable[bytes]) -> None:
    replace(folder / TABLE, [suite.model_dump_json(indent=2).encode(), b"\n"])
    replace(folder / REPORT, report)


def write_errata(folder: Path, errata: list[dict[str, object]] | None) -> None:
    """They are the last key of `resolved.yaml`, whose other keys only a client can write."""
    from tripos.suites import yaml_text

    with suppress(FileNotFoundError):
        settings = (folder / RESOLVED).read_bytes().partition(b"\nerrata:")[0].rstrip(b"\n")
        listed = yaml_text.write({"errata": errata}) if errata else ""
        replace(folder / RESOLVED, [settings, b"\n", listed.encode()])


def remove(home: Path, suite: str) -> None:
    """Files that someone has put beside the reports stay, and so does the folder."""
    if suite_of(folder := place_of(home, suite)):
        for name in (RESOLVED, TABLE, REPORT, _MARK):
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()
