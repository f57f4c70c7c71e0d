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


def shared_notes(paths: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For every two that overlap: their places among `paths` and among `others`, and how many notes they share."""
    pairs = _shared(paths, others)
    return pairs[:, 0], pairs[:, 1], pairs[:, 2]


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


@numba.njit(cache=True)
def _shared(paths: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The cells of `others` that hold a note are chained, from its entry in `head` through `following`."""
    count, width, highest = len(others), others.shape[1], 0
    for note in paths.flat:
        highest = max(highest, note)
    head, following = np.zeros(highest + 1, np.int64), np.zeros(count * width + 1, np.int64)
    for cell in range(count * width, 0, -1):
        note = others[(cell - 1) // width, (cell - 1) % width]
        if 0 <= note <= highest:
            following[cell], head[note] = head[note], cell
    pairs, found, latest = np.empty((256, 3), np.int64), 0, np.full(count, -1)
    for path in range(len(paths)):
        first = found
        for note in paths[path]:
            cell = head[note] if note >= 0 else 0
            while cell:
                other, cell = (cell - 1) // width, following[cell]
                if latest[other] < first:
                    if found == len(pairs):
                        pairs = np.concatenate((pairs, pairs))
                    latest[other], pairs[found, 0], pairs[found, 1], pairs[found, 2] = found, path, other, 0
                    found += 1
                pairs[latest[other], 2] += 1
    return pairs[:found]
