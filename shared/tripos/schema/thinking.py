"""Telling a model's thinking from its answer, where a server has left the two in one text."""

import re
from functools import cache
from typing import NamedTuple


class Split(NamedTuple):
    thinking: str
    answer: str
    """What follows the last thought. A text that holds no thinking is returned as it is."""
    unfinished: bool
    """The text ends inside its thinking, so it has no answer."""


class _Marks(NamedTuple):
    """Patterns for the two ends of a thought. Case does not matter."""

    opens: str
    closes: str


def _tag(name: str) -> _Marks:
    return _Marks(f"<{name}>", f"</{name}>")


_HARMONY = r"(?:<\|end\|>\s?)?(?:<\|start\|>\s?assistant\s?)?<\|channel\|>\s?"
_TO_TEXT = r"[^<\n]{0,80}(?:<\|constrain\|>[^<\n]{0,20})?<\|message\|>"

_FAMILIES = (
    _tag("think"),  # DeepSeek, Qwen, GLM, SmolLM3, Phi and most others
    _tag("thinking"),
    _tag("thought"),  # EXAONE Deep
    _tag("reasoning"),
    _tag("scratchpad"),
    _tag(r"\w{1,12}:think"),  # Seed-OSS's <seed:think>, MiniMax's <mm:think>
    _Marks(r"\[THINK\]", r"\[/THINK\]"),  # Magistral
    _Marks("◁think▷", "◁/think▷"),  # Kimi
    _Marks(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker, Sky-T1
    _Marks(r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command A
    _Marks(r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    _Marks(r"<\|channel>thought", r"<channel\|>"),  # Gemma
    _Marks(r"<\|think\|>", r"<\|end\|>\s?<\|begin\|>assistant<\|content\|>"),  # Solar Open
)
# These may begin with a letter, which makes a search many times as slow.
_UNBRACKETED = (
    _Marks(r"\AHere are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
    _Marks(f"{_HARMONY}analysis{_TO_TEXT}", f"{_HARMONY}final{_TO_TEXT}"),  # gpt-oss
    # gpt-oss again, decoded without its special tokens.
    _Marks(r"(?-i:\A(?:assistant)?analysis(?=[A-Z]))", "(?-i:assistantfinal)"),
)
# Granite's marks are ordinary sentences, so the second counts only after the first.
_GRANITE = re.compile(
    r"\s{0,9}Here(?: is|'s) my thought process:(.*)Here(?: is|'s) my response:", re.DOTALL
)
# A search for patterns that start with no fixed letter is slow, and most replies hold none.
_TAG_HINTS = ("</", "<|", "<th", "<Th", "<TH", "<rea", "<Rea", "<REA", "<scr", "<cha", ":think")
_HINTS = ("[T", "[/", "[t", "[BEGIN", "◁", "assistantfinal")
_RARE_HINTS = ("<|", "assistantfinal", "[B", "[b")
_STARTS = ("analysis", "assistantanalysis", "Here")

_QUOTES = ("`", '"', "'")
_CALLED = re.compile(r" (?:tag|block|token|section|marker)s?\b")


def split(text: str, *, cut_off: bool = False) -> Split:
    """Part a reply into its thinking and its answer.

    Many chat templates end the prompt with the opening mark, so a closing mark needs none before
    it. Such a model's reply that was `cut_off` at the token limit may hold no mark at all, so a
    cut-off reply is past its thinking only if it closes a thought.
    """
    start, thoughts = 0, []
    if text.startswith(_STARTS) or _may_have_marks(text):
        if granite := _GRANITE.match(text):
            start, thoughts = granite.end(), [granite[1]]
        for closing in _marks(_patterns(text)[1], text, start):
            thoughts.append(text[start : closing.start()])
            start = closing.end()
        if opening := next(iter(_marks(_patterns(text)[0], text, start)), None):
            # Models trained on the R1-Zero template sometimes go straight on to their answer.
            answer_at = text.rfind("<answer>", opening.end())
            if answer_at < 0 or (cut_off and "</answer>" not in text[answer_at:]):
                return Split(_joined([*thoughts, text[start:]]), "", True)
            thoughts.append(text[start:answer_at])
            start = answer_at
    if not thoughts:
        return Split(text.strip(), "", True) if cut_off else Split("", text, False)
    is_last = len(thoughts) == 1 and not text[start:].strip()
    if is_last and (opening := _patterns(thoughts[0])[0].search(thoughts[0])):
        return Split(
            _joined([thoughts[0][opening.start() :]]), text[: opening.start()].strip(), False
        )
    return Split(_joined(thoughts), text[start:].lstrip(), False)


def is_closed(text: str) -> bool:
    """Whether a reply is known to be past its thinking."""
    return not split(text, cut_off=True).unfinished


def _may_have_marks(text: str) -> bool:
    hints = _HINTS + _TAG_HINTS if "<" in text else _HINTS
    return any(map(text.__contains__, hints))


def _patterns(text: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What may open a thought in this text, and what may close one."""
    is_begun = text[:17].lower().startswith(("analysis", "assistantanalysis", "here are"))
    may_be_unbracketed = is_begun or any(map(text.__contains__, _RARE_HINTS))
    return _compiled(may_be_unbracketed)


@cache
def _compiled(with_unbracketed: bool) -> tuple[re.Pattern[str], re.Pattern[str]]:
    opens, closes = zip(*_FAMILIES, *(_UNBRACKETED if with_unbracketed else ()), strict=True)
    return re.compile("|".join(opens), re.I), re.compile("|".join(closes), re.I)


def _marks(pattern: re.Pattern[str], text: str, start: int) -> list[re.Match[str]]:
    return [mark for mark in pattern.finditer(text, start) if not _is_mentioned(mark)]


def _is_mentioned(mark: re.Match[str]) -> bool:
    """A mark in quotes, or in a sentence that calls it a tag, is only being spoken of."""
    before, after = mark.string[mark.start() - 1 : mark.start()], mark.string[mark.end() :][:12]
    is_quoted = before in _QUOTES and after.startswith(before) and not after.startswith("```")
    return is_quoted or (before == " " and bool(_CALLED.match(after)))


def _joined(thoughts: list[str]) -> str:
    bare = (_patterns(thought)[0].sub("\n", thought).strip() for thought in thoughts)
    return "\n".join(filter(None, bare))
