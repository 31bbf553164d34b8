"""Calls that go through a provider's batch API.

A call that has no result yet ends its job as `Deferred`. The API gathers such calls into batches,
and has workers submit, poll and collect them (`operations`). Each result is stored as a step of its
attempt, whose job then runs again from the start and finds it (`ledger`, `policy`).
"""
