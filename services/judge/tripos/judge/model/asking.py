"""Puts one response before a judge model."""

import re

from tripos.judge.asked import Want, read_problem
from tripos.judge.model.question import question
from tripos.judge.model.reply import Ruling, read_reply
from tripos.judge.modes import without_model
from tripos.judge.verdicts import digest, shorten
from tripos.models import ContextOverflow, ModelError, Models
from tripos.schema.grade import Verdict
from tripos.schema.jobs import Judgement
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging, Prices, Sampling
from tripos.schema.usage import Usage


class JudgeModel:
    """A model with a run's settings for judging. Its calls raise `ModelError` if they fail in a
    way that another try might not."""

    def __init__(
        self, models: Models, name: str, judging: Judging, timeout: float, prices: Prices | None
    ) -> None:
        self.name = name
        self.usage = Usage()
        """Of all its calls so far, those that failed included."""
        self._models, self._judging, self._timeout, self._prices = models, judging, timeout, prices
        self._sampling = judging.judge_sampling or Sampling()
        if self._sampling.temperature is None:
            self._sampling = self._sampling.model_copy(update={"temperature": 0})

    def afresh(self) -> "JudgeModel":
        """The same, with a `usage` of its own."""
        return JudgeModel(self._models, self.name, self._judging, self._timeout, self._prices)

    async def judge(self, item: GradeItem, by_rules: Judgement) -> Judgement:
        try:
            reply = await self.ask(item, by_rules.verdict.extracted)
        except ContextOverflow:
            return unanswered(by_rules, "The response is too long for the judge model.")
        if reply.finding is None:
            return unanswered(by_rules, f"The judge model gave no clear verdict: {reply.reason!r}")
        if reply.finding == "unsure":
            return unanswered(by_rules, "The judge model was not sure either.")
        verdict = _verdict(reply, by_rules.verdict, exact_only=self._wants_exact(item))
        if verdict.verdict == "correct" and (second := self._second_opinion(item, reply)):
            if second.verdict == "incorrect":
                reason = f"The judge model accepted {verdict.extracted!r}, but the rules do not."
                return unanswered(by_rules, f"{reason} {second.reason}")
            verdict.approximate |= second.approximate
        vote = by_rules.vote or (verdict.extracted and digest(verdict.extracted))
        return Judgement(
            verdict=verdict,
            vote=None if verdict.fault == "no_answer" else vote,
            disputed=by_rules.verdict.verdict not in ("undecided", verdict.verdict),
        )

    async def ask(self, item: GradeItem, extracted: str | None = None) -> Ruling:
        """What the model itself finds. With no finding, the `reason` is what it said."""
        messages, fields = question(item, self._judging, extracted, exact=self._wants_exact(item))
        try:
            completion = await self._models.complete(
                self.name,
                messages,
                sampling=self._sampling,
                timeout=self._timeout,
                prices=self._prices,
                extra=fields,
                problem=item.problem,
                optional=list(fields),
            )
        except ModelError as error:
            self.usage += error.usage
            raise
        self.usage += completion.usage
        reply = read_reply(completion.content[-20_000:], item.response[-100_000:])
        if reply.finding is None or completion.is_cut_short:
            return Ruling(None, None, shorten(completion.content))
        return reply

    def _wants_exact(self, item: GradeItem) -> bool:
        return self._judging.strict or read_problem(item.problem or "").wants(Want.EXACT)

    def _second_opinion(self, item: GradeItem, reply: Ruling) -> Verdict | None:
        """The rules may have failed only to find the answer. Once the model has pointed to it in
        the response, they can check the comparison, at which small models are weak."""
        answer = reply.answer or ""
        if self._judging.judge != "cascade" or not re.search(r"\d", answer):
            return None
        if answer not in item.response:
            return None
        boxed = answer if "\\boxed" in answer else f"\\boxed{{{answer.replace('$', '')}}}"
        pointed_to = item.model_copy(update={"response": boxed, "cut_off": False})
        return without_model(pointed_to, self._judging, voting=False).verdict


def unanswered(by_rules: Judgement, reason: str) -> Judgement:
    earlier = by_rules.verdict
    verdict = Verdict(
        id=earlier.id,
        verdict="undecided",
        extracted=earlier.extracted,
        reason=reason,
        decided_by="llm",
    )
    return Judgement(verdict=verdict, vote=by_rules.vote)


def _verdict(reply: Ruling, by_rules: Verdict, *, exact_only: bool) -> Verdict:
    found = {"approximate": "approximately correct", "no_answer": "without an answer"}
    reason = f"The judge model found it {found.get(reply.finding or '', reply.finding)}."
    verdict = Verdict(
        id=by_rules.id,
        verdict="incorrect",
        extracted=shorten(reply.answer, 1000) if reply.answer else by_rules.extracted,
        reason=f"{reason} {shorten(reply.reason or '', 500)}".strip(),
        decided_by="llm",
    )
    if reply.finding == "no_answer":
        verdict.fault, verdict.extracted = "no_answer", None
    elif reply.finding == "incorrect":
        verdict.fault = "wrong_answer"
    elif reply.finding == "approximate" and exact_only:
        verdict.fault, verdict.reason = (
            "wrong_form",
            f"{verdict.reason} An exact value is required.",
        )
    else:
        verdict.verdict, verdict.approximate = "correct", reply.finding == "approximate"
    return verdict
