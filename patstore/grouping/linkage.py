"""Average-linkage clustering on a sparse graph of similarities."""

import heapq
from collections.abc import Callable

import numpy as np

# A song is aligned with a few dozen others at most, so no more links than this are expected of it.
_EXPECTED_LINKS = 20


def link(
    items: int,
    pairs: np.ndarray,
    similarity: np.ndarray,
    needed: Callable[[float], float],
    copy_similarity: float = np.inf,
) -> np.ndarray:
    """Merge groups while their mean similarity exceeds what is `needed`, and return a label for each item.

    `pairs` has rows of two items, each pair once. One that is expected but not listed counts as 0. `needed`
    is told how many independent pairs the mean rests on. Items count as less independent the nearer they
    come to `copy_similarity`, so ten copies of a tune are no better evidence than one.
    """
    size = [1] * items
    correlation = [1.0] * items  # Summed over a group's ordered pairs, each item with itself included.
    links: list[dict[int, tuple[float, int]]] = [{} for _ in size]
    for (one, other), value in zip(pairs.tolist(), similarity.tolist(), strict=True):
        links[one][other] = links[other][one] = (value, 1)

    def mean(one: int, other: int) -> float:
        total, count = links[one][other]
        small, large = sorted((size[one], size[other]))
        return total / max(count, small * min(large, _EXPECTED_LINKS))

    def offer(one: int, other: int) -> None:
        independent = (size[one] * size[other]) ** 2 / (correlation[one] * correlation[other])
        if (shortfall := needed(independent) - mean(one, other)) < 0:
            heapq.heappush(queue, (shortfall, one, other))

    queue: list[tuple[float, int, int]] = []
    for one, other in pairs[similarity > needed(1)].tolist():
        offer(one, other)
    parent = list(range(items))
    while queue:
        _, one, other = heapq.heappop(queue)
        if parent[one] != one or parent[other] != other:
            continue
        merged = parent[one] = parent[other] = len(parent)
        across = 2 * size[one] * size[other] * min(mean(one, other) / copy_similarity, 1) ** 4
        parent.append(merged)
        size.append(size[one] + size[other])
        correlation.append(correlation[one] + correlation[other] + across)
        links.append({})
        for part in (one, other):
            for third, (total, count) in links[part].items():
                if third not in (one, other):
                    del links[third][part]
                    before = links[merged].get(third, (0.0, 0))
                    links[merged][third] = links[third][merged] = (before[0] + total, before[1] + count)
            links[part] = {}
        for third in links[merged]:
            offer(third, merged)
    for item in reversed(range(len(parent))):
        parent[item] = parent[parent[item]]
    return np.unique(parent[:items], return_inverse=True)[1]
