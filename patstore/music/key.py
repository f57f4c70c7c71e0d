"""Putting a family's songs in one key and one order, whatever keys and names they came with."""

import numpy as np
import polars as pl

from patstore.music.melodies import song_bounds, split_rows

TONIC = 60
# How much each pitch class, from the tonic, weighs in a major scale. A minor tune gets its relative major.
_SCALE_PROFILE = np.array([5, 0, 3.5, 0, 4.5, 3.5, 0, 5, 0, 3.5, 0.3, 2.5])
_REACH = 36  # Semitones either side of a song's median that its histogram covers.
_SHIFTS = np.arange(-9, 10)
_MEDOID_AMONG = 64
_ROUNDS = 3
_MEAN_ABOVE_TONIC = 3


def in_common_key(notes: pl.DataFrame) -> pl.DataFrame:
    """One family's notes, with the songs ordered by content and transposed to fit each other in C.

    Only intervals and times are read, so transposing or renaming a song changes nothing. Spellings are not
    transposed.
    """
    songs = split_rows(song_bounds(notes))
    pitch = notes["pitch"].to_numpy().astype(np.int64)
    for rows in songs:
        pitch[rows] -= np.sort(pitch[rows])[(len(rows) - 1) // 2]
    others = [notes[name].to_numpy() for name in ("duration", "onset", "beat_strength", "phrase")]
    content = np.column_stack([pitch, *others, [lyric is not None for lyric in notes["lyric"].to_list()]])
    songs.sort(key=lambda rows: (len(rows), content[rows].tobytes()))

    histograms = np.array([_histogram(pitch[rows], others[0][rows]) for rows in songs])
    for rows, shift in zip(songs, _best_shifts(histograms), strict=True):
        pitch[rows] += shift
    order = np.concatenate(songs)
    return notes[order].with_columns(pitch=pl.Series(pitch[order] - _tonic(pitch) + TONIC, dtype=pl.Int16))


def _histogram(pitch: np.ndarray, duration: np.ndarray) -> np.ndarray:
    """Rooted shares, so that a dot product is the Bhattacharyya coefficient."""
    weights = np.bincount(np.clip(pitch + _REACH, 0, 2 * _REACH), np.sqrt(duration), 2 * _REACH + 1)
    return np.sqrt(weights / weights.sum())


def _best_shifts(histograms: np.ndarray) -> np.ndarray:
    """Fit each song to the most typical one, then again and again to all the others."""
    shifted = histograms.take(np.arange(2 * _REACH + 1) - _SHIFTS[:, None], axis=1, mode="wrap")
    sample = histograms[:: 1 + len(histograms) // _MEDOID_AMONG]
    fits = np.einsum("asp,bp->abs", shifted, sample)
    medoid = fits.max(axis=2).sum(axis=0).argmax()
    choice = fits[:, medoid].argmax(axis=1)
    for _ in range(_ROUNDS):
        placed = shifted[np.arange(len(shifted)), choice]
        # The medoid's weight keeps two songs from chasing each other.
        rest = placed.sum(axis=0) - placed + 2 * sample[medoid]
        choice = np.einsum("asp,ap->as", shifted, rest).argmax(axis=1)
    return _SHIFTS[choice]


def _tonic(pitch: np.ndarray) -> int:
    classes = np.sqrt(np.bincount(pitch % 12, minlength=12))
    tonic = int(np.argmax([np.roll(_SCALE_PROFILE, step) @ classes for step in range(12)]))
    return tonic + 12 * round((pitch.mean() - _MEAN_ABOVE_TONIC - tonic) / 12)
