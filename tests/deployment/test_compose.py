"""docker-compose.yml, up and running with two solvers."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.cluster import sums
from tests.support.needs import need_lean
from tests.support.scripted_model import ScriptedModel
from tests.support.servers import free_port, until
from tripos.client import Client

ROOT = Path(__file__).parents[2]
KEY = "key-of-the-scripted-model"

pytestmark = [pytest.mark.docker, pytest.mark.timeout(1200)]


def docker(*arguments):
    return subprocess.check_output(["docker", *arguments], text=True).strip()


class Project:
    def __init__(self, model, config):
        self.model, self.config, self.port = model, config, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {
            "OPENAI_BASE_URL": f"http://host.docker.internal:{model.port}/v1",
            "OPENAI_API_KEY": KEY,
            "TRIPOS_PUBLISH_PORT": str(self.port),
            "TRIPOS_CONCURRENCY": "4",
            "TRIPOS_CONFIG_DIR": str(config),
            "TRIPOS_GRADERS": "mine=/config/mine.py:check",
            "TRIPOS_LEAN_DIR": need_lean(),
        }

    def compose(self, command, *, env=None, check=True):
        # A project of its own and no .env, so that the developer's deployment is left alone.
        ours = ["docker", "compose", "-p", "tripos-test", "--env-file", os.devnull]
        ours += ["-f", "docker-compose.yml", *command.split()]
        env = self.env if env is None else env
        done = subprocess.run(ours, cwd=ROOT, env=env, text=True, capture_output=True)
        assert not (check and done.returncode), done.stdout[-3000:] + done.stderr[-3000:]
        return done

    def containers(self, service):
        return json.loads(docker("inspect", *self.compose(f"ps -q {service}").stdout.split()))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    # Docker Desktop forwards host.docker.internal to loopback; on Linux it is the bridge.
    gateway = ["network", "inspect", "bridge", "-f", "{{(index .IPAM.Config 0).Gateway}}"]
    host = docker(*gateway) if sys.platform == "linux" else "127.0.0.1"
    with ScriptedModel(host=host, delay=0.1, key=KEY) as model:
        project = Project(model, tmp_path_factory.mktemp("config"))
        project.config.chmod(0o755)
        (project.config / "mine.py").write_text("def check(submission):\n    return 0.25\n")
        (project.config / "mine.py").chmod(0o644)
        try:
            project.compose("up --build --wait --scale solver=2 --scale judge=2")
            yield project
        finally:
            print(project.compose("logs --tail 30").stdout)
            project.compose("down --volumes --timeout 20")


def run_batch(project, start):
    body = {"problems": sums(24, start), "model": "scripted"}
    accepted = httpx.post(f"{project.url}/v1/runs", json=body)
    assert accepted.status_code == 202
    return accepted.json()["id"]


def summary_at_end(project, run):
    with Client(project.url) as client:
        summary = client.wait(run)
    assert summary.status == "finished", summary.message
    assert (summary.counts.correct, summary.counts.incorrect) == (16, 8)
    return summary


def test_a_batch_is_solved_by_both_solvers_in_sibling_containers(project):
    summary = summary_at_end(project, run_batch(project, 0))
    assert {each.sandbox for each in summary.provenance} == {"docker"}
    for solver in project.containers("solver"):
        [network] = solver["NetworkSettings"]["Networks"].values()
        assert project.model.peers[network["IPAddress"]] or sys.platform != "linux"
        label = f"label=tripos.sandbox={solver['Config']['Hostname']}:1"
        assert docker("ps", "--quiet", "--filter", label)
    assert KEY not in project.compose("logs").stdout


def test_a_config_list_that_is_written_later_reaches_the_workers(project):
    (project.config / "OAI_CONFIG_LIST").write_text('[{"model": "scripted", "tags": ["later"]}]')
    with Client(project.url) as client:
        until(lambda: all("later" in worker.models for worker in client.status().workers))


def test_the_api_serves_its_pages_and_grades(project):
    for path in ("/", "/docs", "/metrics", "/v1/datasets"):
        assert httpx.get(project.url + path).status_code == 200
    with Client(project.url) as client:
        [verdict] = client.grade([{"answer": "2\\sqrt{2}", "response": "\\boxed{\\sqrt{8}}"}])
    assert verdict.verdict == "correct"


def test_the_judge_lends_its_lean_to_a_container(project):
    statement = "theorem t (n : Nat) : n < n + 1 := by"
    items = [{"formal_statement": statement, "response": proof} for proof in ("omega", "sorry")]
    with Client(project.url) as client:
        assert [verdict.score for verdict in client.grade(items)] == [1, 0]
    assert project.compose("config --profiles").stdout.split() == ["lean"]


def test_the_judge_runs_a_checker_in_a_container_and_has_the_operators_grader(project):
    checker = "import os\ncheck = lambda answer: 'OPENAI_API_KEY' not in os.environ"
    rows = [{"problem": "Give anything.", "checker": checker, "response": "\\boxed{1}"}]
    with Client(project.url) as client:
        for settings, accuracy in (({}, 1), ({"judge": "mine"}, 0.25)):
            run = client.submit({"problems": rows, "solver": "recorded", **settings}).summary
            assert client.wait(run.id).accuracy == accuracy


@pytest.mark.parametrize("service", ["api", "solver", "judge", "redis"])
def test_a_service_has_no_more_rights_than_it_needs(project, service):
    for container in project.containers(service):
        limits = container["HostConfig"]
        assert limits["ReadonlyRootfs"] and limits["PidsLimit"]
        assert limits["Memory"] or service in ("api", "redis")
        assert limits["RestartPolicy"]["Name"] == "unless-stopped"
        assert container["State"]["Health"]["Status"] == "healthy"
        assert bool(limits["PortBindings"]) == (service == "api")
        bound = {m["Destination"]: m["RW"] for m in container["Mounts"] if m["Type"] == "bind"}
        of_a_worker = {"/var/run/docker.sock": True, "/config": False, "/opt/lean": False}
        assert bound == (of_a_worker if service in ("solver", "judge") else {})
        assert (KEY in str(container["Config"]["Env"])) == (service in ("solver", "judge"))
        lines = docker("exec", container["Id"], "cat", "/proc/1/status").splitlines()
        status = {line.split(":")[0]: line.split()[1:] for line in lines}
        assert "0" not in status["Uid"]
        assert (int(status["CapPrm"][0], 16), status["NoNewPrivs"]) == (0, ["1"])


def test_with_nothing_set_only_the_api_is_published_and_on_loopback(project):
    config = json.loads(project.compose("config --format json", env=os.environ).stdout)
    [port] = [port for service in config["services"].values() for port in service.get("ports", ())]
    assert (port["host_ip"], port["published"]) == ("127.0.0.1", "8000")
    if sys.platform == "linux":
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((project.model.host, project.port), timeout=10)


def test_the_api_is_not_published_more_widely_without_a_key(project):
    env = project.env | {"TRIPOS_PUBLISH_HOST": "0.0.0.0"}
    config = json.loads(project.compose("config --format json", env=env).stdout)
    assert config["services"]["api"]["ports"][0]["host_ip"] == "0.0.0.0"
    refused = project.compose("run --rm --no-deps api", env=env, check=False)
    assert refused.returncode and "TRIPOS_API_KEY" in refused.stdout + refused.stderr


def test_taking_it_all_down_in_the_middle_of_a_run_loses_nothing(project):
    project.model.chats.clear()
    project.model.delay = 0.7
    run = run_batch(project, 100)
    until(lambda: project.model.in_flight)
    project.compose("down")
    assert project.model.chats.total() < 24
    project.model.delay = 0
    project.compose("up --wait")
    summary_at_end(project, run)
    assert project.model.chats.total() == 24
