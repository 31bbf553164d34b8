"""The function of a judging job, as a stock `rq worker --serializer json` imports it."""

from tripos.broker.redis.stock import perform
from tripos.judge.worker import open_judge


def judge(job: object) -> None:
    perform(lambda settings, broker, endpoints, _: open_judge(settings, broker, endpoints))
