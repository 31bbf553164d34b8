import re

from tripos.suites.tables import Cell, Table, TableRow, render

FIVE = ["aime25", "hmmt-feb-2025", "math-500", "gsm8k", "minerva"]


def table(labels, benchmarks):
    figure = {"interval": (0.979, 1), "best": True, "notes": ["1 failed"], "tokens": 10**9}
    cells = {name: Cell(score=1, **figure) for name in benchmarks}
    rows = [TableRow(label=label, mean=1, cells=cells, **figure) for label in labels]
    return Table(metric="accuracy", benchmarks=benchmarks, rows=rows)


def widths(latex):
    """Of each line whose entries are all boxes."""
    for line in latex.splitlines():
        boxes = list(map(int, re.findall(r"\\parbox\[t\]\{(\d+)pt\}", line)))
        if len(boxes) == line.count(" & ") + 1:
            yield sum(boxes) + 4 * (len(boxes) - 1)


def test_five_benchmarks_are_one_tabular_that_fits_the_page():
    latex = render(table(["Qwen/Qwen2.5-Math-72B-Instruct step=2000"], FIVE), "latex")
    assert latex.count(r"\begin{tabular}") == 1
    assert max(widths(latex)) <= 345


def test_more_benchmarks_and_any_label_fit_the_page():
    latex = render(table(["W" * 70], [f"b{n}" for n in range(11)]), "latex")
    assert latex.count(r"\begin{tabular}") == 3
    assert max(widths(latex)) <= 345
