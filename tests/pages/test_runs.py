import re

import pytest
from playwright.sync_api import expect

from tests.pages.samples import roundings, sums, unanswered
from tests.support.scripted_model import adds_up, error


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def state(page):
    return page.locator(".title .pill")


def test_a_run_shows_its_score_and_its_parts(page, finish):
    run = finish(sums(9, 8), name="seventeen")
    page.goto("/")
    page.get_by_role("link", name="seventeen").click()
    expect(page.locator(".figure")).to_have_text("52.9%")
    expect(page.locator(".headline")).to_contain_text("95% interval 31.0–73.8%")
    expect(page.get_by_role("row", name=re.compile("^Wrong answer"))).to_contain_text("8")
    cell = page.locator(".heat td").first
    assert run.by_subject_and_level["Algebra"]["1"].accuracy == pytest.approx(2 / 3)
    expect(cell).to_contain_text("67%")
    cell.click()
    expect(page.locator("#table .lead > a")).to_have_text(["p0", "p6", "p12"])


def test_equal_answers_vote_together_in_the_curve(page, finish):
    votes = [r"\boxed{3}", r"\boxed{\frac12}", r"\boxed{3}", r"\boxed{0.5}", r"\boxed{2/4}"]
    run = finish([{"problem": "Count.", "answer": "3", "responses": votes}])
    page.goto(f"/runs/{run.id}")
    expect(page.locator(".curves .pass circle")).to_have_count(5)
    expect(page.locator(".legend .pass")).to_contain_text("pass@5 100.0%")
    expect(page.locator(".legend .maj")).to_contain_text("maj@5 0.0%")


def test_the_table_filters_pages_and_exports(page, finish):
    run = finish(sums(30, 3))
    page.goto(f"/runs/{run.id}")
    page.get_by_label("Verdict").select_option("correct")
    button(page, "Filter").click()
    expect(page.locator(".pager")).to_contain_text("1–25 of 30")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#table .lead > a")).to_have_text([f"p{n}" for n in range(25, 30)])
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON Lines").click()
    assert len(download.value.path().read_text().splitlines()) == 30
    page.get_by_label("Problem id").fill("p32")
    page.keyboard.press("Enter")
    expect(page.locator("#table")).to_contain_text("No attempt matches")


def test_a_chat_shows_mathematics_code_output_and_the_verdict(page, finish):
    run = finish(unanswered(sums(1)), solver="two-agents")
    page.goto(f"/runs/{run.id}")
    expect(page.locator(".stats").last).to_contain_text("300 in, 60 out")
    page.get_by_role("link", name="p0").click()
    expect(page.locator(".prose math").first).to_have_text("0+100")
    expect(page.locator(".reply pre.code .nb").first).to_have_text("print")
    expect(page.locator("pre.output").last).to_contain_text("total = 100")
    expect(page.locator(".pair .value")).to_have_text(["100", "100"])
    expect(page.locator(".ruling")).to_contain_text("by the rules")


def test_a_run_from_a_data_set_is_followed_paused_resumed_and_cancelled(page, model, client):
    model.delay = 0.2
    page.goto("/new")
    page.get_by_role("radio", name=re.compile("^demo")).check()
    page.get_by_label("Attempts per problem").fill("200")
    page.get_by_label("Solver").select_option("direct")
    page.get_by_label("Name", exact=True).fill("steered")
    button(page, "Start the run").click()
    expect(page.locator(".figure")).to_contain_text("%")
    button(page, "Pause").click()
    expect(state(page)).to_have_text("Paused")
    expect(button(page, "Resume")).to_be_focused()
    page.keyboard.press("Enter")
    expect(state(page)).to_have_text("Running")
    button(page, "Cancel…").click()
    button(page, "Cancel the run").click()
    expect(state(page)).to_have_text("Cancelled")
    assert client.wait("steered").counts.pending


def test_failures_are_shown_apart_and_retried(page, model, finish):
    model.script = lambda call: error(400, "refused") if "$1 +" in call.problem else adds_up(call)
    run = finish(unanswered(sums(2)), solver="direct")
    page.goto("/")
    expect(page.locator(".runs tbody tr").first).to_contain_text("1 failed, so 50.0–100.0%")
    page.goto(f"/runs/{run.id}")
    expect(page.locator(".headline")).to_contain_text("would be 50.0–100.0%")
    expect(page.locator("#table .cause")).to_contain_text("refused")
    expect(page.locator("#table .lead").first).to_contain_text("p0 · Algebra")
    model.script = adds_up
    button(page, "Retry 1 failed").click()
    expect(page.locator(".legend .correct")).to_have_text("2 correct")


def test_a_run_paused_by_its_budget_resumes_once_it_is_lifted(page, finish):
    run = finish(unanswered(sums(100)), solver="direct", token_budget=100)
    page.goto(f"/runs/{run.id}")
    expect(page.get_by_role("status")).to_contain_text("budget")
    button(page, "Resume…").click()
    page.get_by_label("Token budget").fill("")
    button(page, "Resume").click()
    expect(state(page)).to_have_text("Finished")


def test_an_upload_with_a_fault_says_so_and_keeps_the_form(page):
    def choose(text):
        file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": text.encode()}
        page.get_by_label(re.compile("^File")).set_input_files(file)

    page.goto("/new")
    page.get_by_role("radio", name=re.compile("^Your own file")).check()
    page.get_by_label("Solver").select_option("recorded")
    page.get_by_label("Unusual column names").fill("answer=wanted")
    button(page, "Start the run").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose a file")
    choose("problem,wanted,response\nOne?,,\\boxed{1}\n")
    button(page, "Start the run").click()
    expect(page.get_by_role("alert")).to_contain_text("answer")
    choose("problem,question,wanted,response\nOne?,Uno?,1,\\boxed{1}\n")
    button(page, "Start the run").click()
    expect(page.locator("h1")).to_have_text("mine")
    expect(page.locator(".figure")).to_have_text("100.0%")
    expect(page.locator("main")).to_contain_text("could both be the problem")


def test_judging_again_and_deleting(page, finish, client):
    run = finish(roundings(2))
    page.goto(f"/runs/{run.id}")
    page.get_by_text("More", exact=True).click()
    button(page, "Judge again…").click()
    page.get_by_label("Refuse a rounded decimal").check()
    button(page, "Judge again").click()
    expect(page.get_by_role("link", name="Re-judging changed 2 verdicts.")).to_be_visible()
    page.get_by_text("More", exact=True).click()
    button(page, "Delete…").click()
    button(page, "Delete for good").click()
    expect(page.locator("h1")).to_have_text("Runs")
    assert run.id not in [other.id for other in client.runs()]


def test_the_list_gains_a_run_without_a_reload(page, finish):
    page.goto("/")
    expect(page.locator("#workers")).to_contain_text("of 4 busy")
    finish(sums(1), name="latecomer")
    expect(page.get_by_role("link", name="latecomer")).to_be_visible()


def test_a_page_says_when_it_has_lost_the_server(page):
    page.clock.install()
    page.goto("/")
    page.context.set_offline(True)
    page.clock.run_for(6000)
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    page.context.set_offline(False)
    page.clock.run_for(6000)
    expect(page.locator("#toast")).to_be_hidden()


def test_comparing(page, finish, client):
    a, b = finish(sums(5, 12), name="before"), finish(sums(13, 4), name="after", judge="rules")
    page.goto(f"/compare?a={a.id}")
    page.locator("[name=b]").select_option(b.id)
    button(page, "Compare").click()
    expect(page.locator(".figure")).to_have_text("+47.1")
    expect(page.locator(".headline")).to_contain_text("more than noise")
    expect(page.locator(".notice")).to_contain_text("The judges differ")
    expect(page.get_by_role("heading", name="Better in B")).to_contain_text("8")
    client.review(a.id, next(client.attempts(a.id)).id, "correct")
    page.get_by_role("link", name="Swap").click()
    expect(page.locator(".notice")).to_contain_text("Only before has been reviewed")
    expect(page.locator(".figure")).to_have_text("−47.1")
    page.goto(f"/compare?a=before&b={finish(roundings(1)).id}")
    expect(page.get_by_role("alert")).to_contain_text("in common")
