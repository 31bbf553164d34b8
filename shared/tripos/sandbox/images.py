"""Find, pull or build the image that snippets run in."""

import hashlib
import io
import logging
import tarfile
from collections import deque
from pathlib import Path

from tripos.runtime.settings import Settings
from tripos.sandbox.base import SandboxError
from tripos.sandbox.engine import Engine, explain
from tripos.sandbox.packages import read_requirements
from tripos.schema.errors import InputError, TriposError

log = logging.getLogger(__name__)

_DOCKERFILE = Path(__file__).with_name("image") / "Dockerfile"
_WITH_REQUIREMENTS = """\
# On top of {identity}
FROM {base}
USER 0
COPY requirements.txt /requirements.txt
RUN python3 -m pip install --no-cache-dir --quiet -r /requirements.txt
USER 65534:65534
"""


def prepare_image(engine: Engine, settings: Settings) -> tuple[str, str]:
    """Its name and its id. Blocks."""
    path = settings.sandbox_requirements
    requirements = read_requirements(path) if path else None
    try:
        if name := settings.sandbox_image:
            _pull_if_missing(engine, name)
        else:
            name = _build(engine, {"Dockerfile": _DOCKERFILE.read_bytes()}, SandboxError)
        if requirements is not None:
            dockerfile = _WITH_REQUIREMENTS.format(base=name, identity=_identity(engine, name))
            files = {"Dockerfile": dockerfile.encode(), "requirements.txt": requirements}
            name = _build(engine, files, InputError)
        return name, engine.api.inspect_image(name)["Id"]
    except engine.errors as error:
        raise SandboxError(f"Cannot get the sandbox image: {explain(error)}") from error


def _identity(engine: Engine, name: str) -> str | None:
    from docker.errors import NotFound

    try:
        return str(engine.api.inspect_image(name)["Id"])
    except NotFound:
        return None


def _pull_if_missing(engine: Engine, name: str) -> None:
    try:
        if not _identity(engine, name):
            log.warning("Pulling the sandbox image %s.", name)
            for event in engine.api.pull(name, stream=True, decode=True):
                if "error" in event:
                    raise OSError(event["error"])
    except engine.errors as error:
        raise SandboxError(
            f"The image {name} is not on this engine, and cannot be pulled: {explain(error)}"
        ) from error


def _build(engine: Engine, files: dict[str, bytes], failure: type[TriposError]) -> str:
    tag = f"tripos-sandbox:{hashlib.sha256(b''.join(files.values())).hexdigest()[:12]}"
    if _identity(engine, tag):
        return tag
    log.warning("Building the sandbox image %s. This happens once, and takes a minute.", tag)
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    context.seek(0)
    said: deque[str] = deque(maxlen=3)
    for event in engine.api.build(
        fileobj=context, custom_context=True, tag=tag, rm=True, forcerm=True, decode=True
    ):
        if "error" in event:
            raise failure(f"Building the sandbox image failed:\n{''.join(said)}{event['error']}")
        said.append(event.get("stream", ""))
    return tag
