"""Occurrences as *paths*: a row each of note numbers in order of time, in which -1 stands for no note."""

from collections.abc import Sequence

import numba
import numpy as np
from scipy.sparse import csr_array

from patstore.music.melodies import diatonic_steps
from patstore.music.ngrams import NgramHash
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


def form_of(texture: Texture, notes: np.ndarray) -> bytes:
    """Their steps and rhythm."""
    return diatonic_steps(np.diff(texture.pitch[notes])).tobytes() + np.diff(texture.onset[notes]).tobytes()


def sounds_of(texture: Texture, paths: np.ndarray) -> np.ndarray:
    """With each note's `sound` in its place, so that a path equals its doubling."""
    return np.where(paths < 0, -1, texture.sound[paths]).astype(np.int32)


def incidence(paths: np.ndarray, note_count: int, groups: np.ndarray) -> csr_array:
    """A row a group of paths, with a 1 for each of its notes."""
    rows, places = np.nonzero(paths >= 0)
    cells = groups[rows], paths[rows, places]
    matrix = csr_array((np.ones(len(rows), np.float32), cells), shape=(groups.max() + 1, note_count))
    matrix.data[:] = 1
    return matrix


def shared_notes(paths: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For every two that overlap: their places among `paths` and among `others`, and how many notes they share."""
    other, place = np.nonzero(others >= 0)
    notes = others[other, place]
    order = notes.argsort(kind="stable")
    starts = np.searchsorted(notes[order], np.arange(paths.max() + 2))
    pairs = _shared(paths, other[order], starts, len(others))
    return pairs[:, 0], pairs[:, 1], pairs[:, 2]


def as_passages(texture: Texture, paths: np.ndarray) -> Passages:
    sizes, notes = (paths >= 0).sum(axis=1), paths[paths >= 0]
    gap = (np.abs(np.diff(texture.onset[notes], append=0)) / TICKS).clip(SHORTEST_GAP)
    return Passages(texture.pitch[notes], gap, np.cumsum(sizes) - sizes, np.cumsum(sizes) - 1)


def distinct_melodies(texture: Texture, paths: np.ndarray) -> tuple[Passages, np.ndarray]:
    """The paths' intervals and rhythms, each once, and which of them each path has."""
    passages = as_passages(texture, paths)
    moves = np.rint(passages.gap * TICKS).astype(np.int64) * 256 + np.diff(passages.pitch, append=0)
    melody = NgramHash(moves, moves[:0]).classes(passages.first, passages.last - 1)
    return passages[np.unique(melody, return_index=True)[1]], melody


@numba.njit(cache=True)
def _shared(paths: np.ndarray, holders: np.ndarray, starts: np.ndarray, count: int) -> np.ndarray:
    """Note n is in the paths holders[starts[n] : starts[n + 1]]."""
    pairs, found, latest = np.empty((256, 3), np.int64), 0, np.full(count, -1)
    for path in range(len(paths)):
        first = found
        for note in paths[path]:
            for held in range(starts[note], starts[note + 1]) if note >= 0 else range(0, 0):
                other = holders[held]
                if latest[other] < first:
                    if found == len(pairs):
                        pairs = np.concatenate((pairs, pairs))
                    latest[other], pairs[found, 0], pairs[found, 1], pairs[found, 2] = found, path, other, 0
                    found += 1
                pairs[latest[other], 2] += 1
    return pairs[:found]
