"""A run's settings. They name a model, never an address, a key or a path."""

import json
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, field_validator, model_validator

from tripos.schema import folders, limits, nesting, solvers
from tripos.schema.fields import Label, Passage, Record
from tripos.schema.grade import JudgeMode

SOLVERS = tuple(solvers.BUILT_IN)

Name = Annotated[str, Field(pattern=r"^[^./\\\x00-\x1f][^/\\\x00-\x1f]*$", max_length=100)]
"""A run's name is also a folder's, so it holds no separator and does not start with a dot."""
NewName = Annotated[Name, AfterValidator(folders.check_name)]
Word = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]
Tag = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=64)]
Amount = Annotated[float, Field(ge=0, le=1e9)]
Points = Annotated[float, Field(ge=0, lt=100)]

# Gateways such as LiteLLM take an address or a key from the body; the rest would break the call.
_RESERVED = frozenset(
    {"model", "messages", "stream", "n", "api_key", "api_base", "base_url", "extra_headers"}
)


class Request(Record):
    """A misspelt field is an error, not a setting that silently does nothing."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Sampling(Request):
    """Passed to the model as they are, and omitted unless set."""

    temperature: float | None = Field(None, ge=0, le=100)
    top_p: float | None = Field(None, ge=0, le=1)
    max_tokens: int | None = Field(None, ge=1, le=10**8)
    reasoning_effort: Word | None = None
    stop: list[Annotated[Passage, Field(min_length=1)]] | None = Field(None, max_length=16)
    extra_body: dict[str, JsonValue] | None = None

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

    input: Amount
    output: Amount
    cached_input: Amount | None = Field(None, description="Defaults to `input`.")


class Shot(Request):
    """A worked example, shown to the model before the problem."""

    problem: Passage
    solution: Passage


class Solving(Sampling):
    """How problems are solved. With the problems, this is a run's identity."""

    model: Label | None = Field(None, description="Defaults to the operator's choice.")
    solver: Word = solvers.DEFAULT
    max_turns: int = Field(10, ge=0, le=200, description="Automatic replies to the model.")
    prompts: dict[Word, Passage] = Field(
        default_factory=dict,
        max_length=16,
        description="Replacements for the solver's prompts, by name; the main one is `system`.",
    )
    template: Passage | None = Field(
        None, description="The user's message. `{problem}` is replaced, and no other brace."
    )
    shots: list[Shot] = Field(default_factory=list, max_length=256)
    sampling_seed: int | None = Field(
        None, ge=0, lt=2**63, description="Each repeat is sent its own `seed`, derived from this."
    )
    session: bool = Field(False, description="Variables last from one snippet to the next.")
    tags: dict[Tag, Label] = Field(
        default_factory=dict, max_length=32, description="A run with other tags is another run."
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


class Judging(Request):
    """How responses are judged. Changing it re-judges a run."""

    judge: JudgeMode = "cascade"
    judge_model: Label | None = None
    strict: bool = Field(False, description="Refuse a rounded decimal for an exact value.")
    tolerance: float | None = Field(
        None, gt=0, lt=1, description="Accept a number within this share of the reference."
    )
    cut_off: Literal["judge", "wrong"] = Field(
        "judge", description="`wrong`: a reply cut off at the token limit never scores."
    )
    judge_sampling: Sampling | None = Field(None, description="For the judge model.")

    @field_validator("judge_sampling", mode="before")
    @classmethod
    def _has_shallow_body(cls, sampling: object) -> object:
        if isinstance(sampling, dict | Sampling):
            nesting.shallow(dict(sampling).get("extra_body"))
        return sampling

    @property
    def may_call_model(self) -> bool:
        return self.judge == "llm" or (self.judge == "cascade" and self.judge_model is not None)


class Budget(Request):
    """The run pauses on reaching either."""

    token_budget: int | None = Field(None, ge=1, le=10**15)
    cost_budget: float | None = Field(None, gt=0, le=1e9)


class Limits(Budget):
    """What may change freely between one sitting of a run and the next."""

    code_timeout: float = Field(60, gt=0, le=3600, description="Seconds for one snippet.")
    call_timeout: float = Field(1800, gt=0, le=86400, description="Seconds for one model call.")
    prices: Prices | None = None


class RunSettings(Limits, Judging, Solving):
    """Every setting of a run."""

    repeat: int = Field(1, ge=1, le=limits.MAX_REPEAT)
    subsample: (
        Annotated[int, Field(ge=1, strict=True)] | Annotated[float, Field(gt=0, le=1)] | None
    ) = Field(None, description="An integer is a count of problems, a decimal a fraction.")
    seed: int = Field(0, ge=0, lt=2**63, description="Chooses the subsample and order.")
    against: Name | None = Field(
        None, description="A run to compare with as results come. This one pauses once settled."
    )
    max_drop: Points | None = Field(None, description="The margin of `against`, in points.")

    @model_validator(mode="after")
    def _has_baseline(self) -> Self:
        if self.max_drop is not None and self.against is None:
            raise ValueError("`max_drop` needs a run to compare with, as `against`")
        return self
