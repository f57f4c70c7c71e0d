"""Keys for what a segment holds, and how often the same content recurs in its family."""

import numpy as np

_BASE = 0x9E3779B97F4A7C15  # Odd, so that it has an inverse modulo 2^64.
_MIXER = np.uint64(0xBF58476D1CE4E5B9)


class Spelling:
    """A family's songs as one run of tokens. A passage of it is known by a 31-bit key."""

    def __init__(self, tokens: np.ndarray, song: np.ndarray) -> None:
        self._song = song.astype(np.int64)
        powers = np.cumprod(np.full(len(tokens) + 1, _BASE, np.uint64))
        self._inverse_powers = np.cumprod(np.full(len(tokens) + 1, pow(_BASE, -1, 2**64), np.uint64))
        terms = _mixed((tokens.astype(np.int64) + 10_000).astype(np.uint64)) * powers[:-1]
        self._sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])

    def keys(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        hashes = (self._sums[last + 1] - self._sums[first]) * self._inverse_powers[first]
        return (_mixed(hashes) >> np.uint64(33)).astype(np.int32)

    def recurrence(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In how many songs each passage's content is found, and how many times in all."""
        songs, times = np.ones(len(first)), np.ones(len(first))
        sizes = last - first + 1
        for size in np.unique(sizes[sizes > 0]):
            starts = np.flatnonzero(self._song[: len(self._song) - size + 1] == self._song[size - 1 :])
            _, content, counts = np.unique(self.keys(starts, starts + size - 1), False, True, True)
            song_counts = np.bincount(np.unique(content << 32 | self._song[starts]) >> 32)
            asked = np.flatnonzero(sizes == size)
            found = content[np.searchsorted(starts, first[asked])]
            songs[asked], times[asked] = song_counts[found], counts[found]
        return songs, times


def _mixed(values: np.ndarray) -> np.ndarray:
    values = (values ^ (values >> np.uint64(31))) * _MIXER
    return (values ^ (values >> np.uint64(29))) * _MIXER
