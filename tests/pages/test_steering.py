"""What the buttons do is what they say, and no more."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.pages.samples import sums, unanswered
from tests.support.scripted_model import adds_up, error
from tests.support.servers import until


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def start(client, count, **settings):
    request = {"problems": unanswered(sums(count)), "solver": "direct", **settings}
    return client.submit(request).summary


def test_a_used_name_makes_a_new_run_and_says_so(page, client):
    for repeat, name in (("1", "twice"), ("2", "twice-2")):
        page.goto("/new")
        expect(page.locator("#models option")).to_have_attribute("value", "scripted")
        page.get_by_label("Solver").select_option("direct")
        page.get_by_label("Attempts per problem").fill(repeat)
        page.get_by_label("Name", exact=True).fill("twice")
        button(page, "Start the run").click()
        expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#warnings")).to_contain_text("“twice” is taken")
    assert [client.wait(name).settings.repeat for name in ("twice", "twice-2")] == [1, 2]


def test_the_form_carries_every_kind_of_setting(page, client):
    page.goto("/new")
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    page.get_by_label("Solver").select_option("direct")
    typed = {"name": "settings", "tags": "step=200, by=ana", "template": "Q: {problem}\nA:"}
    typed |= {"stop": "Q:\nEND", "prompts.system": "Be brief.", "tolerance": "0.01"}
    for name, text in (typed | {"prices.input": "1", "prices.output": "2"}).items():
        page.locator(f"[name='{name}']").fill(text)
    button(page, "Start the run").click()
    expect(page.locator(".tag")).to_have_text(["step=200", "by=ana"])
    settings = client.wait("settings").settings
    assert (settings.template, settings.stop) == ("Q: {problem}\nA:", ["Q:", "END"])
    assert (settings.prompts, settings.prices.output) == ({"system": "Be brief."}, 2)

    page.reload()
    page.get_by_text("More", exact=True).click()
    button(page, "Judge again…").click()
    page.get_by_label("Refuse a rounded decimal").check()
    button(page, "Judge again").click()
    until(lambda: client.summary("settings").settings.strict)
    assert client.wait("settings").settings.tolerance == 0.01


def test_errors_and_warnings_are_in_the_forms_own_words(page):
    def upload(name, text):
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        page.get_by_label(re.compile("^File")).set_input_files(file)
        button(page, "Start the run").click()

    page.goto("/new")
    page.get_by_label("Name", exact=True).fill("a/b")
    button(page, "Start the run").click()
    expect(page.get_by_role("alert")).to_have_text(
        "“Name”: it may not start with a dot, nor hold a slash or a backslash."
    )
    page.get_by_label("Name", exact=True).fill("")
    page.get_by_role("radio", name=re.compile("^Your own file")).check()
    page.get_by_label("Solver").select_option("recorded")
    upload("a.csv", "problem,wanted,response\nOne?,1,1\n")
    expect(page.get_by_role("alert")).to_contain_text("“Unusual column names”")
    expect(page.get_by_role("alert")).not_to_contain_text("--")
    upload("défi-题.csv", "problem,question,answer,response\nOne?,Uno?,1,1\n")
    expect(page.locator("main")).to_contain_text("défi-题.csv")


def test_retrying_a_cancelled_run_makes_only_the_failed_calls(page, client, model):
    calls, refused = [], set()

    def script(call):
        calls.append(call.problem)
        if len(calls) > 8 and not refused:
            refused.add(call.problem)
        return error(400, "refused") if call.problem in refused else adds_up(call)

    model.script, model.delay = script, 0.05
    run = start(client, 1000)
    until(lambda: client.summary(run.id).counts.failed)
    client.cancel(run.id)
    pending, made = client.wait(run.id).counts.pending, len(calls)
    model.script = lambda call: calls.append(call.problem) or adds_up(call)
    page.goto(f"/runs/{run.id}")
    button(page, "Retry 1 failed").click()
    expect(page.locator(".legend .failed")).to_have_text("0 failed")
    after = client.wait(run.id)
    assert (len(calls) - made, after.counts.pending, after.counts.failed) == (1, pending, 0)


def test_resuming_says_what_was_spent_and_takes_prices(page, client, model):
    model.delay = 1
    run = start(client, 40, cost_budget=5)
    page.goto(f"/runs/{run.id}")
    model.delay = 0
    usage = client.wait(run.id).usage
    button(page, "Resume…").click()
    spent = usage.prompt_tokens + usage.completion_tokens
    assert spent
    expect(page.locator("#spent")).to_contain_text(f"It has used {spent:,} tokens")
    page.get_by_label("Price of a million tokens in").fill("1")
    page.get_by_label("Price of a million tokens out").fill("2")
    button(page, "Resume").click()
    expect(page.locator(".title .pill")).to_have_text("Finished")
    assert client.summary(run.id).usage.cost


def test_a_double_click_on_pause_only_pauses(page, client, model):
    model.delay = 0.2
    run = start(client, 1000)
    page.goto(f"/runs/{run.id}")
    button(page, "Pause").click()
    expect(button(page, "Resume")).to_be_visible()
    requests = []
    page.on("request", lambda request: requests.append(request.method))
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert client.wait(run.id).status == "paused"
    page.reload()
    assert "POST" not in requests


def test_deleting_a_run_in_flight_leads_everyone_to_the_list(page, other, client, model):
    model.delay = 0.2
    run = start(client, 1000)
    for each in (other, page):
        each.goto(f"/runs/{run.id}")
    page.get_by_text("More", exact=True).click()
    button(page, "Delete…").click()
    button(page, "Delete for good").click()
    for each in (page, other):
        expect(each.locator("h1")).to_have_text("Runs")
    expect(other.locator("#warnings")).to_have_text("That run has been deleted.")


def test_back_keeps_the_filters_the_table_and_the_exports_in_step(page, finish):
    run = finish(sums(2, 1))
    page.goto(f"/runs/{run.id}?verdict=incorrect")
    page.get_by_label("Verdict").select_option("correct")
    page.get_by_role("searchbox").fill("100")
    button(page, "Filter").click()
    expect(page.locator("#table .lead > a")).to_have_text(["p0", "p1"])
    page.go_back()
    expect(page.locator("#table .lead > a")).to_have_text(["p2"])
    expect(page.get_by_label("Verdict")).to_have_value("incorrect")
    expect(page.get_by_role("searchbox")).to_have_value("")
    assert page.get_by_role("link", name="CSV").get_attribute("href").endswith("&verdict=incorrect")


def test_a_choice_that_is_left_alone_gives_way_to_the_source(page, client):
    page.goto("/new")
    page.get_by_role("radio", name=re.compile("^Your own file")).check()
    log = Path(__file__).parents[1] / "problems/samples/layouts/inspect_log.json"
    page.get_by_label(re.compile("^File")).set_input_files(log)
    page.get_by_label("Name", exact=True).fill(" a log ")
    button(page, "Start the run").click()
    expect(page).to_have_url(re.compile("/runs/"))
    assert client.wait("a log").settings.solver == "recorded"
