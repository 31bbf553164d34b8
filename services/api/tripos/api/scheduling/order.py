"""What a run's seeds decide: the order of its attempts, and each repeat's sampling seed."""

import hashlib


def place(seed: int, problem_id: str) -> int:
    """Each round of repeats is sent in order of this, so that any start is a random sample.
    It depends on no other problem, so a run that is extended keeps its order."""
    return _draw(f"place:{seed}:{problem_id}", bits=62)


def sampling_seed(seed: int | None, repeat: int) -> int | None:
    """Servers take 31 bits. A run's repeats never share one, and nearby seeds do not overlap."""
    return None if seed is None else (_draw(f"sampling:{seed}", bits=31) + repeat) % 2**31


def _draw(key: str, *, bits: int) -> int:
    return int.from_bytes(hashlib.sha256(key.encode()).digest()) >> (256 - bits)
