"""A run's problems, a line each."""

from tripos.cli.views.table import show_table
from tripos.cli.views.text import show_records
from tripos.runtime.terminal import count, excerpt, percent, say
from tripos.schema.analysis import ProblemRow

_ANSWERS = 3
_MARKS = {"correct": " (correct)", "undecided": " (undecided)", "incorrect": ""}


def show_problems(rows: list[ProblemRow], *, as_json: bool) -> None:
    if as_json:
        show_records(rows)
        return
    if not rows:
        say("No problem matches.")
        return
    header = ["Problem", "Correct", "Reference", "Answers", "Note"]
    show_table(header, [_row(row) for row in rows], left=(0, 2, 3, 4))
    if suspects := sum(row.suspect for row in rows):
        say(
            f"{count(suspects, 'suspect reference')}: most attempts agree on an answer that is "
            "judged wrong. Correct a wrong reference with `tripos errata add`, or a wrong verdict "
            "in the review queue of `tripos serve`."
        )


def _row(row: ProblemRow) -> list[object]:
    answers = [
        f"{each.count} x {excerpt(each.answer, 24)}{_MARKS[each.verdict]}"
        for each in row.answers[:_ANSWERS]
    ]
    if more := len(row.answers[_ANSWERS:]):
        answers.append(f"{more} more")
    others = {"unanswered": row.unanswered, "failed": row.failed, "pending": row.pending}
    notes = ["suspect"] * row.suspect + [f"{n} {name}" for name, n in others.items() if n]
    # A worked solution has its answer at the end.
    reference = " ".join(row.reference.split())
    reference = reference if len(reference) <= 28 else "..." + reference[-25:]
    score = f"{row.correct}/{row.attempts}"
    if row.score != row.pass_rate:
        notes.append(f"mean score {percent(row.score)}")
    return [row.problem_id, score, reference, "; ".join(answers), ", ".join(notes)]
