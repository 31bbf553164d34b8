"""`tripos run`."""

import os
from typing import Annotated

import typer

from tripos.cli.commands import options
from tripos.cli.commands.options import limits, operator, problems, solving
from tripos.schema.errors import InputError

# The tiny model writes 5 tokens a second on two cores, and repeats itself until it is stopped.
_TINY_DEMO = {"max_turns": 1, "max_tokens": 128}


def run(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="A file, a folder, - for standard input, a data set's name, or hf:ORG/NAME.",
        ),
    ],
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What to call the run.")
    ] = None,
    server: options.Server = None,
    detach: options.Detach = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be run, and stop.")
    ] = False,
    json: options.Json = False,
    subsample: Annotated[
        str | None,
        problems("-s", "--subsample", metavar="N", help="A count of problems, or a fraction: 0.1."),
    ] = None,
    seed: Annotated[
        int | None, problems(metavar="N", help="Chooses the subsample and order.", usually="0")
    ] = None,
    subjects: options.Subjects = None,
    levels: options.Levels = None,
    ids: options.Ids = None,
    split: options.Split = None,
    fields: options.Fields = None,
    skip_bad: options.SkipBad = False,
    models: Annotated[
        list[str] | None,
        solving(
            "-m",
            "--model",
            metavar="MODEL",
            help="A name, a config list's tag, local, or hf:ORG/NAME.",
            usually="TRIPOS_MODEL",
        ),
    ] = None,
    repeat: Annotated[
        int | None,
        solving("-r", "--repeat", metavar="N", help="Attempts at each problem.", usually="1"),
    ] = None,
    solver: Annotated[
        str | None,
        solving(
            metavar="NAME",
            help="two-agents, direct, tools, mathchat, cumulative, recorded, or module:attribute.",
            usually="two-agents",
        ),
    ] = None,
    prompt: Annotated[
        list[str] | None,
        solving(metavar="FILE", help="Replace the system prompt; NAME=FILE replaces another."),
    ] = None,
    template: Annotated[
        str | None, solving(metavar="FILE", help="The user's message, with {problem} in it.")
    ] = None,
    shots: Annotated[
        str | None, solving(metavar="FILE", help="Worked examples, from any problem file.")
    ] = None,
    stop: Annotated[
        list[str] | None, solving(metavar="TEXT", help="End a reply here. Repeatable.")
    ] = None,
    sampling_seed: Annotated[
        int | None, solving(metavar="N", help="Send each repeat its own seed, derived from N.")
    ] = None,
    session: Annotated[
        bool, solving("--session", help="Keep variables from one snippet to the next.")
    ] = False,
    tag: Annotated[
        list[str] | None,
        solving(metavar="KEY=VALUE", help="Other tags make another run. Repeatable."),
    ] = None,
    temperature: Annotated[float | None, solving(metavar="T", help="Sent only if set.")] = None,
    top_p: Annotated[float | None, solving(metavar="P", help="Sent only if set.")] = None,
    max_tokens: Annotated[int | None, solving(metavar="N", help="For each reply.")] = None,
    reasoning_effort: Annotated[
        str | None, solving(metavar="EFFORT", help="Such as low, medium or high.")
    ] = None,
    extra_body: Annotated[
        str | None, solving(metavar="JSON", help='More for each request: {"top_k": 20}.')
    ] = None,
    judge: options.Judge = None,
    judge_model: options.JudgeModel = None,
    judge_temperature: options.JudgeTemperature = None,
    judge_max_tokens: options.JudgeMaxTokens = None,
    judge_reasoning_effort: options.JudgeEffort = None,
    judge_extra_body: options.JudgeExtraBody = None,
    strict: options.Strict = False,
    tolerance: options.Tolerance = None,
    cut_off: options.CutOff = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Compare as results come, and stop once it is settled."),
    ] = None,
    max_drop: options.MaxDrop = None,
    max_turns: Annotated[
        int | None, limits(metavar="N", help="Automatic replies to the model.", usually="10")
    ] = None,
    code_timeout: Annotated[
        float | None, limits(metavar="SECONDS", help="For one snippet.", usually="60")
    ] = None,
    call_timeout: Annotated[
        float | None, limits(metavar="SECONDS", help="For one model call.", usually="1800")
    ] = None,
    prices: Annotated[
        str | None, limits(metavar="IN,OUT[,CACHED]", help="Per million tokens, as in 2.5,10.")
    ] = None,
    token_budget: options.TokenBudget = None,
    cost_budget: options.CostBudget = None,
    base_url: options.BaseUrl = None,
    api: options.Api = None,
    no_stream: options.NoStream = False,
    config: options.Config = None,
    concurrency: options.Concurrency = None,
    requests_per_minute: Annotated[
        float | None, operator(metavar="N", help="The most calls to each model.")
    ] = None,
    sandbox: options.Sandbox = None,
    native: Annotated[bool, operator("--native", help="The same as --sandbox local.")] = False,
    docker_image: options.DockerImage = None,
    requirements: options.Requirements = None,
) -> None:
    """Solve, judge and tabulate.

    The same command again resumes the run. Ctrl-C lets the chats in flight finish; a second one
    stops at once.
    """
    from tripos.cli import flags, follow, starting
    from tripos.cli.operator import OperatorFlags
    from tripos.cli.views.text import warn
    from tripos.problems import Selection, load_source
    from tripos.schema.requests import RunRequest

    if len(sources) > 1 or len(set(models or ())) > 1:
        raise InputError(
            "A run is one model on one source. For several, list them in a suite file and run "
            "`tripos suite FILE`:\n"
            f"  models: [{', '.join(models or ['MODEL'])}]\n  benchmarks: [{', '.join(sources)}]"
        )
    source, model = sources[0], models[0] if models else None
    solver, own_solver = flags.solver(solver)
    machine = OperatorFlags(
        base_url=base_url,
        api=api,
        no_stream=no_stream,
        config=config,
        concurrency=concurrency,
        requests_per_minute=requests_per_minute,
        sandbox=sandbox,
        native=native,
        docker_image=docker_image,
        requirements=requirements,
        solver=own_solver,
    )
    machine.check(server, detach)
    if max_drop is not None and against is None:
        raise InputError("--max-drop needs a run to compare with: --against RUN.")
    settings = flags.given(
        name=name,
        model=model,
        solver=solver,
        prompts=flags.prompts(prompt),
        template=flags.template(template),
        shots=flags.shots(shots),
        stop=stop,
        sampling_seed=sampling_seed,
        session=session or None,
        tags=flags.tags(tag),
        skip_bad=skip_bad or None,
        repeat=repeat,
        subsample=flags.subsample(subsample),
        seed=seed,
        temperature=temperature,
        top_p=top_p,
        max_tokens=max_tokens,
        reasoning_effort=reasoning_effort,
        extra_body=flags.extra_body(extra_body),
        judge=judge,
        judge_model=judge_model,
        judge_sampling=flags.judge_sampling(
            judge_temperature, judge_max_tokens, judge_reasoning_effort, judge_extra_body
        ),
        strict=strict or None,
        tolerance=tolerance,
        cut_off=cut_off,
        against=against,
        max_drop=max_drop,
        max_turns=max_turns,
        code_timeout=code_timeout,
        call_timeout=call_timeout,
        prices=flags.prices(prices),
        token_budget=token_budget,
        cost_budget=cost_budget,
    )
    selection = Selection(
        subjects or (), flags.levels(levels), ids or (), settings.get("subsample"), seed or 0, model
    )
    loaded = load_source(
        source,
        fields=flags.fields(fields),
        split=split,
        warn=warn,
        skip_bad=skip_bad,
        selection=selection,
    )
    settings = loaded.completed(settings, warn)
    is_tiny_demo = source == "demo" and (model or os.getenv("TRIPOS_MODEL")) == "local"
    if is_tiny_demo and machine.endpoints().must_be_started("local"):
        settings = _TINY_DEMO | settings
    request = flags.build(
        RunRequest, **settings, problems=loaded.problems, source=loaded.name, resume=True
    )
    if dry_run:
        from tripos.cli.dry_run import rehearse

        rehearse(request, machine, server, as_json=json, source=loaded)
        return
    if server:
        summary = starting.on_server(request, server, detach=detach)
    else:
        summary = starting.on_this_machine(request, machine)
    follow.conclude(summary, as_json=json, expect_end=not detach, gated=True)
