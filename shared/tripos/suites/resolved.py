"""A suite with nothing left to defaults: every setting of every cell, and its data's hash."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

Document = dict[str, Any]
"""In the shape of a suite file."""
ByCell = Mapping[tuple[str, str], Any]

_OF_A_BENCHMARK = ("source", "problems_hash", "fields", "split")


def resolved(heading: Document, cells: ByCell) -> Document:
    """`cells` has each cell's settings, under its row's and its column's labels."""
    rows, columns = (dict.fromkeys(labels) for labels in zip(*cells, strict=True))
    document = heading | {
        "defaults": {},
        "models": [{"label": label} for label in rows],
        "benchmarks": [{"label": label} for label in columns],
        "cells": [],
    }
    for key in {key: None for settings in cells.values() for key in settings}:
        put(document, key, {cell: settings.get(key) for cell, settings in cells.items()})
    return document


def as_file(document: Document) -> Document:
    """A suite file takes a bare prompt for a path, so each is marked as text."""
    document = copy.deepcopy(document)
    for part in _parts(document):
        if part.get("template") is not None:
            part["template"] = {"text": part["template"]}
        if part.get("prompts"):
            part["prompts"] = {name: {"text": text} for name, text in part["prompts"].items()}
    return document


def put(document: Document, key: str, values: ByCell) -> None:
    """Set a key for every cell, in as few places as say it all."""
    models, benchmarks, cells = document["models"], document["benchmarks"], document["cells"]
    for part in _parts(document):
        part.pop(key, None)
    by_row = [[values[m["label"], b["label"]] for b in benchmarks] for m in models]
    choices = [
        ([document["defaults"]], [list(values.values())]),
        (models, by_row),
        (benchmarks, [list(column) for column in zip(*by_row, strict=True)]),
    ]
    for parts, groups in choices[2 if key in _OF_A_BENCHMARK else key == "model" :]:
        if all(map(_alike, groups)):
            for part, group in zip(parts, groups, strict=True):
                part[key] = group[0]
            return
    if not cells:
        cells += [{"row": row, "column": column} for row, column in values]
    for cell in cells:
        cell[key] = values[cell["row"], cell["column"]]


def _parts(document: Document) -> list[Document]:
    return [document["defaults"], *document["models"], *document["benchmarks"], *document["cells"]]


def _alike(values: Sequence[Any]) -> bool:
    """A subsample of 1 is one problem, and one of 1.0 is all of them."""
    return all(value == values[0] and type(value) is type(values[0]) for value in values)
