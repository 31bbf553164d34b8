"""Problems that are not independent draws: copies of one problem, or its translations."""

from collections.abc import Hashable, Iterable


def name_of(value: object) -> str | None:
    """Of a cluster, from the `cluster` in a problem's metadata."""
    return None if value in (None, "") else str(value)


def join(problems: Iterable[tuple[Hashable | None, ...]]) -> list[int]:
    """For each problem, the index of its cluster's first. A problem is given by its marks, such as
    its digest and its cluster's name. Two that have one mark in common are in one cluster."""
    parents: list[int] = []
    firsts: dict[Hashable, int] = {}

    def root(at: int) -> int:
        while parents[at] != at:
            parents[at] = parents[parents[at]]
            at = parents[at]
        return at

    for at, marks in enumerate(problems):
        parents.append(at)
        for mark in enumerate(marks):
            if mark[1] is not None and (first := firsts.setdefault(mark, at)) != at:
                earlier, later = sorted((root(first), root(at)))
                parents[later] = earlier
    return list(map(root, range(len(parents))))
