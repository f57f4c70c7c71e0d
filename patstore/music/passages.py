"""Passages as their own notes and nothing else: no key, meter or place."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Self

import numpy as np
import polars as pl

from patstore.music.frames import note_rows
from patstore.music.melodies import song_bounds
from patstore.music.notes import DIGITS

SHORTEST_GAP = 1e-3
_SAME_TIME_DIGITS = 3


@dataclass(frozen=True)
class Passages:
    """Ranges of some songs that are laid end to end."""

    pitch: np.ndarray
    gap: np.ndarray  # Quarter notes to the next onset. A passage never reads its last note's.
    first: np.ndarray
    last: np.ndarray

    @classmethod
    def of(cls, notes: pl.DataFrame, spans: pl.DataFrame) -> Self:
        gap = np.diff(notes["onset"].to_numpy(), append=0).round(DIGITS).clip(SHORTEST_GAP)
        first, last = (rows.astype(np.int64) for rows in note_rows(notes, spans))
        return cls(notes["pitch"].to_numpy().astype(np.int64), gap, first, last)

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: np.ndarray | slice) -> Self:
        return replace(self, first=self.first[chosen], last=self.last[chosen])


def transposition(pitches: np.ndarray, others: np.ndarray) -> int:
    """The semitones by which most of `others` lie higher, side by side from their starts or their ends."""
    size = min(len(pitches), len(others))
    tallies = [Counter((others[part] - pitches[part]).tolist()) for part in (slice(size), slice(-size, None))]
    return max((tally.most_common(1)[0] for tally in tallies), key=itemgetter(1))[0]


class Figures:
    """Looks up the ranges of some songs that have the same intervals and rhythm, at any pitch."""

    def __init__(self, onset: np.ndarray, pitch: np.ndarray, bounds: np.ndarray) -> None:
        gaps = np.rint(np.diff(onset, append=0) * 10**_SAME_TIME_DIGITS).astype(np.int64)
        steps = gaps * 256 + np.diff(pitch.astype(np.int64), append=0)
        ends = bounds[1:] - 1
        steps[ends] = -1000 - ends  # No figure runs from one song into the next.
        self._steps = steps.tobytes()
        self._starts: dict[int, dict[bytes, list[int]]] = {}

    @classmethod
    def of(cls, notes: pl.DataFrame) -> Self:
        return cls(notes["onset"].to_numpy(), notes["pitch"].to_numpy(), song_bounds(notes))

    def figure(self, first: int, last: int) -> bytes:
        return self._steps[8 * first : 8 * last]

    def repeats(self, first: int, last: int) -> list[int]:
        """The first rows of all its occurrences, its own included."""
        if (size := last - first) not in self._starts:
            self._starts[size] = defaultdict(list)
            for start in range(len(self._steps) // 8 - size):
                self._starts[size][self.figure(start, start + size)].append(start)
        return self._starts[size][self.figure(first, last)]
