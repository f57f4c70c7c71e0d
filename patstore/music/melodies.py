"""Songs as arrays with an entry a note, which is how the algorithms read them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

COMPARED_COLUMNS = ("song_id", "note_index", "onset", "duration", "pitch", "beat_strength", "phrase")
_SHORTEST = 1e-3
# The diatonic size of 0 to 11 semitones. Spelling isn't used, so MIDI gives the same steps as a score.
_IN_AN_OCTAVE = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6])
_RISING = (7 * np.arange(100)[:, None] + _IN_AN_OCTAVE).ravel()
_STEPS = np.append(_RISING, -_RISING[:0:-1])  # A falling interval counts from the end.


@dataclass(frozen=True)
class Melodies:
    """Songs, or the voices of a piece, laid end to end. Times are quarter notes."""

    song_id: pl.Series
    bounds: np.ndarray  # Song i has the entries from bounds[i] to bounds[i + 1].
    song: np.ndarray  # The song's number, from 0.
    index: np.ndarray  # In its song.
    remaining: np.ndarray  # Notes after it in its song.
    onset: np.ndarray
    pitch: np.ndarray
    strength: np.ndarray  # Of its beat.
    phrase: np.ndarray  # As its file marks them.
    gap: np.ndarray  # The time to the next onset, or a last note's duration.
    time_step: np.ndarray  # This and `duration` are base-2 logarithms, of the gap and of the sounding time.
    duration: np.ndarray
    level: np.ndarray  # Metrical: 0 on a downbeat, down to -4. NaN without a meter.
    has_rhythm: np.ndarray  # False for chant, whose times only count its notes.

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def register(self) -> np.ndarray:
        """Semitones above the song's mean."""
        # Whole numbers first, so that rounding is the same in every key.
        height = self.pitch - self.pitch[self.bounds[self.song]]
        return (height - song_mean(height, self.song)).astype("f4")

    def places(self, bounds: np.ndarray, slack: float = 0) -> np.ndarray:
        """From 0 to 1: each note's place in its song or phrase, whose length counts as `slack` more."""
        start, end = (np.repeat(self.onset[rows], np.diff(bounds)) for rows in (bounds[:-1], bounds[1:] - 1))
        return (self.onset - start) / np.maximum(end - start + slack, _SHORTEST)


def lay_out(notes: pl.DataFrame) -> Melodies:
    """From a non-empty frame of notes, of which only `COMPARED_COLUMNS` are needed. It may have `has_rhythm`."""
    onset, duration, pitch, strength, phrase = (notes[name].to_numpy() for name in COMPARED_COLUMNS[2:])
    bounds = song_bounds(notes)
    song, index, remaining = positions(bounds)
    gap = np.maximum(np.where(remaining == 0, duration, np.diff(onset, append=0)), _SHORTEST)
    accent = np.where(strength > 0, np.maximum(strength, 1 / 16), np.nan)
    step, sounding, level = (
        np.log2(values).astype("f4") for values in (gap, np.maximum(duration, _SHORTEST), accent)
    )
    timed = notes["has_rhythm"].to_numpy() if "has_rhythm" in notes.columns else np.ones(notes.height, bool)
    return Melodies(
        notes["song_id"], bounds, song, index, remaining, onset, pitch, strength, phrase,
        gap, step, sounding, level, timed,
    )  # fmt: skip


def song_bounds(notes: pl.DataFrame) -> np.ndarray:
    """The row at which each song starts, and then the number of rows."""
    return np.append(np.flatnonzero(notes["note_index"].to_numpy() == 0), notes.height)


def split_rows(bounds: np.ndarray) -> list[np.ndarray]:
    """The rows of each song or phrase."""
    return np.split(np.arange(bounds[-1]), bounds[1:-1])


def positions(bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each note: the number of its song or phrase, and how many notes come before and after it there."""
    number, rows = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)), np.arange(bounds[-1])
    return number, rows - bounds[number], bounds[1:][number] - 1 - rows


def song_mean(values: np.ndarray, song: np.ndarray) -> np.ndarray:
    """For each note, the mean over its song."""
    return (np.bincount(song, values) / np.bincount(song))[song]


def diatonic_steps(semitones: np.ndarray) -> np.ndarray:
    """The signed number of scale steps that each interval most likely spans."""
    return _STEPS[semitones]
