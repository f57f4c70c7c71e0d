"""What follows from the notes' *roles*: the log-odds that each is in a motif, begins one, and ends one."""

import numba
import numpy as np
from scipy.special import expit

from patstore.mining.figures import Windows
from patstore.music.texture.classes import class_means

INSIDE, BEGINS, ENDS = range(3)
_OF_A_WINDOW = 12
FIGURE_ROLES = 3 * _OF_A_WINDOW  # The width of `figure_roles`.


def figure_roles(windows: Windows, roles: np.ndarray) -> np.ndarray:
    """A row a candidate: its notes' roles, and their means over its figure and over its contour."""
    values, chosen = _window_roles(roles, expit(roles), windows.first, windows.last), windows.candidates
    means = [
        class_means(each, values, windows.weight)[each[chosen]] for each in (windows.figure, windows.contour)
    ]
    return np.hstack([*means, values[chosen]])


@numba.njit(cache=True)
def _window_roles(roles: np.ndarray, chances: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    values = np.empty((len(first), _OF_A_WINDOW), np.float32)
    for window in range(len(first)):
        start, end, row = first[window], last[window], values[window]
        total, least, begins, ends, most_begins, most_ends = 0.0, 9.0, 0.0, 0.0, -9.0, -9.0
        for note in range(start, end + 1):
            total, least = total + roles[note, INSIDE], min(least, roles[note, INSIDE])
        for note in range(start, end):
            begins, most_begins = (
                begins + chances[note + 1, BEGINS],
                max(most_begins, roles[note + 1, BEGINS]),
            )
            ends, most_ends = ends + chances[note, ENDS], max(most_ends, roles[note, ENDS])
        after = (end + 1) % len(roles)
        row[0], row[1], row[2], row[3] = (
            roles[start, BEGINS],
            roles[end, ENDS],
            total / (end - start + 1),
            least,
        )
        row[4], row[5], row[6], row[7] = most_begins, most_ends, begins**0.5, ends**0.5
        row[8], row[9] = roles[start - 1, INSIDE], roles[after, INSIDE]
        row[10], row[11] = roles[start - 1, ENDS], roles[after, BEGINS]
    return values
