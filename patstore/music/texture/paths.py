"""Occurrences as *paths*: a row each of note numbers in order of time, in which -1 stands for no note."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from patstore.music.passages import SHORTEST_GAP, Passages
from patstore.music.texture.notes import TICKS, Texture


def padded(sets: Sequence[np.ndarray], width: int = 0) -> np.ndarray:
    paths = np.full((len(sets), max(width, *map(len, sets), 1)), -1, np.int32)
    for path, notes in zip(paths, sets, strict=True):
        path[: len(notes)] = notes
    return paths


def runs(notes: np.ndarray, first: np.ndarray, last: np.ndarray, width: int) -> np.ndarray:
    """The paths of these ranges of `notes`."""
    rows = first[:, None] + np.arange(width)
    return np.where(rows <= last[:, None], notes[rows.clip(max=len(notes) - 1)], -1).astype(np.int32)


def path_ends(paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last note of each."""
    return paths[np.arange(len(paths)), (paths >= 0).argmax(axis=1)], paths.max(axis=1)


def path_means(paths: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean over each of a value that every note has."""
    return (values[paths] * (paths >= 0)).sum(axis=1) / (paths >= 0).sum(axis=1)


def incidence(paths: np.ndarray, note_count: int, groups: np.ndarray | None = None) -> csr_array:
    """A row a path, or a group of paths, with a 1 for each of its notes."""
    rows, places = np.nonzero(paths >= 0)
    count = len(paths) if groups is None else groups.max(initial=-1) + 1
    cells = (rows if groups is None else groups[rows], paths[rows, places])
    matrix = csr_array((np.ones(len(rows), np.float32), cells), shape=(count, note_count))
    matrix.data[:] = 1
    return matrix


def as_passages(texture: Texture, paths: np.ndarray) -> Passages:
    sizes, notes = (paths >= 0).sum(axis=1), paths[paths >= 0]
    gap = (np.abs(np.diff(texture.onset[notes], append=0)) / TICKS).clip(SHORTEST_GAP)
    return Passages(texture.pitch[notes], gap, np.cumsum(sizes) - sizes, np.cumsum(sizes) - 1)
