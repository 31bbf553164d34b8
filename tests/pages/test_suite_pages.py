from playwright.sync_api import expect

from tests.support.scripted_model import adds_up
from tests.support.terminal import sums

LABEL = "<img src=x onerror=alert(1)>"


def sweep(name, **more):
    return {
        "name": name,
        "defaults": {"solver": "direct", "tags": {"of": name}},
        "models": [
            {"model": "early", "label": LABEL, "tags": {"step": 100}},
            {"model": "late", "tags": {"step": 400}},
        ],
        "benchmarks": [
            {"label": "sums", "problems": sums(12), "repeat": 2},
            {"label": "others", "problems": sums(3, wrong={0})},
        ],
        **more,
    }


def test_a_suites_page_has_its_table_and_curves_and_each_cell_leads_to_its_run(
    page, client, model, tmp_path
):
    model.script = lambda call: adds_up(call) if call.body["model"] == "late" else "\\boxed{100}"
    suite = client.run_suite(sweep("swept"))
    page.goto("/")
    page.get_by_role("link", name="Suites").click()
    page.get_by_role("link", name="swept").click()
    rows = page.locator("#board tbody tr")
    expect(rows.first.locator("th")).to_contain_text(LABEL)
    expect(rows.first.locator(".score")).to_have_text(["8.3%", "0.0%", "4.2%"])
    expect(rows.last.locator(".best .score")).to_have_text(["100.0%", "66.7%", "83.3%"])
    expect(rows.first.locator("td").first).not_to_have_class("best")
    early, late = (
        dot.bounding_box() for dot in page.locator(".sweep").first.locator("circle").all()
    )
    assert early["x"] < late["x"] and early["y"] > late["y"]

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_text("Show: accuracy").click()
    page.get_by_role("link", name="pass@2").click()
    expect(page.locator(".board-notes")).to_contain_text("pass@2 needs 2 repeats")
    rows.last.get_by_role("link").first.click()
    expect(page.locator("h1")).to_have_text(suite.rows[1].cells["sums"].name)

    (tmp_path / "report.html").write_bytes(b"".join(client.suite_report("swept")))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".sweep")).to_have_count(4)
    expect(page.locator(".sweep h2").last).to_have_text("Mean by tokens per problem")
    expect(page.locator("#board .best .score").first).to_have_css("font-weight", "700")


def test_a_suite_that_its_budget_paused_is_resumed_from_its_page(page, client, model):
    assert client.run_suite(sweep("thrifty", token_budget=200)).status == "paused"
    page.goto("/suites/thrifty")
    expect(page.get_by_role("status").first).to_contain_text("budget of suite thrifty")
    expect(page.locator("#board")).to_contain_text("paused, ")
    page.get_by_role("button", name="Resume…").click()
    page.get_by_label("Token budget").fill("")
    page.get_by_role("button", name="Resume", exact=True).click()
    expect(page.locator("#state .pill")).to_have_text("Finished")
    expect(page.locator("#board")).not_to_contain_text("paused")
