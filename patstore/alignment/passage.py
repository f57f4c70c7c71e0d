"""Where a passage recurs, in any key: its best alignment that ends on each note of some songs.

A move goes one or two notes on in the passage and in the songs, and compares the intervals that it
spans. So a passing note costs one skip and doesn't spoil the intervals around it.
"""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from patstore.music.melodies import Melodies

_INTERVALS = np.arange(-127, 128)
UNKNOWN = 0.4  # A difference that only the passage can show counts as this share of the largest.
_MOVES = ((1, 1), (1, 2), (2, 1))  # Notes on in the passage, and in the songs.
_BLOCK_NOTES = 16_000  # So many notes' rows stay in the processor's cache.
_KEPT_ROWS = 64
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

    `opening` is the cost of starting on each. NumPy aligns thousands of notes at once: for one query, that takes
    less time than loading numba.
    """
    count = len(songs.skip)
    opening = np.broadcast_to(opening, count)
    cost, start = np.empty(count, costs.intervals.dtype), np.empty(count, "i4")
    song_starts = np.flatnonzero(np.isinf(songs.entry[0]))
    cuts = song_starts[np.flatnonzero(np.diff(song_starts // _BLOCK_NOTES, prepend=-1))]
    for first, stop in pairwise([*cuts.tolist(), count]):
        rows = slice(first, stop)
        block = Moves(*(values[..., rows] for values in songs))
        cost[rows], start[rows] = _match_block(block, tune, passage, costs, opening[rows])
        start[rows] += first
    return cost, start


def _match_block(
    songs: Moves, tune: Moves, passage: range, costs: Costs, opening: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`match_ends` for a few whole songs."""

    # A passage has few different intervals, lengths and accents, so each is compared with the songs once.
    @lru_cache(_KEPT_ROWS)
    def move_cost(move: int, interval: int) -> np.ndarray:
        return costs.intervals[interval].take(songs.interval[_MOVES[move][1] - 1])

    @lru_cache(_KEPT_ROWS)
    def rhythm_cost(lengthening: float, last_lengthening: float | None) -> np.ndarray:
        apart = np.abs(songs.lengthening - lengthening)
        if last_lengthening is not None:  # A rest after the passage is no part of it.
            sounding = songs.duration - songs.time_step + songs.lengthening
            apart = np.minimum(apart, np.abs(sounding - last_lengthening))
        return costs.rhythm * np.minimum(apart, 1.5) * songs.has_rhythm

    @lru_cache(_KEPT_ROWS)
    def accent_cost(accent: float) -> np.ndarray:
        return costs.accent * np.fmin(np.abs(songs.accent - accent), songs.accent_limit)

    count, number = len(songs.skip), costs.intervals.dtype
    table = np.full((3, count + 2), np.inf, number)  # The last three rows.
    starts, own_place = np.zeros((3, count + 2), "i4"), np.arange(count, dtype="i4")
    for row, note in enumerate(passage):
        best, best_start = table[row % 3, 2:], starts[row % 3, 2:]
        best[:], best_start[:] = np.inf if row else opening, own_place
        for move, (back, song_back) in enumerate(_MOVES):
            if back > row:
                continue
            earlier = (row - back) % 3, _SHIFTED[song_back]
            total = table[earlier] + songs.entry[move]
            total += move_cost(move, tune.interval[back - 1, note])
            if back == 2:
                total += tune.skip[note - 1]
            elif song_back == 1 and tune.has_rhythm[note]:
                last = tune.duration[note] - tune.time_step[note - 1] if note == passage[-1] else None
                total += rhythm_cost(tune.lengthening[note], last)
            change = starts[earlier] - best_start  # Arithmetic is faster here than a masked copy.
            change *= total < best
            best_start += change
            np.minimum(total, best, out=best)
        if not np.isnan(tune.accent[note]):
            best += accent_cost(tune.accent[note])
    return best, best_start
