"""`tripos grade` and `tripos rejudge`."""

from typing import Annotated

import typer

from tripos.cli.commands import options


def grade(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="Rows with an answer and a response, or a harness's log; - for standard input.",
        ),
    ],
    fields: options.Fields = None,
    split: options.Split = None,
    judge: options.Judge = None,
    judge_model: options.JudgeModel = None,
    judge_temperature: options.JudgeTemperature = None,
    judge_max_tokens: options.JudgeMaxTokens = None,
    judge_reasoning_effort: options.JudgeEffort = None,
    judge_extra_body: options.JudgeExtraBody = None,
    strict: options.Strict = False,
    tolerance: options.Tolerance = None,
    cut_off: options.CutOff = None,
    server: options.Server = None,
    base_url: options.BaseUrl = None,
    api: options.Api = None,
    no_stream: options.NoStream = False,
    config: options.Config = None,
) -> None:
    """Judge a file of responses, and print a verdict for each row."""
    from tripos.cli import flags, grading
    from tripos.cli.operator import OperatorFlags
    from tripos.cli.views.text import warn
    from tripos.problems import load_grade_items
    from tripos.schema.settings import Judging

    machine = OperatorFlags(base_url=base_url, config=config, api=api, no_stream=no_stream)
    machine.check(server)
    judging = flags.build(
        Judging,
        judge=judge,
        judge_model=judge_model,
        judge_sampling=flags.judge_sampling(
            judge_temperature, judge_max_tokens, judge_reasoning_effort, judge_extra_body
        ),
        strict=strict,
        tolerance=tolerance,
        cut_off=cut_off,
    )
    items = load_grade_items(file, fields=flags.fields(fields), split=split, warn=warn)
    grading.grade(items, judging, machine, server)


def rejudge(
    run: options.Run,
    judge: options.Judge = None,
    judge_model: options.JudgeModel = None,
    judge_temperature: options.JudgeTemperature = None,
    judge_max_tokens: options.JudgeMaxTokens = None,
    judge_reasoning_effort: options.JudgeEffort = None,
    judge_extra_body: options.JudgeExtraBody = None,
    strict: options.Strict = False,
    tolerance: options.Tolerance = None,
    cut_off: options.CutOff = None,
    json: options.Json = False,
    server: options.Server = None,
    detach: options.Detach = False,
    base_url: options.BaseUrl = None,
    api: options.Api = None,
    no_stream: options.NoStream = False,
    config: options.Config = None,
    concurrency: options.Concurrency = None,
) -> None:
    """Judge a run's responses afresh, and show what changed.

    Nothing is solved again, and the earlier verdicts are kept. With no flag for judging, the
    run's own judge is used.
    """
    from tripos.cli import flags, follow, lookup, starting
    from tripos.cli.operator import OperatorFlags
    from tripos.cli.views.changes import show_changes
    from tripos.client import AttemptFilter, Judging

    machine = OperatorFlags(
        base_url=base_url, config=config, concurrency=concurrency, api=api, no_stream=no_stream
    )
    machine.check(server, detach)
    chosen = flags.given(
        judge=judge,
        judge_model=judge_model,
        judge_sampling=flags.judge_sampling(
            judge_temperature, judge_max_tokens, judge_reasoning_effort, judge_extra_body
        ),
        strict=strict or None,
        tolerance=tolerance,
        cut_off=cut_off,
    )
    judging = flags.build(Judging, **chosen)
    with lookup.find(run, server, machine) as found:
        client, summary, host = found
        if not chosen:
            judging = Judging(**summary.settings.model_dump(include=set(Judging.model_fields)))
        if host:
            judging = starting.prepare_judge(host, machine, judging, summary.settings.model)
        summary = client.rejudge(summary.id, judging)
        if not detach:
            summary = follow.follow(client, summary, found.home)
            if not json:
                changed = client.attempts(summary.id, AttemptFilter(only="changed"))
                show_changes(summary.changed, changed)
        # A run that was paused before stays so, and that is no failure of the re-judging.
        waiting = any(client.attempts(summary.id, AttemptFilter(status="judging")))
        expect_end = not detach and (waiting or summary.status == "finished")
    follow.conclude(summary, as_json=json, expect_end=expect_end)
