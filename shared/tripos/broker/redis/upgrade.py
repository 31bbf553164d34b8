"""What the workers of version 0.1.0 left in Redis. Their records never expire by themselves."""

import rq

from tripos.broker.redis.link import Link

LEASES = "tripos:leases"


def remove_dead_workers(link: Link) -> None:
    """Their jobs are then missing, and the dispatcher sends them again."""
    now, _ = link.redis.time()
    for name in link.redis.zrangebyscore(LEASES, "-inf", now):
        key = rq.Worker.redis_worker_namespace_prefix + name.decode()
        with link.redis.pipeline() as pipeline:
            for role in ("solver", "judge"):
                pipeline.srem(f"rq:workers:tripos-{role}", key)
                for entry, _ in link.redis.zscan_iter(f"rq:wip:tripos-{role}"):
                    if entry.endswith(b":" + name):
                        pipeline.zrem(f"rq:wip:tripos-{role}", entry)
            pipeline.srem("rq:workers", key).delete(key).zrem(LEASES, name).execute()
