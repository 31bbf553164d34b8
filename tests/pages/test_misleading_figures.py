"""A figure on a page means what a reader takes it to mean."""

import re
import sqlite3
from contextlib import closing

from playwright.sync_api import expect
from scipy import stats

from tests.pages.samples import sums, unanswered
from tests.support.scripted_model import adds_up, says
from tripos.schema.blobs import pack, unpack


def forget_each_replys_tokens(home, attempts):
    """As in a run that was stored before replies had counts of their own."""
    with closing(sqlite3.connect(home / "tripos.db", timeout=30)) as db, db:
        for attempt in attempts:
            [[blob]] = db.execute("select messages from transcripts where attempt=?", [attempt.id])
            bare = [{k: v for k, v in each.items() if k != "tokens"} for each in unpack(blob)]
            db.execute(
                "update transcripts set messages=? where attempt=?", [pack(bare), attempt.id]
            )


def test_the_limit_on_tokens_is_of_each_reply(page, finish, client, model, home):
    def script(call):
        tokens = 360 if call.turn == 1 and "$0 +" in call.problem else 240
        text = adds_up(call).rjust(tokens, ".")
        return says(text, usage={"prompt_tokens": 50, "completion_tokens": tokens})

    def accuracy_at(limit):
        return page.get_by_role("row", name=re.compile(f"^{limit} ")).locator("b")

    model.script = script
    run = finish(unanswered(sums(2)), solver="two-agents", max_tokens=400)
    assert (run.accuracy, run.usage.calls) == (1, 6)
    page.goto(f"/runs/{run.id}/tokens")
    expect(page.locator("tbody th").last).to_have_text("400 this run's limit")
    expect(accuracy_at(400)).to_have_text("100.0%")
    for limit, accuracy in ((512, "100.0%"), (359, "50.0%"), (239, "0.0%")):
        page.get_by_label("Another limit").fill(str(limit))
        page.keyboard.press("Enter")
        expect(accuracy_at(limit)).to_have_text(accuracy)
    expect(page.locator("#curve")).not_to_contain_text("only the sum")

    forget_each_replys_tokens(home, list(client.attempts(run.id)))
    page.goto(f"/runs/{run.id}/tokens?limit=300")
    expect(page.locator("#curve")).to_contain_text("For 2 attempts only the sum")
    expect(accuracy_at(300)).to_have_text("50.0%")
    expect(accuracy_at(400)).to_have_text("100.0%")


def test_a_run_that_stopped_early_is_not_ranked_first(page, finish, client, model):
    stopped = finish(
        unanswered(sums(200)), solver="direct", token_budget=1, name="hare", source="race"
    )
    assert (client.cancel(stopped.id).accuracy, bool(stopped.counts.pending)) == (1, True)
    finish(sums(3, 1), name="tortoise", source="race")
    page.goto("/?source=race&sort=best")
    expect(page.locator(".runs .lead > a")).to_have_text(["tortoise", "hare"])


def test_a_search_of_the_runs_matches_only_a_whole_id(page, finish):
    plain = finish(sums(1), name="plain", source="ids")
    part = plain.id[2:8]
    finish(sums(2), name=f"qwen-{part}", source="ids")
    for search, found in ((part, f"qwen-{part}"), (plain.id, "plain")):
        page.goto(f"/?source=ids&search={search}")
        expect(page.locator(".runs .lead > a")).to_have_text([found])


def test_the_weakest_of_many_subjects_is_shown(page, finish):
    run = finish([row | {"subject": f"s{n:02}"} for n, row in enumerate(sums(39, 1))])
    page.goto(f"/runs/{run.id}")
    for title in ("By subject", "Subject by level"):
        rows = page.locator("section.card", has_text=title).locator("tbody th")
        expect(rows.first).to_have_text("s39")


def test_halves_round_the_same_way(page, finish):
    for right, shown in ((51, "63.8%"), (47, "58.8%")):
        page.goto(f"/runs/{finish(sums(right, 80 - right)).id}")
        expect(page.locator(".figure")).to_have_text(shown)


def test_an_audits_rates_have_wilsons_intervals(page, finish, client):
    run = finish([row | {"problem": f"Audit {row['id']}."} for row in sums(20)])
    client.audit(run.id, size=20)
    for n, attempt in enumerate(list(client.attempts(run.id))):
        verdict = {"verdict": "correct" if n else "incorrect", "blind": True}
        assert page.request.put(f"/v1/runs/{run.id}/attempts/{attempt.id}/review", data=verdict).ok
    low, high = stats.binomtest(1, 20).proportion_ci(method="wilson")
    page.goto(f"/runs/{run.id}")
    rate = page.locator(".stats div", has_text="False accepts")
    expect(rate).to_contain_text(f"{100 * low:.1f}–{high:.1%}")
