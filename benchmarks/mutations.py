"""Whether the rule judge notices one changed number, sign or exponent in a reference.

    python -m benchmarks.mutations SOURCE... [--show]

SOURCE is anything that `tripos run` reads. Each reference is changed in every such way, boxed, and
judged against the reference itself. A change may leave the value as it was, as in 0^2 or (-1)^4, so
read what `--show` lists.
"""

import argparse
import re
from collections.abc import Iterator

from tripos.judge import rules
from tripos.judge.asked import read_problem
from tripos.judge.extract.reference import accepted
from tripos.problems import load_source

_NUMBER = re.compile(r"\d+")
_SIGN = re.compile(r"[-+]|\\pm(?![a-z])|\\[lg]eq?(?:slant)?(?![a-z])|[<>]")
_OTHER_SIGNS = {
    "-": ("+",),
    "+": ("-",),
    "\\p": ("+", "-"),
    "<": (">", "\\le "),
    ">": ("<", "\\ge "),
}
_OTHER_SIGNS |= {"\\l": ("\\ge ", "<"), "\\g": ("\\le ", ">")}
_VARIABLE = re.compile(r"(?<![a-zA-Z\\_{])[a-z](?![a-zA-Z^_(']| ?=)")
_WORDS = re.compile(r"[a-z]{2} [a-z]|[a-z] [a-z]{2}|\\text|\\mbox|\\begin")


def mutants(reference: str) -> Iterator[str]:
    """The reference with one number, sign or exponent changed."""

    def changed(part: re.Match[str], text: str) -> str:
        return reference[: part.start()] + text + reference[part.end() :]

    for number in _NUMBER.finditer(reference):
        digits = number[0]
        for place in range(len(digits)):
            for step in (1, 9):
                digit = (int(digits[place]) + step) % 10
                yield changed(number, f"{digits[:place]}{digit}{digits[place + 1 :]}")
    for sign in _SIGN.finditer(reference):
        yield from (changed(sign, other) for other in _OTHER_SIGNS[sign[0][:2]])
    if reference.lstrip("$").startswith(
        (*"123456789", "0.", "\\frac", "\\dfrac", "\\sqrt", "\\pi")
    ):
        yield f"-{reference.replace('$', '')}"
    if not _WORDS.search(reference):
        yield from (changed(letter, f"{letter[0]}^2") for letter in _VARIABLE.finditer(reference))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--show", action="store_true", help="list the changes that were accepted")
    arguments = parser.parse_args()
    print(f"{'':28} references  changes  still correct  undecided")
    for source in arguments.sources:
        problems = load_source(source, skip_bad=True, settings={"no_images": True}).problems
        verdicts = []
        for problem in problems:
            references = accepted(problem.reference, read_problem(problem.problem))
            for mutant in dict.fromkeys(mutants(references[0]) if references[0] else ()):
                response = f"\\boxed{{{mutant}}}"
                verdict = rules.judge(response, problem, problem.problem, voting=False)
                verdicts.append(verdict.verdict)
                if arguments.show and verdict.verdict == "correct":
                    print(f"    {problem.id}: {mutant!r} for {references[0]!r}")
        counts = (
            len(problems),
            len(verdicts),
            verdicts.count("correct"),
            verdicts.count("undecided"),
        )
        print(f"{source[-28:]:28} {counts[0]:10,} {counts[1]:8,} {counts[2]:14,} {counts[3]:10,}")


if __name__ == "__main__":
    main()
