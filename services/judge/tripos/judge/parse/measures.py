"""The grammar of a formula with words around it: "about 2 hours and 30 minutes"."""

from itertools import takewhile

from tripos.judge.languages import Phrases, english
from tripos.judge.parse.cursor import END
from tripos.judge.parse.expressions import Expressions
from tripos.judge.parse.tokens import Token
from tripos.judge.parse.tree import (
    Call,
    Node,
    Number,
    Quantity,
    Relation,
    Symbol,
    Unreadable,
    Words,
    call,
    is_call,
    map_children,
    walk,
)
from tripos.judge.parse.units import measure

SEPARATORS = (",", ";", "and", "or", "gap", "\\\\", "&")
CONDITION = english().conditions


class Measures(Expressions):
    def at_word(self, words: Phrases) -> bool:
        return self.peek().kind == "word" and self.peek().text.lower() in words.words

    def phrase(self) -> list[Token]:
        """The tokens up to the next separator."""
        length = 0
        for ahead, token in self.level():
            if token.kind == "sign" and token.text in SEPARATORS[:4]:
                break
            length = ahead + 1
        return self.tokens[self.position : self.position + length]

    def quantity(self) -> Node:
        while (self.at_word(english().roughly) or self.at_word(english().emphasis)) and self.peek(
            1
        ) is not END:
            self.take()
        if self.peek().kind == "word":
            phrase = self.phrase()
            kinds = list(
                takewhile(
                    lambda t: t.kind == "word" and t.text.lower() in english().kind.words, phrase
                )
            )
            rest = phrase[len(kinds) :]
            if (
                kinds
                and rest
                and rest[0].kind != "word"
                and (rest[0].kind != "symbol" or (rest[1:] and rest[1].kind != "word"))
            ):
                self.position += len(kinds)
                ends = [
                    token.text.lower()[:3]
                    for token in kinds
                    if token.text[:3].lower() in ("max", "min")
                ]
                value = self.quantity()
                return Relation(("=",), (Symbol(ends[0]), value)) if ends else value
            self.position += len(phrase)
            return Words(" ".join(token.text for token in phrase))
        node = self._modular(self.sum())
        for mark, unit in (("degree", "°"), ("percent", "%")):
            if unit in self._signs and (plain := _unmarked(node, mark)) is not node:
                node = Quantity(plain, unit)
        unit = self._unit()
        if not unit:
            return node
        if isinstance(node, Quantity) and unit.lower() not in english().direction.words:
            return Quantity(node.value, node.unit, unit)
        if any(isinstance(part, Symbol) and part.name.isupper() for part in walk(node)):
            raise Unreadable
        return self._compound(Quantity(node, unit))

    def _modular(self, node: Node) -> Node:
        if sign := self.accept("choose", "over"):
            return call("binom" if sign == "choose" else "div", node, self.sum())
        if self.at("(") and self.at("mod", ahead=1):
            self.position += 2
            node = call("residue", node, self.sum())
            self.expect(")")
        elif sign := self.accept("mod", "pmod"):
            node = call("residue", node, self.sum())
        return node

    def _unit(self) -> str:
        words: list[str] = []
        while not self.at_word(CONDITION):
            if self.at_word(english().changes_value):
                raise Unreadable
            if self.peek().kind == "word":
                words.append(self.take().text)
            elif self.at("/", "*", "gap") and self.peek(1).kind == "word":
                words.append(self.take().text.replace("gap", ""))
            elif words and self.at("/") and self.peek(1).kind == "symbol":
                words += [self.take().text, self.take().text]
            elif words and self.accept("^"):
                braced = self.accept("{")
                words.append("^" + (self.accept("-") or "") + self.take().text)
                if braced:
                    self.expect("}")
            else:
                break
        return " ".join(words).strip()

    def _compound(self, larger: Quantity) -> Node:
        """ "2 hours and 30 minutes" is one value."""
        ahead = int(self.at("and", ","))
        if self.peek(ahead).kind != "number" or self.peek(ahead + 1).kind != "word":
            return larger
        first, second = measure(larger.unit), measure(self.peek(ahead + 1).text)
        if not (first and second and first.kinds == second.kinds and first.size > second.size):
            return larger
        self.position += ahead
        with self.deeper():
            smaller = self.quantity()
        if not isinstance(smaller, Quantity) or not (last := measure(smaller.unit)):
            raise Unreadable
        converted = call("mul", larger.value, Number(first.size / last.size))
        return Quantity(call("add", converted, smaller.value), smaller.unit)


def _unmarked(node: Node, mark: str) -> Node:
    """The node without its degree or percent signs, or itself if none is outside a function."""
    if not isinstance(node, Call):
        return node
    if node.name == mark:
        return node.items[0]
    arithmetic = ("neg", "±", "div", "add", "mul") if mark == "degree" else ("neg", "±", "div")
    if not is_call(node, *arithmetic):
        return node
    plain = map_children(node, lambda child: _unmarked(child, mark))
    return node if plain == node else plain
