"""The models that a command names, as this machine's endpoints know them."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar

from tripos.runtime.terminal import say, warn
from tripos.schema.settings import Judging

if TYPE_CHECKING:
    from tripos.models import Endpoints

J = TypeVar("J", bound=Judging)


def resolve(endpoints: "Endpoints", name: str | None) -> str:
    """The name to record, for a name, a tag or the default. Fails if it could not be called."""
    from tripos.models import is_local

    name = name or endpoints.default_model
    return name if name and is_local(name) else endpoints.resolve(name)


def with_judge_model(
    judging: J, endpoints: Callable[[], "Endpoints"], fallback: str | None = None
) -> J:
    """`llm` cannot do without a model, so it takes the `fallback`, and then the default."""
    # Not through Settings, whose import would cost `tripos grade` as much as 200 verdicts.
    names = judging.judge_models or list(filter(None, [os.getenv("TRIPOS_JUDGE_MODEL")]))
    asks = judging.grader.model
    if asks == "never":
        if judging.judge_model:
            warn(f"--judge {judging.judge} asks no model, so --judge-model has no effect.")
        names = []
    elif asks == "required" and not names:
        judging.check_model()
        names = [resolve(endpoints(), fallback)]
    names = list(dict.fromkeys(resolve(endpoints(), name) for name in names))
    settled = names if len(names) > 1 else next(iter(names), None)
    return judging.model_copy(update={"judge_model": settled})


@contextmanager
def start_local_models(endpoints: "Endpoints", *names: str | None) -> Iterator[None]:
    """Serve those of the models that are `local` or `hf:ORG/NAME`."""
    from tripos.models import is_local

    with ExitStack() as stack:
        for name in dict.fromkeys(names):
            if name and is_local(name):
                from tripos.solver.local_model import serve

                stack.enter_context(serve(name, endpoints, say=say))
        yield
