"""Beat strengths and phrases for songs whose files give none, guessed from the rhythm."""

import numpy as np
import polars as pl

_TICKS = 12  # A quarter note.
# The spacing in ticks of each metrical level, from the bar down.
_METERS = (
    (24, 12, 6),
    (36, 12, 6),
    (48, 24, 12, 6),
    (36, 18, 6),
    (54, 18, 6),
    (72, 36, 12, 6),
    (18, 6, 3),
    (72, 36, 18, 6),
    (72, 24, 12, 6),
    (96, 48, 24, 12),
)
_METER_MEMORY = 12  # Notes over which the evidence for a meter fades, so that the meter can change.
_METER_WINDOW = 256
_TYPICAL_PHRASE = 8.5
_LONGEST_PHRASE = 30


def with_guesses(notes: pl.DataFrame) -> pl.DataFrame:
    """Fill in `beat_strength` and `phrase` where a song has none, and add `gap`, the time to the next onset."""
    onset, duration = notes["onset"].to_numpy(), notes["duration"].to_numpy()
    strength, phrase = notes["beat_strength"].to_numpy().copy(), notes["phrase"].to_numpy().copy()
    gap = np.empty(notes.height)
    starts = np.flatnonzero(notes["note_index"].to_numpy() == 0)
    for rows in np.split(np.arange(notes.height), starts[1:]):
        gap[rows] = np.maximum(np.append(np.diff(onset[rows]), duration[rows[-1]]), 1e-3)
        length = np.log2(gap[rows])
        if not strength[rows].any():
            strength[rows] = _beat_strengths(onset[rows], length - np.median(length))
        # A song with a single fermata, or hardly any, doesn't mark its phrases.
        if not phrase[rows].any() or len(rows) > _LONGEST_PHRASE * (phrase[rows[-1]] + 1):
            phrase[rows] = _phrases(length, gap[rows] - duration[rows] > 0.2 * gap[rows], phrase[rows])
    return notes.with_columns(beat_strength=strength, phrase=phrase, gap=gap)


def _grids() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each meter and placing of the first barline: strength by tick, its standard score, and the bar."""
    strengths, scores, bars = [], [], []
    for levels in _METERS:
        grid = np.full(levels[0], 0.5 ** len(levels))
        for depth, spacing in reversed(list(enumerate(levels))):
            grid[::spacing] = 0.5**depth
        on_eighths = np.log2(grid[::6])
        score = np.maximum((np.log2(grid) - on_eighths.mean()) / on_eighths.std(), -1.2)
        for phase in range(0, levels[0], 3):
            strengths.append(np.resize(np.roll(grid, -phase), 96))
            scores.append(np.resize(np.roll(score, -phase), 96))
            bars.append(levels[0])
    return np.array(strengths), np.array(scores), np.array(bars)


_STRENGTHS, _SCORES, _BARS = _grids()


def _beat_strengths(onset: np.ndarray, relative_length: np.ndarray) -> np.ndarray:
    """Each note's strength, averaged over the meters by how well they put long notes nearby on strong beats."""
    ticks = np.rint(onset * _TICKS).astype(np.int64) % _BARS[:, None]
    evidence = np.take_along_axis(_SCORES, ticks, 1) * (relative_length.clip(-1, 1.5) + 1.2)
    places = np.arange(len(onset))
    guessed = np.empty(len(onset))
    for start in range(0, len(onset), _METER_WINDOW):
        here = places[start : start + _METER_WINDOW]
        around = places[max(0, start - _METER_WINDOW // 2) : start + 3 * _METER_WINDOW // 2]
        fit = evidence[:, around] @ np.exp(-np.abs(around[:, None] - here) / _METER_MEMORY)
        belief = np.exp(fit - fit.max(axis=0))
        strengths = np.take_along_axis(_STRENGTHS, ticks[:, here], 1)
        guessed[here] = (belief * strengths).sum(axis=0) / belief.sum(axis=0)
    return guessed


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
