"""A piece's candidates: the runs of its lines that return, each figure once."""

import numpy as np
import polars as pl

from patstore.config.settings import MIN_NOTES
from patstore.music.texture.classes import recurrences
from patstore.music.texture.lines import Lines
from patstore.music.texture.notes import TICKS

MOST_NOTES = 24
_MOST_UNITS, _MOST_QUARTERS = 48, 16  # A candidate is within one of these.


class Windows:
    """Every short run of the lines. Those with the same steps and rhythm are one *figure*."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.first, self.last = lines.windows(MIN_NOTES, MOST_NOTES)
        self.weight = lines.weight[self.first]
        self.figure, self.contour = (
            lines.classes(name, self.first, self.last) for name in ("steps", "contour")
        )
        self._earliest = recurrences(self.figure, lines.onset[self.first])[2]
        earliest = np.unique(self._earliest)
        span = (lines.onset[self.last] - lines.onset[self.first])[earliest]
        is_short = span <= max(_MOST_UNITS * lines.texture.unit, _MOST_QUARTERS * TICKS)
        self.candidates = earliest[is_short & (np.bincount(self.contour)[self.contour[earliest]] > 1)]

    def candidate_spans(self) -> pl.DataFrame:
        return self.lines.spans_of(self.first[self.candidates], self.last[self.candidates])

    def of_candidates(self, segments: pl.DataFrame) -> pl.DataFrame:
        """The candidates' rows of a frame of spans that has them all, in their order."""
        lines, size = self.lines, len(self.lines.texture)
        first, last = lines.notes_of(segments)
        order = np.argsort(keys := first * size + last)
        wanted = lines.note[self.first[self.candidates]] * size + lines.note[self.last[self.candidates]]
        return segments[order[np.searchsorted(keys[order], wanted)]]

    def of_rows(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The window that begins each range, as far as it goes. A line's last note takes the window before it."""
        places = self.first * MOST_NOTES + self.last - self.first
        wanted = first * MOST_NOTES + (last - first).clip(1, MOST_NOTES - 1)
        return (np.searchsorted(places, wanted, "right") - 1).clip(0)

    def nearest_candidates(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """For each range, the place of the longest candidate that begins it, or else of one near by."""
        window = self.of_rows(first, last)
        return (np.searchsorted(self.candidates, self._earliest[window], "right") - 1).clip(0)
