"""RQ's stock workers, Redis's snapshots, and what an earlier version left in Redis."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from tests.api.deployment import solved
from tests.support.cluster import open_cluster, sums
from tests.support.servers import until
from tripos.schema.jobs import Result, Ticket


@pytest.mark.parametrize("queues", [["tripos-solve-scripted", "tripos-rules"], []], ids=str)
def test_stock_workers_alone_finish_a_run(tmp_path, queues):
    with open_cluster(tmp_path) as cluster:
        cluster.deploy(solvers=0, judges=0)
        run = cluster.submit(sums(2 if queues else 1), solver="two-agents" if queues else "direct")
        until(lambda: cluster.client.status().queues["solver"])
        cluster.add_stock_worker(*queues)
        summary = cluster.client.wait(run)
        assert summary.counts.correct == summary.counts.total
        assert summary.usage.calls == cluster.model.calls == (6 if queues else 1)


def test_an_old_snapshot_gets_no_stored_attempt_solved_again(tmp_path):
    with open_cluster(tmp_path, snapshots=True, lease_seconds=2, concurrency=4) as cluster:
        model = cluster.model
        model.delay = 0.2
        cluster.deploy()
        run = cluster.submit(sums(24), solver="direct")
        with cluster.redis.client() as redis:
            until(lambda: model.in_flight == 4 and cluster.client.status().queues["solver"])
            redis.save()
        cluster.client.wait(run)
        cluster.redis.kill()
        cluster.redis.start()
        cluster.await_ready(*cluster.services)
        assert cluster.client.wait(cluster.submit(sums(3, 50), solver="direct")).counts.correct == 2
        assert model.calls == 24 + 3
        assert cluster.client.summary(run).usage.calls == 24


def test_work_that_the_first_release_left_in_redis_is_neither_lost_nor_done_twice(tmp_path):
    """It left a job queued, one with a worker that has died, and the result of a third."""
    with open_cluster(tmp_path, lease_seconds=2) as cluster, cluster.redis.client() as redis:
        cluster.deploy(solvers=0, judges=0)
        run = cluster.submit(sums(3), solver="direct")
        [api] = cluster.of("api")
        api.kill()
        with closing(sqlite3.connect(tmp_path / "home/tripos.db")) as db, db:
            db.execute("UPDATE attempts SET stage = 'solving', job = 'old' || position")
            ids = dict(db.execute("SELECT position, id FROM attempts"))
        tickets = [Ticket(job=f"old{at}", run=run, attempts=[ids[at]]) for at in range(3)]
        redis.flushall()
        for ticket, status, worker in zip(tickets, ("queued", "started"), ("", "w"), strict=False):
            data = zlib.compress(json.dumps(["tripos.solver", None, [{}], {}]).encode())
            fields = {"status": status, "worker_name": worker, "origin": "tripos-solver"}
            fields |= {"data": data, "description": ticket.model_dump_json()}
            redis.hset(f"rq:job:{ticket.job}", mapping=fields)
        redis.sadd("rq:queues", "rq:queue:tripos-solver")
        redis.rpush("rq:queue:tripos-solver", "old0")
        redis.zadd("rq:wip:tripos-solver", {"old1:w": "+inf"})
        redis.zadd("tripos:leases", {"w": 1})
        redis.hset("rq:worker:w", mapping={"lease": 30, "queues": "tripos-solver", "state": "busy"})
        redis.sadd("rq:workers", "rq:worker:w")
        paid = Result(ticket=tickets[2], outcome=solved(10))
        redis.xadd(
            "tripos:results", {"result": paid.model_dump_json(exclude={"outcome": {"blobs"}})}
        )

        api.start()
        cluster.await_ready(api, cluster.add_worker("solver"), cluster.add_worker("judge"))
        assert (cluster.client.wait(run).counts.correct, cluster.model.calls) == (3, 2)
        assert not redis.keys("*old?") + redis.keys("*:w") + redis.keys("rq:wip:tripos-solver")
