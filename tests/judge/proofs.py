"""Proof problems, and a scripted juror that passes its controls."""

import json
import re

PROOFS = [
    {
        "id": f"p{n}",
        "problem": f"Prove that {n}k is even for every integer k.",
        "solution": f"Since {n}k = 2 * {n // 2}k, it is a multiple of two.",
        "rubric": f"Three points for taking a factor of two out of {n}.",
    }
    for n in (2, 4, 6, 8)
]


def part(call, name):
    found = re.search(rf"BEGIN {name} (\w+)\n(.*)\nEND {name} \1", call.last, re.DOTALL)
    return found and found[2]


def points(mark):
    return json.dumps({"reasons": f"It is worth {mark}.", "points": mark})


def juror(call):
    """A proof such as `a=3 b=7` says what each model gives it."""
    proof = part(call, "PROOF")
    if said := re.search(rf"\b{call.body['model']}=(\S+)", proof):
        return points(json.loads(said[1]))
    full = float(re.search(r"Full marks are (\S+) points", call.messages[0]["content"])[1])
    return points(full if proof == part(call, "SOLUTION") else 0)


def recorded(*responses):
    return [{**row, "response": text} for row, text in zip(PROOFS, responses, strict=False)]
