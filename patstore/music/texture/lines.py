"""The melodic lines of a texture, laid end to end. An entry of a line is a *row*.

Each stored melody gives two lines: the notes that start under a held higher one of their own voice, and the rest. That
parts a tune from an accompaniment on the same staff.
"""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from patstore.music.frames import MAX_NOTES, SPAN, song_numbers
from patstore.music.melodies import diatonic_steps, positions
from patstore.music.ngrams import NgramHash, numbered
from patstore.music.passages import Figures
from patstore.music.texture.classes import classes_of
from patstore.music.texture.notes import TICKS, Texture

VIEWPOINTS = ("steps", "contour", "rhythm")  # Each has the rhythm, with ever less of the intervals.
_COPIED_NOTES = 32
_MOST_BITS = 5


class Lines:
    def __init__(self, notes: pl.DataFrame) -> None:
        """From rows of `piece_notes`."""
        self.texture = texture = Texture(notes)
        line = 2 * texture.voice + texture.around.hidden.astype(np.int64)
        melodic = np.flatnonzero(texture.index >= 0)
        # On the grid, a performance's spread chord has several notes of one melody. The top one stays.
        place = texture.voice * len(texture.times) + texture.slice
        melodic = np.sort(melodic[::-1][np.unique(place[melodic[::-1]], return_index=True)[1]])
        self.note = melodic[np.argsort(line[melodic], kind="stable")]  # Of each row.
        self.row = np.full(len(texture), -1)  # Of each note, where it is in a line.
        self.row[self.note] = self.rows = np.arange(len(self.note))
        by_place = melodic[np.argsort(place[melodic])]
        self._row_above = self.row[by_place[(np.searchsorted(place[by_place], place, "right") - 1).clip(0)]]
        self.place_bits = np.log2(max(len(self), 1))  # What it takes to say where a passage is.
        bounds = np.append(np.flatnonzero(np.diff(line[self.note], prepend=-1)), len(self))
        self.line, before, after = positions(bounds)
        self.first, self.last = self.rows - before, self.rows + after  # Of its line.
        self.onset, self.pitch = texture.onset[self.note], texture.pitch[self.note]
        self.duration = texture.end[self.note] - self.onset
        final = self.duration + round(16 * texture.unit)
        self.gap = np.where(after, np.diff(self.onset, append=0), final).clip(1)  # To the next onset.
        self.interval = np.diff(self.pitch, append=0) * (after > 0)
        self.step = diatonic_steps(self.interval)
        # A token a move to the next note. A line's end matches nothing.
        rhythm = np.where(after, 1000 * np.rint(6 * np.log2(self.gap)), -1000 * (1 + self.rows)).astype(
            np.int64
        )
        self.tokens = dict(
            zip(VIEWPOINTS, (rhythm + self.step, rhythm + self.step.clip(-2, 2), rhythm), strict=True)
        )
        self._hashes = {name: NgramHash(tokens, self.line) for name, tokens in self.tokens.items()}

    def __len__(self) -> int:
        return len(self.note)

    def on_every_note(self, values: np.ndarray) -> np.ndarray:
        """From a value, or a row of them, for each row. A note under a chord's top takes that of the top."""
        return values[self._row_above]

    def classes(self, viewpoint: str, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Numbers from 0, which the ranges of rows that have the same moves share."""
        return classes_of(
            self._hashes[viewpoint].hashes(np.maximum(first, 0), np.minimum(last, len(self)) - 1)
        )

    def windows(self, least: int, most: int) -> tuple[np.ndarray, np.ndarray]:
        """The first and last rows of every run of so many notes."""
        first = np.repeat(self.rows, most - least + 1)
        last = first + np.tile(np.arange(least - 1, most), len(self))
        fits = last <= self.last[first]
        return first[fits], last[fits]

    def shifted(self, values: np.ndarray, by: int, beyond: np.ndarray | float = 0) -> np.ndarray:
        """The values of the rows that many later in the same line. `values` may have a row a measure."""
        later = self.rows + by
        is_inside = later <= self.last if by > 0 else later >= self.first
        return np.where(is_inside, values.take(later, axis=-1, mode="clip"), beyond)

    @cached_property
    def exact(self) -> Figures:
        return Figures(self.onset / TICKS, self.pitch, np.append(np.unique(self.first), len(self)))

    @cached_property
    def weight(self) -> np.ndarray:
        """1, shared among the copies of a long passage, so that a repeat counts the same when written out."""
        ahead, behind = (
            self.classes("steps", self.rows - back, self.rows - back + _COPIED_NOTES)
            for back in (0, _COPIED_NOTES - 1)
        )
        return 1 / np.maximum(np.bincount(ahead)[ahead], np.bincount(behind)[behind])

    @cached_property
    def _surprise(self) -> np.ndarray:
        """Summed up to each row: the bits that it takes to say its step and its time, given the move before."""
        bits = np.zeros(len(self))
        for tokens in map(numbered, (self.step.clip(-8, 8), np.rint(3 * np.log2(self.gap)))):
            kinds, before = tokens.max() + 1, np.roll(tokens, 1)
            counts = np.bincount(before * kinds + tokens, self.weight, kinds**2).reshape(kinds, kinds)
            usual = (counts.sum(axis=0) + 1) / (counts.sum() + kinds)
            chance = (counts + 8 * usual) / (counts.sum(axis=1, keepdims=True) + 8)
            bits += np.minimum(-np.log2(chance[before, tokens]), _MOST_BITS)
        return np.append(0, np.cumsum(bits))

    def bits(self, first: Any, last: Any) -> Any:
        """How surprising a range of rows is in its piece, or each of several."""
        return self._surprise[last] - self._surprise[first]

    def notes_of(self, spans: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last note of each span of a stored melody."""
        texture = self.texture
        melodic = np.flatnonzero(texture.index >= 0)
        keys = texture.voice[melodic] * MAX_NOTES + texture.index[melodic]
        order, start = np.argsort(keys), song_numbers(spans["song_id"], texture.song_ids) * MAX_NOTES
        first, last = (
            melodic[order[np.searchsorted(keys[order], start + spans[end].to_numpy())]]
            for end in ("first_note", "last_note")
        )
        return first, last

    def rows_of(self, spans: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """For each span, its first and last row in the line that its first note is in."""
        first, last = (self._row_above[notes] for notes in self.notes_of(spans))
        place = self.line * (self.onset.max() + 1) + self.onset
        ending = np.searchsorted(place, place[first] + self.onset[last] - self.onset[first], "right") - 1
        return first, ending

    def spans_of(self, first: np.ndarray, last: np.ndarray) -> pl.DataFrame:
        """The reverse."""
        texture, start, end = self.texture, self.note[first], self.note[last]
        columns = texture.song_ids.gather(texture.voice[start]), texture.index[start], texture.index[end]
        return pl.DataFrame(dict(zip(SPAN, columns, strict=True)))

    def holds(self, notes: np.ndarray) -> bool:
        """Whether the notes all lie in one line."""
        rows = self.row[notes].tolist()
        return min(rows) >= 0 and max(rows) <= self.last[min(rows)]
