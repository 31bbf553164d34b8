"""Several reviewers, undoing, points and errata."""

import re

from playwright.sync_api import expect

from tests.pages.samples import roundings, sampled, sums
from tests.pages.test_reviewing import press, reviews
from tests.support.scripted_model import says
from tripos.client import Judging


def test_two_reviewers_are_handed_different_attempts(page, other, finish, client):
    run = finish(roundings(4))
    page.goto(f"/runs/{run.id}/review")
    other.goto(page.url)
    expect(other.locator("#current")).to_have_text("r1")
    page.reload()
    expect(page.locator("#current")).to_have_text("r0")
    for each in (page, other, page):
        press(each, "x")
    expect(page.locator("main")).to_contain_text("Other reviewers have the last 1 attempt open")
    press(other, "x")
    assert len(reviews(client, run)) == 4
    for each in (page, other):
        expect(each.get_by_role("alert")).to_have_count(0)


def test_a_note_comes_back_with_its_skipped_attempt_and_space_only_scrolls(page, finish, client):
    run = finish(roundings(3))
    page.goto(f"/runs/{run.id}/review")
    page.get_by_label("Note").fill("Ask about this one.")
    page.get_by_role("button", name="Skip S").click()
    expect(page.locator("#current")).to_have_text("r1")
    page.wait_for_timeout(500)
    page.get_by_role("button", name="Correct C").click()
    expect(page.locator("#current")).to_have_text("r2")
    expect(page.locator("#last").get_by_role("link")).to_have_text("r1")
    press(page, "Space")
    assert reviews(client, run) == {"r1": ("correct", "")}
    page.goto(f"/runs/{run.id}/review?at={next(client.attempts(run.id)).id}")
    expect(page.get_by_label("Note")).to_have_value("Ask about this one.")


def test_a_save_whose_reply_is_lost_is_known_as_mine(page, finish, client):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    run = finish(roundings(3))
    page.goto(f"/runs/{run.id}/review")
    press(page, "c")
    for again, stored in (("x", "incorrect"), ("c", "correct")):
        page.route("**/attempts/*/review", lose_the_reply, times=1)
        press(page, "x")
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        press(page, again)
        expect(page.locator("#current")).to_have_text("r2")
        expect(page.get_by_role("alert")).to_have_count(0)
        assert reviews(client, run)["r1"] == (stored, "")
        press(page, "u")
        assert list(reviews(client, run)) == ["r0"]


def test_undo_brings_an_attempt_back_after_a_stricter_judge(page, finish, client):
    run = finish(roundings(2))
    page.goto(f"/runs/{run.id}/review")
    press(page, "c")
    client.wait(client.rejudge(run.id, Judging(strict=True)).id)
    press(page, "u")
    expect(page.locator("#current")).to_have_text("r0")
    expect(page.locator("main")).not_to_contain_text("Someone else")


def test_undo_on_a_problems_page_leaves_the_earlier_reviews(page, finish, client):
    run = finish([sampled("undone", "7", *"8888")])
    for attempt in list(client.attempts(run.id))[:2]:
        client.review(run.id, attempt.id, "incorrect", f"Note {attempt.repeat}.")
    page.goto(f"/runs/{run.id}/problem?id=undone")
    page.get_by_role("button", name="Mark correct").click()
    expect(page.locator(".heading")).to_contain_text("2 of 4 correct")
    page.get_by_role("button", name="Undo").press("Enter")
    expect(page.locator(".heading")).to_contain_text("0 of 4 correct")
    notes = [attempt.review and attempt.review.note for attempt in client.attempts(run.id)]
    assert notes == ["Note 0.", "Note 1.", None, None]


def test_undoing_a_review_leaves_the_audit_whole(page, finish, client):
    run = finish(sums(2, 1))
    client.audit(run.id)
    for attempt in client.attempts(run.id):
        client.review(run.id, attempt.id, "correct")
    page.goto(f"/runs/{run.id}/attempts/{attempt.id}")
    page.get_by_role("button", name="Undo the review").click()
    expect(page.locator(".title .pill")).to_have_text("Incorrect")
    summary = client.summary(run.id)
    assert (summary.reviewed, summary.audit.reviewed) == (2, 3)


def test_the_button_counts_what_the_queue_holds(page, finish):
    run = finish([*roundings(1), sampled("counted", "7", *"888")])
    for address in (f"/runs/{run.id}", "/review"):
        page.goto(address)
        expect(page.locator(f'a.button[href="/runs/{run.id}/review"]')).to_have_text("Review 2")
    page.goto(f"/runs/{run.id}/review")
    expect(page.locator("#left")).to_have_text("2 left")


def test_a_proof_gets_points_by_key_beside_its_rubric(page, finish, client, model):
    proof = {"rubric": "Four points for the lemma.", "solution": "By the lemma, twice."}
    rows = [{"problem": f"Prove claim {n}.", "response": "It is clear.", **proof} for n in "ab"]
    rows[1]["solution"] = "By the lemma, thrice."
    model.script = lambda call: says('{"points": 7}' if marks_its_own(call) else '{"points": 0}')
    run = finish(rows, judge="rubric", judge_model="scripted")
    client.audit(run.id)
    page.goto(f"/runs/{run.id}/audit")
    expect(page.locator(".split")).to_contain_text("Four points for the lemma.")
    press(page, "9")
    expect(page.get_by_role("alert")).to_contain_text("from 0 to 7")
    press(page, "2")
    page.keyboard.type("p1.5")
    press(page, "Enter")
    expect(page.locator(".stats")).to_contain_text("-25.0%")
    assert sorted(round(a.score * 7, 6) for a in client.attempts(run.id)) == [1.5, 2]


def marks_its_own(call):
    """The reference solution, as a control, is the only proof that a question holds twice."""
    solutions = re.findall(r"By the lemma, \w+", str(call))
    return len(solutions) > len(set(solutions))


def test_a_suspect_of_a_suite_is_corrected_for_all_its_runs_and_undone(page, client):
    rows = [sampled("slip", "1694", "694", "694")]
    cells = [{"row": row, "column": "set", "problems": rows} for row in "ab"]
    models = [{"label": row, "solver": "recorded", "tags": {"step": row}} for row in "ab"]
    suite = client.run_suite({"models": models, "benchmarks": [{"label": "set"}], "cells": cells})
    runs = [cell.run for cell in client.suite(suite.id).cells]
    page.goto(f"/suites/{suite.id}")
    page.locator("#suspects").get_by_role("link", name="slip").click()
    page.get_by_text("Correct this problem in every run").click()
    page.get_by_label("The right reference").fill("694")
    page.get_by_label("Reason").fill("A stray 1.")
    page.get_by_role("button", name="Correct the reference").click()
    expect(page.locator("main")).to_contain_text("An erratum applies.")
    assert [client.wait(run).accuracy for run in runs] == [1, 1]
    page.goto("/errata")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("main")).to_contain_text("There are no errata")
    assert [client.wait(run).accuracy for run in runs] == [0, 0]
