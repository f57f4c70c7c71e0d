"""Every sounding note of a family's pieces, which are laid end to end. Times are ticks."""

from typing import NamedTuple

import numba
import numpy as np
import polars as pl

from patstore.music.ngrams import numbered
from patstore.music.pulse import guess_beat_strengths

TICKS = 960  # In a quarter note.
SLACK = 3  # Ticks by which rounding can part the onsets of equal tuplets.
_GRID = TICKS // 12
_BETWEEN_PIECES = 192 * TICKS
_LONGEST_GAP = 6  # In median gaps. A longer silence says nothing of the tempo.
_MOST_SOUNDING = 512  # A held note counts against so many later ones.


class Surroundings(NamedTuple):
    """For each note, the others that sound as it starts."""

    above: np.ndarray
    below: np.ndarray
    to_top: np.ndarray  # This and the next two are semitones.
    to_bottom: np.ndarray
    to_next_below: np.ndarray
    struck: np.ndarray  # How many start with it...
    chord: np.ndarray  # ...and how many of those are of its voice.
    doubled_above: np.ndarray
    doubled_below: np.ndarray
    hidden: np.ndarray  # Whether a higher note of its own voice is held over it.


class Texture:
    """From rows of `piece_notes`. Notes are numbered by onset and then pitch; a *slice* is those of one onset.

    `frame` has the rows in that order. Names and keys have no say in it.
    """

    def __init__(self, notes: pl.DataFrame) -> None:
        owner = _numbered_as_met(notes["piece_id"])
        onset, duration, pitch = (notes[name].to_numpy() for name in ("onset", "duration", "pitch"))
        by_id = np.lexsort((notes["note_id"].to_numpy(), owner))
        pieces = sorted(
            np.split(by_id, np.cumsum(np.bincount(owner))[:-1]),
            key=lambda rows: (-len(rows), (pitch[rows] - pitch[rows[0]]).tobytes(), onset[rows].tobytes()),
        )
        self.piece = np.repeat(np.arange(len(pieces)), [len(rows) for rows in pieces])
        times = [_ticks(onset[rows], duration[rows]) for rows in pieces]
        lengths = [(end.max() // _BETWEEN_PIECES + 2) * _BETWEEN_PIECES for _, end in times]
        delay = np.cumsum([0, *lengths])[self.piece]
        self.onset, self.end = (np.concatenate(each) + delay for each in zip(*times, strict=True))
        rows = np.concatenate(pieces)
        order = np.lexsort((pitch[rows], self.onset))  # A performance's order can change on the grid.
        self.frame = notes[rows[order]]
        self.onset, self.end, self.pitch = (
            self.onset[order],
            self.end[order],
            pitch[rows[order]].astype(np.int64),
        )
        self.voice = _numbered_as_met(self.frame["song_id"])
        self.song_ids = self.frame["song_id"].gather(np.unique(self.voice, return_index=True)[1])  # By voice.
        # In its stored melody, or -1.
        self.index = np.nan_to_num(self.frame["note_index"].to_numpy(), nan=-1).astype(np.int32)
        self.times, self.slice = np.unique(self.onset, return_inverse=True)
        self.is_monophonic = len(self.times) == len(self)  # No two notes start together.
        self.slice_bounds = np.append(np.searchsorted(self.onset, self.times), len(self))
        self.sound = numbered(
            self.slice * 12 + (self.pitch - self.pitch[0]) % 12
        )  # Doubling notes share theirs.
        self._key = self.slice * 1024 + self.pitch
        firsts = np.searchsorted(self.piece, np.arange(len(pieces)))
        self.elapsed = self.onset - self.onset[firsts][self.piece]  # Since its piece began.
        self.slices_before = self.slice - self.slice[firsts][self.piece]
        self.piece_length = np.maximum.reduceat(self.elapsed, firsts)[self.piece] + 1
        gaps = np.diff(self.times)[np.diff(self.piece[self.slice_bounds[:-1]]) == 0]
        # The usual time from one slice to the next, which stands in for the tempo.
        gaps = gaps.clip(max=_LONGEST_GAP * np.median(gaps)) if len(gaps) else gaps
        self.unit = float(np.exp(np.average(np.log(gaps), weights=gaps**0.5))) if len(gaps) else TICKS
        self.level = np.log2(self._beat_strengths(firsts).clip(1 / 16))  # 0 on a downbeat, down to -4.
        starts = self.slice_bounds[self.slice]
        self.around = Surroundings(*_surroundings(self.onset, self.end, self.pitch, self.voice, starts))

    def __len__(self) -> int:
        return len(self.onset)

    def between(self, start: int, stop: int) -> np.ndarray:
        """The notes that start in this time."""
        return np.arange(*np.searchsorted(self.onset, [start - SLACK, stop - SLACK]))

    def beside(self, notes: np.ndarray, semitones: int) -> tuple[np.ndarray, np.ndarray]:
        """For each note, the first and one past the last of those that start with it, so much higher."""
        wanted = self._key[notes] + semitones
        return np.searchsorted(self._key, wanted), np.searchsorted(self._key, wanted, "right")

    def _beat_strengths(self, firsts: np.ndarray) -> np.ndarray:
        """Guessed for a piece that is mostly without a meter."""
        strength = self.frame["beat_strength"].to_numpy().copy()
        longest = np.maximum.reduceat(self.end - self.onset, self.slice_bounds[:-1])
        weight = np.log2(longest) + np.log2(np.diff(self.slice_bounds)) / 2
        for notes in np.split(np.arange(len(self)), firsts[1:]):
            if (strength[notes] > 0).mean() < 0.5:
                own = slice(self.slice[notes[0]], self.slice[notes[-1]] + 1)
                guessed = guess_beat_strengths(self.times[own] / TICKS, weight[own] - np.median(weight[own]))
                strength[notes] = guessed[self.slices_before[notes]]
        return strength


def _numbered_as_met(names: pl.Series) -> np.ndarray:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names.to_list()])


def _ticks(quarters: np.ndarray, duration: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Onsets and ends. Those of a performance, which lie on no grid, are moved to one."""
    onset, length = (
        np.rint(each * TICKS).astype(np.int64)
        for each in (quarters, np.where(np.isnan(duration), 1, duration))
    )
    if (np.diff(np.unique(onset)) % (_GRID // 4) > 0).sum() > len(np.unique(onset)) / 2:
        onset = (onset + _GRID // 2) // _GRID * _GRID
    return onset, onset + length.clip(1)


@numba.njit(cache=True)
def _surroundings(
    onset: np.ndarray, end: np.ndarray, pitch: np.ndarray, voice: np.ndarray, slice_start: np.ndarray
) -> np.ndarray:
    """A row for each field of `Surroundings`."""
    found = np.zeros((10, len(onset)))
    found[4] = 24
    for held in range(len(onset)):
        for note in range(
            max(slice_start[held], held - _MOST_SOUNDING), min(len(onset), held + _MOST_SOUNDING)
        ):
            together, higher = onset[note] == onset[held], pitch[held] - pitch[note]
            if not together and onset[note] >= end[held] - SLACK:
                break
            same_voice = voice[note] == voice[held]
            if higher > 0:
                found[0, note] += 1
                found[2, note] = max(found[2, note], higher)
                if same_voice and not together and 2 * (end[held] - onset[note]) >= end[note] - onset[note]:
                    found[9, note] = 1
            elif higher < 0:
                found[1, note] += 1
                found[3, note] = max(found[3, note], -higher)
                found[4, note] = min(found[4, note], -higher)
            if together and note != held:
                found[5, note] += 1
                found[6, note] += same_voice
                if higher and higher % 12 == 0:
                    found[7 if higher > 0 else 8, note] = 1
    return found
