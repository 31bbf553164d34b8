"""The broker of a deployment, on RQ.

RQ's queues hold the jobs, its workers take them, and its registries and heartbeats say which are
alive. Beside them, one stream carries results to the API, and each worker process has a record of
what it offers.
"""
