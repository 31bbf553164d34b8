"""Every page leads on, and nothing is started twice or lost on the way."""

import json
import re

from playwright.sync_api import expect

from tests.judge.proofs import juror, recorded
from tests.pages.samples import sampled, sums, unanswered
from tests.statistics.test_latex import FIVE, widths
from tests.support.terminal import write_rows
from tripos.problems import load_suite
from tripos.schema import graders


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_form(page, name, file=None):
    page.goto("/new")
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    page.get_by_label("Name", exact=True).fill(name)
    if file is not None:
        page.get_by_role("radio", name=re.compile("^Your own file")).check()
        upload = {"name": "own.json", "mimeType": "text/plain", "buffer": json.dumps(file).encode()}
        page.get_by_label(re.compile("^File")).set_input_files(upload)


def start(page, client, name):
    button(page, "Start the run").click()
    expect(page.locator("h1")).to_have_text(name)
    return client.wait(name)


def download(page, name):
    page.get_by_text("More", exact=True).click()
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value


def test_a_second_enter_while_the_runs_page_loads_starts_nothing(page, client):
    open_form(page, "once")
    page.get_by_label("Solver").select_option("direct")
    # After a 204 the browser stays on the form, as it does while a page is slow to come.
    runs_page = re.compile(r":\d+/runs/\w+$")
    page.route(runs_page, lambda route: route.fulfill(status=204))
    addresses = set()
    for _ in range(2):
        with page.expect_response(runs_page) as asked:
            page.get_by_label("Name", exact=True).press("Enter")
        addresses.add(asked.value.url)
    assert len(addresses) == 1
    client.wait("once")


def test_start_works_after_a_half_typed_column_name_and_names_are_trimmed(page, client):
    open_form(page, "trimmed", file=[])
    page.get_by_label("Unusual column names").fill("answer")
    page.get_by_role("radio", name=re.compile("^demo")).check()
    page.get_by_label("Solver").select_option("direct")
    page.locator("[name=model]").fill(" scripted ")
    page.locator("[name=judge_model]").fill(" scripted \n \n")
    page.locator("[name=stop]").fill(" Q: ")
    settings = start(page, client, "trimmed").settings
    assert (settings.model, settings.judge_model) == ("scripted", "scripted")
    assert settings.stop == [" Q: "]


def test_a_new_run_takes_a_split_and_shots(page, client):
    rows = unanswered(sums(3))
    shots = [{"problem": f"What is {n} + 1?", "solution": rf"\boxed{{{n + 1}}}"} for n in (1, 2)]
    open_form(page, "shown", file={"train": rows[:2], "test": rows[2:]})
    page.get_by_label("Solver").select_option("direct")
    page.get_by_label("Split", exact=True).fill("train")
    page.get_by_label("Shots").fill("".join(json.dumps(shot) + "\n" for shot in shots))
    run = start(page, client, "shown")
    attempts = list(client.attempts(run.id, transcripts=True))
    assert sorted(attempt.problem_id for attempt in attempts) == ["p0", "p1"]
    said = [message.content for message in attempts[0].messages]
    assert {text for shot in shots for text in shot.values()} <= set(said)


def test_a_new_run_takes_the_graders_of_proofs_and_programs(page, client, model):
    model.script = juror
    open_form(page, "proved", file=recorded("a=7 b=7"))
    offered = page.locator("[name=judge] option").evaluate_all("all => all.map(o => o.value)")
    assert set(graders.BUILT_IN) - set(offered) == {"recorded"}
    page.get_by_label("Solver").select_option("recorded")
    page.locator("[name=judge]").select_option("rubric")
    page.locator("[name=judge_model]").fill("a\nb")
    run = start(page, client, "proved")
    assert (run.settings.judge_model, run.accuracy) == (["a", "b"], 1)

    model.script = lambda call: r"\boxed{4}"
    even = {"problem": "Name an even number.", "checker": "def check(a): return int(a) % 2 == 0"}
    open_form(page, "checked", file=[even])
    page.get_by_label("Solver").select_option("direct")
    page.locator("[name=judge]").select_option("checker")
    assert start(page, client, "checked").accuracy == 1


def test_back_to_a_flip_that_was_corrected_leads_on(page, finish):
    a = finish([sampled("mended", "1", 1), sampled("left", "2", 2)])
    b = finish([sampled("mended", "1", 5), sampled("left", "2", 5)])
    page.goto(f"/compare/flip?a={a.id}&b={b.id}&id=mended")
    page.locator("#b").click()
    page.get_by_text("Give your own verdict").click()
    button(page, "Correct").click()
    expect(page.get_by_role("button", name=re.compile("^Undo"))).to_be_visible()
    page.go_back()
    expect(page.locator("main")).to_contain_text("no longer differ")
    page.get_by_role("link", name="See the 1 flip left").click()
    expect(page.locator("h1")).to_have_text("left")
    assert page.goto(f"/compare/flip?a={a.id}&b={b.id}&id=absent").status == 404


def test_a_shared_link_keeps_its_fragment_through_signing_in(page, locked_server):
    page.goto(f"{locked_server}/compare?a=x#attempts")
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this server's key")
    page.get_by_label("API key").fill("sesame")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{locked_server}/compare?a=x#attempts")


def test_cancelling_keeps_why_a_run_had_paused(page, finish):
    run = finish(unanswered(sums(50)), solver="direct", token_budget=1)
    page.goto(f"/runs/{run.id}")
    button(page, "Cancel…").click()
    button(page, "Cancel the run").click()
    expect(page.locator("#state .pill")).to_have_text("Cancelled")
    expect(page.locator("#state [role=status]")).to_contain_text("The budget of 1 tokens")


def test_a_run_leads_to_its_suite_which_says_that_a_run_was_deleted(page, client):
    request = {"name": "holed", "defaults": {"solver": "direct", "tags": {"of": "holed"}}}
    request |= {"models": ["a", "b"], "benchmarks": [{"problems": unanswered(sums(2))}]}
    kept, deleted = (cell.run for cell in client.run_suite(request).cells)
    client.delete(deleted)
    page.goto(f"/runs/{kept}")
    page.get_by_role("link", name="Suite holed").click()
    expect(page.locator("#state .pill")).to_have_text("Incomplete")
    expect(page.locator("#notices")).to_contain_text("b: A run was deleted. To make it again")
    assert client.run_suite(request).status == "finished"


SUITE = """\
name: saved
defaults: {solver: direct, tolerance: 1e-5, prompt: {text: Be brief.}, template: ask.txt}
models: [a, b]
benchmarks:
  - {source: data/odd.jsonl, fields: {answer: wanted}, subjects: [Algebra], subsample: 2}
  - {source: %s}
  - {source: demo, subsample: 2}
"""


def test_a_suites_settings_download_as_a_file_that_runs(page, client, model, tmp_path):
    (tmp_path / "data").mkdir()
    rows = unanswered(sums(8))
    write_rows(tmp_path / "plain.jsonl", rows[:2])
    write_rows(tmp_path / "data/odd.jsonl", [{"wanted": r.pop("answer")} | r for r in rows])
    (tmp_path / "ask.txt").write_text("{problem}\n\n")
    (tmp_path / "suite.yaml").write_text(SUITE % (tmp_path / "plain.jsonl"))
    first = client.run_suite(load_suite(tmp_path / "suite.yaml"))
    calls = model.calls
    page.goto("/suites/saved")
    settings = download(page, "Every setting")
    settings.save_as(file := tmp_path / settings.suggested_filename)
    assert str(tmp_path) not in file.read_text()
    again = client.run_suite(load_suite(file))
    assert ([c.run for c in again.cells], model.calls) == ([c.run for c in first.cells], calls)


def test_the_latex_of_five_benchmarks_fits_the_page(page, client):
    benchmarks = [{"label": name, "problems": sums(n + 1)} for n, name in enumerate(FIVE)]
    model = {"model": "Qwen/Qwen2.5-Math-72B-Instruct", "solver": "recorded"}
    client.run_suite({"name": "wide", "models": [model], "benchmarks": benchmarks})
    page.goto("/suites/wide")
    latex = download(page, "Table, as LaTeX").path().read_text()
    assert max(widths(latex)) <= 345
