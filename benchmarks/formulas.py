"""Whether the dashboard shows each formula of a problem set as the mathematics that it is.

python -m benchmarks.formulas PROBLEMS [--katex FOLDER] [--show N]

PROBLEMS is JSON Lines with `problem` and `solution`, such as MATH's test set. KaTeX, which shares
no code with the dashboard, typesets every formula too (`apt install katex`). The two results must
have the same symbols and alphabets, in the same fractions, roots, scripts and table cells. Narrow
spaces, sizes and the lines of tables are not compared. Exits with 1 if any formula differs.
"""

import argparse
import json
import re
import subprocess
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from tripos.api.pages import prose

_KATEX = """
const katex = require(process.argv[1]);
const options = {output: "mathml", displayMode: true, strict: false};
const typeset = (latex) => {
  try { return katex.renderToString(latex, options) } catch { return "" }
};
console.warn = () => {};
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map(typeset)));
"""
_TOKEN = re.compile(
    r"\[asy\].*?\[/asy\]|\\(?:begin|end)\{(?:align|alignat|eqnarray|equation|gather|multline)\*?\}"
    r"|\\(?:begin|end)\{tabular\}|\\.|\$|[{}]",
    re.DOTALL,
)
_TABULAR = re.compile(r"\\begin\{tabular\}(?:\[.\])?(\{[^{}]*\})(.*?)\\end\{tabular\}", re.DOTALL)
_CLOSERS = {"$": "$", "$$": "$$", r"\[": r"\]", r"\(": r"\)"}
_FOR_KATEX = {
    r"\\mbox\b": r"\\text",
    r"\\(begin|end)\{(?:eqnarray|multline)\*?\}": r"\\\1{align*}",
    r"\\(begin|end)\{(align|equation|gather)\}": r"\\\1{\2*}",
    r"@\{(?:[^{}]|\{[^{}]*\})*\}": "",
    r"\\multicolumn\{\d+\}\{[^{}]*\}": "",
    r"(\\\\)\s*\[[\d.]+[a-z]{2}\]": r"\1",
    r"\\cline\{[^{}]*\}": r"\\hline",
    r"(?s)\\tag\{(\w+)\}(.*?)(\\\\|\\end\{align)": r"\2&\\text{(\1)}\3",
    r"\\renewcommand\{\\arraystretch\}\{[\d.]+\}": "",
    r"(?<!\\)%": r"\\%",
}
"""LaTeX that KaTeX lacks, as the nearest that it has."""
_ALIKE = str.maketrans(
    "⨝‘⋯−∗⋅∣∥〈〉⟨⟩˜∼ˆ‾―ˉ¯⃗∖⧵’′◦•⟹⟺⟸∅⊥△▵◻⏞⏟˙", "⋈`…-*·|‖<><>~~^____→\\\\''∘∙⇒⇔⇐⌀⟂ΔΔ□︷︸·"
)
_ALPHABETS = ("double-struck", "script", "fraktur", "bold")
_MARKS = {"msub": "_", "munder": "_", "msup": "^", "mover": "^"}
_MARKS |= {"msubsup": "_^", "munderover": "_^"}


def formulas(text: str) -> Iterator[tuple[int, int, str]]:
    """Where each begins and ends as TeX reads the text, and its source."""
    closer, start, inside, depth, at = "", 0, 0, 0, 0
    while found := _TOKEN.search(text, at):
        token, at = found[0], found.end()
        if token == "$" and closer != "$" and not depth and text.startswith("$", at):
            token, at = "$$", at + 1
        if closer and token in "{}":
            depth += 1 if token == "{" else -1
        elif token == closer and depth <= 0:
            is_environment = token.startswith(r"\end")
            yield start, at, text[start:at] if is_environment else text[inside : found.start()]
            closer, depth = "", 0
        elif not closer and (token in _CLOSERS or token.startswith(r"\begin")):
            closer = _CLOSERS.get(token, token.replace("begin", "end"))
            start, inside = found.start(), at


def meaning(element: Element, alphabet: str = "") -> str:
    """MathML as a line of text, without what only places or sizes it."""
    tag = element.tag.rpartition("}")[2]
    alphabet = element.get("mathvariant", alphabet)
    parts = [meaning(child, alphabet) for child in element]
    drawn = element.get("notation") or element.get("class") or ""
    if tag in ("annotation", "mphantom"):
        return ""
    if tag == "mspace":
        return "⇥" * (element.get("width") == "2em" or element.get("linebreak") == "newline")
    if tag in _MARKS:
        scripts = zip(_MARKS[tag], parts[1:], strict=False)
        marked = "".join(f"{mark}⟦{part}⟧" for mark, part in scripts if part)
        is_bar = marked in ("^⟦_⟧", "_⟦_⟧")
        return f"{marked[0]}bar⟦{parts[0]}⟧" if is_bar else parts[0] + marked
    if tag in ("mfrac", "mroot"):
        is_stack = element.get("linethickness") in ("0", "0px")
        return f"{'stack' if is_stack else tag}⟦{'⟧⟦'.join(parts)}⟧"
    if tag in ("mtable", "mtr"):
        return ("⏎" if tag == "mtable" else "⇥").join(filter(None, parts))
    text = "".join(_symbol(each, alphabet) for each in element.text or "") + "".join(parts)
    for word, name in (("strike", "struck"), ("struck", "struck"), ("overline", "^bar")):
        if word in drawn:
            return f"{name}⟦{text}⟧"
    if "underline" in drawn:
        return f"_bar⟦{text}⟧"
    return f"root⟦{text}⟧" if tag == "msqrt" else text


def read(markup: str) -> str:
    return re.sub("⇥+", "⇥", re.sub("⇥*⏎⇥*", "⏎", meaning(fromstring(markup)))).strip("⇥")


def _symbol(character: str, alphabet: str) -> str:
    if character.isspace() or unicodedata.category(character) == "Cf":
        return ""
    name = f"{unicodedata.name(character, '')} {alphabet}".lower().replace("black-l", "fraktur")
    bare = unicodedata.normalize("NFKD", character.translate(_ALIKE)).translate(_ALIKE)
    kinds = (kind for kind in _ALPHABETS if re.search(rf"\b{kind}", name))
    return f"{next(kinds, '')[:2].upper()}{bare}" if bare.isalpha() else bare


def _as_array(tabular: re.Match[str]) -> str:
    pieces = re.split(r"((?<!\\)&|\\\\|\\hline)", tabular[2])
    pieces[::2] = [f"\\text{{{cell}}}" if cell.strip() else "" for cell in pieces[::2]]
    return f"\\begin{{array}}{tabular[1]}{''.join(pieces)}\\end{{array}}"


def by_katex(sources: list[str], folder: str) -> list[str]:
    for pattern, nearest in _FOR_KATEX.items():
        sources = [re.sub(pattern, nearest, source) for source in sources]
    sources = [_TABULAR.sub(_as_array, source) for source in sources]
    command, given = ["node", "-e", _KATEX, folder], json.dumps(sources).encode()
    return list(json.loads(subprocess.check_output(command, input=given)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path)
    parser.add_argument("--katex", default="/usr/share/nodejs/katex")
    parser.add_argument("--show", type=int, default=5, help="Examples of each outcome.")
    arguments = parser.parse_args()
    rows = map(json.loads, arguments.problems.read_bytes().splitlines())
    outcomes, shown = defaultdict[str, list[str]](list), dict[str, str]()
    for text in (row[column] for row in rows for column in ("problem", "solution")):
        ours = {piece.span(): piece for _, piece in prose.pieces(text) if piece}
        for start, end, source in formulas(text):
            piece = ours.pop((start, end), None)
            shown[source] = min(shown.get(source, "~"), prose.render(piece) if piece else "")
        outcomes["typeset, but no formula to TeX"] += [
            piece[0]
            for piece in ours.values()
            if piece.lastgroup not in ("box", "bold", "heading") and "<math" in prose.render(piece)
        ]
    for source, peer in zip(shown, by_katex(list(shown), arguments.katex), strict=True):
        if "<math" not in shown[source]:
            outcomes["shown as written"].append(source)
        elif not peer:
            outcomes["typeset, but KaTeX cannot read it"].append(source)
        elif (got := read(shown[source])) == (due := read(peer)):
            outcomes["the same"].append(source)
        else:
            outcomes["different"].append(f"{source}\n    ours:  {got}\n    KaTeX: {due}")
    print(f"{len(shown):,} distinct formulas")
    for outcome, sources in sorted(outcomes.items()):
        print(f"{len(sources):,} {outcome}")
        for source in sorted(sources, key=len)[: arguments.show * (outcome != "the same")]:
            print(f"  {source}")
    sys.exit(bool(outcomes["different"]))


if __name__ == "__main__":
    main()
