"""Statistics over classes of equal passages. `classes` numbers them from 0, and a weight goes with each passage."""

import numba
import numpy as np

from patstore.music.ngrams import numbered

_NEVER = 10**12
_MOST_OVER_A_NOTE = 14


def class_means(classes: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row a class, from a row a passage."""
    totals = np.bincount(classes, weights)
    return _sums(classes, values.astype(np.float32, copy=False), weights / totals[classes], len(totals))


def share_alike(classes: np.ndarray, tokens: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each passage, the share of its class that has its token."""
    finer = numbered(tokens * (classes.max(initial=0) + 1) + classes)
    return np.bincount(finer, weights)[finer] / np.bincount(classes, weights)[classes]


def recurrences(classes: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each passage: the time since the last of its class, the time to the next, and which is the earliest."""
    order = np.lexsort((times, classes))
    opens = np.diff(classes[order], prepend=-1) != 0
    apart = np.where(opens, _NEVER, np.diff(times[order], prepend=0))
    since, until = np.empty_like(apart), np.empty_like(apart)
    since[order], until[order] = apart, np.roll(apart, -1)
    return since, until, order[opens][classes]


def spread(
    classes: np.ndarray, first: np.ndarray, last: np.ndarray, best_first: np.ndarray, count: int
) -> np.ndarray:
    """The places of the first `count` classes whose notes aren't yet in too many, so that they are varied."""
    order = np.argsort(classes, kind="stable")
    starts, stops = (np.searchsorted(classes[order], best_first, side) for side in ("left", "right"))
    return _spread(first[order], last[order], starts, stops, count)


@numba.njit(cache=True)
def _sums(classes: np.ndarray, values: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, values.shape[1]), np.float32)
    for row in range(len(classes)):
        for column in range(values.shape[1]):
            sums[classes[row], column] += weights[row] * values[row, column]
    return sums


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
