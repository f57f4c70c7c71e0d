"""Annotations that are sets of a piece's notes: finding them, and following them through edits.

A set is tied to the stretch of one melody that holds most of it. When that melody moves, the set moves with it.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from patstore.ingest.identity.versions import Revision
from patstore.music.notes import DIGITS, EPSILON

_TOLERANCE = 0.007  # Quarter notes, so that 0.33 and 0.67 name the notes of a triplet.
_PITCH_SPACING = 2.0**24  # Sorts by pitch and then onset as one number, with the onsets' decimals kept.


@dataclass(frozen=True)
class NoteSet:
    points: tuple[tuple[float, int], ...]  # Onsets and pitches, sorted.

    @classmethod
    def of(cls, points: Iterable[tuple[float, int]]) -> Self:
        return cls(tuple(sorted({(round(onset, DIGITS) + 0.0, pitch) for onset, pitch in points})))

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Undo `str`. Anything else is a ValueError."""
        points = [(float(onset), int(pitch)) for onset, pitch in (note.split(":") for note in text.split())]
        if not all(math.isfinite(onset) and 0 <= pitch < 128 for onset, pitch in points):
            raise ValueError(text)
        return cls.of(points)

    def __str__(self) -> str:
        return " ".join(f"{onset}:{pitch}" for onset, pitch in self.points)

    def moved(self, later: float, higher: int = 0) -> Self:
        return self.of((onset + later, pitch + higher) for onset, pitch in self.points)


class PieceNotes:
    """One piece's rows of `piece_notes`."""

    def __init__(self, notes: pl.DataFrame) -> None:
        # Of a unison, the note that is in a melody.
        notes = notes.sort("pitch", "onset", "note_index", nulls_last=True)
        self._notes = notes.select("onset", "pitch", "song_id", "note_index").rows()
        self._ids = notes["note_id"].to_list()
        self._keys = notes["pitch"].to_numpy() * _PITCH_SPACING + notes["onset"].to_numpy()

    def missing(self, notes: NoteSet) -> list[tuple[float, int]]:
        return [point for point, rows in zip(notes.points, self._rows(notes), strict=True) if not rows]

    def exactly(self, notes: NoteSet) -> NoteSet:
        """With the piece's own onsets. No note may be missing."""
        return NoteSet.of(self._notes[rows[0]][:2] for rows in self._rows(notes))

    def note_ids(self, notes: NoteSet) -> list[int]:
        """No note may be missing."""
        return [self._ids[rows[0]] for rows in self._rows(notes)]

    def home(self, notes: NoteSet) -> tuple[str, float, float]:
        """The melody whose voice holds most of the set, and the first and last onset of the set there."""
        found = [self._notes[row] for rows in self._rows(notes) for row in rows]
        votes: Counter[str] = Counter()
        for _, _, song_id, note_index in found:
            votes[song_id] += 1 if note_index is None else 2
        home = max(sorted(votes), key=votes.__getitem__)
        onsets = [onset for onset, _, song_id, _ in found if song_id == home]
        return home, min(onsets), max(onsets)

    def _rows(self, notes: NoteSet) -> list[list[int]]:
        """For each point, the notes of its pitch at the nearest onset, if that is near enough."""
        keys = [pitch * _PITCH_SPACING + onset for onset, pitch in notes.points]
        starts, ends = (
            np.searchsorted(self._keys, np.add(keys, by)).tolist() for by in (-_TOLERANCE, _TOLERANCE)
        )
        found = []
        for (onset, pitch), start, end in zip(notes.points, starts, ends, strict=True):
            gaps = {
                row: abs(self._notes[row][0] - onset)
                for row in range(start, end)
                if self._notes[row][1] == pitch
            }
            found.append([row for row, gap in gaps.items() if gap < min(gaps.values()) + EPSILON])
        return found


def followed(notes: NoteSet, revision: Revision, first: int, last: int) -> NoteSet | None:
    """Where a set should now be, going by the notes `first` to `last` of its melody. None if they have all changed."""
    start = revision.follow(first, last)
    # That stretch can have other notes too, whose changes don't matter.
    moves = [(first, start)] if start is not None else revision.unchanged_notes(first, last)
    delays = Counter(
        round(float(revision.new.onsets[new] - revision.old.onsets[old]), DIGITS) for old, new in moves
    )
    return notes.moved(delays.most_common(1)[0][0], revision.likeness.shift) if delays else None
