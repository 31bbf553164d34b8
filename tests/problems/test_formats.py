import bz2
import codecs
import csv
import datetime
import gzip
import json
import lzma
import subprocess
import sys

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.problems.saving import (
    ROWS,
    delimited,
    grid,
    jsonl,
    load,
    parquet,
    refusal,
    tar,
    xlsx,
    zipped,
)
from tripos.schema.errors import InputError

GRID = grid(ROWS)
CSV = delimited(GRID)
LINES = jsonl(ROWS)
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}
TITLES = [["Spring quiz, with answers"], ["Subject", "Algebra"], [], ["", "", ""]]

TEXTS = {
    "json lines": LINES,
    "json lines, gaps and comments": "// spring\n\n" + LINES.replace("}\n", "},\n  \n# next\n"),
    "json lines, joined with their marks": LINES.replace("}\n{", "}\n\ufeff{"),
    "json lines, run together": LINES.replace("}\n", "}"),
    "json lines, indented": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "json lines, fenced": f"```json\n{LINES}```\n",
    "json": json.dumps(ROWS),
    "json, indented": json.dumps(ROWS, indent=4),
    "json, not indented": json.dumps(ROWS, indent=0),
    "json, wrapped": json.dumps(
        {"name": "quiz", "authors": [{"name": "x"}], "data": ROWS}, indent=1
    ),
    "json, wrapped, a row a line": '{"problems": [\n' + ",\n".join(map(json.dumps, ROWS)) + "\n]}",
    "json, keyed by id": json.dumps({r["id"]: {k: r[k] for k in list(r)[1:]} for r in ROWS}),
    "json, columns": json.dumps(COLUMNS),
    "json, pandas' default": json.dumps({k: dict(enumerate(v)) for k, v in COLUMNS.items()}),
    "json, pandas' split": json.dumps({"columns": GRID[0], "data": GRID[1:]}),
    "json, a table": json.dumps(GRID),
    "csv": CSV,
    "csv, all quoted": delimited(GRID, quoting=csv.QUOTE_ALL),
    "csv, semicolons": delimited(GRID, delimiter=";"),
    "csv, bars": delimited(GRID, delimiter="|"),
    "csv, separator named": "sep=;\n" + delimited(GRID, delimiter=";"),
    "csv, titles and gaps": delimited([*TITLES, *GRID[:2], [], [""] * 5, *GRID[2:], [" "]]),
    "csv, semicolons and titles": delimited([*TITLES, *GRID], delimiter=";"),
    "csv, a title with a stray quote": '"Spring" quiz\n' + CSV,
    "csv, pandas' index": delimited([["", *GRID[0]], *([n, *r] for n, r in enumerate(GRID[1:]))]),
    "csv, trailing separators": delimited([*line, ""] for line in GRID),
    "csv, a trailing separator": delimited([*GRID[:-1], [*GRID[-1], ""]]),
    "json, two files joined": json.dumps(ROWS[:2]) + "\n" + json.dumps(ROWS[2:], indent=2),
    "csv, two files joined": delimited([*GRID[:3], GRID[0], *GRID[3:]]),
    "csv, other names": delimited(
        [["Unique ID", " QUESTION ", "groundTruth", "Type", "Difficulty"], *GRID[1:]]
    ),
    "tsv": delimited(GRID, delimiter="\t"),
}
SAVES = {
    "utf-8": str.encode,
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252", "ignore") + b"\x1a",
    "old mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("layout", TEXTS)
def test_every_text_gives_the_same_problems_however_it_is_saved(layout):
    for how, save in SAVES.items():
        assert load(save(TEXTS[layout])) == ROWS, how


@pytest.mark.parametrize(
    "save",
    [
        lambda: parquet(ROWS),
        lambda: parquet(ROWS, row_group_size=2, use_dictionary=False, compression="zstd"),
        lambda: xlsx(quiz=GRID),
        lambda: xlsx(cover=TITLES, quiz=[*TITLES, *([None, *line] for line in GRID)]),
        lambda: xlsx(first=GRID[:3], second=[GRID[0], *GRID[3:]]),
        lambda: bz2.compress(CSV.encode()),
        lambda: lzma.compress(LINES.encode()),
        lambda: zipped({"quiz/set.csv": CSV, "__MACOSX/quiz/._set.csv": "\0", "README.md": "Hi"}),
        lambda: tar({"./set.jsonl": LINES}, "w:gz"),
    ],
)
def test_the_content_tells_a_binary_format(save):
    assert load(save(), "set.csv") == ROWS


def test_tsv_with_no_quoting_keeps_its_quotes():
    text = 'problem\tanswer\n"Two" and "three" make?\t5\nA 12" ruler has how many inches?\t12\n'
    assert [row["problem"][:5] for row in load(text)] == ['"Two"', 'A 12"']


def test_only_a_line_feed_ends_a_json_line():
    problem = "One\u2028two\x85three\x0b?"
    assert load(jsonl({"problem": problem, "answer": n} for n in (1, 2)))[1]["problem"] == problem


@pytest.mark.parametrize(
    ("encoding", "problem"),
    [
        ("cp1252", "Un élève achète à Noël trois crêpes à 2 € pièce. Quel est le coût total ?"),
        ("cp1254", "Bir çiftçinin ağılında kaç koyun olduğunu işlemle gösterip hesaplayınız"),
        ("big5", "一個長方形的長是九公分，寬是四公分，請問它的面積是多少平方公分"),
        ("gb18030", "一个长方形的长是九厘米，宽是四厘米，求它的面积是多少平方厘米"),
        ("cp932", "一辺の長さが三センチの正方形の面積を求めなさい"),
    ],
)
def test_another_code_page_is_guessed_and_the_guess_is_shown(encoding, problem):
    warnings = []
    data = f"problem,answer\n{problem},1\n".encode(encoding)
    assert load(data, warn=warnings.append)[0]["problem"] == problem
    assert "a guess" in warnings[0]


def test_the_encoding_can_be_named_where_the_guess_is_wrong():
    problem, warnings = "What is x² ÷ 4 ± 1 in €?", []
    text = f"problem,answer\n{problem},1\n"
    for saved, named in (("cp1252", "windows-1252"), ("utf-8-sig", "UTF8")):
        assert (
            load(text.encode(saved), encoding=named, warn=warnings.append)[0]["problem"] == problem
        )
    assert not warnings
    assert "line 2: the problem has bytes" in refusal(text.encode("cp1252"), encoding="utf-8")
    assert "'base64' is not an encoding" in refusal(text, encoding="base64")


@pytest.mark.parametrize(
    ("header", "good", "broken"),
    [
        ("id,problem,answer,topic", "{0},P{0}?,{0},T", 'x,"Find $f$ with\n\\[\n\\]\n,"$x+c$",T'),
        (
            "id,problem,answer,topic",
            '{0},"P{0}?",{0},T',
            'x,"Let a, b, c, d be\nreal, so, then?,4,T',
        ),
        ("id,problem,answer,topic", '{0},"P{0}?",{0},T', 'x,"One line, unclosed?,4,T'),
        ("id,problem,answer,topic", "{0},P{0}?,{0},T", 'x,Find\nthe sum",4,T'),
        ("problem,answer", "P{0}?,{0}", '"Let a, b\nsatisfy f(a,b)=3\nFind a,5'),
        ("problem,answer", "P{0}?,{0}", '"Find\nthe "x" of\nthis",5'),
        ("problem,answer", '"P{0}?",{0}', '"Find f\nwith x,"a, b"'),
        ("problem,answer", "P{0}?,{0}", '"For all\nn=1,2\nfind the\nsum,5'),
        ("problem,answer", "P{0}?,{0}", '"Find x.\n[asy]\npair A,B;\nlabel(""x"",A);\n[/asy],5'),
        ("answer,problem", "{0},P{0}?", '5,Simplify\n$x+x$."'),
        ("answer,problem", "{0},P{0}?", '"-2,1",Find the roots of\n$x^2+x-2$."'),
        ("answer,problem", "{0},P{0}?", '5,"Find x\nif x, y are odd\nand small'),
    ],
)
def test_no_piece_of_a_broken_row_becomes_a_problem(header, good, broken):
    text = "\n".join([header, good.format(1), broken, good.format(2), good.format(3)]) + "\n"
    assert "line 3: a quote is not closed" in refusal(text)
    assert [row["problem"] for row in load(text, skip_bad=True)] == ["P1?", "P2?", "P3?"]


def test_an_object_inside_a_broken_row_of_json_is_no_problem():
    broken = '{"problem": "\\sqrt 4",\n "shots": [\n  {"problem": "Shot", "answer": 1}\n ]}\n'
    assert load(jsonl(ROWS[:1]) + broken + jsonl(ROWS[1:]), skip_bad=True) == ROWS


def test_a_workbook_is_read_as_it_is_shown():
    answers = [0.1 + 0.2, 0.25, 2 / 3, 25, 1e-7, 12.0, True]
    lines = [["problem", "answer"], *(["?", answer] for answer in answers)]
    data = xlsx({"B3": "0%", "B4": "# ?/?", "B5": "000"}, quiz=lines)
    shown = ["0.3", "25%", "2/3", "025", "0.0000001", "12", "true"]
    assert [row["answer"] for row in load(data)] == shown


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (datetime.datetime(2025, 1, 2), "2025-01-02: a spreadsheet has made a date"),
        (datetime.time(3, 4), "03:04:00: a spreadsheet has made a date or a time"),
        (2**60, "only 15 digits"),
        ("#NAME?", "a spreadsheet's error"),
        ("=1/3", "a formula with no saved value"),
    ],
)
def test_a_workbook_cell_that_lost_its_value_is_named(answer, cause):
    message = refusal(xlsx(quiz=[["Title"], ["problem", "answer"], ["?", 1], ["?", answer]]))
    assert "row 4: the answer" in message
    assert cause in message


def test_a_response_that_fills_its_cell_is_warned_of():
    warnings = []
    load(xlsx(a=[["problem", "answer", "response"], ["?", 1, "x" * 40_000]]), warn=warnings.append)
    assert warnings == ["set.txt, row 2: `response` was cut off, as a cell holds no more"]


def test_a_date_in_a_column_that_is_not_used_is_harmless():
    lines = [["problem", "answer", "added"], ["?", 1, datetime.date(2025, 1, 2)]]
    assert load(xlsx(quiz=lines))[0]["answer"] == "1"


def test_parquet_numbers_and_nesting():
    table = pa.table(
        {
            "prompt": [
                [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "?"}]
            ],
            "reward": [{"truth": "x"}],
            "answer": pa.array([0.1], pa.float32()),
            "level": [3.0],
            "tags": pa.array([[("k", "v")]], pa.map_(pa.string(), pa.string())),
        }
    )
    [row] = load(parquet(table))
    assert row.pop("metadata") == {"reward": {"truth": "x"}, "tags": [["k", "v"]]}
    assert row == {"id": "1", "problem": "?", "answer": "0.1", "level": 3}
    assert load(parquet(table), fields={"answer": "reward.truth"})[0]["answer"] == "x"


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["2,5", "1,125", "1.234", "1.234,5", "7"], ["2.5", "1.125", "1234", "1234.5", "7"]),
        (["2,5", "0.5"], ["2,5", "0.5"]),
        (["58,500", "7"], ["58,500", "7"]),
    ],
)
def test_decimal_commas_go_by_the_whole_column(answers, expected):
    warnings = []
    text = delimited([["problem", "answer"], *(["How much?", a] for a in answers)], delimiter=";")
    assert [row["answer"] for row in load(text, warn=warnings.append)] == expected
    assert any("line 2" in warning for warning in warnings) == ("0.5" not in answers)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "holds no problems"),
        ("problem,answer\n", "holds no problems"),
        ("Frage,Antwort\nWhat is 1 + 1?,2\n", "no header with known names"),
        ("problem,answer\nA,1\nIf x, then y?,2\n", "line 3: there are 3 cells under 2 headings"),
        (
            "problem,answer,level\nIf x, then y?,2,\nA,1,\n",
            "line 2: there are 4 cells under 3 headings",
        ),
        ('problem,answer\n"A\nB",1\n"Open,2\nC,3\n', "line 4: a quote is not closed"),
        ("problem,answer,answer\nA,1,2\n", "two columns are called `answer`"),
        ("problem,answer\nA,1.23457E+11\n", "has rounded a long number"),
        ("problem,answer\nA,1\nTotal,1\n", "line 3: this is a row of totals"),
        (LINES + '{"problem": "\\sqrt{4}", "answer": 2}', "write `\\sqrt` with two backslashes"),
        (LINES + '{"problem": "\\underline 4"}', "write `\\underline` with two backslashes"),
        ('{"problem": "Cut sh\n' + LINES, "line 1: not valid JSON: it is cut short"),
        ("{'problem': 'A', 'answer': 1}", "straight double quotes"),
        ('[\n{"problem": "A", "answer": 1,\n}]', "line 3, column 1: remove the comma"),
        ('[{"problem": "A", "answer": 1}', "cut short"),
        (LINES + "[1, 2]\n", "line 6: expected an object"),
        ('{"problem": "A", "answer": 1, "answer": 2}', "`answer` is given twice"),
        ("[" * 100_000, "nested too deeply"),
        (LINES.encode() + b'{"problem": "caf\xe9", "answer": 1}', "line 1: the problem has 'Ã©'"),
        (CSV.encode("utf-16")[:-1], "cut short"),
        (parquet(ROWS)[:-20], "not readable Parquet"),
        (xlsx(quiz=GRID)[:-200], "cannot be unpacked"),
        (zipped({"[Content_Types].xml": "<a>"}), "not a readable xlsx"),
        (gzip.compress(CSV.encode())[:-9], "cannot be unpacked"),
        (tar({"1.json": "{}", "2.json": "{}"})[:1024], "cut short"),
        (zipped({"inner.csv": zipped({"set.csv": CSV})}), "unpack it first"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "old .xls"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9, "no header with known names"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("<!DOCTYPE html><html>", "a web page"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_refused_with_the_cause(content, expected):
    assert expected in refusal(content)


SAMPLES = [text.encode() for text in TEXTS.values()] + [parquet(ROWS), tar({"a.csv": CSV})]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.integers(0, len(SAMPLES) - 1), st.floats(0, 1), st.integers(0, 40), st.binary(max_size=4))
def test_no_mutation_raises_anything_but_an_input_error(sample, place, cut, noise):
    data = SAMPLES[sample]
    start = int(place * len(data))
    try:
        rows = load(data[:start] + noise + data[start + cut :])
    except InputError as error:
        assert "set.txt" in str(error)
    else:
        assert all(row["problem"] and (row.get("answer") or row["solution"]) for row in rows)


def test_json_lines_and_csv_need_no_heavy_library():
    script = (
        "import sys; from tripos.problems import load_source, load_upload\n"
        "load_source('demo'); load_upload('a.csv', b'problem,answer\\nA,1')\n"
        "heavy = {'pyarrow', 'openpyxl', 'huggingface_hub', 'numpy'}\n"
        "print(sorted(heavy & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
