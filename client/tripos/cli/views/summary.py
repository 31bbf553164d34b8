"""A run's score and statistics."""

from tripos.cli.views.table import show_table
from tripos.cli.views.text import show
from tripos.runtime.terminal import count, duration, percent, span
from tripos.schema.rounding import per_cent
from tripos.schema.settings import RunSettings
from tripos.schema.summary import Counts, Rate, Score, Summary
from tripos.schema.usage import Usage


def show_summary(summary: Summary) -> None:
    counts = summary.counts
    size = f"{count(summary.problems, 'problem')}, {count(counts.total, 'attempt')}"
    show(f"Run {summary.name} ({summary.status}): {size}.")
    show(describe(summary.settings))
    show(f"{_tally(counts)}.")
    if summary.message:
        show(summary.message)
    if summary.accuracy is None:
        show("No attempt has a verdict, so there is no accuracy.")
    else:
        show(f"Accuracy {percent(summary.accuracy)} (95% interval {span(summary.interval)}).")
        if summary.partial_credit:
            show("That is the mean score, with partial credit. Only full marks count as correct.")
        if summary.clusters and summary.clusters < summary.problems:
            distinct = count(summary.clusters, "distinct problem")
            show(f"Copies and translations count once in the interval: it rests on {distinct}.")
        if summary.rerun_error is not None:
            show("That interval is for other problems like these.")
            show(
                f"Rerun error on these same problems: {per_cent(summary.rerun_error)} points "
                f"(95% interval {span(summary.rerun_interval)})."
            )
        if counts.undecided or counts.failed:
            show(
                f"Open range {span(summary.bounds)}: the accuracy if all undecided and failed "
                "attempts were wrong, and if they were all right."
            )
        _show_parts(summary)
        _show_repeats(summary)
    if notes := _notes(summary):
        show()
        show("\n".join(f"{title + ':':<10}{note}" for title, note in notes))
    for warning in summary.warnings:
        show(f"Warning: {warning}")
    if summary.gate:
        show(summary.gate.conclusion)


def describe(settings: RunSettings) -> str:
    jury = " and ".join(settings.judge_models)
    judge = f"{settings.judge} with {jury}" if jury else settings.judge
    solving = f"Model {settings.model}, solver" if settings.model else "Solver"
    return f"{solving} {settings.solver}, judge {judge}{' (strict)' if settings.strict else ''}."


def _tally(counts: Counts) -> str:
    kinds = ["correct", "incorrect", "undecided", "failed"] + ["pending"] * bool(counts.pending)
    return ", ".join(f"{getattr(counts, kind):,} {kind}" for kind in kinds)


def _show_parts(summary: Summary) -> None:
    """The column of open ranges is there only when something leaves one open."""
    header = ["", "Correct", "Undecided", "Failed", "Accuracy", "95% interval", "Open range"]
    width = len(header) - (not (summary.counts.undecided or summary.counts.failed))

    def row(name: str, score: Score) -> list[object]:
        counts = score.counts
        scored = counts.correct + counts.incorrect + counts.undecided
        cells = [name, f"{counts.correct}/{scored}", counts.undecided, counts.failed]
        return [*cells, percent(score.accuracy), span(score.interval), span(score.bounds)][:width]

    by_level = sorted(summary.by_level.items(), key=lambda item: (len(item[0]), item[0]))
    subjects = [row(name, score) for name, score in sorted(summary.by_subject.items())]
    levels = [row(f"Level {level}", score) for level, score in by_level]
    if subjects or levels:
        show()
        show_table(header[:width], subjects, levels, [row("All", summary)])


def _show_repeats(summary: Summary) -> None:
    ks = sorted(summary.pass_at_k.keys() | summary.maj_at_k.keys(), key=int)
    if len(ks) > 1:
        rows = [
            [k, percent(summary.pass_at_k.get(k)), percent(summary.maj_at_k.get(k))] for k in ks
        ]
        show()
        show_table(["k", "pass@k", "maj@k"], rows, left=())


def _notes(summary: Summary) -> list[tuple[str, str]]:
    cut_short = {str(k): n for k, n in summary.endings.items() if k not in ("answered", "recorded")}
    review = {
        "accepted as approximate": summary.approximate,
        "reviewed": summary.reviewed,
        "waiting for review": summary.to_review,
        "changed by re-judging": summary.changed,
    }
    notes = [
        ("Lost", _listed({str(loss): n for loss, n in summary.losses.items()})),
        ("Endings", _listed(cut_short)),
        ("Verdicts", _listed(review)),
        ("Solver", _spent(summary.usage)),
        *(
            ("Of that", f"{model}, {_spent(share)}")
            for model, share in summary.usage.by_model.items()
        ),
        ("Judge", _spent(summary.judge_usage)),
        ("Controls", str(summary.judge_controls or "")),
    ]
    if (effort := summary.effort) and summary.usage.calls:
        mean = f"{effort.turns:.1f} turns and {effort.tokens:,.0f} tokens on average"
        median, slow = duration(effort.median_seconds), duration(effort.p95_seconds)
        notes.append(("Attempt", f"{mean}; median {median}, 95% within {slow}"))
    if audit := summary.audit:
        notes += [
            ("Audit", f"{audit.reviewed} of {audit.size} reviewed"),
            ("Audit", _rate("false accepts", audit.false_accept_rate)),
            ("Audit", _rate("false rejects", audit.false_reject_rate)),
            ("Audit", _rate("the judge's score minus people's", audit.bias)),
            ("Audit", f"mean error {percent(audit.mean_error)}" if audit.bias else ""),
            (
                "Audit",
                f"the judge's own accuracy {percent(audit.judge_accuracy)}" * bool(audit.bias),
            ),
            ("Audit", _rate("corrected accuracy", audit.corrected_accuracy)),
        ]
    departures = dict.fromkeys(note for way in summary.provenance for note in way.notes)
    return [note for note in [*notes, *(("Note", text) for text in departures)] if note[1]]


def _listed(numbers: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in numbers.items() if n)


def _spent(usage: Usage) -> str:
    if not usage.calls:
        return ""
    text = f"{count(usage.calls, 'call')}, {usage.prompt_tokens:,} tokens in"
    if usage.cached_tokens:
        text += f" ({usage.cached_tokens:,} cached)"
    text += f", {usage.completion_tokens:,} out"
    if usage.reasoning_tokens:
        text += f" ({usage.reasoning_tokens:,} reasoning)"
    if usage.cost is not None:
        text += f", cost {usage.cost:,.{2 if usage.cost >= 1 else 4}f}"
    if usage.estimated_tokens:
        text += f" ({usage.estimated_tokens:,} tokens are estimated)"
    elif usage.unmetered_calls:
        text += f" ({count(usage.unmetered_calls, 'call')} reported no usage)"
    if usage.redrawn:
        text += f"; {usage.redrawn:,} {'reply' if usage.redrawn == 1 else 'replies'} drawn again"
    if usage.executions:
        text += f"; {count(usage.executions, 'snippet')}, {count(usage.code_errors, 'error')}"
    if usage.code_timeouts:
        text += f" ({count(usage.code_timeouts, 'timeout')})"
    return text


def _rate(name: str, rate: Rate | None) -> str:
    return f"{name} {percent(rate.value)} (95% interval {span(rate.interval)})" if rate else ""
