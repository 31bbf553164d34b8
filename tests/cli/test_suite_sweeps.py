"""One name, and one checkpoint after another behind it."""

from pathlib import Path

import pytest

from tests.support.cluster import open_cluster
from tests.support.scripted_model import ScriptedModel, adds_up, error, says
from tests.support.terminal import sums, write_rows
from tripos.client import ApiError


def listing(root):
    return [{"id": "policy", "root": root}]


def answering_as(name):
    return lambda call: says_as(name(call) if callable(name) else name, adds_up(call))


def says_as(name, text):
    reply = says(text)
    reply.body["model"] = name
    return reply


@pytest.fixture
def run(tripos):
    write_rows("sums.jsonl", sums(6))

    def run(server, *flags):
        usual = ["-m", "policy", "--solver", "direct", "--base-url", server.url, "--json"]
        return tripos("run", "sums.jsonl", *usual, *flags)

    return run


def test_another_checkpoint_is_refused_until_it_is_tagged(run, tripos):
    with (
        ScriptedModel(listing=listing("/ckpt/100")) as first,
        ScriptedModel(listing=listing("/ckpt/200")) as second,
    ):
        done = run(first).json
        assert done["provenance"][0]["served"]["listed"].startswith("weights-")
        for more in ([], ["-r", 2]):
            refused = run(second, *more)
            assert (refused.status, refused.out, second.calls) == (2, "", 0)
            assert all(text in refused.err for text in ("now serves", "--tag step", "served=any"))
        assert run(second, "--tag", "step=200").json["id"] != done["id"]

        second.listing = listing("/ckpt/100")
        moved = run(second, "-r", 2)
        assert (moved.status, moved.json["id"], "Warning" in moved.err) == (0, done["id"], False)
    stored = b"".join(file.read_bytes() for file in Path("Results").rglob("*") if file.is_file())
    assert b"127.0.0.1" not in stored and b"/ckpt/" not in stored


def test_resuming_on_another_checkpoint_calls_nothing(run, tripos):
    with ScriptedModel(listing=listing("/ckpt/100")) as server:
        assert run(server, "--token-budget", 100, "--concurrency", 1).json["status"] == "paused"
        server.listing, paid = listing("/ckpt/200"), server.calls
        resumed = tripos("resume", "sums", "--base-url", server.url, "--token-budget", 10**6)
        assert (resumed.status, "--tag" in resumed.err, server.calls) == (1, True, paid)


@pytest.mark.parametrize("says", [None, listing("policy"), [{"id": "policy", "meta": {"size": 9}}]])
def test_a_new_address_that_says_nothing_is_refused_until_the_run_is_resumed(run, tripos, says):
    script = answering_as("policy")
    with (
        ScriptedModel(script, listing=says) as first,
        ScriptedModel(script, listing=says) as second,
    ):
        run(first)
        assert "Warning" not in run(first).err
        again = run(second)
        assert (again.status, again.out, second.calls) == (2, "", 0)
        assert all(t in again.err for t in ("address of policy", "--tag", "`tripos resume sums`"))
        if says is None:
            assert tripos("resume", "sums", "--base-url", second.url).status == 0
            assert (run(second, "-r", 2).status, second.calls) == (0, 6)


@pytest.mark.parametrize("at", [1, 2])
def test_no_reply_is_kept_from_a_server_that_came_back_with_the_next_checkpoint(run, at):
    def script(call):
        if call.number == at:
            server.listing = listing("/ckpt/200")
            return error(503)
        return "\\boxed{-1}" if call.number < at else adds_up(call)

    with ScriptedModel(script, listing=listing("/ckpt/100")) as server:
        paused = run(server, "--concurrency", 1)
    counts = paused.json["counts"]
    assert (paused.status, counts["correct"], counts["pending"]) == (1, 0, 7 - at)
    assert "One run cannot mix two models" in paused.err
    assert paused.json["usage"]["calls"] == server.calls - 1


def test_nothing_that_is_stored_or_exported_names_the_server_or_a_folder(run, tripos):
    def script(call):
        gone = error(400, f"{call.headers['host']} cannot serve {call.path} from /ckpt/100")
        answers = call.number == 1 or call.problem == "Say OK."
        return says_as("/ckpt/100", adds_up(call)) if answers else gone

    with ScriptedModel(script, listing=listing("/ckpt/100")) as server:
        url = server.url.replace("/v1", "/tok3n/v1")
        usual = ["-m", "policy", "--solver", "direct", "--base-url", url, "--concurrency", 1]
        ran = tripos("run", Path("sums.jsonl").absolute(), *usual, "--json")
    assert (ran.json["status"], bool(ran.json["counts"]["failed"])) == ("paused", True)
    stored = b"".join(file.read_bytes() for file in Path("Results").rglob("*") if file.is_file())
    shared = stored.decode("latin-1") + ran.out + tripos("export", "sums").out
    assert not [s for s in ("127.0.0.1", "tok3n", "/ckpt", str(Path.cwd())) if s in shared]


def test_a_model_that_changes_under_a_run_pauses_it_unless_any_may_answer(run):
    with ScriptedModel(answering_as(lambda call: "a" if call.number <= 2 else "b")) as server:
        paused = run(server, "--concurrency", 1)
        assert (paused.status, paused.json["counts"]["correct"]) == (1, 2)
        assert "now serves b, but this run was made with a" in paused.err
        server.script = answering_as("a")
        assert run(server).json["counts"]["correct"] == 6
        server.script = answering_as(lambda call: str(call.number))
        assert run(server, "--tag", "served=any").json["counts"]["correct"] == 6


@pytest.fixture
def server():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def suite(tripos, server):
    write_rows("a.jsonl", sums(2))
    write_rows("b.jsonl", sums(5)[2:])

    def suite(steps, *sources):
        models = ", ".join(f"{{model: policy, tags: {{step: {step}}}}}" for step in steps)
        text = (
            f"defaults: {{solver: direct}}\nmodels: [{models}]\nbenchmarks: [{', '.join(sources)}]"
        )
        Path("s.yaml").write_text(text)
        return tripos("suite", "s.yaml", "--base-url", server.url, "--json")

    return suite


def test_a_server_that_cannot_tell_rows_apart_answers_only_for_the_newest(suite, server, tripos):
    def filled(ran):
        return [[bool(c["accuracy"]) for c in row["cells"].values()] for row in ran.json["rows"]]

    suite([100], "a.jsonl")
    for _ in range(2):
        wider = suite([200, 100, 50], "a.jsonl", "b.jsonl")
        assert (wider.status, server.calls) == (1, 7)
        assert filled(wider) == [[True, True], [True, False], [False, False]]
        assert "unfinished cells of policy step=100 wait" in wider.json["cells"][3]["message"]
    assert filled(suite([100], "a.jsonl", "b.jsonl")) == [[True, True]]


def test_a_suite_gains_a_row_for_each_checkpoint_and_never_mixes_them(suite, server):
    server.listing = listing("/ckpt/100")
    suite([100], "a.jsonl")
    server.listing = listing("/ckpt/200")
    forgotten = suite([100], "a.jsonl")
    assert (forgotten.status, "models[0]: The server" in forgotten.err) == (2, True)
    swept = suite([100, 200], "a.jsonl")
    assert (swept.status, swept.json["warnings"], server.calls) == (0, [], 4)
    assert [p["x"] for p in swept.json["curves"][0]["series"][0]["points"]] == [100, 200]

    wider = suite([100, 200], "a.jsonl", "b.jsonl")
    assert (wider.status, server.calls) == (1, 7)
    assert [row["cells"]["b"]["accuracy"] for row in wider.json["rows"]] == [None, 1]
    assert "no longer serves the model of policy step=100" in wider.err

    unloaded = suite([200, 300], "a.jsonl")
    assert "the server says both were weights-" in unloaded.err


def test_through_redis_too_a_finished_run_is_not_passed_off_as_another_models(tmp_path):
    with open_cluster(tmp_path) as cluster:
        cluster.model.listing = listing("/ckpt/100")
        cluster.deploy()
        request = {"problems": sums(2), "model": "policy", "solver": "direct", "name": "r"}
        client = cluster.client
        assert client.wait(client.submit(request).summary.id).accuracy == 1
        assert client.submit(request).summary.warnings == []
        cluster.model.listing = listing("/ckpt/200")
        with pytest.raises(ApiError, match="--tag"):
            client.submit(request)
