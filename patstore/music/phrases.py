"""Phrases: as a song marks them, guessed from its rhythm where it doesn't, and the strength of boundaries."""

import numpy as np
import polars as pl

from patstore.music.melodies import Melodies, lay_out, split_rows
from patstore.music.pulse import guess_beat_strengths

_TYPICAL_PHRASE = 8.5
_LONGEST_PHRASE = 30
_MIDDLING_STRENGTH = 0.4


def marks_phrases(songs: Melodies) -> np.ndarray:
    """For each song, whether its marks count. Too few for its length are stray fermatas."""
    phrases = songs.phrase[songs.bounds[1:] - 1] + 1
    return (phrases > 1) & (np.diff(songs.bounds) <= _LONGEST_PHRASE * phrases)


def phrase_bounds(songs: Melodies) -> np.ndarray:
    """The row at which each phrase starts, and then the number of rows."""
    return np.append(np.flatnonzero((songs.index == 0) | (np.diff(songs.phrase, prepend=0) != 0)), len(songs))


def phrase_places(songs: Melodies) -> np.ndarray:
    """From 0 to 1: each note's place in its phrase. NaN where its song doesn't mark them."""
    return np.where(marks_phrases(songs)[songs.song], songs.places(phrase_bounds(songs)), np.nan).astype("f4")


def pauses(songs: Melodies) -> np.ndarray:
    """The boundary strength after each note, from 0 to 1, that a rest, a long note or the song's end gives."""
    step = songs.time_step
    around = (np.where(songs.index == 0, step, np.roll(step, 1)) + np.roll(step, -1)) / 2
    lengthening = np.clip((step - around) / 3, 0, 0.6)
    rest = 0.7 * (songs.duration - step < np.log2(0.85))
    return np.where(songs.remaining == 0, 1, 1 - (1 - lengthening) * (1 - rest))


def with_guesses(notes: pl.DataFrame) -> pl.DataFrame:
    """Fill in `beat_strength` and `phrase` where a song has none. Without rhythm there is nothing to go by."""
    songs = lay_out(notes)
    strength, phrase = songs.strength.copy(), songs.phrase.copy()
    rest_follows = songs.gap - notes["duration"].to_numpy() > 0.2 * songs.gap
    for rows, is_marked in zip(split_rows(songs.bounds), marks_phrases(songs), strict=True):
        if not songs.has_rhythm[rows[0]]:
            strength[rows] = _MIDDLING_STRENGTH
            continue
        length = np.log2(songs.gap[rows])
        if not strength[rows].any():
            strength[rows] = guess_beat_strengths(songs.onset[rows], length - np.median(length))
        if not is_marked:
            phrase[rows] = _phrases(length, rest_follows[rows], phrase[rows])
    return notes.with_columns(beat_strength=strength, phrase=phrase)


def _phrases(length: np.ndarray, rest_follows: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The division that best ends phrases of a usual size on long notes, rests and such marks as there are."""
    longer_than_next = -np.diff(length, append=length[-1])
    is_marked = np.diff(marked, append=marked[-1]) > 0
    ending = length - np.median(length) + 0.5 * longer_than_next + 1.5 * rest_follows + 10 * is_marked - 1.3
    size_cost = 2.5 * np.log(np.arange(_LONGEST_PHRASE, 0, -1) / _TYPICAL_PHRASE) ** 2
    best, start_of = np.zeros(len(length) + 1), np.zeros(len(length) + 1, np.int64)
    for end in range(1, len(length) + 1):
        earliest = max(0, end - _LONGEST_PHRASE)
        options = best[earliest:end] - size_cost[earliest - end :]
        chosen = options.argmax()
        best[end], start_of[end] = options[chosen] + ending[end - 1], earliest + chosen
    opens, start = np.zeros(len(length), np.int32), start_of[-1]
    while start:
        opens[start], start = 1, start_of[start]
    return np.cumsum(opens)
