"""A run's settings. They name a model, never an address, a key or a path.

Each is declared here and nowhere else: `options.py` derives its flag and its form field.
"""

import json
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, field_validator, model_validator

from tripos.schema import folders, graders, limits, nesting, solvers
from tripos.schema.answer_key import AnswerKind
from tripos.schema.errors import InputError
from tripos.schema.fields import Label, Level, Passage, Record
from tripos.schema.options import Option

SOLVERS = tuple(solvers.BUILT_IN)

Name = Annotated[str, Field(pattern=r"^[^./\\\x00-\x1f][^/\\\x00-\x1f]*$", max_length=100)]
"""A run's name is also a folder's, so it holds no separator and does not start with a dot."""
NewName = Annotated[Name, AfterValidator(folders.check_name)]
Word = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]
Tag = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=64)]
Amount = Annotated[float, Field(ge=0, le=1e9)]
Points = Annotated[float, Field(ge=0, lt=100)]
Share = Annotated[int, Field(ge=1, strict=True)] | Annotated[float, Field(gt=0, le=1)]
"""A count, or a fraction. As in AutoGenBench, 1 is one problem and 1.0 is all of them."""
Stop = Annotated[Passage, Field(min_length=1)]

_Jurors = Annotated[list[Label], Field(max_length=16)]

_OF_THE_MODEL = "the model's own"

# Gateways such as LiteLLM take an address or a key from the body; the rest would break the call.
_RESERVED = frozenset(
    {"model", "messages", "stream", "n", "api_key", "api_base", "base_url", "extra_headers"}
)


class Request(Record):
    """A misspelt field is an error, not a setting that silently does nothing."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Sampling(Request):
    """Passed to the model as they are, and omitted unless set."""

    group: ClassVar[str] = "Sampling"

    temperature: Annotated[float | None, Option(metavar="T", unset=_OF_THE_MODEL)] = Field(
        None, ge=0, le=100, description="The sampling temperature."
    )
    top_p: Annotated[float | None, Option(metavar="P", unset=_OF_THE_MODEL)] = Field(
        None,
        ge=0,
        le=1,
        description="Sample only from the likeliest tokens, up to this total probability.",
    )
    max_tokens: Annotated[int | None, Option(unset=_OF_THE_MODEL)] = Field(
        None,
        ge=1,
        le=10**8,
        title="Most tokens in a reply",
        description="The most tokens in one reply, thinking included.",
    )
    reasoning_effort: Annotated[Word | None, Option(metavar="EFFORT")] = Field(
        None, description="How hard a reasoning model thinks, such as low, medium or high."
    )
    stop: list[Stop] | None = Field(
        None, max_length=16, title="Stop strings", description="End a reply at this text."
    )
    extra_body: dict[str, JsonValue] | None = Field(
        None, description='More fields to send in each request to the model, such as {"top_k": 20}.'
    )

    _is_shallow = field_validator("extra_body", mode="before")(nesting.shallow)

    @field_validator("stop")
    @classmethod
    def _none_if_empty(cls, stop: list[str] | None) -> list[str] | None:
        return stop or None

    @field_validator("extra_body")
    @classmethod
    def _is_only_sampling(cls, body: dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
        if reserved := _RESERVED.intersection(body or ()):
            raise ValueError(f"may not set {', '.join(sorted(reserved))}")
        encoded = json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
        if len(encoded) > limits.MAX_TEXT_CHARS:
            raise ValueError(f"may not be longer than {limits.MAX_TEXT_CHARS} bytes")
        return body or None


class Prices(Request):
    """Per million tokens, in any one currency."""

    input: Amount = Field(title="Price of a million tokens in")
    output: Amount = Field(title="Price of a million tokens out")
    cached_input: Amount | None = Field(
        None,
        title="Price of a million cached tokens",
        description="Defaults to the price of input.",
    )
    cache_write: Amount | None = Field(
        None,
        title="Price of a million tokens written to a cache",
        description="Defaults to 1.25 times the price of input.",
    )


class Shot(Request):
    """A worked example, shown to the model before the problem."""

    problem: Passage
    solution: Passage


class Solving(Sampling):
    """How problems are solved. With the problems, this is a run's identity."""

    group: ClassVar[str] = "Solving"

    model: Annotated[Label | None, Option("-m", "--model", metavar="MODEL")] = Field(
        None,
        description="The model: its name at its server, or its tag in a config list. `local` (a "
        "tiny model) and hf:ORG/NAME start a model on this machine. Defaults to TRIPOS_MODEL.",
    )
    solver: Annotated[Word, Option(metavar="NAME", registry="solvers")] = Field(
        solvers.DEFAULT,
        description=f"How the model is asked: {', '.join(SOLVERS)}, or your own as MODULE:NAME. "
        "`two-agents` lets the model run Python, `direct` asks for one reply, and `recorded` only "
        "grades the responses that come with the problems.",
    )
    solver_code: Annotated[str | None, Option(has_flag=False, in_forms=False)] = Field(
        None, max_length=64, description="The hash of a user's solver. The API fills it in."
    )
    max_turns: Annotated[int | None, Option(unset="10, or no cap for your own solver")] = Field(
        None,
        ge=0,
        le=10_000,
        title="Most automatic replies",
        description="The most calls to the model after the first, in one attempt. For example, "
        "sending back the output of its code takes one.",
    )
    best_of: Annotated[int | None, Option(metavar="N", unset="4")] = Field(
        None, ge=1, le=128, description="How many solutions `best-of-n` samples."
    )
    verifier_model: Annotated[Label | None, Option(metavar="MODEL", unset="the run's model")] = (
        Field(
            None,
            description="The model that checks the solutions of `best-of-n` and `self-verify`.",
        )
    )
    no_images: bool = Field(
        False, description="Leave out the problems' pictures. The score then carries a warning."
    )
    prompts: Annotated[dict[Word, Passage], Option("--prompt", metavar="[NAME=]FILE")] = Field(
        default_factory=dict,
        max_length=16,
        title="System prompt",
        description="Replaces the solver's system prompt. To replace another of its prompts, give "
        "that prompt's name.",
    )
    template: Annotated[Passage | None, Option(metavar="FILE")] = Field(
        None,
        description="The message that asks the problem, with `{problem}` where the problem goes. "
        "Other braces are left alone.",
    )
    shots: Annotated[list[Shot], Option(metavar="FILE")] = Field(
        default_factory=list,
        max_length=256,
        description="Worked examples to show before the problem, each with a `problem` and a "
        "`solution`.",
    )
    sampling_seed: Annotated[int | None, Option(group="Sampling")] = Field(
        None,
        ge=0,
        lt=2**63,
        description="Send the model a seed. Each repeat gets a different seed, derived from this "
        "number.",
    )
    session: bool = Field(
        False, description="Keep the variables of the model's code from one snippet to the next."
    )
    tags: Annotated[dict[Tag, Label], Option("--tag")] = Field(
        default_factory=dict,
        max_length=32,
        description="A label for the run, such as step=200. Changing a tag starts a new run.",
    )

    @field_validator("template")
    @classmethod
    def _holds_the_problem(cls, template: str | None) -> str | None:
        if template is not None and "{problem}" not in template:
            raise ValueError("has no {problem}, so the model would never see the problem")
        return template

    @property
    def is_recorded(self) -> bool:
        return self.solver == solvers.RECORDED


_JUDGES = {
    "cascade": "Rules, then the judge model if in doubt",
    "rules": "Rules alone",
    "llm": "The judge model alone",
    "exact": "MATH's exact match",
    "rubric": "Points for a proof, by the judge models",
    "lean": "Lean's kernel, on each problem's statement",
    "checker": "Each problem's own checker",
}
_CUT_OFFS = {"judge": "Is graded, if it had finished thinking", "wrong": "Never scores"}


class Judging(Request):
    """How responses are judged. Changing it re-judges a run."""

    group: ClassVar[str] = "Judging"

    judge: Annotated[Word, Option(metavar="NAME", choices=_JUDGES, registry="graders")] = Field(
        graders.DEFAULT,
        description="The grader. `rules` compares final answers, `llm` asks the judge model, and "
        "`cascade` asks the judge model only when the rules cannot decide. The others are "
        "`exact`, `rubric`, `lean`, `checker`, and your own as MODULE:NAME. If the problems have "
        "a `rubric`, `formal_statement` or `checker`, the matching grader is the default.",
    )
    judge_code: Annotated[str | None, Option(has_flag=False, in_forms=False)] = Field(
        None, max_length=64, description="The hash of a user's grader. The API fills it in."
    )
    judge_model: Annotated[Label | _Jurors | None, Option(metavar="MODEL")] = Field(
        None,
        description="The model that the grader asks. Several make a jury. Defaults to "
        "TRIPOS_JUDGE_MODEL.",
    )
    judge_samples: int = Field(
        1, ge=1, le=25, description="How many times each judge model grades each response."
    )
    jury: Literal["median", "lowest"] = Field(
        "median",
        title="The jury's mark",
        description="Which mark counts when several judge models or samples grade a response.",
    )
    answer_kind: Annotated[AnswerKind | None, Option(metavar="KIND")] = Field(
        None,
        description="The kind of answer to expect, for problems that do not declare a kind: "
        "integer, number, expression, antiderivative, blanks, choice or example.",
    )
    strict: bool = Field(
        False, description="Refuse a rounded decimal for an exact value, such as 0.67 for 2/3."
    )
    tolerance: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Accept a number within this share of the reference: 0.01 is 1%.",
    )
    cut_off: Annotated[Literal["judge", "wrong"], Option(choices=_CUT_OFFS)] = Field(
        "judge",
        title="A reply that is cut off",
        description="What to do with a reply that the token limit cut off: `judge` grades it if "
        "the model had finished thinking, and `wrong` always counts it as wrong.",
    )
    judge_sampling: Annotated[Sampling | None, Option(prefix=("judge-", "Judge's"))] = Field(
        None, description="For the judge model."
    )

    @field_validator("judge_model")
    @classmethod
    def _has_one_form(cls, models: str | list[str] | None) -> str | list[str] | None:
        if not isinstance(models, list):
            return models
        if len(set(models)) < len(models):
            raise ValueError(
                "names a model twice; for several marks from one model, use --judge-samples"
            )
        return models if len(models) > 1 else next(iter(models), None)

    @property
    def judge_models(self) -> list[str]:
        return [self.judge_model] if isinstance(self.judge_model, str) else self.judge_model or []

    @property
    def grader(self) -> graders.Traits:
        """As far as is known without a judge worker, which alone knows a user's grader."""
        return graders.BUILT_IN.get(self.judge) or graders.Traits()

    @property
    def may_call_model(self) -> bool:
        asks = self.grader.model
        return asks == "required" or (asks == "optional" and self.judge_model is not None)

    def check_model(self) -> None:
        """Any fair model can compare two answers, so `llm` falls back on the solver's. Marks for
        proofs differ from model to model, and a model favours its own."""
        if self.grader.model == "required" and not (self.judge_model or self.grader.final_answers):
            raise InputError(
                f"These problems are graded by {self.judge!r}, which needs a judge model. Give "
                "--judge-model (`judge_model`), or set TRIPOS_JUDGE_MODEL."
            )

    @property
    def starts_without_model(self) -> bool:
        """Whether responses first go, in batches, to a grader that calls no model."""
        return not self.may_call_model or self.grader.first is not None


class Budget(Request):
    """The run pauses when it reaches either budget."""

    group: ClassVar[str] = "Limits"

    token_budget: int | None = Field(
        None,
        ge=1,
        le=10**15,
        description="Pause once this many tokens are used, the judge model's included.",
    )
    cost_budget: Annotated[float | None, Option(metavar="AMOUNT")] = Field(
        None,
        gt=0,
        le=1e9,
        description="Pause once this much money is spent. The models need prices.",
    )


class Limits(Budget):
    """Settings that may be changed when a run is resumed."""

    code_timeout: Annotated[float, Option(metavar="SECONDS")] = Field(
        60, gt=0, le=3600, description="The time limit for one snippet of the model's code."
    )
    call_timeout: Annotated[float | None, Option(metavar="SECONDS", unset="no limit")] = Field(
        None,
        gt=0,
        le=86400,
        description="The time limit for one call to a model. A longer call fails its attempt.",
    )
    prices: Annotated[Prices | None, Option(metavar="IN,OUT[,CACHED[,WRITTEN]]")] = Field(
        None,
        description="The model's prices for a million tokens of input and of output, such as "
        "2.5,10. The prices of reading and of writing a cache may follow.",
    )
    verifier_prices: Annotated[Prices | None, Option(metavar="IN,OUT")] = Field(
        None,
        title="The verifier's prices",
        description="The verifier model's prices for a million tokens.",
    )
    judge_prices: Annotated[Prices | None, Option(metavar="IN,OUT")] = Field(
        None,
        title="The judge model's prices",
        description="The judge model's prices for a million tokens. A price in the config list "
        "comes first.",
    )


class Filters(Request):
    """Which of a source's problems are used."""

    group: ClassVar[str] = "Problems"

    subjects: Annotated[list[Label], Option("--subject", metavar="NAME")] = Field(
        default_factory=list, description="Keep only these subjects."
    )
    levels: Annotated[list[Level], Option("--level", metavar="N")] = Field(
        default_factory=list, description="Keep only these levels."
    )
    ids: Annotated[list[Label], Option("--id", metavar="ID")] = Field(
        default_factory=list, description="Keep only the problems with these ids."
    )
    skip_bad: bool = Field(
        False, description="Leave out the rows that cannot be used, instead of refusing the source."
    )


class FileOptions(Request):
    """How a source is read. Each is a keyword of `load_source` and `load_grade_items`, and of
    `load_upload` too if it is in forms."""

    group: ClassVar[str] = "Problems"

    fields: Annotated[dict[str, str] | None, Option("--field", metavar="OURS=THEIRS")] = Field(
        None,
        title="Unusual column names",
        description="Say which column holds a field. For example, answer=gold reads the answers "
        "from the column `gold`.",
    )
    split: Annotated[str | None, Option(metavar="NAME")] = Field(
        None,
        description="Which part of the source to read: a split such as test, a workbook's sheet, "
        "or a key of a JSON file.",
    )
    encoding: Annotated[str | None, Option(metavar="NAME", unset="detected")] = Field(
        None,
        max_length=40,
        description="A text file's encoding, such as windows-1250, if Tripos guesses wrong.",
    )
    responses: Annotated[str | None, Option(metavar="FILE", in_forms=False)] = Field(
        None,
        description="A file of responses to grade. Each response is matched to a problem by its "
        "id.",
    )


class RunSettings(Limits, Judging, Solving):
    """Every setting of a run."""

    group: ClassVar[str] = "Problems"

    repeat: Annotated[int, Option("-r", "--repeat", group="Solving")] = Field(
        1,
        ge=1,
        le=limits.MAX_REPEAT,
        title="Attempts per problem",
        description="How many attempts to make at each problem. Two or more give pass@k and "
        "maj@k. Some small benchmarks have a higher default.",
    )
    subsample: Annotated[Share | None, Option("-s", "--subsample", metavar="N", unset="all")] = (
        Field(
            None,
            description="Use a random sample of the problems: a count such as 50, or a fraction "
            "such as 0.1.",
        )
    )
    seed: int = Field(
        0,
        ge=0,
        lt=2**63,
        description="The seed that picks the subsample and the order of the problems.",
    )
    against: Annotated[Name | None, Option(metavar="RUN", group="Baseline")] = Field(
        None,
        title="Run it against",
        description="A baseline run to compare with while this run goes. This run pauses as soon "
        "as it is known to be worse, or not worse.",
    )
    max_drop: Annotated[Points | None, Option(metavar="POINTS", group="Baseline")] = Field(
        None,
        title="Largest drop allowed, in points",
        description="Exit with 3 if the run is worse than its baseline by more than this many "
        "percentage points, beyond noise.",
    )
    unsettled: Annotated[Literal["pass", "fail"], Option(group="Baseline", in_forms=False)] = Field(
        "pass",
        description="What to do if a drop of more than --max-drop can be neither shown nor ruled "
        "out: `pass` exits with 0, and `fail` exits with 3.",
    )

    @model_validator(mode="after")
    def _has_baseline(self) -> Self:
        if self.max_drop is not None and self.against is None:
            raise ValueError("`max_drop` needs a run to compare with, as `against`")
        if self.unsettled == "fail" and self.max_drop is None:
            raise ValueError("`unsettled` needs the drop that is allowed, as `max_drop`")
        return self
