"""Hashes of n-grams, and how often the same n-gram recurs in a family."""

import numpy as np

_BASE = 0x9E3779B97F4A7C15  # Odd, so that it has an inverse modulo 2^64.
_MIXER = np.uint64(0xBF58476D1CE4E5B9)


class NgramHash:
    """A family's songs as one sequence of tokens, with a 31-bit rolling hash for any n-gram of it."""

    def __init__(self, tokens: np.ndarray, song: np.ndarray) -> None:
        self._song = song.astype(np.int64)
        powers = np.cumprod(np.full(len(tokens) + 1, _BASE, np.uint64))
        self._inverse_powers = np.cumprod(np.full(len(tokens) + 1, pow(_BASE, -1, 2**64), np.uint64))
        terms = _mixed((tokens.astype(np.int64) + 10_000).astype(np.uint64)) * powers[:-1]
        self._sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])

    def keys(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return (_mixed(self.hashes(first, last)) >> np.uint64(33)).astype(np.int32)

    def hashes(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Of all 64 bits."""
        return (self._sums[last + 1] - self._sums[first]) * self._inverse_powers[first]

    def recurrence(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In how many songs each passage's content is found, and how many times in all."""
        songs, times = np.ones(len(first)), np.ones(len(first))
        sizes, wanted = last - first + 1, self.keys(first, last)
        for size in np.unique(sizes[sizes > 0]):
            starts = np.flatnonzero(self._song[: len(self._song) - size + 1] == self._song[size - 1 :])
            # Sorted by key and then by song, so that each content's passages and songs can be counted off.
            keys = self.keys(starts, starts + size - 1).astype(np.int64)
            passages = np.sort(keys << 32 | self._song[starts])
            new_songs = np.concatenate([[0], np.cumsum(np.diff(passages, prepend=-1) != 0)])
            asked = np.flatnonzero(sizes == size)
            low, high = np.searchsorted(passages >> 32, wanted[asked] + np.array([[0], [1]]))
            songs[asked], times[asked] = new_songs[high] - new_songs[low], high - low
        return songs, times


def numbered(values: np.ndarray) -> np.ndarray:
    """Each value's place among the distinct ones."""
    return np.unique(values, return_inverse=True)[1]


def _mixed(values: np.ndarray) -> np.ndarray:
    values = (values ^ (values >> np.uint64(31))) * _MIXER
    return (values ^ (values >> np.uint64(29))) * _MIXER
