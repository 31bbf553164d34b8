"""Has the judge models decide whether a response's final answer is the reference."""

import re
from dataclasses import replace

from tripos.judge.extract.wrappers import is_blank
from tripos.judge.graders import rules
from tripos.judge.model import jury
from tripos.judge.model.question import Asking, wants_exact
from tripos.judge.model.reply import Ruling, read_reply
from tripos.judge.submission import Grade, NoReply, Submission
from tripos.judge.verdicts import digest, shorten


async def grade(submission: Submission, asking: Asking, *, rechecked: bool) -> Grade:
    """If `rechecked`, the rules may overrule a model that accepts an answer."""
    by_rules = rules.grade(submission)
    if is_blank(submission.response):
        return by_rules

    async def juror(model: str) -> Grade:
        try:
            found = await ruling(submission, model, asking, by_rules.answer)
        except NoReply as error:
            return _unanswered(by_rules, str(error))
        decided = _decided(submission, found, by_rules)
        tried = submission.controls and submission.controls.of(model)
        if decided.score == 0 and tried and tried.misses_right:
            reason = f"The judge model rejected it, which does not count: in its controls, {tried}."
            return _unanswered(by_rules, reason)
        if rechecked and decided.score == 1:
            return _rechecked(submission, found, decided, by_rules)
        return decided

    agreed = _agreed(submission, await jury.poll(submission, juror), by_rules)
    is_disputed = None not in (by_rules.score, agreed.score) and by_rules.score != agreed.score
    return replace(agreed, disputed=agreed.disputed or is_disputed)


async def ruling(
    submission: Submission, model: str, asking: Asking, extracted: str | None = None
) -> Ruling:
    """What the model itself finds. With no finding, the `reason` is what it said."""
    messages, schema, images = asking(submission, extracted)
    reply = await submission.ask(messages, model=model, schema=schema, images=images)
    found = read_reply(reply[-20_000:], submission.response[-100_000:])
    return found if found.finding else Ruling(None, None, shorten(reply))


def _decided(submission: Submission, found: Ruling, by_rules: Grade) -> Grade:
    if found.finding is None:
        return _unanswered(by_rules, f"The judge model gave no clear verdict: {found.reason!r}")
    if found.finding == "unsure":
        return _unanswered(by_rules, "The judge model was not sure either.")
    words = {"approximate": "approximately correct", "no_answer": "without an answer"}
    reason = f"The judge model found it {words.get(found.finding, found.finding)}."
    reason = f"{reason} {shorten(found.reason or '', 500)}".strip()
    if found.finding == "no_answer":
        return Grade(0, reason, fault="no_answer", by="llm")
    answer = shorten(found.answer, 1000) if found.answer else by_rules.answer
    vote = by_rules.vote or (answer and digest(answer))
    wrong = Grade(0, reason, answer=answer, vote=vote, by="llm")
    if found.finding == "incorrect":
        return wrong
    if found.finding == "approximate" and wants_exact(submission):
        return replace(wrong, fault="wrong_form", reason=f"{reason} An exact value is required.")
    return replace(wrong, score=1, approximate=found.finding == "approximate")


def _rechecked(submission: Submission, found: Ruling, accepted: Grade, by_rules: Grade) -> Grade:
    """The rules may have failed only to find the answer. Once the model has pointed to it in the
    response, they can check the comparison, at which small models are weak."""
    answer = found.answer or ""
    if not re.search(r"\d", answer) or answer not in submission.response:
        return accepted
    boxed = answer if "\\boxed" in answer else f"\\boxed{{{answer.replace('$', '')}}}"
    pointed_to = submission.item.model_copy(update={"response": boxed, "cut_off": False})
    second = rules.grade(Submission(pointed_to, submission.settings, voting=False))
    if second.score == 0:
        reason = f"The judge model accepted {accepted.answer!r}, but the rules do not."
        return _unanswered(by_rules, f"{reason} {second.reason}")
    return replace(accepted, approximate=accepted.approximate or second.approximate)


def _agreed(submission: Submission, grades: list[Grade], by_rules: Grade) -> Grade:
    """The median of yes and no is the majority, and an even split has none."""
    if len(grades) == 1:
        return grades[0]
    yes, no = ([each for each in grades if each.score == score] for score in (1, 0))
    if no and (submission.settings.jury == "lowest" or len(no) > len(yes)):
        agreed = no[0]
    elif len(yes) > len(no):
        agreed = yes[0]
    else:
        agreed = _unanswered(by_rules, "The jurors are evenly split.") if yes else grades[0]
    samples = submission.settings.judge_samples
    jurors = [
        {"model": submission.judge_models[n // samples], "points": g.score, "reason": g.reason}
        for n, g in enumerate(grades)
    ]
    return replace(agreed, disputed=bool(yes and no), details={"max_points": 1, "jurors": jurors})


def _unanswered(by_rules: Grade, reason: str) -> Grade:
    return Grade(None, reason, answer=by_rules.answer, vote=by_rules.vote, by="llm")
