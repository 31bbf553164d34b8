"""A summary to test with, where no run is needed to make one."""

from tripos.schema.summary import Summary

_TABLES = ["pass_at_k", "maj_at_k", "by_subject", "by_level", "by_subject_and_level", "losses"]
_RECORDS = ["counts", "endings", "usage", "judge_usage", "settings"]
_NUMBERS = ["problems", "in_flight", "approximate", "reviewed", "to_review", "changed"]


def summary(**changes):
    empty = {
        **dict.fromkeys(["accuracy", "interval", "bounds", "finished_at", "audit", "effort"]),
        **dict.fromkeys(["id", "name", "problems_hash", "version"], "run"),
        **{name: {} for name in _TABLES + _RECORDS},
        **dict.fromkeys(_NUMBERS, 0),
    }
    made = {"status": "finished", "created_at": "2026-01-01T00:00:00Z", "provenance": []}
    return Summary.model_validate(empty | made | changes)
