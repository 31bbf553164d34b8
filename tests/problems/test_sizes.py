"""Sources larger than a run, and uploads that unpack to more than they should."""

import gzip
import io
import json
import tracemalloc

import pyarrow as pa
import pytest

from tests.problems.saving import jsonl, load, parquet, refusal, write, zipped
from tripos.problems import Selection, load_grade_items, load_source, load_upload, subsample
from tripos.problems.entries import problems
from tripos.problems.formats import json_text
from tripos.problems.rows import Reading
from tripos.problems.sources import thinning
from tripos.schema import limits
from tripos.schema.errors import InputError

ROWS = [{"id": f"p{n}", "problem": f"{n}?", "answer": n, "level": n % 10} for n in range(500)]


@pytest.fixture
def everything(monkeypatch):
    everything = load_upload("a", jsonl(ROWS).encode()).problems
    monkeypatch.setattr(limits, "MAX_PROBLEMS", 100)
    monkeypatch.setattr(problems, "SAMPLE_POOL", 30)
    return everything


def chosen(rows=ROWS, **wanted):
    return load_upload("a", jsonl(rows).encode(), selection=Selection(**wanted))


def test_filters_apply_before_the_limit(everything):
    assert "more than the 100 problems" in refusal(jsonl(ROWS))
    assert chosen(levels=[3]).problems == everything[3::10]
    with pytest.raises(InputError, match="more than the 100 problems"):
        chosen(levels=[1, 2, 3])


@pytest.mark.parametrize("size", [5, 20, 0.1])
def test_a_sample_of_a_large_source_is_the_one_that_all_of_it_would_give(everything, size):
    source = chosen(subsample=size, seed=7)
    pool, count = source.problems, source.completed({"subsample": size})["subsample"]
    sample = [pool[at] for at in subsample(pool, count, 7)]
    assert sample == [everything[at] for at in subsample(everything, size, 7)]
    assert len(pool) == max(30, count)


@pytest.mark.parametrize(
    ("rows", "is_shortcut"),
    [
        (ROWS, True),
        ([{"problem": f"{n % 450}?", "answer": 1} for n in range(500)], True),
        ([row | {"id": n % 250, "dataset": n // 250} for n, row in enumerate(ROWS)], False),
        ([row | {"options": ["a", "b"], "answer": "A"} for row in ROWS], False),
    ],
    ids=["ids", "repeats", "ids that start again", "options"],
)
def test_the_shortcut_for_a_vast_file_gives_the_same_pool(
    everything, monkeypatch, tmp_path, rows, is_shortcut
):
    monkeypatch.setattr("tripos.problems.limits.SAMPLE_POOL", 30)
    monkeypatch.setattr(thinning, "_SPARE", 2)
    file, sample = write(tmp_path, {"a": jsonl(rows)}) / "a", Selection(subsample=5, seed=3)
    assert (thinning.thinned(str(file), Reading(), sample) is not None) == is_shortcut
    short, whole = load_source(str(file), selection=sample), chosen(rows, subsample=5, seed=3)
    assert (short.problems, short.completed({})["subsample"]) == (whole.problems, 5)


@pytest.mark.parametrize("window", [1, 7, 250])
def test_json_reads_alike_wherever_the_window_ends(monkeypatch, window):
    rows = [{**row, "problem": f'é\\"{row["id"]}' * (n % 90 + 1)} for n, row in enumerate(ROWS)]
    texts = [jsonl(rows).replace("}\n", "}\n// " + "x" * 300 + "\n"), json.dumps(rows, indent=1)]
    texts += [json.dumps({"data": rows})]
    expected = load(jsonl(rows))
    monkeypatch.setattr(json_text, "_WINDOW", window)
    assert all(load(text) == expected for text in texts)
    assert "line 501: not valid JSON" in refusal(jsonl(rows) + '{"id": "cut\n' + jsonl(ROWS[:1]))


def test_grading_starts_before_its_input_ends(monkeypatch):
    class Endless(io.RawIOBase):
        left = b""

        def readable(self):
            return True

        def readinto(self, buffer):
            data = self.left or b'{"answer": 1, "response": "a"}\n' * 1000
            size = min(len(buffer), len(data))
            buffer[:size], self.left = data[:size], data[size:]
            return size

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(Endless())))
    assert next(load_grade_items("-")).response == "a"


def packed(start, unit, megabytes):
    return gzip.compress(start) + gzip.compress(unit * (2**20 // len(unit))) * megabytes


def repeated_value():
    column = pa.DictionaryArray.from_arrays(pa.array([0] * 2000, pa.int32()), ["x" * 2**20])
    return parquet(pa.table({"notes": column}), compression="zstd", store_schema=False)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: packed(b"", b" ", 520), "unpacks to more than 512 MiB"),
        (lambda: packed(b"", b",", 40), "more than 16,384 columns"),
        (lambda: packed(b"problem,answer\n", b"x", 40), "line 2 is longer than"),
        (lambda: b"problem,answer" + b",x" * 20_000, "more than 16,384 columns"),
        (lambda: packed(b"[", b"[],", 40), "limit of 10,000 bad rows"),
        (lambda: packed(b'{"data": [', b"{},", 40), "500,000 values"),
        (lambda: packed(b'{"problem": "', b"x", 40), "more than 16 MiB"),
        (lambda: packed(b"[", b'{"problem": "?", "answer": 1},', 40), "more than 1,024 rows"),
        (repeated_value, "more than 16 MiB"),
        (
            lambda: zipped({"[Content_Types].xml": "", "xl/worksheets/a.xml": "<c/>" * 2**21}),
            "500,000 values",
        ),
    ],
)
def test_an_upload_is_refused_before_it_fills_memory(make, cause):
    data = make()
    tracemalloc.start()
    try:
        assert cause in refusal(data)
        assert tracemalloc.get_traced_memory()[1] < 150e6
    finally:
        tracemalloc.stop()
