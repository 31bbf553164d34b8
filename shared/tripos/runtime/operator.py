"""The operator's options: addresses, keys and sandboxes, which no request may choose.

Each is a flag of the commands that start workers, and a keyword of `tripos.local.connect`. They
are apart from `settings.py` because its library takes longer to import than `tripos grade` takes
to judge 200 responses.
"""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from tripos.schema.options import Option

SandboxKind = Literal["auto", "docker", "local", "none"]
ApiKind = Literal["chat", "responses", "messages", "completions"]

_GROUP = "This machine's workers (not with --server)"


class WorkerOptions(BaseModel):
    """Each is also a field of `Settings`, and so a `TRIPOS_*` variable."""

    model_config = ConfigDict(defer_build=True)
    group: ClassVar[str] = _GROUP

    model: Annotated[str | None, Option("-m", "--model", metavar="MODEL")] = Field(
        None, description="The model for runs that name none."
    )
    concurrency: int = Field(
        16, ge=1, le=10_000, description="How many attempts a worker does at once, for each model."
    )
    requests_per_minute: Annotated[float | None, Option(metavar="N")] = Field(
        None, gt=0, description="The most calls a minute to each model, from all workers together."
    )
    solvers: Annotated[str, Option("--solver", has_flag=False)] = Field(
        "", description="Your own solvers, as name=module:attribute with commas between."
    )
    graders: Annotated[str, Option("--judge", has_flag=False)] = Field(
        "", description="Your own graders, as name=module:attribute with commas between."
    )
    sandbox: Annotated[SandboxKind, Option(metavar="KIND")] = Field(
        "auto", description="Where the model's code runs: auto, docker, local or none (unconfined)."
    )
    sandbox_image: Annotated[str | None, Option("-d", "--docker-image", metavar="IMAGE")] = Field(
        None, description="A Docker image for the sandbox. By default, Tripos builds its own."
    )
    sandbox_requirements: Annotated[Path | None, Option("--requirements")] = Field(
        None, description="A pip requirements file of more packages for the model's code."
    )
    lean_project: Annotated[Path | None, Option(metavar="FOLDER")] = Field(
        None, description="A built Lake project, such as one with Mathlib, for proofs in Lean."
    )


class EndpointOptions(BaseModel):
    """Each that is given is a keyword of `Endpoints.load`."""

    model_config = ConfigDict(defer_build=True)
    group: ClassVar[str] = _GROUP

    base_url: Annotated[str | None, Option(metavar="URL")] = Field(
        None,
        description="The address of the model's server, such as http://localhost:8080/v1. "
        "Defaults to OPENAI_BASE_URL.",
    )
    api: Annotated[ApiKind | None, Option(metavar="KIND", unset="chat")] = Field(
        None,
        description="The API that the model's server speaks: chat (OpenAI's chat completions), "
        "responses (OpenAI's Responses), messages (Anthropic's), or completions (plain text, for "
        "a base model).",
    )
    stream: bool = Field(True, description="Ask for each reply in one piece, not as a stream.")
    batch: bool = Field(
        False,
        description="Call models through the provider's batch API, which costs half and may take "
        "a day.",
    )
    config: Annotated[
        str | Path | None, Option("-c", "--config", metavar="LIST", unset="OAI_CONFIG_LIST")
    ] = Field(
        None,
        description="The file or variable that holds a config list: JSON that gives each model "
        "its own address and key.",
    )


class Operator(WorkerOptions, EndpointOptions):
    """Only what was given counts. For the rest, the variables decide."""

    model_config = ConfigDict(extra="forbid")

    native: bool = Field(False, description="The same as --sandbox local.")
