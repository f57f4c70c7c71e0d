"""A shortlist of each song's likely relatives, without aligning anything.

A song's sketch is a vector of its contour and its interval n-grams. Sketches are sorted into cells around
centres, and a song is compared only with those of the cells nearest to it (an inverted file).

A song's own notes decide its sketch and whether it is a centre. Statistics of the collection, or k-means, would
let one new song change the shortlists of songs that are nothing like it.
"""

import zlib

import numpy as np
from numba import njit

from patstore.alignment.profiles import LENGTH, PITCH, WEIGHT, Profiles
from patstore.music.melodies import diatonic_steps, positions, song_mean
from patstore.runtime.threads import one_thread

_HASHED_SIZE = 384
ANYWHERE = slice(
    -_HASHED_SIZE, None
)  # The columns of a sketch that don't depend on the order of its strains.
_NORM = 2048  # Whole numbers of this size multiply exactly in single precision, in any order.
_CELL_SONGS = 128
_PROBED_CELLS = 28  # So a collection of up to about 3,600 songs is compared in full.
_BLOCK = 1024  # Songs compared at once, which bounds memory.


def sketch(profiles: Profiles) -> np.ndarray:
    """A vector of whole numbers for each song, all about equally long."""
    song, index, remaining = positions(profiles.bounds)
    pitch, weight = profiles.notes[PITCH].astype(int), profiles.notes[WEIGHT] + 1
    height = np.clip(pitch - song_mean(pitch, song), -7, 7)
    length = np.ceil(256 * 2 ** profiles.notes[LENGTH].astype(float))  # Whole, so that the sums are exact.
    middle = np.cumsum(length) - length / 2
    elapsed = (middle - middle[profiles.bounds[song]]) / np.bincount(song, length)[song]

    def contour(place: np.ndarray, bins: int) -> np.ndarray:
        """The mean height around each whole-numbered place."""
        slot = np.floor(place).astype(int) + np.array([[0], [1]])
        share = (1 - np.abs(place - slot)) * weight * (slot < bins)
        cell = (song * bins + np.minimum(slot, bins - 1)).ravel()
        total, mass = (np.bincount(cell, v.ravel(), len(profiles) * bins) for v in (share * height, share))
        return (total / (mass + 0.3)).reshape(-1, bins)

    moves = (index == 0) | (np.diff(pitch, prepend=0) != 0)  # Repeated notes come and go with the words.
    steps = diatonic_steps(np.diff(pitch[moves], append=0)).clip(-5, 5) + 5
    setting = (np.round(height / 4).astype(int) + 2) * 3 + np.minimum(3 * elapsed, 2).astype(int)
    parts = (
        (1.0, contour(23 * elapsed, 24)),
        (1.0, contour(23 * index / np.maximum(index + remaining, 1), 24)),
        (1.0, contour(index / 1.5, 16)),
        (0.5, contour(remaining / 1.5, 10)),
        (4.0, _hashed_ngrams(song[moves], steps, setting[moves], (2, 3), 1.5)),
        (4.0, _hashed_ngrams(song[moves], steps, np.zeros_like(steps), (3, 4), 3.5)),
    )
    return np.round(_NORM * _unit(np.hstack([share**0.5 * _unit(part) for share, part in parts])))


def shortlist(sketches: np.ndarray, count: int) -> np.ndarray:
    """Rows of (a song, one of the `count` whose sketches are nearest to its own)."""
    songs = np.arange(len(sketches))
    is_centre = [zlib.crc32(row.astype("i2").tobytes()) % _CELL_SONGS == 0 for row in sketches]
    centres = np.unique(sketches[is_centre], axis=0)
    probes = np.zeros((len(songs), 1), int)
    if len(centres) > _PROBED_CELLS:
        cells = _Nearest(sketches, _PROBED_CELLS)
        cells.offer(songs, centres, np.arange(len(centres)))
        probes = cells.found
    nearest = _Nearest(sketches, count + 1)
    by_cell = np.argsort(probes, axis=None, kind="stable")
    for entries in np.split(by_cell, np.flatnonzero(np.diff(probes.ravel()[by_cell])) + 1):
        queries, choice = np.divmod(entries, probes.shape[1])
        members = queries[choice == 0]
        nearest.offer(queries, sketches[members], members)
    pairs = np.column_stack([songs.repeat(count + 1), nearest.found.ravel()])
    return pairs[(pairs[:, 1] >= 0) & (pairs[:, 0] != pairs[:, 1])]


class _Nearest:
    """For each sketch, the numbers of the `count` nearest vectors offered so far: the nearest first, then -1."""

    def __init__(self, sketches: np.ndarray, count: int) -> None:
        self.found = np.full((len(sketches), count), -1)
        self._sketches, self._closeness = sketches, np.full(self.found.shape, -np.inf, "f4")

    def offer(self, queries: np.ndarray, vectors: np.ndarray, numbers: np.ndarray) -> None:
        with one_thread():
            for start in range(0, len(queries), _BLOCK):
                block = queries[start : start + _BLOCK]
                _insert(self._sketches[block] @ vectors.T, block, numbers, self.found, self._closeness)


@njit(cache=True)
def _insert(
    products: np.ndarray, queries: np.ndarray, numbers: np.ndarray, found: np.ndarray, closeness: np.ndarray
) -> None:
    """Of two that are equally near, the lower number goes first, whichever was offered first."""
    count = found.shape[1]
    for row, query in enumerate(queries):
        least = closeness[query, count - 1]
        for column in range(len(numbers)):
            value = products[row, column]
            if value < least:
                continue
            number, place = numbers[column], count
            while place and closeness[query, place - 1] <= value:
                if closeness[query, place - 1] == value and found[query, place - 1] <= number:
                    break
                place -= 1
                if place + 1 < count:
                    found[query, place + 1] = found[query, place]
                    closeness[query, place + 1] = closeness[query, place]
            if place < count:
                found[query, place], closeness[query, place] = number, value
                least = closeness[query, count - 1]


def _hashed_ngrams(
    song: np.ndarray, steps: np.ndarray, setting: np.ndarray, sizes: tuple[int, ...], commonplace: float
) -> np.ndarray:
    """Which n-grams of steps each song has in which setting, hashed to a few columns.

    Wider steps are rarer, so an n-gram weighs as much as the sizes of its steps exceed what is `commonplace`.
    """
    songs = song[-1] + 1
    vectors = np.zeros(songs * _HASHED_SIZE)
    surprise = np.minimum(np.abs(steps - 5) + 0.25, 4)
    for size in sizes:
        ngram, rarity = setting + 16 * size, np.full(len(song), -commonplace)
        for later in range(size):
            ngram, rarity = ngram * 11 + np.roll(steps, -later), rarity + np.roll(surprise, -later)
        whole = np.flatnonzero(song[size:] == song[:-size])
        once = whole[np.unique(ngram[whole] * songs + song[whole], return_index=True)[1]]
        hashed = (ngram[once] * 2654435761 >> 11) % (2 * _HASHED_SIZE)
        signed = rarity[once].clip(1, 3) * (hashed % 2 * 2 - 1)
        vectors += np.bincount(song[once] * _HASHED_SIZE + hashed // 2, signed, len(vectors))
    return vectors.reshape(songs, -1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)).astype("f4")
