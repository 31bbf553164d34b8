"""Reasons to doubt a run's score, as its summary gives them."""

from collections.abc import Iterator

from tripos.api.db.runs import Run
from tripos.schema import advice


def of(run: Run) -> Iterator[str]:
    yield from run.doubts
    yield from _of_errata(run)
    yield from advice.about(run.settings)
    if run.settings.no_images and run.settings.is_recorded:
        yield "The judge model was not shown the problems' pictures (--no-images)."
    elif run.settings.no_images:
        yield (
            "The problems were asked without their pictures (--no-images), so this is not the "
            "benchmark's usual score."
        )
    yield from run.judge_controls.doubts() if run.judge_controls else ()
    model = run.settings.model
    if not all(
        now.is_known(model, run.served[:at]) for at, now in enumerate(run.served) if now.address
    ):
        yield (
            f"The replies of {model} came from more than one address, and its servers do not say "
            "which model they serve."
        )
    usage = run.usage
    if usage.redrawn * 20 > usage.calls:
        yield (
            "Over one reply in twenty broke off or could not be used, and was drawn again. If "
            "long replies break more often, this score leans towards the short ones."
        )
    if usage.reasoning_only * 2 > usage.calls:
        yield (
            f"{usage.reasoning_only:,} of {usage.calls:,} replies held nothing but reasoning, "
            "which is never judged. The likely cause is the server's reasoning parser: check that "
            "it is the one for this model, and that it agrees with the chat template."
        )
    if run.gate and run.gate.outcome in ("worse", "not_worse") and run.counts.pending:
        yield (
            "The run stopped when its comparison was settled, which tends to overstate the "
            "difference. Finish the run before you quote its accuracy."
        )


def _of_errata(run: Run) -> Iterator[str]:
    done = (run.corrected, "reference", "corrected"), (run.dropped, "problem", "dropped")
    said = [f"{n:,} {noun}{' is' if n == 1 else 's are'} {verb}" for n, noun, verb in done if n]
    if said:
        yield f"Errata apply: {', and '.join(said)}."
