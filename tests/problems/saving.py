"""A few problems, and the ways to save and load them."""

import csv
import io
import json
import tarfile
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tripos.problems import load_upload
from tripos.schema.errors import InputError
from tripos.schema.metadata import of_repeat

ROWS = [
    dict(zip(("id", "problem", "answer", "subject", "level"), row, strict=True))
    for row in [
        ("a", r"What is $\frac{1}{2} \times 5$, in café €?", "2.5", "Algebra", 1),
        ("b", 'Say "how many"; 3 × 400°,\nplus 34 | or not?', "1234", "Geometry", 2),
        ("c", '"Minus seven" is which number?', "-7", "Counting & Probability", 3),
        ("d", "Find all roots of $x^2 = 5x - 6$.", "2,3", "Algebra", 5),
        ("e", "Halve one.", r"\frac{1}{2}", "Algebra", 4),
    ]
]


def grid(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def delimited(lines, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(lines)
    return text.getvalue()


def parquet(rows, **options):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows) if isinstance(rows, list) else rows, file, **options)
    return file.getvalue()


def xlsx(formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, lines in sheets.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
        for place, style in (formats or {}).items():
            sheet[place].number_format = style
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def tar(files, mode="w"):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=mode) as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def load(content, name="set.txt", **options):
    data = content.encode() if isinstance(content, str) else content
    problems = load_upload(name, data, **options).problems
    return [problem.model_dump(exclude_defaults=True) for problem in problems]


def notes(source, key):
    """A key of the metadata, for each response to each problem."""
    return [
        [of_repeat(p.metadata, n).get(key) for n in range(len(p.recorded))] for p in source.problems
    ]


def errors(source):
    return notes(source, "harness_error")


def refusal(content, name="set.txt", **options):
    with pytest.raises(InputError) as caught:
        load(content, name, **options)
    return str(caught.value)


def warned(content, name="set.txt", **options):
    """The problems, and the warnings as one text."""
    warnings = []
    return load(content, name, warn=warnings.append, **options), "\n".join(warnings)
