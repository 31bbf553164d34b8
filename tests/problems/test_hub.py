"""The real client against a stand-in hub, whose repositories have the real ones' layouts.

The client reads its address when it is imported, so each load runs in a process of its own.
"""

import json
import os
import subprocess
import sys

import pytest

from tests.problems.saving import ROWS, jsonl, parquet
from tests.problems.stand_in_hub import StandInHub
from tripos.problems.math_ids import SUBJECTS

ONLY = "00000-of-00001.parquet"
SCRIPT = """
import json, sys
from tripos.schema.errors import InputError
from tripos.problems import autogenbench, load_source

def attempt(source, split=None):
    warnings = []
    try:
        if source == "clone":
            return {"count": autogenbench.clone()}
        loaded = load_source(source, split=split, warn=warnings.append)
    except InputError as error:
        return {"error": str(error)}
    first = loaded.problems[0].model_dump(exclude_none=True)
    return {"name": loaded.name, "count": len(loaded.problems), "warnings": warnings, **first}

print(json.dumps([attempt(*argument.split()) for argument in sys.argv[1:]]))
"""


@pytest.fixture
def hub():
    with StandInHub() as server:
        yield server


@pytest.fixture
def load(hub, tmp_path):
    env = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))}
    env |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "cache"), "NO_PROXY": "127.0.0.1"}

    def load(*sources):
        command = [sys.executable, "-c", SCRIPT, *sources]
        return json.loads(subprocess.check_output(command, env=env, cwd=tmp_path))

    return load


def math_rows(ids):
    cells = {"solution": "$\\boxed{1}$ or $\\boxed{2}$", "answer": "2", "subject": "S", "level": 1}
    return [{"problem": f"{label}?", **cells, "unique_id": label} for label in ids]


def worked(count):
    return [{"question": f"{n}?", "answer": f"So.\n#### {n}"} for n in range(count)]


def test_every_name_loads_and_is_then_read_from_the_cache(hub, load, tmp_path):
    # Numbered so that AutoGenBench's 17 are among them.
    sizes = {"algebra": range(1900, 2600), "prealgebra": range(800, 1600), "geometry": range(1100)}
    test = [f"test/{s}/{n}.json" for s in SUBJECTS for n in sizes.get(s, range(1000))]
    test = [i for i in test if "/geometry/" in i or int(i.split("/")[2][:-5]) >= 400 or "233" in i]
    test = (test + [f"test/geometry/{n}.json" for n in range(2000, 3000)])[::-1][-5000:]
    aime = [{"id": n, "problem": "?", "answer": "025"} for n in range(30)]
    hub.repos = {
        "nlile/hendrycks-MATH-benchmark": {
            f"data/train-{ONLY}": parquet(math_rows([*test[500:], "train/algebra/1.json"])),
            f"data/test-{ONLY}": parquet(math_rows(test[:500])),
        },
        "HuggingFaceH4/MATH-500": {"test.jsonl": jsonl(math_rows(test[:500]))},
        "openai/gsm8k": {f"main/test-{ONLY}": parquet(worked(1319))},
        "HuggingFaceH4/aime_2024": {f"data/train-{ONLY}": parquet(aime)},
        "math-ai/aime25": {"test.jsonl": jsonl(aime)},
    }
    names = ["math", "math-500", "math-17", "gsm8k", "aime24", "AIME25", "clone"]
    loaded = load(*names)
    assert [each.get("count", each) for each in loaded] == [5000, 500, 17, 1319, 30, 30, 17]
    math, math500, math17, gsm8k, aime24, *_ = loaded
    assert math["id"] == "test/algebra/1900.json"
    assert "answer" not in math
    assert (math500["answer"], gsm8k["answer"], aime24["answer"]) == ("2", "0", "025")
    assert math17["id"] == "test/algebra/2144.json"
    assert '"test_algebra_2144"' in (tmp_path / "Tasks/math_two_agents.jsonl").read_text()

    hub.requests.clear()
    assert load(*names) == loaded
    assert not hub.requests


def test_a_wrong_count_is_refused_and_math_has_a_second_copy(hub, load):
    row = {"problem": "?", "level": "Level ?", "type": "Algebra", "solution": "So $\boxed{1}$."}
    counts = zip(SUBJECTS, [1187, 474, 479, 903, 540, 871, 546], strict=True)
    hub.repos = {
        "EleutherAI/hendrycks_math": {f"{s}/test-{ONLY}": parquet([row] * n) for s, n in counts},
        "openai/gsm8k": {f"main/test-{ONLY}": parquet(worked(1318))},
        "math-ai/aime25": {},
    }
    math, math17, gsm8k, aime25 = load("math", "math-17", "gsm8k", "aime25")
    assert math["count"] == 5000
    assert "using EleutherAI/hendrycks_math" in math["warnings"][-1]
    assert math["solution"] == "So $\\boxed{1}$."
    assert "tripos clone MATH --from" in math17["error"]
    assert "1,318 problems, not 1,319" in gsm8k["error"]
    assert "404" in aime25["error"]


def test_any_data_set_by_split_and_part(hub, load):
    hub.repos = {
        "org/shards": {
            "README.md": "",
            "data/train-00000-of-00001.parquet": parquet(worked(9)),
            "data/test-00000-of-00002.parquet": parquet(ROWS[:2]),
            "data/test-00001-of-00002.parquet": parquet(ROWS[2:]),
        },
        "org/subjects": {"a/test.jsonl": jsonl(ROWS[:2]), "b/test.jsonl": jsonl(ROWS[2:])},
        "org/twice": {"main/test.jsonl": jsonl(ROWS), "socratic/test.jsonl": jsonl(ROWS)},
        "org/card": {"one.jsonl": jsonl(ROWS[:1]), "two.jsonl": jsonl(ROWS[:2])},
    }
    files = [{"split": "easy", "path": "one.*"}, {"split": "hard", "path": ["two.jsonl"]}]
    hub.cards["org/card"] = {"configs": [{"config_name": "default", "data_files": files}]}
    hub.gated.add("org/gated")
    expected = {
        "hf:org/shards": 5,
        "hf:org/shards train": 9,
        "hf:org/subjects": 5,
        "hf:org/subjects/b": 3,
        "hf:org/twice/main": 5,
        "hf:org/card hard": 2,
        "hf:org/shards dev": "no split 'dev', only test, train",
        "hf:org/subjects/c": "its parts are: a, b",
        "hf:org/twice": "as in hf:org/twice/main",
        "hf:org/card": "holds easy, hard; choose one with --split",
        "hf:org/gated": "set HF_TOKEN",
        "hf:org/none": "the hub has no data set org/none",
        "hf:org": "should be hf:ORG/NAME",
    }
    loaded = load(*expected)
    for wanted, got in zip(expected.values(), loaded, strict=True):
        assert got.get("count") == wanted or str(wanted) in got["error"], got
    assert loaded[3]["name"] == "subjects-b"

    hub.__exit__()
    cached, *offline = load("hf:org/shards train", "hf:org/other", "math")
    assert cached["count"] == 9
    for each in offline:
        assert "out of reach" in each["error"]
        assert "local copy" in each["error"]


def test_the_pinned_benchmarks_load_at_their_revisions(hub, load):
    def rows(count, **cells):
        return [
            {k: v.format(n) if isinstance(v, str) else v for k, v in cells.items()}
            for n in range(count)
        ]

    arena = {f"data/train-{ONLY}": parquet(rows(30, problem_idx="{}", problem="{}?", answer=7))}
    olympiad = rows(
        674, question="{}?", final_answer=["$7$"], context=None, difficulty="Competition"
    )
    omni = rows(4427, problem="{}?", answer="7", difficulty=4.5) + rows(1, problem="?", answer="")
    imo = rows(400, **{"Problem ID": "imo-{}", "Problem": "{}?", "Short Answer": "7"})
    mgsm = parquet(rows(250, question="{}?", answer=None, answer_number=7))
    languages = ["bn", "de", "en", "es", "fr", "ja", "ru", "sw", "te", "th", "zh"]
    hub.repos = {
        "MathArena/aime_2026": arena,
        "MathArena/hmmt_feb_2025": arena,
        "math-ai/amc23": {f"test-{ONLY}": parquet(rows(40, id="{}", question="{}?", answer="7"))},
        "math-ai/minervamath": {"test.jsonl": jsonl(rows(272, question="{}?", answer="7"))},
        "math-ai/olympiadbench": {"test.parquet": parquet(olympiad)},
        "KbsdJames/Omni-MATH": {"test.jsonl": jsonl(omni)},
        "Hwilner/imo-answerbench": {f"data/train-{ONLY}": parquet(imo)},
        "juletxara/mgsm": {f"{language}/test-{ONLY}": mgsm for language in languages},
    }
    sizes = {"aime26": 30, "hmmt25": 30, "amc23": 40, "minerva": 272, "olympiadbench": 674}
    sizes |= {"omni-math": 4427, "imo-answerbench": 400, "mgsm": 2750}
    loaded = dict(zip(sizes, load(*sizes), strict=True))
    assert {name: each.get("count", each) for name, each in loaded.items()} == sizes
    assert {each["answer"].strip("$") for each in loaded.values()} == {"7"}
    assert loaded["mgsm"]["subject"] == "bn"
    assert not [path for path in hub.requests if "/resolve/main/" in path]
    assert "/datasets/math-ai/amc23/resolve/80815d37" in "".join(hub.requests)
