import json
import threading

from playwright.sync_api import expect

from tests.judge.test_model_runs import PAIRS, honest
from tests.pages.samples import roundings, sampled, sums
from tests.support.scripted_model import says
from tripos.client import Judging


def press(page, key):
    page.keyboard.press(key)
    expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")


def reviews(client, run):
    return {
        attempt.problem_id: (attempt.review.verdict, attempt.review.note)
        for attempt in client.attempts(run.id)
        if attempt.review
    }


def test_one_key_decides_skips_and_undoes(page, finish, client):
    run = finish(sums(1) + roundings(3))
    page.goto(f"/runs/{run.id}")
    page.get_by_role("link", name="Review 3").click()
    expect(page.locator(".pair")).to_contain_text("0.6667")
    press(page, "n")
    page.keyboard.type("exact, so c is no use")
    press(page, "Enter")
    press(page, "x")
    press(page, "s")
    expect(page.locator("#current")).to_have_text("r2")
    press(page, "c")
    expect(page.locator("main")).to_contain_text("Only those you skipped are left")
    assert reviews(client, run) == {
        "r0": ("incorrect", "exact, so c is no use"),
        "r2": ("correct", ""),
    }
    assert client.summary(run.id).accuracy == 0.75

    page.reload()
    for expected in ("r2", "r1", "r0"):
        press(page, "u")
        expect(page.locator("#current")).to_have_text(expected)
    expect(page.get_by_label("Note")).to_have_value("exact, so c is no use")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert reviews(client, run) == {}


def test_a_held_key_or_a_shortcut_decides_no_more(page, finish, client):
    run = finish(roundings(3))
    page.goto(f"/runs/{run.id}/review")
    press(page, "Control+c")
    page.keyboard.down("x")
    expect(page.locator("#current")).to_have_text("r1")
    page.keyboard.down("x")
    press(page, "s")
    assert list(reviews(client, run)) == ["r0"]


def test_a_decision_that_is_not_stored_says_so_and_stays(page, finish):
    run = finish(roundings(2))
    page.goto(f"/runs/{run.id}/review")
    page.context.set_offline(True)
    press(page, "c")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.locator("#current")).to_have_text("r0")
    page.context.set_offline(False)
    page.get_by_role("button", name="Correct C").click()
    expect(page.locator("#current")).to_have_text("r1")


def test_an_audit_is_blind_and_measures_the_judge(page, finish, client):
    run = finish(sums(4, 2))
    reasons = {attempt.problem_id: attempt.reason for attempt in client.attempts(run.id)}
    page.goto(f"/runs/{run.id}/audit")
    page.get_by_role("button", name="Draw the sample").click()
    for left in range(6, 0, -1):
        expect(page.locator("#left")).to_have_text(f"{left} left of 6")
        problem = page.locator("#current").inner_text().split()[0]
        expect(page.locator(".pill, .ruling")).to_have_count(0)
        assert reasons[problem] not in page.locator("body").text_content()
        press(page, "c" if problem in ("p1", "p2", "p3", "p4") else "x")
    expect(page.locator("main")).to_contain_text("The audit is complete")
    expect(page.locator(".stats dd")).to_contain_text(["25.0%", "50.0%", "66.7%"])
    expect(page.locator(".stats small")).to_contain_text(["1 of 4 accepted", "1 of 2 rejected"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Export the labels").click()
    assert len([json.loads(row) for row in download.value.path().read_text().splitlines()]) == 6


def test_any_attempt_can_be_overruled_from_its_page(page, finish, client):
    run = finish(sums(0, 1))
    page.goto(f"/runs/{run.id}")
    page.get_by_role("link", name="p0").click()
    page.get_by_text("Give your own verdict").click()
    page.get_by_label("Note").fill("The reference is wrong.")
    page.get_by_role("button", name="Correct", exact=True).click()
    expect(page.locator(".ruling .pill")).to_have_text(["Correct", "Incorrect"])
    assert reviews(client, run) == {"p0": ("correct", "The reference is wrong.")}
    page.get_by_role("button", name="Undo the review").click()
    expect(page.locator(".title .pill")).to_have_text("Incorrect")


def test_the_second_of_two_people_is_told_and_erases_nothing(page, other, finish, client):
    run = finish(roundings(3))
    page.goto(f"/runs/{run.id}/review")
    other.goto(f"/runs/{run.id}/review?at={next(client.attempts(run.id)).id}")
    page.get_by_label("Note").fill("Close enough.")
    page.get_by_role("button", name="Correct C").click()
    expect(page.locator("#current")).to_have_text("r1")
    other.get_by_label("Note").fill("Not exact.")
    other.get_by_role("button", name="Incorrect X").click()
    expect(other.get_by_role("alert")).to_contain_text("already decided this attempt as correct")
    expect(other.get_by_role("alert")).to_contain_text("Not exact.")
    expect(other.get_by_role("alert").get_by_role("link")).to_have_text("Open r0.")
    expect(other.locator("#current")).to_have_text("r2")
    expect(other.get_by_label("Note")).to_have_value("Not exact.")
    assert reviews(client, run) == {"r0": ("correct", "Close enough.")}

    client.review(run.id, next(client.attempts(run.id)).id, "incorrect", "On reflection.")
    press(page, "u")
    expect(page.get_by_role("alert")).to_contain_text("undone or replaced")
    assert reviews(client, run) == {"r0": ("incorrect", "On reflection.")}


def test_a_skip_and_an_undo_keep_to_their_attempts_when_the_queue_moves(page, finish, client):
    run = finish(roundings(4))
    first = next(client.attempts(run.id))
    page.goto(f"/runs/{run.id}/review")
    press(page, "s")
    press(page, "s")
    client.review(run.id, first.id, "correct")
    press(page, "c")
    expect(page.locator("#current")).to_have_text("r3")
    for expected in ("r2", "r1"):
        press(page, "u")
        expect(page.locator("#current")).to_have_text(expected)
    press(page, "u")
    expect(page.locator("main")).to_contain_text("Someone else has meanwhile decided")
    assert reviews(client, run) == {"r0": ("correct", "")}


def test_a_note_typed_while_a_decision_is_on_its_way_is_a_note(page, finish, client):
    run = finish(roundings(2))
    page.goto(f"/runs/{run.id}/review")
    held = []
    page.route("**/attempts/*/review", lambda route: held.append(route))
    for last in (False, True):
        page.keyboard.type("cnexact ")
        while not held:
            page.wait_for_timeout(10)
        held.pop().continue_()
        expect(page.locator("main")).to_contain_text("Nothing to review" if last else "r1")
        expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")
        page.keyboard.type("sums, us\n")
        expect(page.get_by_label("Note")).to_have_value("exact sums, us")
    assert reviews(client, run) == {"r0": ("correct", ""), "r1": ("correct", "exact sums, us")}


def test_the_queue_counts_for_nothing_in_an_audit(page, finish, client):
    run = finish(roundings(2) + sums(2))
    page.goto(f"/runs/{run.id}/review")
    press(page, "x")
    assert client.audit(run.id).audit.reviewed == 0
    press(page, "x")
    assert client.summary(run.id).audit.reviewed == 0
    page.goto(f"/runs/{run.id}/audit")
    expect(page.locator("#left")).to_have_text("4 left of 4")
    for key in "sccc":
        press(page, key)
    expect(page.locator("main")).to_contain_text("3 later decisions will count")
    assert client.summary(run.id).audit.reviewed == 0
    page.get_by_role("link", name="Go through them").click()
    expect(page.locator("#current")).to_be_visible()
    page.wait_for_load_state()
    press(page, "c")
    expect(page.locator(".stats")).to_contain_text("0 of 4 accepted")
    assert reviews(client, run)["r0"] == ("incorrect", "")


def test_an_audit_is_resized_but_not_replaced_unasked(page, other, finish, client):
    run = finish(sums(6))
    for each, size in ((page, "2"), (other, "5")):
        each.goto(f"/runs/{run.id}/audit")
        each.get_by_label("Sample size").fill(size)
    page.get_by_role("button", name="Draw the sample").click()
    expect(page.locator("#left")).to_have_text("2 left of 2")
    other.get_by_role("button", name="Draw the sample").click()
    expect(other.get_by_role("alert")).to_contain_text("meanwhile drawn an audit of 2")
    press(page, "c")
    page.get_by_text("Resize the audit").click()
    page.get_by_label("Sample size").fill("4")
    page.get_by_role("button", name="Draw the sample").click()
    expect(page.locator("#left")).to_have_text("3 left of 4")
    assert client.summary(run.id).audit.reviewed == 1


def test_the_queue_says_that_a_run_is_being_judged_again_and_fills(page, finish, client, model):
    run, go = finish(roundings(2)), threading.Event()

    def script(call):
        is_control = any(pair["response"] in call.last for pair in PAIRS)
        return honest(call) if is_control else go.wait(30) and says("I cannot tell.")

    model.script = script
    client.rejudge(run.id, Judging(judge="llm", judge_model="scripted"))
    try:
        page.goto(f"/runs/{run.id}/review")
        expect(page.locator("main")).to_contain_text("The run is being judged")
    finally:
        go.set()
    expect(page.locator("#current")).to_be_visible()
    press(page, "x")
    assert len(reviews(client, run)) == 1


def test_a_suspect_comes_first_and_is_settled_and_undone_as_one(page, finish, client):
    run = finish([*roundings(1), sampled("misprint", "7", "0.5", r"\frac12", "2/4", "9")])
    page.goto(f"/runs/{run.id}/review")
    expect(page.locator("#current")).to_contain_text("misprint")
    expect(page.locator(".notices")).to_contain_text("3 of 4 attempts give the same answer")
    press(page, "c")
    expect(page.locator("#current")).to_contain_text("r0")
    assert client.summary(run.id).counts.correct == 4
    press(page, "u")
    expect(page.locator("#current")).to_contain_text("misprint")
    assert client.summary(run.id).reviewed == 0
