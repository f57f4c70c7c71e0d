"""What a cluster must be to be listed as a motif: whole, one melody, and not listed already."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from patstore.alignment.edits import cohesion
from patstore.discovery.duplicates import COMPLETE_FROM, is_same
from patstore.music.passages import Figures, Passages


@dataclass(frozen=True)
class Motif:
    """Its occurrences' ends count notes through the whole family."""

    first: np.ndarray
    last: np.ndarray
    member: np.ndarray  # The row of each, or of the segment that it repeats, among those that were clustered.


class Admission:
    def __init__(self, notes: pl.DataFrame, clustered: Passages, min_cohesion: float) -> None:
        self._figures, self._clustered, self._min_cohesion = Figures.of(notes), clustered, min_cohesion
        self._listed: list[tuple[np.ndarray, bytes]] = []

    def admit(self, rows: np.ndarray) -> Motif | None:
        """The cluster with all its exact repeats, unless it can't be listed after those admitted so far."""
        motif = self._completed(rows)
        figures = Counter(map(self._figures.figure, motif.first.tolist(), motif.last.tolist()))
        usual = min(figures, key=lambda figure: (-figures[figure], figure))
        ends = np.column_stack([motif.first, motif.last + 1])
        if any(usual == figure or _is_same(ends, others) for others, figure in self._listed):
            return None
        if cohesion(replace(self._clustered, first=motif.first, last=motif.last)) < self._min_cohesion:
            return None
        self._listed.append((ends, usual))
        return motif

    def _completed(self, rows: np.ndarray) -> Motif:
        members = self._clustered[rows]
        found = dict(
            zip(zip(members.first.tolist(), members.last.tolist(), strict=True), rows.tolist(), strict=True)
        )
        for (first, last), row in list(found.items()):
            if last - first + 1 >= COMPLETE_FROM:
                for start in self._figures.repeats(first, last):
                    found.setdefault((start, start + last - first), row)
        return Motif(*np.array([(*ends, row) for ends, row in found.items()]).T.copy())


def _is_same(ends: np.ndarray, others: np.ndarray) -> bool:
    one, other = (
        {note for first, stop in each.tolist() for note in range(first, stop)} for each in (ends, others)
    )
    shared = np.minimum(ends[:, None, 1], others[:, 1]) - np.maximum(ends[:, None, 0], others[:, 0])
    return is_same(
        shared, np.diff(ends)[:, 0], np.diff(others)[:, 0], len(one & other) / max(len(one), len(other))
    )
