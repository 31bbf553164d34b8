"""The built-in strategies. Each has a `solve` that takes the public `Chat`, a folder of prompts,
and a line in `schema/solvers.py`."""
