"""Finds the mathematics in prose, delimited or not, and puts one character in each place."""

import re

from tripos.judge.languages import UNSPACED, english, is_foreign
from tripos.judge.parse.literals import has_digit
from tripos.judge.parse.tokens import FUNCTIONS
from tripos.judge.parse.vocabulary import number_words

SPAN = "[\ue000-\uf8ff]"
MARK = re.compile(SPAN)
BOLD, UNBOLD = "\x04", "\x05"
_FIRST = 0xE000

_DELIMITED = re.compile(
    r"\\\$|\$\$(.+?)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|`([^`\n]+)`"
    r"|(\\begin\{(align|equation|eqnarray|gather|[pbB]?matrix|cases|array)\*?\}.+?\\end\{\6\*?\})"
    r"|\$((?:\\.|[^$\\\n]|\n(?!\n))+)\$",
    re.DOTALL,
)
_PADDING = re.compile(r"^\\[,;] *| ?(?<!\\)\\[,;]$")
_STOP = re.compile(r"(?<!\.)(?<!\\right)[.,;](\s*\\end\{\w+\*?\})?$")
_NO_FORMULA = re.compile(r"[a-zA-Z]['’][a-z]|^[ap]\.m|^[ie]\.[eg]|\d(?:st|nd|rd|th)$")
_MARKUP = re.compile(r"\\(?:text\w*|mbox|math\w+|operatorname) ?\{[^{}]*\}|\\[a-zA-Z]+")
_LETTERS = re.compile(r"[a-zA-Z]{2,}")
_NAMES = frozenset({*FUNCTIONS, "pi", "oo", "inf", "theta", "alpha", "beta"}) - {
    *("min", "max", "floor", "ceiling", "binomial", "factorial", "comb", "sec", "Interval")
}
_CHUNK = re.compile(
    rf"[\x04\x05]|{SPAN}|(?:\\(?:text\w*|mbox) ?\{{[^{{}}]*\}}|[^\s\x04\x05\ue000-\uf8ff])+"
)
_OPERATORS = "+-−–*/^=<>×·÷±≈≤≥≠∪∈"
_INFIX = re.compile(r"\\(?:cdot|times|div|pm|approx|[lg]eq?|neq?|cup|in|equiv)\b")
_SUBSTANCE = re.compile(r"[\d\\π∞√∅½⅓⅔¼¾=<>^+/*]|pi\b|^\(?[A-H]\)?$|^-?[b-z]$")
_PUNCTUATION = str.maketrans(
    dict.fromkeys("。।", ". ")
    | dict.fromkeys("，、", ", ")
    | {"：": ": ", "；": "; ", "！": "! ", "？": "? ", "（": " (", "）": ") ", "＝": "="}
)
# Scripts without spaces meet a formula, or an ending is joined to a number: ১৪টি.
_WORD_EDGE = (
    rf"(?<=[{UNSPACED}])(?=[^\s{UNSPACED}.,:;!?)])|(?<=[^\s{UNSPACED}(])(?=[{UNSPACED}])"
    rf"|(?<=\d)(?=[Ѐ-ԯ\u0980-\u09ff])"
)


def spaced(text: str) -> str:
    """With ASCII's punctuation, and a space wherever a word meets a formula."""
    if text.isascii():
        return text
    signs = set(text)
    if not _PUNCTUATION.keys().isdisjoint(map(ord, signs)):
        text = text.translate(_PUNCTUATION)
    return re.sub(_WORD_EDGE, " ", text) if any(map(is_foreign, signs)) else text


class Spans:
    def __init__(self) -> None:
        self._texts: list[str] = []

    def __getitem__(self, mark: str) -> str:
        return self._texts[ord(mark) - _FIRST]

    def _mark(self, text: str) -> str:
        self._texts.append(text.strip())
        return chr(_FIRST + len(self._texts) - 1)

    def restore(self, text: str) -> str:
        return MARK.sub(lambda mark: self[mark[0]], text.replace(BOLD, "").replace(UNBOLD, ""))

    def delimited(self, text: str) -> str:
        pieces: list[str] = []
        position = 0
        while match := _DELIMITED.search(text, position):
            pieces.append(text[position : match.start()])
            content = next((group for group in match.groups() if group), None)
            if (
                content is None
                or (match[4] and "print" in content)
                or (match[7] and _is_prose(content, text[match.end() :][:1]))
            ):
                pieces.append("" if match[4] else "$")
                position = match.start() + 1 if match[7] else match.end()
                continue
            # A full stop inside a formula still ends the sentence.
            body = content = content.strip()
            if "\\," in content or "\\;" in content:
                body = content = _PADDING.sub("", content)
            if "\\end" in content or content.rstrip("\n").endswith((".", ",", ";")):
                body = _STOP.sub(r"\1", content)
            stop = "" if body == content else ", " if content[-1] in ",;" else ". "
            if body.endswith("="):  # its value follows as plain text
                body, stop = body[:-1], " = "
            pieces.append(self._mark(body) + stop)
            position = match.end()
        return "".join(pieces) + text[position:]

    def plain(self, sentence: str) -> str:
        sentence = " ".join(filter(None, sentence.split(" ")))
        runs: list[list[int]] = []
        depth, previous = 0, ""
        for chunk in _CHUNK.finditer(sentence):
            text = chunk[0]
            after = sentence[chunk.end() :][:3].strip()[:1]
            if not _is_mathematics(text.rstrip(".,;:!?"), previous[-1:], after):
                depth, previous = 0, ""
                continue
            if previous and (depth > 0 or _joined(previous, text)):
                runs[-1][1] = chunk.end()
            else:
                runs.append([chunk.start(), chunk.end()])
                depth = 0
            depth += sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
            previous = text
        for start, end in reversed(runs):
            before, core, rest = _trimmed(sentence[start:end])
            if len(core) > 1 or not MARK.fullmatch(core):
                core = self.restore(core)
                article = core == "A" and re.match(r" (?!is\b|and\b|or\b)[a-z]", sentence[end:])
                if _SUBSTANCE.search(core) and not article:
                    sentence = f"{sentence[:start]}{before}{self._mark(core)}{rest}{sentence[end:]}"
        return number_words().sub(lambda words: self._mark(words[0]), sentence)


def _is_prose(content: str, following: str) -> bool:
    """Whether two dollar signs are prices with words between them."""
    if not content.removeprefix("-").startswith(tuple("0123456789.")):
        return False
    found = _LETTERS.findall(_MARKUP.sub("", content))
    words = any(
        word.islower() and (len(word) > 3 or word in english().glue.words) for word in found
    )
    return following.isdigit() or (words and "sqrt" not in content and "\\begin" not in content)


def _is_mathematics(chunk: str, before: str, after: str) -> bool:
    if len(chunk) > 3 and chunk.isalpha() and chunk.isascii():
        return chunk in _NAMES
    if chunk in ("", "\x04", "\x05") or _NO_FORMULA.search(chunk):
        return False
    if not chunk.isascii() and any(map(is_foreign, _MARKUP.sub("", chunk))):
        return False
    beside_operator = any(side and side in _OPERATORS for side in (before, after))
    has_sign = has_digit(chunk) or any(sign in chunk for sign in "+*/^=(")
    for word in _LETTERS.findall(_MARKUP.sub("", chunk)):
        if word in _NAMES or (f"{word}(" in chunk and word in FUNCTIONS):
            continue
        is_word = word.lower() in english().glue.words
        if beside_operator and not is_word and chunk.partition(word)[0][-1:].isdigit():
            continue  # a term such as 2abxy
        if len(word) > 3 or is_word or not (beside_operator or (has_sign and chunk[0] != "(")):
            return False
    return True


def _joined(left: str, right: str) -> bool:
    if left[-1] in ".,;:?":
        return False
    if left[-1] in _OPERATORS or _INFIX.search(left[-8:]) or left in _NAMES:
        return True
    if (
        right[0] in _OPERATORS
        or right[0] in "\\%°π√"
        or right.startswith(("pi", "sqrt", "U(", "U["))
        or right == "U"
    ):
        return True
    whole_and_part = left[-1].isdigit() and re.match(r"\d+/\d|\d{3}\b|[½⅓⅔¼¾]", right)
    return bool(whole_and_part) or "x" in (left, right) or left.startswith("\\")


def _trimmed(run: str) -> tuple[str, str, str]:
    """The formula, apart from the punctuation and stray brackets of the sentence around it."""
    start, end = 0, len(run)
    while start < end:
        core = run[start:end]
        balance = sum(map(core.count, "([")) - sum(map(core.count, ")]"))
        exclaims = core[-1] == "!" and not any(sign in core for sign in "=/*+(")
        if core[-1] in ".,;:?\"'” =-" or exclaims or (balance < 0 and core[-1] in ")]"):
            end -= 1
        elif core[0] in "\"'“ =≈*•" or (balance > 0 and core[0] in "(["):
            start += 1
        else:
            break
    return run[:start], run[start:end], run[end:]
