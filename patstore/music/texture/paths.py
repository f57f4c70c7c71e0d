"""Occurrences as *paths*: a row each of note numbers in order of time, in which -1 stands for no note."""

from collections.abc import Sequence

import numba
import numpy as np

from patstore.music.melodies import diatonic_steps
from patstore.music.ngrams import NgramHash
from patstore.music.passages import SHORTEST_GAP, Passages
from patstore.music.texture.classes import classes_of
from patstore.music.texture.notes import TICKS, Texture

_NOTES_AT_ONCE = 4096


def padded(sets: Sequence[np.ndarray], width: int = 0) -> np.ndarray:
    paths = np.full((len(sets), max(width, *map(len, sets), 1)), -1, np.int32)
    for path, notes in zip(paths, sets, strict=True):
        path[: len(notes)] = notes
    return paths


def runs(notes: np.ndarray, first: np.ndarray, last: np.ndarray, width: int) -> np.ndarray:
    """The paths of these ranges of `notes`."""
    rows = first[:, None] + np.arange(width)
    return np.where(rows <= last[:, None], notes[rows.clip(max=len(notes) - 1)], -1).astype(np.int32)


@numba.njit(cache=True)
def path_ends(paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last note of each."""
    first, last = np.empty(len(paths), np.int64), np.empty(len(paths), np.int64)
    for path in range(len(paths)):
        first[path] = last[path] = -1
        for note in paths[path]:
            first[path], last[path] = note if first[path] < 0 else first[path], max(note, last[path])
    return first, last


def path_means(paths: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean over each of a value that every note has."""
    is_note = paths >= 0
    return np.add.reduce(values[paths] * is_note, 1) / np.add.reduce(is_note, 1)


def form_of(texture: Texture, notes: np.ndarray) -> bytes:
    """Their steps and rhythm."""
    pitch, onset = texture.pitch[notes], texture.onset[notes]
    return diatonic_steps(pitch[1:] - pitch[:-1]).tobytes() + (onset[1:] - onset[:-1]).tobytes()


def sounds_of(texture: Texture, paths: np.ndarray) -> np.ndarray:
    """With each note's `sound` in its place, so that a path equals its doubling."""
    return np.where(paths < 0, -1, texture.sound[paths]).astype(np.int32)


def shared_by_groups(paths: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For every two groups of paths, how many notes both have."""
    rows, places = np.nonzero(paths >= 0)
    notes, count = paths[rows, places], groups.max() + 1
    shared = np.zeros((count, count), np.float32)
    for start in range(0, notes.max() + 1, _NOTES_AT_ONCE):
        chosen = (start <= notes) & (notes < start + _NOTES_AT_ONCE)
        covered = np.zeros((count, min(_NOTES_AT_ONCE, notes.max() + 1 - start)), np.float32)
        covered[groups[rows[chosen]], notes[chosen] - start] = 1
        shared += covered @ covered.T
    return shared


def shared_notes(paths: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How many notes each of `paths` shares with each of `others`."""
    shared = np.zeros((len(paths), len(others)), np.int32)
    _count_shared(paths, *_holders(others, paths.max()), shared)
    return shared


def closest_in_groups(paths: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each path and each group of the paths, its best F1 with one of that group."""
    closest = np.zeros((len(paths), groups.max() + 1))
    _find_closest(paths, *_holders(paths, paths.max()), np.add.reduce(paths >= 0, 1), groups, closest)
    return closest


def as_passages(texture: Texture, paths: np.ndarray) -> Passages:
    is_note = paths >= 0
    return passages_of(texture, paths[is_note], np.add.reduce(is_note, 1))


def passages_of(texture: Texture, notes: np.ndarray, sizes: np.ndarray) -> Passages:
    """From the notes of one passage after another."""
    gap, ends = texture.onset[notes], sizes.cumsum()
    gap[:-1] -= gap[1:]
    return Passages(
        texture.pitch[notes], np.maximum(np.abs(gap) / TICKS, SHORTEST_GAP), ends - sizes, ends - 1
    )


def distinct_melodies(texture: Texture, paths: np.ndarray) -> tuple[Passages, np.ndarray]:
    """The paths' intervals and rhythms, each once, and which of them each path has."""
    passages = as_passages(texture, paths)
    moves = np.rint(passages.gap * TICKS).astype(np.int64) * 256 + np.diff(passages.pitch, append=0)
    melody = classes_of(NgramHash(moves, moves[:0]).hashes(passages.first, passages.last - 1))
    return passages[np.unique(melody, return_index=True)[1]], melody


def _holders(paths: np.ndarray, highest: int) -> tuple[np.ndarray, np.ndarray]:
    """Note n, up to the `highest`, is in the paths holders[starts[n] : starts[n + 1]]."""
    path, place = (paths >= 0).nonzero()
    notes = paths[path, place]
    order = notes.argsort(kind="stable")
    return path[order], notes[order].searchsorted(np.arange(highest + 2, dtype=notes.dtype))


@numba.njit(cache=True)
def _count_shared(paths: np.ndarray, holders: np.ndarray, starts: np.ndarray, shared: np.ndarray) -> None:
    for path in range(len(paths)):
        for note in paths[path]:
            if note >= 0:
                for held in range(starts[note], starts[note + 1]):
                    shared[path, holders[held]] += 1


@numba.njit(cache=True)
def _find_closest(
    paths: np.ndarray,
    holders: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    groups: np.ndarray,
    closest: np.ndarray,
) -> None:
    shared, met = np.zeros(len(paths), np.int64), np.zeros(len(paths) + 1, np.int64)
    for path in range(len(paths)):
        count = 0
        for note in paths[path]:
            if note >= 0:
                for held in range(starts[note], starts[note + 1]):
                    met[count] = other = holders[held]
                    count += shared[other] == 0
                    shared[other] += 1
        for other in met[:count]:
            f1, shared[other] = 2 * shared[other] / (sizes[path] + sizes[other]), 0
            closest[path, groups[other]] = max(closest[path, groups[other]], f1)
