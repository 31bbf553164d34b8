"""Problems from files, folders and data sets, for the API and the command line alike.

Each part imports only those before it: `formats` turn bytes into rows, `layouts` give known
benchmarks and logs the usual column names, `entries` turn rows into problems, and `sources` say
where the bytes are.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tripos.problems.fields import FIELDS
from tripos.problems.selection import Selection, select, subsample
from tripos.problems.sources import (
    Source,
    load_benchmark,
    load_dataset,
    load_grade_items,
    load_source,
    load_upload,
)
from tripos.problems.sources.catalog import datasets

if TYPE_CHECKING:
    from tripos.suites.file import load_suite

__all__ = [
    "FIELDS",
    "Selection",
    "Source",
    "datasets",
    "load_benchmark",
    "load_dataset",
    "load_grade_items",
    "load_source",
    "load_suite",
    "load_upload",
    "select",
    "subsample",
]


def __getattr__(name: str) -> object:
    # A suite's file names sources of problems, so its reader imports this package.
    if name == "load_suite":
        return import_module("tripos.suites.file").load_suite
    raise AttributeError(name)
