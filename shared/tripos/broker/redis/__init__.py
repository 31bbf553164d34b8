"""The broker of a deployment, on RQ.

RQ's queues hold the jobs, its workers take them, and their heartbeats say who is alive. Beside
them, one stream carries results to the API.
"""
