"""A proof in Lean counts if the kernel accepts it for the problem's own statement."""

from tripos.judge.extract.found import NoAnswer
from tripos.judge.extract.wrappers import without_thinking
from tripos.judge.submission import Grade, Submission
from tripos.lean import BadStatement
from tripos.schema import lean
from tripos.schema.errors import TriposError


async def grade(submission: Submission) -> Grade:
    checker, statement = await submission.lean(), lean.statement(submission.key)
    details = {"lean_version": await checker.version(), "lean_timeout": checker.seconds}
    try:
        if (code := _code(submission, statement)) is None:
            await checker.check_statement(statement)
            return Grade(0, "The response gives no proof.", details=details, fault="no_answer")
        outcome = await checker.check(statement, code)
    except BadStatement as error:
        raise TriposError(f"The problem {error}") from error
    return Grade(float(outcome.is_proved), outcome.message, details=details)


async def check(submission: Submission) -> str | None:
    try:
        await (await submission.lean()).check_statement(lean.statement(submission.key))
    except BadStatement as error:
        return str(error)
    return None


def _code(submission: Submission, statement: str) -> str | None:
    item = submission.item
    try:
        said = without_thinking(item.response, cut_off=item.cut_off and not item.past_thinking)
    except NoAnswer:
        return None
    return lean.proof_in(said, statement)
