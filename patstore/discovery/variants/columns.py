"""Putting the notes of a family's variants into common columns.

Two notes belong together when the soft alignment matches both with the same notes of the other songs, which is
the consistency of ProbCons (Do and others, 2005). Songs join the columns one by one, the most typical first. Each is
then taken out and aligned again with all the others.
"""

import numba
import numpy as np
import polars as pl

from patstore.features.family.notes import describe_notes
from patstore.music.melodies import song_bounds, split_rows

_ROUNDS = 2
# What a note gains by joining any column, as a share of a sure match with every song. It keeps the columns few.
_SHARING = 0.2


def note_columns(notes: pl.DataFrame) -> np.ndarray:
    """Each note's column, from 0, rising through its song. `notes` must be in a common key."""
    alignment = describe_notes(notes)[1]
    affinity = alignment.affinity
    songs = split_rows(song_bounds(notes))
    matched = np.array([affinity[rows].sum(axis=0) for rows in songs])
    typical = np.argsort(-matched.sum(axis=1) / np.sqrt([len(rows) for rows in songs]), kind="stable")

    column = np.full(notes.height, -1)
    profile = np.zeros(
        (0, affinity.shape[1]), np.float32
    )  # A row a column: the sum of its notes' affinities.
    for turn, song in enumerate(np.tile(typical, 1 + _ROUNDS)):
        rows = songs[song]
        if column[rows[0]] >= 0:
            profile[column[rows]] -= affinity[rows]
            column[rows] = -1
        placed = column >= 0
        kept, column[placed] = np.unique(column[placed], return_inverse=True)
        profile = profile[kept]

        sharing = _SHARING * len(alignment.stretch_starts) * min(turn, len(songs) - 1)
        old, column[rows] = _merge(profile @ affinity[rows].T + np.float32(sharing))
        column[placed] = old[column[placed]]
        wider = np.zeros((column.max() + 1, affinity.shape[1]), np.float32)
        wider[old] = profile
        wider[column[rows]] += affinity[rows]
        profile = wider
    return column


@numba.njit(cache=True)
def _merge(gain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of the rows and of the columns in the alignment that gains most. Gaps are free."""
    height, width = gain.shape
    best = np.zeros((height + 1, width + 1))
    for i in range(height):
        for j in range(width):
            best[i + 1, j + 1] = max(best[i, j] + gain[i, j], best[i, j + 1], best[i + 1, j])
    down, across, place = np.zeros(height, np.int64), np.zeros(width, np.int64), 0
    i, j = height, width
    while i or j:
        is_pair = i > 0 and j > 0 and best[i, j] == best[i - 1, j - 1] + gain[i - 1, j - 1]
        is_down = is_pair or j == 0 or (i > 0 and best[i, j] == best[i - 1, j])
        place -= 1
        if is_down:
            i -= 1
            down[i] = place
        if is_pair or not is_down:
            j -= 1
            across[j] = place
    return down - place, across - place
