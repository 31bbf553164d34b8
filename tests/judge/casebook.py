"""Reads the files under cases/."""

from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent / "cases"
FRAMES = {
    "extraction.txt": "{}",
    "faults.txt": "{}",
    "wider.txt": "{}",
    "kinds.txt": "{}",
    "comparison.txt": "\\boxed{{{}}}",
}


class Case(NamedTuple):
    kind: str
    line: int
    expected: str
    problem: str
    reference: str
    response: str


def cases():
    for name, frame in FRAMES.items():
        kind = None
        for number, line in enumerate((FOLDER / name).read_text("utf-8").split("\n"), 1):
            if line.startswith("["):
                kind = line.strip("[]")
            elif line and not line.startswith("#"):
                expected, problem, reference, response = line.replace("⏎", "\n").split(" ¦ ")
                yield Case(kind, number, expected, problem, reference, frame.format(response))


def mark(verdict):
    if verdict.verdict == "correct":
        return "~" if verdict.approximate else "+"
    return {None: "?", "wrong_answer": "-", "no_answer": "0", "wrong_form": "f"}[verdict.fault]
