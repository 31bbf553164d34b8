"""Attempts whose calls wait for a provider's batch API.

Such an attempt stays `solving` or `judging`, and has no job. Its `requests` are gathered into a
batch (`forming`), which is stored before a worker is asked to submit it. The `batcher` then takes
each batch through its `states`, until its attempts have their results and wait for a worker again.
"""
