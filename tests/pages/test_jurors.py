"""A proof's page shows each juror's mark."""

from playwright.sync_api import expect

from tests.judge.proofs import juror, recorded


def test_an_attempt_shows_every_jurors_mark(page, client, finish, scripted, monkeypatch):
    monkeypatch.setattr(scripted, "script", juror)
    run = finish(recorded("a=7 b=1 c=99"), judge_model=["a", "b", "c"])
    [attempt] = client.attempts(run.id)
    page.goto(f"/runs/{run.id}/attempts/{attempt.id}")
    expect(page.locator(".juror summary")).to_have_text(["a: 7 of 7", "b: 1 of 7", "c: no mark"])
    expect(page.get_by_text("Jurors disagree")).to_be_visible()
    page.get_by_text("b: 1 of 7").click()
    expect(page.locator(".juror").nth(1).get_by_text("It is worth 1.")).to_be_visible()
