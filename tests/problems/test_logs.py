"""Other harnesses' logs, and rows that are one problem's repeats."""

import json
import re
from pathlib import Path

import pytest

from tests.problems.saving import (
    errors,
    jsonl,
    load,
    notes,
    parquet,
    refusal,
    warned,
    write,
    zipped,
)
from tripos.problems import Selection, load_grade_items, load_source, load_upload
from tripos.schema.errors import InputError

LOGS = Path(__file__).parent / "samples/logs"
DATE = "2025-01-02T03-04-05.6"


def read(path, **options):
    warnings = []
    return load_source(str(path), warn=warnings.append, **options), "\n".join(warnings)


def verdicts(source):
    return notes(source, "harness_verdict")


@pytest.mark.parametrize("name", ["quiz.eval", "quiz.json"])
def test_inspects_epochs_are_repeats_and_its_errors_are_failed_attempts(name):
    source, _ = read(LOGS / name)
    assert source.completed({}) == {"solver": "recorded", "model": "openai-api/loop/scripted"}
    assert verdicts(source) == [["correct"] * 2] * 2 + [["incorrect"] * 2] * 2 + [[None] * 2]
    first = source.problems[0]
    assert first.recorded == ["Four crates of nine.\nThe answer is \\boxed{36}."] * 2
    assert first.subject == "Counting"
    assert [list(map(bool, each)) for each in errors(source)] == [[False] * 2] * 4 + [[True] * 2]
    assert notes(source, "harness_usage")[0][0]["calls"] == 1
    items = list(load_grade_items(str(LOGS / name)))
    assert sorted(item.id for item in items if "harness_error" in item.metadata) == [5, 5]
    assert sorted(item.id for item in items if item.cut_off) == [3, 3]


def test_inspects_options_are_shown():
    [problem] = read(LOGS / "options.eval")[0].problems
    assert (problem.problem[-13:], problem.answer) == ("(C) 37\n(D) 49", "C")


def test_lm_evals_filters_are_not_repeats_and_its_results_name_the_model():
    [samples] = LOGS.glob("lm-eval/samples_*")
    for path in (samples, samples.parent):
        source, said = read(path)
        assert source.completed({})["model"] == "scripted"
        assert [each[0] for each in verdicts(source)] == ["incorrect", "correct", "incorrect"]
        assert [len(problem.recorded) for problem in source.problems] == [2, 2, 2]
        assert "--field verdict=flexible-extract" in said
    source, _ = read(samples, fields={"verdict": "flexible-extract"})
    assert verdicts(source) == [["correct"] * 2, ["correct"] * 2, ["incorrect"] * 2]


def test_a_log_of_likelihoods_has_nothing_to_judge():
    row = {"doc_id": 0, "doc": {"question": "?"}, "target": "1", "resps": [[["-1.5", "False"]]]}
    assert "scored by the likelihood" in refusal(jsonl([row]))


def chat(text):
    return [{"role": "user", "content": "Q?"}, {"role": "assistant", "content": text}]


LIGHTEVAL = {
    "doc": {"query": "Q?", "choices": ["4"], "gold_index": [0], "id": "0"},
    "model_response": {"text": ["a"]},
    "metric": {"extractive_match": 0.0},
}
OLD_LIGHTEVAL = {"example": "Q?", "full_prompt": "P", "predictions": ["a"], "gold": ["4"]}
DETAILS = {"prompt": "Q?", "origin_prediction": "a", "references": "4", "correct": [False]}
ARENA = {"idx": 1, "problem": "Q?", "gold_answer": "4", "messages": [chat("a")], "correct": [False]}
NEMO = {"problem": "Q?", "expected_answer": "4", "generation": "a", "symbolic_correct": False}
QWEN = {"question": "Q?", "gt": "4", "code": ["a"], "pred": ["5"], "score": [False]}


@pytest.mark.parametrize(
    ("files", "model"),
    [
        ({f"details/org/m/{DATE}/details_t|0_{DATE}.parquet": parquet([LIGHTEVAL])}, "org/m"),
        ({"a.parquet": parquet([OLD_LIGHTEVAL | {"metrics": {"em": 0}}])}, None),
        ({"results/m/a.json": json.dumps({"acc": 0, "details": {"type": "GEN", 0: DETAILS}})}, "m"),
        ({"outputs/aime/org/m/1.json": json.dumps(ARENA)}, "m"),
        ({"output-rs0.jsonl": jsonl([NEMO]), "metrics.json": '{"a": {"b": 1}}'}, None),
        ({"a.jsonl": jsonl([QWEN])}, None),
        ({"0.jsonl": jsonl([{"input": "Q?", "output": "a", "gts": "4", "score": -1.0}])}, None),
    ],
    ids=["lighteval", "older lighteval", "OpenCompass", "MathArena", "NeMo", "Qwen", "verl"],
)
def test_a_harnesss_folder_gives_its_response_verdict_and_model(tmp_path, files, model):
    source, said = read(write(tmp_path, files))
    [problem] = source.problems
    assert (problem.problem, problem.reference, problem.recorded) == ("Q?", "4", ["a"])
    assert (verdicts(source), source.imported, said) == ([["incorrect"]], True, "")
    assert source.completed({}).get("model") == model


@pytest.mark.parametrize(
    "response",
    [
        {"choices": [{"message": chat("a")[1] | {"reasoning_content": "b"}}]},
        json.dumps({"id": "c", "choices": [{"text": "a"}]}),
        {"output": [{"type": "reasoning"}, {"type": "message", "content": [{"text": "a"}]}]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "b"}, {"text": "a"}]},
        {"candidates": [{"content": {"role": "model", "parts": [{"text": "a"}]}}]},
        {"outputs": [{"text": "a", "token_ids": [1]}]},
        [{"type": "text", "text": "a"}],
        [{"generated_text": "a"}],
    ],
    ids=str,
)
def test_an_apis_object_gives_the_models_words(response):
    assert load(jsonl([{"problem": "?", "answer": 1, "response": response}]))[0]["response"] == "a"


def output(custom_id, text):
    body = {"model": "m", "choices": [{"message": chat(text)[1], "finish_reason": "stop"}]}
    response = {"status_code": 200, "body": body} if text else None
    error = None if text else {"message": "expired"}
    return {"id": "batch_req_1", "custom_id": custom_id, "response": response, "error": error}


def test_anthropics_batch_is_joined_too():
    message = {"model": "m", "role": "assistant", "content": [{"type": "text", "text": "1"}]}
    message["usage"] = {"input_tokens": 5, "cache_read_input_tokens": 7, "output_tokens": 3}
    results = [
        {"custom_id": "a", "result": {"type": "succeeded", "message": message}},
        {"custom_id": "b", "result": {"type": "expired"}},
    ]
    files = {
        "problems.csv": "id,problem,answer\na,A?,1\nb,B?,2\n",
        "requests.jsonl": jsonl([{"custom_id": "a", "params": {}}]),
        "results.jsonl": jsonl(results),
    }
    source = load_upload("a.zip", zipped(files))
    assert [(p.id, p.recorded) for p in source.problems] == [("a", ["1"]), ("b", [""])]
    assert source.completed({}) == {"solver": "recorded", "model": "m"}
    assert errors(source) == [[None], ["the request failed (expired)"]]
    usage = {"prompt_tokens": 12, "cached_tokens": 7, "completion_tokens": 3, "calls": 1}
    assert notes(source, "harness_usage") == [[usage], [None]]


@pytest.mark.parametrize(
    "asked",
    [
        {"input": "A?", "target": "1"},
        {"target": ["1"], "messages": [{"role": "user", "content": "A?"}, {"role": "assistant"}]},
    ],
)
def test_evalscopes_reviews_are_read_and_its_groups_are_repeats(asked):
    def review(n):
        score = {"value": {"acc": float(n)}, "prediction": f"It is {n}."}
        return {"index": n, **asked, "sample_score": {"score": score, "group_id": 0}}

    files = {
        "predictions/m/quiz.jsonl": jsonl([{"index": 0, "model_output": {}}]),
        "reviews/m/quiz.jsonl": jsonl(map(review, range(2))),
    }
    source = load_upload("a.zip", zipped(files))
    [problem] = source.problems
    assert (problem.problem, problem.answer) == ("A?", "1")
    assert problem.recorded == ["It is 0.", "It is 1."]
    assert verdicts(source) == [["incorrect", "correct"]]
    assert source.completed({}) == {"solver": "recorded", "model": "m"}


def test_mmlu_pros_padding_is_no_option():
    row = {"question": "Which is prime?", "options": ["4", "5", "6", *["N/A"] * 7], "answer": "B"}
    [problem] = load_upload("a.jsonl", jsonl([row]).encode()).problems
    assert problem.problem.endswith("(C) 6")


def test_a_batchs_output_is_joined_to_its_problems():
    outputs = [output("b", "B"), output("a-1", "A1"), output("a-0", "A0"), output("c", None)]
    files = {
        "problems.csv": "id,problem,answer\na,A?,1\nb,B?,2\nc,C?,3\nd,D?,4\n",
        "input.jsonl": jsonl([{"custom_id": "a", "url": "/v1/chat/completions", "body": {}}]),
        "output.jsonl": jsonl(outputs),
    }
    source = load_upload("a.zip", zipped(files))
    assert [p.recorded for p in source.problems] == [["A0", "A1"], ["B"], [""], [""]]
    assert source.completed({}) == {"solver": "recorded", "model": "m"}
    assert errors(source)[2:] == [["the request failed (expired)"], ["no response was recorded"]]
    assert "not the id of a problem" in refusal(
        zipped(files | {"x.jsonl": jsonl([output("z", "Z")])})
    )
    assert "with --responses" in refusal(files["output.jsonl"])


@pytest.mark.parametrize(
    ("problems", "first"),
    [
        ("id,problem,answer\n5,A?,1\n6,B?,2\n", 5),
        *(("problem,answer\nA?,1\nB?,2\n", n) for n in (0, 1)),
    ],
)
def test_numbered_requests_are_joined_where_they_can_pair_off_in_only_one_way(problems, first):
    outputs = [output(f"request-{first + 1}", "B"), output(f"request-{first}", "A")]
    found, said = warned(zipped({"set.csv": problems, "out.jsonl": jsonl(outputs)}))
    assert [(row["problem"], row["response"]) for row in found] == [("A?", "A"), ("B?", "B")]
    assert "by their numbers" in said
    short = zipped({"set.csv": problems, "out.jsonl": jsonl(outputs[1:])})
    assert re.search("not the id of a problem|from 0 or from 1", refusal(short))


def test_vllms_id_of_a_request_is_not_the_problems():
    joined = [output("a", n) | {"id": f"vllm-{n}", "problem": "?", "answer": 1} for n in "xy"]
    assert [(row["id"], row["responses"]) for row in load(jsonl(joined))] == [("a", ["x", "y"])]


def test_opencompasss_verdicts_come_from_its_results(tmp_path):
    asked = [{"origin_prompt": text, "prediction": "a", "gold": "4"} for text in "PQPQ"]
    details = [
        {"example_abbr": "quiz_test_0", "pred": ["4", "4"], "correct": [True, True]},
        {"example_abbr": "quiz_test_1", "pred": ["5", "4"], "correct": [False, True]},
    ]
    files = {
        "predictions/m/quiz.json": json.dumps(dict(enumerate(asked))),
        "results/m/quiz.json": json.dumps({"accuracy": 75, "details": details}),
    }
    write(tmp_path, files)
    for path in (tmp_path, tmp_path / "predictions/m/quiz.json"):
        source, said = read(path)
        assert (verdicts(source), said) == ([["correct"] * 2, ["incorrect", "correct"]], "")
    with pytest.raises(InputError, match="same name in `predictions/`"):
        list(load_grade_items(str(tmp_path / "results/m/quiz.json")))


@pytest.mark.parametrize(
    ("columns", "responses", "verdict"),
    [
        ({"metrics": {"em": 1.0}}, ["a"], "correct"),
        ({"predictions": [["it's \\pi\n", "(None) é"]]}, ["it's \\pi\n", "(None) é"], None),
        ({"gold": [], "choices": ["3", "4"], "gold_index": [1]}, ["a"], None),
    ],
)
def test_lightevals_columns_may_be_as_python_prints_them(columns, responses, verdict):
    row = {name: str(value) for name, value in (OLD_LIGHTEVAL | columns).items()}
    source = load_upload("a", parquet([row]))
    [problem] = source.problems
    assert (problem.reference, problem.recorded, verdicts(source)[0][0]) == (
        "4",
        responses,
        verdict,
    )


@pytest.mark.parametrize(
    ("row", "reference"),
    [
        (QWEN | {"gt": "C", "answer": 2}, "C"),
        (QWEN | {"gt": "4", "answer": r"4 \text{ cm}"}, r"4 \text{ cm}"),
        (NEMO | {"expected_answer": "C", "answer": 2}, "C"),
    ],
)
def test_a_log_that_keeps_the_data_sets_answer_too_is_judged_by_the_right_one(row, reference):
    [problem], said = warned(jsonl([row]))
    assert (problem["answer"], said) == (reference, "")


def test_a_judging_models_verdict_follows_its_reasons():
    row = NEMO | {"symbolic_correct": None, "judgement": "No gap is left.\n**Judgement:** Yes"}
    assert verdicts(load_upload("a", jsonl([row]).encode())) == [["correct"]]


def test_several_models_responses_are_not_scored_as_one():
    row = {"problem_idx": 1, "problem": "?", "gold_answer": "1", "idx_answer": 0}
    data = parquet([{**row, "model_name": name, "answer": name} for name in "ab"])
    with pytest.raises(InputError, match="choose one with --model: a, b"):
        load_upload("a", data).completed({})
    source = load_upload("a", data, selection=Selection(model="b"))
    assert source.problems[0].recorded == ["b"]
    assert source.completed({"model": "b"}) == {"model": "b", "solver": "recorded"}


def test_a_model_is_scored_on_its_own_rows_even_where_each_row_has_its_own_id():
    data = jsonl({"id": m, "problem": "?", "answer": 1, "model": m, "response": m} for m in "ab")
    how = {"settings": {"solver": "recorded"}}
    [own] = load_upload("a", data.encode(), selection=Selection(model="b"), **how).problems
    assert own.recorded == ["b"]
    assert "2 models are scored together" in load_upload("a", data.encode(), **how).doubts[0]


def test_another_model_solves_a_logs_problems_afresh():
    assert read(LOGS / "quiz.eval")[0].completed({"model": "new"}) == {"model": "new"}


def rows(*labels):
    return [{"id": label, "problem": "?", "answer": 1, "response": str(label)} for label in labels]


def test_rows_with_one_id_or_none_are_repeats():
    assert [row["responses"] for row in load(jsonl(rows(7, 7)))] == [["7", "7"]]
    assert [row["responses"] for row in load(jsonl(rows(None, None)))] == [["None", "None"]]


def test_one_text_under_many_ids_stays_apart_and_can_be_gathered():
    assert len(load(jsonl(rows(*"abc")))) == 3
    [problem] = load(jsonl(rows(*"abc")), fields={"id": ""})
    assert problem["metadata"] == {"_repeats": [{"id": "a"}, {"id": "b"}, {"id": "c"}]}


def test_a_file_for_each_seed_is_a_repeat_whatever_its_ids():
    files = {f"seed_{n}.jsonl": jsonl(rows(f"q{n}")) for n in range(3)}
    assert [row["responses"] for row in load(zipped(files))] == [["q0", "q1", "q2"]]


def test_repeats_of_different_steps_are_warned_of():
    text = jsonl({**row, "step": n} for n, row in enumerate(rows(1, 1)))
    assert "differ in `step`" in warned(text)[1]


def test_repeated_rows_with_no_responses_set_the_repeat_unless_it_is_given():
    source = load_upload("a", jsonl([{"problem": "?", "answer": 1}] * 32).encode())
    assert (len(source.problems), source.completed({})["repeat"]) == (1, 32)
    assert source.completed({"repeat": 2})["repeat"] == 2


def sample(response, **doc):
    return {"doc_id": 0, "doc": {"problem": "Q?", **doc}, "target": "2x", "resps": [[response]]}


def test_lm_evals_target_gives_way_to_the_solution_that_it_was_cut_from():
    solution = r"So $\boxed{y = 2x}$."
    [row] = load(jsonl([sample("a", solution=solution, answer="2x", level="Level 1")]))
    assert (row["solution"], row.get("answer")) == (solution, None)


def test_only_the_newest_of_lm_evals_dated_runs_is_read(tmp_path):
    later = DATE.replace("2025", "2026")
    files = {
        f"m/samples_quiz_{DATE}.jsonl": jsonl([sample("old")]),
        f"m/samples_quiz_{later}.jsonl": jsonl([sample("new")]),
        f"m/samples_other_{DATE}.jsonl": jsonl([sample("only", problem="P?")]),
    }
    source, said = read(write(tmp_path, files))
    assert [problem.recorded for problem in source.problems] == [["only"], ["new"]]
    assert f"only the newest is read, leaving out m/samples_quiz_{DATE}.jsonl" in said


def test_an_inspect_logs_retry_replaces_it_whatever_their_names(tmp_path):
    first, retry = (json.loads((LOGS / "quiz.json").read_text()) for _ in range(2))
    first["samples"], first["status"] = first["samples"][:2], "error"
    first["eval"]["created"] = "2020-01-01T00:00:00+00:00"
    files = {"z.json": json.dumps(first), "a.json": json.dumps(retry)}
    source, said = read(write(tmp_path, files))
    assert [len(problem.recorded) for problem in source.problems] == [2] * 5
    assert "leaving out z.json" in said


def test_opencompasss_shards_share_one_file_of_verdicts(tmp_path):
    def shard(texts):
        rows = ({"origin_prompt": text, "prediction": "a", "gold": "4"} for text in texts)
        return json.dumps(dict(enumerate(rows)))

    details = [{"example_abbr": n, "correct": [n in (0, 3)]} for n in range(4)]
    files = {"predictions/m/quiz_0.json": shard("PQ"), "predictions/m/quiz_1.json": shard("RS")}
    write(tmp_path, files | {"results/m/quiz.json": json.dumps({"details": details})})
    right, wrong = ["correct"], ["incorrect"]
    assert verdicts(read(tmp_path)[0]) == [right, wrong, wrong, right]
    assert verdicts(read(tmp_path / "predictions/m/quiz_1.json")[0]) == [wrong, right]


def test_mgsms_translations_share_a_cluster(tmp_path):
    files = {
        f"mgsm_{code}.tsv": f"One, in {code}, is?\t1\nTwo, in {code}, is?\t2\n"
        for code in ("de", "en")
    }
    problems = read(write(tmp_path, files))[0].problems
    assert [problem.metadata["cluster"] for problem in problems] == ["mgsm-1", "mgsm-2"] * 2
