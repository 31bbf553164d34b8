import pytest

from tests.api.deployment import number, problems, solved
from tripos.schema.message import Message
from tripos.schema.usage import Usage


def row(id, reference, *answers):
    responses = ["I give up." if each is None else f"\\boxed{{{each}}}" for each in answers]
    return {"id": id, "problem": f"Find {id}.", "answer": reference, "responses": responses}


def record(api, name, *rows, **settings):
    return api.run(list(rows), solver="recorded", name=name, **settings)


def listed(api, run, **params):
    page = api.get(f"/v1/runs/{run}/problems", **params)
    return [problem["problem_id"] for problem in page["problems"]]


def test_answers_are_pooled_by_meaning(api):
    record(api, "run", row("p", "3", "0.5", r"\frac{1}{2}", "0.5", "3", "6/2", "4", None))
    [problem] = api.get("/v1/runs/run/problems")["problems"]
    answers = [(each["answer"], each["count"], each["verdict"]) for each in problem["answers"]]
    assert answers == [("0.5", 3, "incorrect"), ("3", 2, "correct"), ("4", 1, "incorrect")]
    assert (problem["attempts"], problem["correct"], problem["unanswered"]) == (7, 2, 1)


def test_the_wrong_form_is_not_pooled_with_the_right_one(sqlite_api):
    problem = row("p", r"\frac{1}{2}", r"\frac{1}{2}", r"\frac{2}{4}")
    record(sqlite_api, "run", problem | {"problem": "Give it as a fraction in lowest terms."})
    [found] = sqlite_api.get("/v1/runs/run/problems")["problems"]
    assert [each["verdict"] for each in found["answers"]] == ["correct", "incorrect"]


def test_a_reference_is_suspect_when_attempts_agree_against_it(api):
    record(
        api,
        "run",
        row("mostly", "1", 2, 2, 2, 1),
        row("scattered", "1", 2, 2, 3, 4),
        row("split", "1", 2, 2, 2, 1, 1),
        row("alone", "1", 2),
        row("silent", "1", None, None, None),
        row("always", "1", 2, 2, 2, 2),
        row("solved", "1", 1, 1),
    )
    assert listed(api, "run", only="suspect") == ["always", "mostly"]
    assert listed(api, "run", only="unstable", sort="easiest") == ["split", "mostly"]
    assert listed(api, "run", search="FIND S", offset=1, limit=2) == ["split", "silent"]
    attempt = api.attempts("run", problem_id="always")[0]["id"]
    body = {"verdict": "incorrect", "same_answer": True}
    api.request("PUT", f"/v1/runs/run/attempts/{attempt}/review", json=body)
    assert listed(api, "run", only="suspect") == ["mostly"]


def test_a_reference_is_suspect_when_models_agree_against_it(api):
    ours = row("agreed", "1", "0.5"), row("differ", "1", 2), row("outvoted", "1", 2)
    record(api, "a", *ours)
    record(api, "a-again", *ours, judge="exact")
    assert listed(api, "a", only="suspect") == []
    renamed = row("agreed", "1", "1/2") | {"id": "7", "problem": " Find\nagreed. "}
    record(api, "b", renamed, row("differ", "1", 3), row("outvoted", "1", 2))
    record(api, "c", row("outvoted", "1", 1))
    assert listed(api, "a", only="suspect") == ["agreed"]
    detail = api.get("/v1/runs/b/problem", id="7")
    assert [run["name"] for run in detail["runs"]] == ["b", "a-again", "a"]
    assert [answer["count"] for answer in detail["answers"]] == [3]
    api.request("GET", "/v1/runs/b/problem?id=agreed", 404)


def test_search_finds_text_as_it_was_written(api):
    texts = ['Say "when"\nthen', r"So \frac{1}{2}", "ÉTÉ 答案", "100% sure_", "one\nother"]
    rows = [each | {"response": text} for each, text in zip(problems(5), texts, strict=True)]
    record(api, "run", *rows)
    for phrase, expected in {
        '"WHEN"': ["p0"],
        "\\": ["p1"],
        "été 答": ["p2"],
        "%": ["p3"],
        "_": ["p3"],
        "nother": [],
        "u00": [],
        "say 4": ["p4"],
        "P1": ["p1"],
    }.items():
        assert [a["problem_id"] for a in api.attempts("run", search=phrase)] == expected, phrase
    page = api.get("/v1/runs/run/attempts", search="say", offset=3)
    assert (page["total"], len(page["attempts"])) == (5, 2)
    assert len(api.http.get("/v1/runs/run/export?search=sure").text.splitlines()) == 1


def test_replies_with_no_count_of_their_own_share_the_attempts_tokens(api):
    chat = [Message.of("assistant", "." * length) for length in (30, 20, 10)]
    usage = Usage(completion_tokens=600, calls=3)
    api.solver.outcome = lambda job: solved(0, usage=usage).model_copy(update={"messages": chat})
    api.run(problems(1), max_tokens=400)
    curve = api.get("/v1/runs/run/token-curve")
    assert (curve["estimated"], curve["max_tokens"]) == (1, 400)
    accuracies = {point["tokens"]: point["accuracy"] for point in curve["points"]}
    assert accuracies == {256: 0, 300: 1, 400: 1}
    assert api.http.get("/runs/run").status_code == 200


def test_the_token_curve_leaves_out_what_was_not_metered(api):
    def outcome(job):
        n = number(job)
        usage = Usage(completion_tokens=100 * n, prompt_tokens=9, calls=1, unmetered_calls=n == 0)
        return solved(-1 if n == 2 else n, usage=usage)

    api.solver.outcome = outcome
    api.run(problems(4))
    curve = api.get("/v1/runs/run/token-curve", tokens=[99, 100, 299, 300])
    assert (curve["attempts"], curve["unmetered"]) == (3, 1)
    assert [point["over"] for point in curve["points"]] == [3, 2, 1, 0]
    assert [3 * point["accuracy"] for point in curve["points"]] == pytest.approx([0, 1, 1, 2])
