"""The voices of a piece laid end to end, as arrays that don't depend on key, tempo or song ids."""

from dataclasses import dataclass

import numpy as np
import polars as pl

# The diatonic size of 0 to 11 semitones. Spelling isn't used, so MIDI gives the same steps as a score.
_STEPS = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6])
_SHORTEST = 1e-3


def diatonic_steps(semitones: np.ndarray) -> np.ndarray:
    """The signed number of scale steps that each interval most likely spans."""
    octaves, rest = np.divmod(np.abs(semitones), 12)
    return np.sign(semitones) * (7 * octaves + _STEPS[rest])


@dataclass(frozen=True)
class Line:
    """One entry a note, except that `breaks` has one more."""

    row: np.ndarray  # The note's row in the frame that it came from.
    voice: np.ndarray  # From 0, the highest voice first.
    pitch: np.ndarray
    onset: np.ndarray  # In units of the piece's median time step.
    time_step: np.ndarray  # To the next onset, in the same unit.
    accent: np.ndarray  # Beat strength.
    weight: np.ndarray  # How much a note draws the ear, with a mean of 1: long notes and leaps count more.
    breaks: np.ndarray  # From 0 to 1: how clearly the music breathes before this note.
    unit: float  # The median time step, in quarter notes.

    def __len__(self) -> int:
        return len(self.row)


def lay_out(notes: pl.DataFrame) -> Line:
    """Join the voices of a non-empty frame of notes, in an order that their content decides."""
    pitch, onset = notes["pitch"].to_numpy().astype(np.int64), notes["onset"].to_numpy()
    voices = np.split(
        np.arange(len(notes)), np.flatnonzero(np.diff(notes["song_id"].rle_id().to_numpy())) + 1
    )
    voices.sort(key=lambda rows: (-pitch[rows].mean(), onset[rows].tolist(), pitch[rows].tolist()))
    row = np.concatenate(voices)
    voice = np.repeat(np.arange(len(voices)), [len(rows) for rows in voices])
    pitch, onset = pitch[row], onset[row]
    duration, accent, phrase = (
        notes[name].to_numpy()[row] for name in ("duration", "beat_strength", "phrase")
    )

    is_last = np.diff(voice, append=-1) != 0
    time_step = np.maximum(np.where(is_last, duration, np.diff(onset, append=0)), _SHORTEST)
    unit = np.quantile(time_step, 0.5, method="lower")
    step = diatonic_steps(np.where(is_last, 0, np.diff(pitch, append=0)))
    expected = (step == 0) | ((np.abs(step) == 1) & (step == np.roll(step, 1)))
    weight = np.sqrt(np.clip(time_step / unit, 0.25, 4)) * np.select(
        [expected, np.abs(step) > 1], [0.5, 1.5], 1
    )

    breaks = _breaks_after(time_step, duration, accent, is_last)
    breaks[is_last | (np.diff(phrase, append=0) != 0)] = 1
    return Line(
        row,
        voice,
        pitch,
        onset / unit,
        time_step / unit,
        accent,
        weight / weight.mean(),
        np.append(1, breaks),
        unit,
    )


def _breaks_after(
    time_step: np.ndarray, duration: np.ndarray, accent: np.ndarray, is_last: np.ndarray
) -> np.ndarray:
    """Rests, notes longer than their neighbours, and bar lines each suggest a break."""
    before = np.where(np.roll(is_last, 1), time_step, np.roll(time_step, 1))
    around = np.sqrt(before * np.roll(time_step, -1))
    lengthening = np.clip(np.log2(time_step / around) / 3, 0, 0.6)
    rest = 0.7 * (time_step - duration > 0.15 * time_step)
    bar_line = 0.4 * np.roll(accent, -1) ** 2
    return 1 - (1 - lengthening) * (1 - rest) * (1 - bar_line)
