"""A run's template, worked examples and stop strings, as a chat model and a base model get them."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any

from tripos.schema.jobs import SolveJob

PLACEHOLDER = "{problem}"
_PROMPTS = files("tripos.solver") / "prompts"
_BASE_MODEL_TEMPLATE = (_PROMPTS / "base-model.txt").read_text("utf-8").strip()


def shipped_prompts(solver: str, variants: Iterable[str] = ()) -> dict[str, str]:
    """A solver's folder holds its prompts, and a folder in it those that differ in a variant."""
    folders = [_PROMPTS / solver, *(_PROMPTS / solver / variant for variant in variants)]
    return {
        file.name.removesuffix(".txt"): file.read_text("utf-8").strip()
        for folder in folders
        if folder.is_dir()
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".txt")
    }


def fill(template: str | None, problem: str) -> str:
    return problem if template is None else template.replace(PLACEHOLDER, problem)


def for_base_model(job: SolveJob) -> SolveJob:
    """With a template that shows where a solution starts, and stop strings for where it ends."""
    template = job.template or _BASE_MODEL_TEMPLATE
    stop = job.sampling.stop or next_question_marks(template) or None
    sampling = job.sampling.model_copy(update={"stop": stop})
    return job.model_copy(update={"template": template, "sampling": sampling})


def next_question_marks(template: str) -> list[str]:
    """A base model that invents a question begins it as the template begins, or with the label
    just before the problem."""
    lines = map(str.strip, template.partition(PLACEHOLDER)[0].splitlines())
    worded = [line for line in lines if any(map(str.isalpha, line))]
    return [f"\n{line}" for line in dict.fromkeys(worded[:1] + worded[-1:])]


def plain_text(messages: Sequence[Mapping[str, Any]]) -> str:
    """A conversation as one document, which ends where the model is to go on."""
    document, role = "", None
    for message in messages:
        text = text_of(message)
        if (role, message["role"]) != ("user", "assistant"):
            document += "\n\n" if document else ""
        elif not (document[-1:].isspace() or text[:1].isspace()):
            document += " " if document.endswith(":") else "\n"
        document, role = document + text, message["role"]
    return document


def text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return str(content or "")
