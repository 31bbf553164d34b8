"""From text to trees. Where notation is ambiguous there are several, the likeliest first."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from tripos.judge import limits
from tripos.judge.asked import Asked
from tripos.judge.features import Feature
from tripos.judge.languages import english, language_of
from tripos.judge.parse.nesting import top_level
from tripos.judge.parse.notation import normalize
from tripos.judge.parse.statements import Statements
from tripos.judge.parse.tokens import tokenize
from tripos.judge.parse.tree import (
    Call,
    Group,
    Node,
    Relation,
    Symbol,
    Unreadable,
    Words,
    call,
    integer,
    variables,
)
from tripos.judge.parse.units import is_unit

_GROUPED = re.compile(r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_OTHERWISE_GROUPED = re.compile(
    r"(?<![\d.^_])[1-9]\d{0,2}(?: \d{3})+(?![\d/])|^[1-9]\d?(?:,\d\d)+,\d{3}$"
    r"|^[1-9]\d{0,2}(?:, \d{3})*, 0\d\d(?:, \d{3})*$"
)
_DOTTED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:(?:\.\d{3}){2,}(?:,\d+)?|\.\d{3},\d\d?)(?![\d.,])")
_ONE_DOT = re.compile(r"(?<![\d.,])([1-9]\d{0,2})\.(\d{3})(?![\d.,]\d|\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d.])(?<!\d,)(0|\d+(?!,\d{3}\b)),(\d+)(?![.,]?\d)")
_BRACKETED = re.compile(r"[(\[]|\\\{|\\langle")
_LETTER_UNIT = re.compile(
    r"(?<=[\d})]) ([mgshLJNVW])(?=(?:\^\{?[23]\}?)?(?:$| ?[,;]| and | or ))|(?<=\d) ?(m)(?=/s)"
)
"""Units of one letter, but for those that also stand for a thousand, a million or an option."""
_BARE_UNITS = re.compile(
    r"(?<=[\d})]) (?:[a-zA-Z]{1,3}(?:\^\{?-?\d\}?)?(?: ?[*·/ ] ?| ?\\cdot ?|$)){2,4}$"
)
_SYMBOL = re.compile(r"(?<![\\a-z])[a-zA-Z]+")
_QUALIFIER = re.compile(
    r"(?<![:|\s])(?<!\\mid)(?:[,;(\s]|\\q?quad){1,9}"
    r"(?:\\forall ?|∀ ?|(?:for|where|with)(?: [a-z]+){0,3} )?"
    r"([a-zA-Z])(?:, ?(?!\1)[a-z])? ?(?:\\in|∈) ?(?:\\mathbb ?\{([A-Z])\}|([RZN]))"
    r"([_^]\{?[+*0]\}?)? ?\)?(?= ?(?:\\\})?$)"
)
_DOMAIN = re.compile(
    r"(?<=\S)(?:(?:\s|\\q?quad)+\(|,(?:\s|\\q?quad)*\(?)"
    r"([a-z] ?(?:[<>≠≤≥]|\\[gln]e(?:q|qslant)?) ?-?\d+)\)?$"
)
_PERMUTED = re.compile(
    r",? ?\(?(?:(?:and|or|with|up to) )?(?:(?:all|any|its|their|the|cyclic) ){0,3}permutations?"
    r"(?: of(?: these| them)?| thereof)?\)?|,? ?in (?:any|some) order"
)
_NO_ARITHMETIC = re.compile(
    r"^\d{4}-\d\d-\d\d$|^\d\d?/\d\d?/\d{4}$|frac\{ ?d ?\}\{ ?d ?[a-z]\}|\bd/d[a-z]\b"
)
"""Dates and derivatives, which would read as differences and quotients."""
_SPOKEN_MIXED = re.compile(r"\d+ +and +(?:\d+/\d+|\\frac\{\d+\}\{\d+\})")
_NOT_ONE_EQUATION = re.compile(r"[;<>≠]|, |!=|\\[nlg]eq?\b|\b(?:and|or|if|for|when|where|not)\b")


class Answer:
    """Raises `TooLarge`. What cannot be parsed is read as words."""

    def __init__(self, text: str, asked: Asked) -> None:
        language = asked.language if text.isdecimal() else language_of(text, asked.language)
        self.normal = normalize(text, language) if len(text) <= limits.ANSWER_CHARS else text
        if len(self.normal) > limits.ANSWER_CHARS:
            raise limits.TooLarge
        self._text, self._language, self._asked = text, language, asked

    @classmethod
    def listing(cls, texts: Sequence[str], asked: Asked) -> "Answer":
        """Several values, each read by itself, so that 1 and 234 never become 1,234."""
        answer = cls(", ".join(texts), asked)
        if len(texts) > 1:
            alone = asked.without(Feature.LIST).without(Feature.SEVERAL)
            answer.readings = (Group(",", tuple(cls(text, alone).readings[0] for text in texts)),)
        return answer

    @cached_property
    def readings(self) -> tuple[Node, ...]:
        if self.normal.isdecimal():
            return (integer(int(self.normal)),)
        trees = _trees(self.normal, self._asked)
        if len(self._language.codes) > 1 and self._text.isascii():  # "2 y 3" may be a product
            plain = normalize(self._text, english())
            trees += _trees(plain, self._asked) if plain != self.normal else ()
        # A problem that counts in millions may have 8 as its reference for "8 million".
        for word in self._language.scales:
            if word in self._text.lower() and word in self._asked.text.lower():
                bare = re.sub(rf"(?i)(?<=[\d\s{{]){word}s?(?![a-z])", "", self._text)
                return trees + _trees(normalize(bare, self._language), self._asked)
        return trees


def _trees(normal: str, asked: Asked) -> tuple[Node, ...]:
    if re.fullmatch("[A-Z]{3,}|(?i:quadrant) [IV]+|(?i:yes|no|true|false) ?[,.;:] .*", normal):
        return (Words(normal),)
    if _NO_ARITHMETIC.search(normal):
        return (Words(normal),)
    if "ermut" in normal or "order" in normal:
        listed, permuted = _PERMUTED.subn("", normal)
        if permuted and (tuples := _parse(listed)):
            return (call("rotations" if "cyclic" in normal else "permutations", tuples),)
    trees = tuple(tree for variant in _variants(normal, asked) if (tree := _parse(variant)))
    if trees:
        return trees
    # What is named may be in any notation, as in "P(both are red) = 1/3".
    outside = top_level(normal)
    if "=" in outside and outside.lstrip().startswith(("\\int", "∫")):
        return _trees(normal[outside.rindex("=") + 1 :].strip(), asked)
    if "=" in outside and not _NOT_ONE_EQUATION.search(outside):
        value = _parse(_commas(normal[outside.rindex("=") + 1 :], asked)[0])
        if value and not variables(value):
            return (Relation(("=",), (Symbol("the value"), value)),)
    return (Words(normal),)


def is_formula(text: str, asked: Asked) -> bool:
    """Whether the whole text reads as mathematics, with at most labels and units in words."""
    stack = [Answer(text, asked).readings[0]]
    while stack:
        node = stack.pop()
        if isinstance(node, Words):
            return False
        if isinstance(node, Group | Relation):
            stack += node.items
        elif isinstance(node, Call) and node.name == "when":
            stack.append(node.items[0])
    return True


@lru_cache(maxsize=256)
def _parse(text: str) -> Node | None:
    try:
        return Statements(tokenize(text)).whole()
    except Unreadable:
        return None


def _variants(text: str, asked: Asked) -> Iterator[str]:
    if "\\in" in text or "∈" in text:
        text = text[:-80] + _QUALIFIER.sub(_declaration, text[-80:])
    domain = re.match(r"[^,<>]*=[^,<>]", text) and _DOMAIN.search(text, len(text) - 40)
    if domain and re.search(rf"(?<![a-z\\]){domain[1][0]}(?![a-z])", text[1 : domain.start()]):
        text = f"{text[: domain.start()]} for {domain[1]}"
    if " " in text or "," in text:
        text = _OTHERWISE_GROUPED.sub(lambda number: re.sub("[ ,]", "", number[0]), text)
    if "." in text:
        text = _DOTTED.sub(lambda number: number[0].replace(".", "").replace(",", "."), text)
    if text.startswith(("<", "]", "[")) and re.fullmatch(
        r"<[^<>=]+,[^<>=]+>|\][^\[\]]+[\[\]]|\[[^\[\]]+\[", text
    ):
        text = {"[": "["}.get(text[0], "(") + text[1:-1] + {"]": "]"}.get(text[-1], ")")
    likeliest, *others = (
        spelling for commas in _dots(text, asked) for spelling in _commas(commas, asked)
    )
    unit = _LETTER_UNIT.search(likeliest)
    if _SPOKEN_MIXED.fullmatch(likeliest) and asked.has(Feature.ONE):
        yield likeliest.replace(" and ", " ")
    if twice := re.fullmatch(r"(\d+) +\( ?\1 ?\)", likeliest):  # in digits and in words
        yield twice[1]
    yield likeliest
    yield from others
    if (units := _BARE_UNITS.search(likeliest)) and _are_units(units[0], asked):
        yield likeliest[: units.start()] + _SYMBOL.sub(r" §\g<0>", units[0])
    if unit and not asked.uses_variable(unit[1] or unit[2]):
        yield _LETTER_UNIT.sub(r" §\1\2", likeliest)
    if "[" in likeliest and "/" in likeliest.replace("frac", "/"):
        yield re.sub(r"(?<!sqrt)\[([^\[\],]+)\]", r"⌊\1⌋", likeliest)
    if "log" in likeliest and re.search(r"log(?![_\da-z])", likeliest):
        yield re.sub(r"log(?![_\da-z])", "lg", likeliest)
    if "(" in likeliest and re.search(r"(?<![a-z])[a-z]?[fg] ?\([^(),]*[-+]", likeliest):
        yield re.sub(r"([fg]) ?\((?=[^(),]*[-+])", r"\1*(", likeliest)
    if "e" in likeliest and re.search(r"(?<![\d.])\d+e[-+]\d\b", likeliest):
        yield re.sub(r"(?<=\d)e(?=[-+])", " e ", likeliest)


def _are_units(text: str, asked: Asked) -> bool:
    """As in `12 N·m`, where the problem has no such variables."""
    return all(is_unit(name) and not asked.uses_variable(name) for name in _SYMBOL.findall(text))


def _declaration(qualifier: re.Match[str]) -> str:
    """ "k ∈ Z" in the words that say the same."""
    domain = {"Z": "integer", "N": "natural"}.get(qualifier[2] or qualifier[3], "real")
    sign = "" if not qualifier[4] else "nonnegative " if "0" in qualifier[4] else "positive "
    return f" for {sign}{domain} {qualifier[1]}"


def _dots(text: str, asked: Asked) -> list[str]:
    """Where dots group thousands, 45.000 is whole, and 3.142 may still be a model's decimal."""
    if "." not in text or not _ONE_DOT.search(text):
        return [text]
    # A language may group otherwise, or be unknown, and its writer still use dots.
    language = asked.language
    may_group = language.decimal_comma or not language.knows(asked.text)
    if not (language.groups_by_dots or (may_group and re.search(r"\.\d00(?!\d)", text))):
        return [text]
    grouped = _ONE_DOT.sub(r"\1\2", text)
    return [grouped] if grouped == text or re.search(r"\.\d\d0(?!\d)", text) else [grouped, text]


def _commas(text: str, asked: Asked) -> list[str]:
    """A comma between digits groups thousands, marks decimals or separates items."""
    if "," not in text:
        return [text]
    if asked.language.decimal_comma and not re.search(r"\d,\d+,\d|\d\.\d", text):
        decimal = re.sub(r"(?<=\d),(?=\d)", ".", text)
        grouped = _GROUPED.sub(lambda number: number[0].replace(",", ""), text)
        if re.search(r",000(?!\d)", text):
            return [grouped]
        is_pair = re.search(r"[(\[{]-?\d+,\d+\\?[)\]}]", text)
        return list(dict.fromkeys([text, decimal] if is_pair else [decimal, grouped, text]))
    grouped = _GROUPED.sub(lambda number: number[0].replace(",", ""), text)
    decimal = _DECIMAL_COMMA.sub(r"\1.\2", text)
    if grouped != text:
        if re.search(r",0\d\d|\d, ", text):
            return [grouped]
        if _BRACKETED.search(text):
            return [text] if re.fullmatch(r"[(\[][\d,]+[)\]]", text) else [text, grouped]
        are_roots = " " not in text and asked.has(Feature.SEVERAL) and asked.has(Feature.ROOTS)
        if are_roots or asked.has(Feature.LIST):
            return [text]
        return [grouped] if asked.has(Feature.ONE) else [grouped, text]
    if decimal == text or (
        ";" not in text and (_BRACKETED.search(text) or asked.has(Feature.SEVERAL))
    ):
        return [text]
    return [decimal, text] if ";" in text or asked.has(Feature.ONE) else [text, decimal]
