"""The real client against a stand-in hub, whose repositories have the real ones' layouts.

The client reads its address when it is imported, so each load runs in a process of its own.
"""

import hashlib
import json
import os
import subprocess
import sys

import pytest

from tests.problems.saving import ROWS, jsonl, parquet, write
from tests.problems.stand_in_hub import COMMIT, StandInHub
from tests.support.pictures import drawn, image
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
    env["TRIPOS_BENCHMARKS"] = str(tmp_path)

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
    again = ["test/algebra/2144.json"]
    aime = [{"id": n, "problem": "?", "answer": "025"} for n in range(30)]
    hub.repos = {
        "nlile/hendrycks-MATH-benchmark": {
            # It has some of its rows twice.
            f"data/train-{ONLY}": parquet(math_rows([*test[400:], *again, "train/algebra/1.json"])),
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


def test_a_wrong_count_is_refused_and_no_other_copy_takes_a_names_place(hub, load):
    hub.repos = {
        "openai/gsm8k": {f"main/test-{ONLY}": parquet(worked(1318))},
        "math-ai/aime25": {},
    }
    math, math17, gsm8k, aime25 = load("math", "math-17", "gsm8k", "aime25")
    assert "the hub has no data set nlile/" in math["error"]
    assert {path.split("/")[2] for path in hub.requests} == {"nlile", "openai", "math-ai"}
    assert "tripos clone MATH --from" in math17["error"]
    assert "1,318 problems, not 1,319" in gsm8k["error"]
    assert "404" in aime25["error"]


def test_a_busy_hub_is_asked_again(hub, load):
    hub.repos = {"org/quiz": {"test.jsonl": jsonl(ROWS)}}
    hub.busy = {0: 503, 2: 429}
    assert load("hf:org/quiz")[0]["count"] == 5


def test_the_newest_revision_is_read_unless_one_is_named(hub, load):
    hub.repos = {"org/quiz": {"a/test.jsonl": jsonl(ROWS[:2])}}
    assert load("hf:org/quiz")[0]["count"] == 2
    hub.earlier, hub.commit = {hub.commit: hub.repos, "v1": hub.repos}, "ab" * 20
    hub.repos = {"org/quiz": {"a/test.jsonl": jsonl(ROWS)}}
    loaded = load("hf:org/quiz", f"hf:org/quiz@{COMMIT}", "hf:org/quiz@v1/a", "hf:org/quiz/a@v1")
    assert [each.get("count", each) for each in loaded] == [5, 2, 2, 2]
    assert [each["name"] for each in loaded] == ["quiz", "quiz", "quiz-a", "quiz-a"]


def test_pictures_come_from_parquet_or_from_the_repository(hub, load):
    row = {"problem": "?", "answer": 1, "image": "images/1.png"}
    held = row | {"decoded_image": {"bytes": drawn(), "path": "1.png"}}
    hub.repos = {
        "org/held": {f"data/test-{ONLY}": parquet([held])},
        "org/beside": {"data/test.jsonl": jsonl([row]), "images/1.png": drawn()},
        "org/lost": {"data/test.jsonl": jsonl([row])},
    }
    held, beside, lost = load("hf:org/held", "hf:org/beside", "hf:org/lost")
    assert held["images"] == beside["images"] == [image().url]
    assert "line 1: images/1.png: the picture is not in" in lost["error"]


def test_a_file_at_a_url_is_pinned_by_its_hash_and_cached(hub, load, tmp_path):
    hub.repos = {"org/site": {"quiz.jsonl": (text := jsonl(ROWS))}}
    place = f'size = 5\nurl = "{hub.url}/datasets/org/site/resolve/main/quiz.jsonl"\n'
    for name, content in (("right", text), ("changed", "other")):
        digest = hashlib.sha256(content.encode()).hexdigest()
        write(tmp_path, {f"{name}.toml": f'{place}sha256 = "{digest}"'})
    hub.busy = {0: 503}
    right, again, changed = load("right", "right", "changed")
    assert (right["count"], again["count"], len(hub.requests)) == (5, 5, 3)
    assert "not the file that its `sha256` names" in changed["error"]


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
        "org/glob": {"top.jsonl": jsonl(ROWS[:1]), "old/a/below.jsonl": jsonl(ROWS[1:])},
    }
    files = [{"split": "easy", "path": "one.*"}, {"split": "hard", "path": ["two.jsonl"]}]
    hub.cards["org/card"] = {"configs": [{"config_name": "default", "data_files": files}]}
    configs = {"default": "*.jsonl", "all": "**/*.jsonl"}
    hub.cards["org/glob"] = {
        "configs": [{"config_name": name, "data_files": path} for name, path in configs.items()]
    }
    hub.gated.add("org/gated")
    expected = {
        "hf:org/shards": 5,
        "hf:org/shards train": 9,
        "hf:org/subjects": 5,
        "hf:org/subjects/b": 3,
        "hf:org/twice/main": 5,
        "hf:org/card hard": 2,
        "hf:org/glob": 1,
        "hf:org/glob/all": 5,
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
    assert "could not be asked for a newer revision" in cached["warnings"][0]
    for each in offline:
        assert "out of reach" in each["error"]
        assert "local copy" in each["error"]


ARENA = {
    "aime26": ("aime_2026", 30),
    "hmmt25": ("hmmt_feb_2025", 30),
    "hmmt25-nov": ("hmmt_nov_2025", 30),
    "hmmt26": ("hmmt_feb_2026", 33),
    "brumo25": ("brumo_2025", 30),
    "cmimc25": ("cmimc_2025", 40),
    "apex25": ("apex_2025", 12),
    "apex-shortlist": ("apex-shortlist", 47),
    "arxivmath-0526": ("arxivmath-0526", 40),
}


def test_the_pinned_benchmarks_load_at_their_revisions(hub, load):
    def rows(count, **cells):
        return [
            {k: v.format(n) if isinstance(v, str) else v for k, v in cells.items()}
            for n in range(count)
        ]

    def arena(count):
        return {f"data/train-{ONLY}": parquet(rows(count, problem_idx="{}", problem="?", answer=7))}

    picture = {"image": "images/1.jpg", "decoded_image": {"bytes": drawn(), "path": None}}
    vision = rows(3040, id="{}", question="?<image1>", options=[], answer="7", **picture)
    vista = {"question_type": "free_form", "answer_type": "integer", **picture}
    vista = rows(1000, pid="{}", question="?", query="Hint. ?", answer="7", **vista)
    olympiad = rows(
        674, question="{}?", final_answer=["$7$"], context=None, difficulty="Competition"
    )
    omni = rows(4427, problem="{}?", answer="7", difficulty=4.5) + rows(1, problem="?", answer="")
    imo = rows(400, **{"Problem ID": "imo-{}", "Problem": "{}?", "Short Answer": "7"})
    mgsm = parquet(rows(250, question="{}?", answer=None, answer_number=7))
    languages = ["bn", "de", "en", "es", "fr", "ja", "ru", "sw", "te", "th", "zh"]
    hub.repos = {
        **{f"MathArena/{repo}": arena(count) for repo, count in ARENA.values()},
        "ByteDance-Seed/BeyondAIME": {
            "data/test.parquet": parquet(rows(100, problem="{}?", answer=7))
        },
        "MathLLMs/MathVision": {
            "data/test-00000-of-00001-35.parquet": parquet(vision),
            "data/testmini-00000-of-00001-f8.parquet": parquet(vision[:1]),
        },
        "AI4Math/MathVista": {
            "data/testmini-00000-of-00001-725687bf7a18d64b.parquet": parquet(vista)
        },
        "math-ai/amc23": {f"test-{ONLY}": parquet(rows(40, id="{}", question="{}?", answer="7"))},
        "math-ai/minervamath": {"test.jsonl": jsonl(rows(272, question="{}?", answer="7"))},
        "math-ai/olympiadbench": {"test.parquet": parquet(olympiad)},
        "KbsdJames/Omni-MATH": {"test.jsonl": jsonl(omni)},
        "Hwilner/imo-answerbench": {f"data/train-{ONLY}": parquet(imo)},
        "juletxara/mgsm": {f"{language}/test-{ONLY}": mgsm for language in languages},
    }
    sizes = {name: count for name, (_, count) in ARENA.items()}
    sizes |= {"beyondaime": 100, "math-vision": 3040, "mathvista": 1000}
    sizes |= {"amc23": 40, "minerva": 272, "olympiadbench": 674}
    sizes |= {"omni-math": 4427, "imo-answerbench-v1": 400, "mgsm": 2750}
    loaded = dict(zip(sizes, load(*sizes), strict=True))
    assert {name: each.get("count", each) for name, each in loaded.items()} == sizes
    assert {each["answer"].strip("$") for each in loaded.values()} == {"7"}
    assert (loaded["mgsm"]["subject"], loaded["mgsm"]["metadata"]["cluster"]) == ("bn", "mgsm-1")
    kinds = [loaded[name]["answer_kind"] for name in ("aime26", "hmmt26", "minerva", "mathvista")]
    assert kinds == ["integer", "expression", "number", "integer"]
    assert loaded["math-vision"]["images"] == loaded["mathvista"]["images"] == [image().url]
    assert {name for name, each in loaded.items() if each["warnings"]} == {"omni-math"}
    assert not [path for path in hub.requests if "/resolve/main/" in path]
    assert "/datasets/math-ai/amc23/resolve/80815d37" in "".join(hub.requests)
