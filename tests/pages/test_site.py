from urllib.parse import urlencode

import httpx
import pytest
from playwright.sync_api import expect

from tests.pages import hostile
from tests.pages.samples import roundings, sums
from tests.support.scripted_model import calls_tool, error, says


def every_page(client, run):
    base = f"/runs/{run.id}"
    client.audit(run.id, size=5)
    attempts = list(client.attempts(run.id))[:3]
    return [
        *("/", "/new", "/review", f"/compare?a={run.id}&b={run.id}"),
        *(base, f"{base}/review", f"{base}/audit"),
        *(f"{base}/problems", f"{base}/tokens"),
        *(f"{base}/attempts/{attempt.id}" for attempt in attempts),
        *(f"{base}/problem?{urlencode({'id': attempt.problem_id})}" for attempt in attempts),
    ]


def assert_harmless(page):
    assert page.evaluate("window.hacked") is None
    assert page.locator("body :is(img, script, [style], [onerror], math [href])").count() == 0
    assert page.locator("[href^=javascript], [onclick], [onmouseover]").count() == 0


def test_hostile_text_stays_text_on_every_page(page, finish, client, model, tmp_path):
    def script(call):
        if "refuse" in call.problem:
            return error(400, hostile.TAG)
        if call.turn == 0:
            return calls_tool(call.body["tools"][0]["function"]["name"], {"code": printing})
        boxed = "0.6667" if "round" in call.problem else hostile.FORMULAS[1]
        return says(f"{hostile.EVERYTHING}\n\\boxed{{{boxed}}}", reasoning=hostile.EVERYTHING)

    printing, model.script = f"print({hostile.TAG!r})", script
    problems = [
        {"id": f"{word} {hostile.TAG}", "problem": f"{hostile.EVERYTHING} {word}", "answer": answer}
        | {"subject": hostile.TAG, "level": 1, "metadata": {hostile.TAG: hostile.TAG}}
        for word, answer in (("round", "2/3"), ("refuse", hostile.TAG), ("b", hostile.FORMULAS[0]))
    ]
    settings = {"prompts": {"system": hostile.TAG}, "tags": {"note": hostile.TAG}}
    run = finish(problems, name=hostile.NAME, solver="tools", **settings)
    client.review(run.id, list(client.attempts(run.id))[2].id, "incorrect", hostile.TAG)
    addresses = every_page(client, run)
    (tmp_path / "report.html").write_bytes(b"".join(client.report(run.id)))
    addresses += [f"/v1/runs/{run.id}/report", (tmp_path / "report.html").as_uri()]
    for address in addresses:
        page.goto(address)
        assert_harmless(page)
        assert hostile.NAME in page.locator("main").text_content()
    for address in (f"/runs/{hostile.NAME}x", f"/runs/{run.id}?problem_id={hostile.NAME}"):
        page.goto(address)
        assert_harmless(page)
    client.delete(run.id)


def test_the_policy_stops_markup_that_got_through(page, complaints):
    page.goto("/")
    page.evaluate("html => document.body.insertAdjacentHTML('beforeend', html)", hostile.TAG)
    page.evaluate(
        "document.body.insertAdjacentHTML('beforeend', '<style>h1{display:none}</style>')"
    )
    while len(complaints) < 2:
        page.wait_for_timeout(20)
    assert page.evaluate("window.hacked") is None
    expect(page.locator("h1")).to_be_visible()
    complaints.clear()


def test_every_page_fits_a_narrow_screen_and_names_its_controls(page, finish, client):
    long = {"id": "x" * 300, "subject": "y" * 300, "level": 1, "answer": "9" * 300}
    long |= {"problem": "$" + "a+" * 200 + "a$", "response": "```\n" + "z" * 400 + "\n```"}
    run = finish([long, *roundings(1), *sums(3, 3)], name="n" * 100)
    page.set_viewport_size({"width": 360, "height": 700})
    for address in [*every_page(client, run), f"/v1/runs/{run.id}/report"]:
        assert page.goto(address).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
        assert page.locator("h1").count() == 1
        unnamed = (
            "fields => fields.filter(field => !field.labels.length && !field.ariaLabel).length"
        )
        assert page.locator("input, select, textarea").evaluate_all(unnamed) == 0


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    page.goto("/")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.locator("#theme").click()
    page.goto("/docs")
    assert not is_dark()


def test_signing_in_leads_to_the_page_that_was_asked_for(page, locked_server):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{locked_server}/compare")
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_contain_text("not this server's key")
    page.get_by_label("API key").fill("sesame")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("It takes two runs")
    for link, hint in (("Review", "Nothing is judged yet"), ("Runs", "No runs yet")):
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.locator("main")).to_contain_text(hint)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Sign out").click()
    page.goto(locked_server)
    expect(page.locator("h1")).to_have_text("Sign in")


def test_a_cookie_ends_with_signing_out_or_in_again(page, locked_server):
    def sign_in():
        page.goto(f"{locked_server}/login")
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Runs")
        [cookie] = page.context.cookies()
        return {"Cookie": f"{cookie['name']}={cookie['value']}"}

    def status(cookie):
        return httpx.delete(f"{locked_server}/v1/runs/absent", headers=cookie).status_code

    first, second = sign_in(), sign_in()
    assert (status(first), status(second)) == (401, 404)
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert status(second) == 401


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/runs/absent", 404, "absent"),
        ("/runs/absent/review", 404, "absent"),
        ("/runs/absent?level=high", 422, "level"),
        ("/runs/absent?offset=-1", 422, "offset"),
        ("/runs/absent/attempts/first", 422, "attempt"),
        ("/runs/absent/review?skip=x", 422, "skip"),
        ("/runs/absent/problems?only=hard", 422, "only"),
        ("/nowhere", 404, "no page"),
    ],
)
def test_a_bad_address_gets_a_page_that_says_why(page, address, status, words):
    assert page.goto(address).status == status
    expect(page.locator(".empty")).to_contain_text(words)


def test_a_program_still_gets_json_for_an_unknown_address(server):
    response = httpx.get(f"{server[1]}/v1/nowhere")
    assert response.status_code == 404 and response.json()["detail"]


def test_the_reference_has_every_route_and_can_try_one(page, server, finish):
    run = finish(sums(1))
    paths = httpx.get(f"{server[1]}/openapi.json", timeout=60).json()["paths"]
    page.goto("/docs")
    expect(page.locator("[data-path]")).to_have_count(sum(map(len, paths.values())))
    operation = page.locator(".opblock", has=page.locator("[data-path='/v1/compare']"))
    operation.locator(".opblock-summary-control").click()
    expect(operation).to_contain_text("/v1/compare?a=first&b=second")
    operation.get_by_role("button", name="Try it out").click()
    for name in "ab":
        operation.locator(f"[data-param-name={name}] input").fill(run.id)
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".curl")).to_contain_text(f"&a={run.id}&b={run.id}")
    expect(operation.locator(".live-responses-table")).to_contain_text('"shared": 1')
