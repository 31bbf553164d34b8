"""Finding an attempt by its words, and reading its mathematics."""

from playwright.sync_api import expect

from tests.support.scripted_model import says

PROBLEM = r"""Is $\binom52$ odd, if $a \not= b$ and $1 \text{ if $x>0$}$? \[y = 3 \tag{1}\]
\begin{tabular}{c|c} Age & $n^2$ \\ \hline 7 & 49 \end{tabular}"""


def test_a_search_shows_its_match_in_the_reasoning(page, finish, model):
    model.script = lambda call: says(r"\boxed{2}", reasoning="Try **Vieta's**\n<b>formulas</b>.")
    run = finish([{"problem": "1 + 1?", "answer": "2"}], solver="direct", name="thinker")
    page.goto(f"/runs/{run.id}")
    page.get_by_role("searchbox").fill("vieta's <b>formulas")
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator(".match")).to_have_text("In reasoning: Try Vieta's <b>formulas</b>.")
    expect(page.locator(".match mark")).to_have_text("Vieta's <b>formulas")


def test_a_problem_is_typeset_as_it_is_meant_and_can_be_read_as_written(page, client, finish):
    run = finish([{"problem": PROBLEM, "answer": "1", "response": "1"}], name="typeset")
    page.goto(f"/runs/{run.id}/attempts/{next(client.attempts(run.id)).id}")
    card = page.locator("section", has=page.get_by_role("heading", name="Problem", exact=True))

    def box(text):
        return card.locator("math").get_by_text(text, exact=True).bounding_box()

    five, two = (card.locator("mfrac mn").nth(at).bounding_box() for at in (0, 1))
    assert five["y"] < two["y"] and abs(five["x"] - two["x"]) < 2
    expect(card.locator("math").nth(1)).to_have_text("a≠b")
    expect(card.locator("math").nth(2)).to_have_text("1 if x>0")
    assert box("(1)")["x"] - box("3")["x"] > 3 * box("3")["width"]
    assert box("Age")["y"] < box("7")["y"] and box("7")["x"] < box("49")["x"]
    expect(card.locator("mtd").last).to_have_css("border-top-width", "1px")
    expect(card.locator("mtd").last).to_have_css("border-left-width", "1px")
    card.get_by_text("The problem as it was written").click()
    assert card.locator("pre").inner_text() == PROBLEM
