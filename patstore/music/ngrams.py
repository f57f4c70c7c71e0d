"""Hashes of n-grams, and how often the same n-gram recurs in a family."""

import numba
import numpy as np
from numba.extending import register_jitable

_BASE = 0x9E3779B97F4A7C15  # Odd, so that it has an inverse modulo 2^64.
_DROPPED = np.uint64(33)  # Bits, which leaves 31.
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
        return (_mixed(self.hashes(first, last)) >> _DROPPED).astype(np.int32)

    def hashes(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Of all 64 bits."""
        return (self._sums[last + 1] - self._sums[first]) * self._inverse_powers[first]

    def recurrence(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In how many songs each passage's content is found, and how many times in all."""
        songs, times, sizes = np.ones(len(first)), np.ones(len(first)), last - first + 1
        asked = np.flatnonzero(sizes > 0)
        asked = asked[sizes[asked].argsort(kind="stable")]
        _count(
            self._sums, self._inverse_powers, self._song, asked, sizes, self.keys(first, last), songs, times
        )
        return songs, times


def numbered(values: np.ndarray) -> np.ndarray:
    """Each value's place among the distinct ones."""
    return np.unique(values, return_inverse=True)[1]


@register_jitable
def _mixed(values: np.ndarray) -> np.ndarray:
    values = (values ^ (values >> np.uint64(31))) * _MIXER
    return (values ^ (values >> np.uint64(29))) * _MIXER


@numba.njit(cache=True)
def _count(
    sums: np.ndarray,
    inverse_powers: np.ndarray,
    song: np.ndarray,
    asked: np.ndarray,
    sizes: np.ndarray,
    keys: np.ndarray,
    songs: np.ndarray,
    times: np.ndarray,
) -> None:
    """The `asked` are in order of size. For each size, a hash table counts all the n-grams."""
    slots, size = 2, 0
    while slots < 2 * len(song) + 1:
        slots *= 2
    table = np.zeros((slots, 4), np.int64)  # The key, its times, its songs, and the last of those.
    for row in asked:
        if sizes[row] != size:
            size = sizes[row]
            table[:] = 0
            for start in range(len(song) - size + 1):
                if song[start] == song[start + size - 1]:
                    key = np.int64(
                        _mixed((sums[start + size] - sums[start]) * inverse_powers[start]) >> _DROPPED
                    )
                    at = _slot(table, key)
                    table[at, 2] += table[at, 1] == 0 or table[at, 3] != song[start]
                    table[at, 0], table[at, 1], table[at, 3] = key, table[at, 1] + 1, song[start]
        at = _slot(table, keys[row])
        times[row], songs[row] = table[at, 1], table[at, 2]


@register_jitable
def _slot(table: np.ndarray, key: np.integer) -> np.integer:
    at = key & (len(table) - 1)
    while table[at, 1] and table[at, 0] != key:
        at = (at + 1) & (len(table) - 1)
    return at
