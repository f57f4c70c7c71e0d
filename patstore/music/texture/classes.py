"""Statistics over classes of equal passages. `classes` numbers them from 0, and a weight goes with each passage.

These are compiled, because a short tune asks for hundreds of them.
"""

import numba
import numpy as np

_NEVER = 10**12
_SCATTER = np.uint64(0x9E3779B97F4A7C15)
_MOST_OVER_A_NOTE = 14


def classes_of(keys: np.ndarray) -> np.ndarray:
    """Equal 64-bit keys share a number. They are numbered as they are first met."""
    return _classes_of(keys.view(np.uint64))


def class_means(classes: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row a class, from a row a passage."""
    return _means(classes, np.ascontiguousarray(values, np.float32), weights, np.bincount(classes, weights))


def share_alike(classes: np.ndarray, tokens: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each passage, the share of its class that has its token."""
    finer = classes_of(tokens * len(classes) + classes)
    return np.bincount(finer, weights)[finer] / np.bincount(classes, weights)[classes]


def recurrences(classes: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each passage: the time since the last of its class, the time to the next, and which is the earliest."""
    found = np.empty((4, len(classes)), np.int64)
    _recurrences(classes, times, times.argsort(kind="stable"), found)
    return found[0], found[1], found[2]


def spread(
    classes: np.ndarray, first: np.ndarray, last: np.ndarray, best_first: np.ndarray, count: int
) -> np.ndarray:
    """The places of the first `count` classes whose notes aren't yet in too many, so that they are varied."""
    order = np.argsort(classes, kind="stable")
    starts, stops = (np.searchsorted(classes[order], best_first, side) for side in ("left", "right"))
    return _spread(first[order], last[order], starts, stops, count)


@numba.njit(cache=True)
def _classes_of(keys: np.ndarray) -> np.ndarray:
    """By a hash table, at most half full, of the rows that first had each key."""
    bits = 1
    while 1 << bits < 2 * len(keys):
        bits += 1
    table, classes, count = np.zeros(1 << bits, np.int64), np.zeros(len(keys), np.int64), 0
    for row in range(len(keys)):
        slot = np.int64(keys[row] * _SCATTER >> np.uint64(64 - bits))
        while table[slot] and keys[table[slot] - 1] != keys[row]:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot]:
            classes[row] = classes[table[slot] - 1]
        else:
            table[slot], classes[row], count = row + 1, count, count + 1
    return classes


@numba.njit(cache=True)
def _means(classes: np.ndarray, values: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
    means = np.zeros((len(totals), values.shape[1]), np.float32)
    for row in range(len(classes)):
        share = weights[row] / totals[classes[row]]
        for column in range(values.shape[1]):
            means[classes[row], column] += share * values[row, column]
    return means


@numba.njit(cache=True)
def _recurrences(classes: np.ndarray, times: np.ndarray, order: np.ndarray, found: np.ndarray) -> None:
    since, until, earliest, latest = found[0], found[1], found[2], found[3]
    for own in classes:
        latest[own] = -1
    for row in order:
        before, latest[classes[row]] = latest[classes[row]], row
        since[row], until[row], earliest[row] = _NEVER, _NEVER, row
        if before >= 0:
            since[row] = until[before] = times[row] - times[before]
            earliest[row] = earliest[before]


@numba.njit(cache=True)
def _spread(
    first: np.ndarray, last: np.ndarray, starts: np.ndarray, stops: np.ndarray, count: int
) -> np.ndarray:
    """Class i has the runs from starts[i] to stops[i]."""
    uses, kept = np.zeros(last.max() + 1), np.zeros(len(starts), np.bool_)
    for figure in range(len(starts)):
        used = 0.0
        for run in range(starts[figure], stops[figure]):
            used += uses[first[run] : last[run] + 1].mean()
        if used <= _MOST_OVER_A_NOTE * (stops[figure] - starts[figure]):
            for run in range(starts[figure], stops[figure]):
                uses[first[run] : last[run] + 1] += 1
            kept[figure], count = True, count - 1
            if not count:
                break
    return np.flatnonzero(kept)
