"""Edit distances between passages, on their diatonic intervals and rhythm, and the cohesion of a motif."""

from collections import Counter
from typing import NamedTuple

import numba
import numpy as np

from patstore.music.melodies import diatonic_steps
from patstore.music.passages import Passages

_MOST_CENTRES = 200  # Of a motif with more different occurrences, the commonest are tried as its centre.


class EditCosts(NamedTuple):
    """Adding or dropping an interval costs 1. The first five are for putting one interval in another's place."""

    near: float  # In the same direction, and one step wider or narrower.
    far: float  # In the same direction.
    mirrored: float
    repeated: float  # One of the two is a repeated note.
    contrary: float
    repetition: float = 1.0  # Adding or dropping a repeated note.
    rhythm: float = 0.0  # The most that another note value adds...
    tempo_free: float = 0.0  # ...and another share of its passage's time...
    per_doubling: float = 1.0  # ...of which a doubling costs this part.


_COHESION = EditCosts(0.5, 1.0, 1.0, 1.0, 1.0)


def edit_distances(passages: Passages, costs: EditCosts) -> np.ndarray:
    """Between each two passages, as a share of the longer one's intervals."""
    sizes = passages.last - passages.first
    bounds = np.append(0, np.cumsum(sizes))
    rows = np.repeat(passages.first - bounds[:-1], sizes) + np.arange(bounds[-1])
    steps = diatonic_steps(passages.pitch[rows + 1] - passages.pitch[rows])
    return _distances(steps, np.log2(passages.gap[rows]), bounds, len(sizes), costs)


def cohesion(passages: Passages) -> float:
    """Whether occurrences are one melody: 1 less the mean edit distance from the most central to the others."""
    return 1 - float(from_centre(passages).sum()) / max(len(passages) - 1, 1)


def from_centre(passages: Passages) -> np.ndarray:
    """Each one's edit distance from the most central.

    Each is written as diatonic intervals, without repeated notes. Nothing in it is learned.
    """
    ends = zip(passages.first.tolist(), passages.last.tolist(), strict=True)
    intervals = (passages.pitch[first + 1 : last + 1] - passages.pitch[first:last] for first, last in ends)
    own = [diatonic_steps(each[each != 0]).tobytes() for each in intervals]
    if len(counts := Counter(own)) < 2:
        return np.zeros(len(own))
    shapes = sorted(counts, key=lambda shape: (-counts[shape], shape))
    steps = np.frombuffer(b"".join(shapes), np.int64).copy()
    bounds = np.cumsum([0, *(len(shape) // 8 for shape in shapes)])
    distances = _distances(steps, np.zeros(len(steps)), bounds, min(len(shapes), _MOST_CENTRES), _COHESION)
    central = dict(
        zip(shapes, distances[(distances @ [counts[shape] for shape in shapes]).argmin()], strict=True)
    )
    return np.array([central[shape] for shape in own])


@numba.njit(cache=True)
def _distances(
    steps: np.ndarray, times: np.ndarray, bounds: np.ndarray, count: int, costs: EditCosts
) -> np.ndarray:
    """From each of the first `count` sequences to every one."""
    distances, row, means = (
        np.zeros((count, len(bounds) - 1)),
        np.zeros(len(steps) + 1),
        np.zeros(len(bounds)),
    )
    for one in range(len(bounds) - 1):
        for at in range(bounds[one], bounds[one + 1]):
            means[one] += times[at] / (bounds[one + 1] - bounds[one])
    for one in range(count):
        for other in range(one + 1, len(bounds) - 1):
            start, size, slower = bounds[other], bounds[other + 1] - bounds[other], means[one] - means[other]
            row[0] = 0.0
            for j in range(size):
                row[j + 1] = row[j] + (1.0 if steps[start + j] else costs.repetition)
            for i in range(bounds[one], bounds[one + 1]):
                own, diagonal = steps[i], row[0]
                dropped = 1.0 if own else costs.repetition
                row[0] += dropped
                for j in range(size):
                    step, longer = steps[start + j], times[i] - times[start + j]
                    cost = diagonal + costs.rhythm * min(abs(longer) * costs.per_doubling, 1.0)
                    cost += costs.tempo_free * min(abs(longer - slower) * costs.per_doubling, 1.0)
                    if own * step > 0:
                        cost += 0.0 if own == step else costs.near if abs(own - step) == 1 else costs.far
                    elif own != step:
                        cost += (
                            costs.mirrored
                            if own == -step
                            else costs.contrary
                            if own * step
                            else costs.repeated
                        )
                    diagonal = row[j + 1]
                    row[j + 1] = min(cost, diagonal + dropped, row[j] + (1.0 if step else costs.repetition))
            distances[one, other] = row[size] / max(size, bounds[one + 1] - bounds[one], 1)
            if other < count:
                distances[other, one] = distances[one, other]
    return distances
