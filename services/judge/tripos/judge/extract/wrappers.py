"""Removes what is not said to the reader: thinking, source code and control words."""

import re
import unicodedata

from tripos.judge.extract.found import NoAnswer
from tripos.schema import thinking

CODE = "\x02"
"""Stands, on a line of its own, where a program was."""
OUTPUT = "\x03"
"""Begins and ends what a program printed."""

_END_TOKENS = "<|im_end|> <|return|> <|end|> <|role_end|> [INST] </s> <eoa> <turn|> <seed:eos> [e~["
_END_NAME = (
    r"[|｜]?(?i:eo[st]|end[_▁]?of[_▁]?(?:text|turn|sentence|sequence|utterance))"
    r"(?i:_id|_token)?[|｜]?[>\]]"
)
# A pattern is quick to search for only if each of its alternatives begins with a fixed character.
_END_OF_TEXT = re.compile(
    "|".join(map(re.escape, [*_END_TOKENS.split(), "[END FINAL RESPONSE]"]))
    # Most tokens say what they are: the end of the text, or the start of the user's turn.
    + rf"|<{_END_NAME}|\[{_END_NAME}|<[|｜](?i:user)[|｜]>|<\|?\w{{0,3}}start\w{{0,10}}\|?>user\b"
)
_LAST_TOKENS = re.compile(r"(?:\s?(?:<[A-Za-z_]{2,20}_\d{1,4}>|\[(?:PAD|SEP)\]|<unk>)){1,40}\s*$")
_CONTROL = re.compile(
    r"TERMINATE\b\.?|<(?:\|start\|>assistant<)?\|channel\|>\w{1,12}"
    r"|<[|｜](?!\w{0,12}(?i:box|answer))[\w▁]{1,30}[|｜]>|\[/?INST\]|</?s>|<(?:pad|eoe|eos|bos|end_of_turn)>"
)
_RESERVED = re.compile("[\x02\x03\ue000-\uf8ff]")
"""The characters that extraction uses as its own marks."""
_TAG = re.compile(r"</?(?:b|strong)>|(</?(?:p|em|span|div|solution|br ?/?)>)")
_DIGITS = re.compile("[٠-٩۰-۹०-९০-৯０-９]")
_FENCE = re.compile(r"```[ \t]*([\w+]*)[ \t]*\r?\n(.*?)(?:```|\Z)", re.DOTALL)
_NOT_CODE = ("", "text", "txt", "plaintext", "json", "latex", "tex", "math", "markdown", "md")
_CODE_LINE = re.compile(
    r"^[ \t]{0,40}(?:import \w|from [\w.]+ import |def \w+\(|print\(|return \w|>>> "
    r"|for \w+ in .{1,80}:$).*",
    re.MULTILINE,
)
_EXECUTOR = re.compile(
    r"^(?:exit ?code: *\d+.*\n)?(?:code |program )?output:[ \t]*"
    r"(\S.*\n(?=[A-Z][a-z]*,? )|\n?(?:.+\n?){0,20})",
    re.I | re.M,
)


def is_blank(response: str) -> bool:
    """Whether nothing is left once thinking and control words are gone."""
    try:
        return not _without_control(without_thinking(response)).strip()
    except NoAnswer:
        return True


def visible(response: str, *, cut_off: bool = False) -> str:
    """`cut_off`: it ended at the token limit, and may have begun inside a thought."""
    text = without_thinking(response, cut_off=cut_off)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("’", "'")
        text = _DIGITS.sub(lambda digit: str(int(digit[0])), text)
    if not text.isascii() or any(hint in text for hint in ("TERMINATE", "<", CODE, OUTPUT)):
        text = _without_control(text)
    text = text.replace("\r\n", "\n")
    if text.rstrip().endswith((">", "]")):
        text = text[:-400] + _LAST_TOKENS.sub("", text[-400:])
    if "\n> " in text:
        text = re.sub(r"\n> (?!.*[=<>])", "\n", text)
    if "<" in text:
        text = _TAG.sub(lambda tag: " " if tag[1] else "**", text)
    if "[/asy]" in text:
        text = re.sub(
            r"\[asy\](?:[^\[]|\[(?!/?asy\]))*+\[/asy\]", "\n", text
        ) + "." * text.endswith("[/asy]")
    if "```" in text:
        text = _FENCE.sub(_unfenced, text)
    if "print(" in text or "import " in text:
        text = _CODE_LINE.sub(CODE, text)
    if "utput:" in text:
        text = _EXECUTOR.sub(lambda shown: _printed(shown[1]), text)
    if "xit" in text:
        text = re.sub(r"(?i)exit ?(?:code|status):? -?\d+", "", text)
    text = text.replace("\\boxed{}", "")
    return text.strip()


def without_thinking(text: str, *, cut_off: bool = False) -> str:
    """What is said after the last thought, and before the text was meant to end."""
    said = _until_its_end(text)
    parts = thinking.split(said, cut_off=cut_off and said == text)
    if parts.unfinished and cut_off:
        raise NoAnswer("The response was cut off, and is not known to have finished thinking.")
    if parts.unfinished:
        raise NoAnswer("The response ends inside its thinking.")
    if parts.thinking and not _without_control(parts.answer).strip():
        raise NoAnswer("The response says nothing after its thinking.")
    return parts.answer


def _without_control(text: str) -> str:
    return _RESERVED.sub("", _CONTROL.sub("", text))


def _until_its_end(text: str) -> str:
    """A turn that calls a tool or runs code ends too, but the response goes on after it."""
    start = 0
    for token in _END_OF_TEXT.finditer(text) if "<" in text or "[" in text else ():
        turn, start = text[start : token.start()].rstrip(), token.end()
        is_spoken_of = turn.endswith("`") and text.startswith("`", start)
        is_a_thought = token[0] == "<|end|>" and text.startswith(
            ("<|start", "<|begin", "<|chan"), start + text.startswith(("\n", " "), start)
        )
        is_struck_out = token[0] == "</s>" and turn.find("<s>") > 0
        calls = turn.endswith(("tool_call>", "tool_response>", "```", "</code>")) and not any(
            word in turn for word in ("boxed", '"answer"', '_answer"')
        )
        if turn and not (is_spoken_of or is_a_thought or calls or is_struck_out):
            return text[: token.start()]
    return text


def _unfenced(fence: re.Match[str]) -> str:
    language, content = fence[1].lower(), fence[2]
    if language in ("output", "stdout", "result", "console"):
        return _printed(content)
    if language not in _NOT_CODE or (not language and _CODE_LINE.search(content)):
        return f"\n{CODE}\n"
    return content


def _printed(output: str) -> str:
    if OUTPUT in output:
        return output
    return f"\n{OUTPUT}{output.strip()}{OUTPUT}\n"
