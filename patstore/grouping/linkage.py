"""Average-linkage clustering on a sparse graph of similarities."""

import heapq
from collections.abc import Callable

import numpy as np

# A song is aligned with a few dozen others at most, so no more links than this are expected of it.
_EXPECTED_LINKS = 20


def link(
    items: int, pairs: np.ndarray, similarity: np.ndarray, needed: Callable[[int, int], float]
) -> np.ndarray:
    """Merge items while two groups' mean similarity exceeds what groups of their sizes need.

    `pairs` has rows of two items, each pair once. One that is expected but not listed counts as 0. Returns
    a label for each item.
    """
    size = [1] * items
    links: list[dict[int, tuple[float, int]]] = [{} for _ in size]
    for (one, other), value in zip(pairs.tolist(), similarity.tolist(), strict=True):
        links[one][other] = links[other][one] = (value, 1)

    def shortfall(one: int, other: int) -> float:
        total, count = links[one][other]
        small, large = sorted((size[one], size[other]))
        return needed(small, large) - total / max(count, small * min(large, _EXPECTED_LINKS))

    queue = [
        (shortfall(one, other), one, other) for one, row in enumerate(links) for other in row if one < other
    ]
    queue = [entry for entry in queue if entry[0] < 0]
    heapq.heapify(queue)
    parent = list(range(len(size)))
    while queue:
        _, one, other = heapq.heappop(queue)
        if parent[one] != one or parent[other] != other:
            continue
        merged, joined, rest = len(size), *sorted((links[one], links[other]), key=len, reverse=True)
        for third, (total, count) in rest.items():
            before = joined.get(third, (0.0, 0))
            joined[third] = (before[0] + total, before[1] + count)
        del joined[one], joined[other]
        parent[one] = parent[other] = merged
        links[one], links[other] = {}, {}
        parent.append(merged)
        size.append(size[one] + size[other])
        links.append(joined)
        for third, summed in joined.items():
            links[third].pop(one, None)
            links[third].pop(other, None)
            links[third][merged] = summed
            if (missing := shortfall(merged, third)) < 0:
                heapq.heappush(queue, (missing, third, merged))
    for item in reversed(range(len(parent))):
        parent[item] = parent[parent[item]]
    return np.unique(parent[:items], return_inverse=True)[1]
