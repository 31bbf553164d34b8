"""RQ's stock workers, and Redis's snapshots."""

import pytest

from tests.support.cluster import open_cluster, sums
from tests.support.servers import until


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
