"""A problem's pictures: put into each request of its chat, and recorded by their hashes."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tripos.models.images import url_of, urls_in
from tripos.schema.image import MARK, Image, as_content, place_in
from tripos.schema.message import ImagePart, Part, TextPart
from tripos.solver.prompting import text_of

Messages = Sequence[Mapping[str, Any]]


class Pictures:
    """A strategy handles the problem as text, so one that knows nothing of pictures sends them."""

    def __init__(self, problem: str, images: Sequence[Image]) -> None:
        self.images = list(images)
        self.problem = problem
        if images and not problem.strip():
            self.problem = "\n".join(f"<image{n + 1}>" for n in range(len(images)))
        self.were_used = not images
        """Whether a model was sent them, or the strategy asked for them."""
        self.made: list[Image] = []
        """The other pictures that the strategy sent, such as a plot."""
        self._hashes = {image.url: image.sha256 for image in images}
        self._urls = set(self._hashes)

    def placed(self, text: str) -> list[str | Image]:
        """`text`, with the pictures where it quotes the problem, or else at its own marks."""
        return place_in(text, self.problem, self.images)

    def added_to(self, request: Messages, solutions: Collection[str]) -> Messages:
        """They go in the user message that quotes the problem, or else in the first. A message
        that is answered by one of `solutions` is a worked example, and gets none."""
        if not self.images:
            return request
        self.were_used = True
        if any(url in self._urls for url in urls_in(request)):
            return request
        texts = [*map(text_of, request), None]
        asking = [
            at
            for at, message in enumerate(request)
            if message["role"] == "user" and texts[at + 1] not in solutions
        ]
        if not asking:
            return [*request, {"role": "user", "content": as_content(self.images)}]
        quoting = [at for at in asking if self.problem in text_of(request[at])]
        at = (quoting or [at for at in asking if MARK.search(text_of(request[at]))] or asking)[0]
        message = request[at]
        if any(urls_in([message])):
            content = [*as_content(self.images), *message["content"]]
        else:
            content = as_content(self.placed(text_of(message)))
        return [*request[:at], {**message, "content": content}, *request[at + 1 :]]

    def parts(self, content: object) -> list[Part]:
        """The content of a request's message, for the transcript."""
        if not isinstance(content, list):
            return [TextPart(text=str(content))] if content else []
        parts: list[Part] = []
        for part in content:
            if part.get("text"):
                parts.append(TextPart(text=part["text"]))
            elif sha256 := self._hash(url_of(part)):
                parts.append(ImagePart(sha256=sha256))
        return parts

    def _hash(self, url: str) -> str | None:
        if url not in self._hashes:
            with suppress(ValueError):
                self.made.append(image := Image.from_url(url))
                self._hashes[url] = image.sha256
        return self._hashes.get(url)
