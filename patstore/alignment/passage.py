"""Where a passage recurs, in any key: its best alignment that ends on each note of some songs.

A move goes one or two notes on in the passage and in the songs, and compares the intervals that it
spans. So a passing note costs one skip and doesn't spoil the intervals around it.
"""

from typing import NamedTuple

import numpy as np

from patstore.music.melodies import Melodies

_INTERVALS = np.arange(-127, 128)
UNKNOWN = 0.4  # A difference that only the passage can show counts as this share of the largest.
_MOVES = ((1, 1), (1, 2), (2, 1))  # Notes on in the passage, and in the songs.
_SHIFTED = (slice(2, None), slice(1, -1), slice(None, -2))  # Every note, and those one and two before it.


class Costs(NamedTuple):
    intervals: np.ndarray  # From `interval_costs`. Costs are summed in its dtype.
    accent: float  # For a difference of 1 or more in accent.
    skip: float  # For a note that a move passes over...
    skip_repeated: float  # ...or this, where it only repeats the one before.
    rhythm: float  # For a note twice as long, or half, beside the one before it.


class Moves(NamedTuple):
    """What the alignment reads of each note. `interval` has a row for 1 and for 2 notes back."""

    interval: np.ndarray  # As a place in `_INTERVALS`.
    entry: np.ndarray  # A row for each of `_MOVES`: what arriving by it costs.
    skip: np.ndarray  # What passing over it costs.
    lengthening: np.ndarray  # Its `time_step`, less that of the note before.
    time_step: np.ndarray
    duration: np.ndarray
    accent: np.ndarray
    accent_limit: np.ndarray  # The most that its accent can differ by.
    has_rhythm: np.ndarray


def interval_costs(same_way: tuple[float, ...], other_way: tuple[float, ...]) -> np.ndarray:
    """For any two intervals, from the costs of being 0, 1, 2… semitones apart. The last holds for more."""
    apart, agree = np.abs(_INTERVALS[:, None] - _INTERVALS), _INTERVALS[:, None] * _INTERVALS > 0
    return np.where(agree, np.take(same_way, apart, mode="clip"), np.take(other_way, apart, mode="clip"))


def moves_into(songs: Melodies, accent: np.ndarray, costs: Costs) -> Moves:
    """`accent` is NaN where a song states none."""
    number = costs.intervals.dtype.type
    interval = np.array([songs.pitch - np.roll(songs.pitch, back) for back in (1, 2)])
    skip = np.where(interval[0] == 0, number(costs.skip_repeated), number(costs.skip))
    skipped = {1: np.zeros_like(skip), 2: np.roll(skip, 1)}
    entry = [np.where(songs.index < back, np.inf, skipped[back]) for _, back in _MOVES]
    lengths = songs.time_step - np.roll(songs.time_step, 1), songs.time_step, songs.duration
    limit = np.where(np.isnan(accent), number(UNKNOWN), 1)
    return Moves(interval - _INTERVALS[:1], np.array(entry), skip, *lengths, accent, limit, songs.has_rhythm)


def match_ends(
    songs: Moves, tune: Moves, passage: range, costs: Costs, opening: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The cost and the first note of the best match of `tune`'s `passage` that ends on each note of `songs`.

    `opening` is the cost of starting on each. NumPy aligns all notes at once: for one query, that takes less time than
    loading numba.
    """
    count, number = len(songs.skip), costs.intervals.dtype
    table, starts = (
        np.full((3, count + 2), np.inf, number),
        np.zeros((3, count + 2), "i4"),
    )  # The last three rows.
    for row, note in enumerate(passage):
        best, best_start = np.full(count, np.inf if row else opening, number), np.arange(count, dtype="i4")
        for (back, song_back), entry in zip(_MOVES, songs.entry, strict=True):
            if back > row:
                continue
            earlier = (row - back) % 3, _SHIFTED[song_back]
            total = table[earlier] + entry
            total += costs.intervals[tune.interval[back - 1, note]][songs.interval[song_back - 1]]
            if back == 2:
                total += tune.skip[note - 1]
            elif song_back == 1 and tune.has_rhythm[note]:
                apart = np.abs(songs.lengthening - tune.lengthening[note])
                if note == passage[-1]:  # A rest after the passage is no part of it.
                    sounding = songs.duration - songs.time_step + songs.lengthening
                    apart = np.minimum(
                        apart, np.abs(sounding - (tune.duration[note] - tune.time_step[note - 1]))
                    )
                total += costs.rhythm * np.minimum(apart, 1.5) * songs.has_rhythm
            best_start += (total < best) * (starts[earlier] - best_start)
            best = np.minimum(total, best)
        if not np.isnan(tune.accent[note]):
            best += costs.accent * np.fmin(np.abs(songs.accent - tune.accent[note]), songs.accent_limit)
        table[row % 3, 2:], starts[row % 3, 2:] = best, best_start
    return best, best_start
