"""The `piece` feature set: a figure's shape, and how it recurs in its piece.

A segment has the mean over all the runs of its figure. One of more than 24 notes is described by its first 24.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from patstore.features.catalog import Feature
from patstore.features.piece.notes import lateness
from patstore.mining.figures import Windows
from patstore.music.texture.classes import class_means, recurrences, share_alike
from patstore.music.texture.lines import VIEWPOINTS
from patstore.music.texture.notes import SLACK, TICKS

_SHAPE = {
    "size": "Log of its notes.",
    "is_pair": "Whether it has two notes.",
    "span": "Log of the time from its first onset to its last, in the piece's usual time between onsets.",
    "quarters": "The same in quarter notes.",
    "bars": "The same in bars.",
    "period": "Log of the bars from its first onset to the note after it.",
    "is_regular": "Whether that is half a bar, one, two or four.",
    "first_level": "Metrical level of its first note: 0 on a downbeat, down to -4.",
    "last_level": "The same for its last note.",
    "pace": "Mean log of the times between its onsets.",
    "unevenness": "Their standard deviation.",
    "time_before": "Log of the time from the note before it, less `figure_pace`.",
    "time_after": "The same for the time to the note after it.",
    "rests": "Log of 1 more than the rests in it.",
    "leap": "Mean log of 1 more than its intervals' semitones.",
    "repeats": "Share of its intervals that are unisons.",
    "steps": "Share that are steps.",
    "turns": "Share that change direction.",
    "rise": "Semitones from its first note to its last.",
    "on_top": "Share of its notes with nothing sounding above them.",
    "opens": "1 at the start of its piece, and falling quickly after.",
}
_RECURRENCE = {
    "count": "Log of how often the piece has its {}. Copies of a long passage count once.",
    "distance": "Log of the time to the nearest return of its {}, in its own spans.",
    "adjoins": "On how many sides a return of its {} adjoins it.",
    "follows": "On how many sides one starts within two of its periods.",
    "overlaps": "Whether one overlaps it.",
    "lateness": "Log of the time at which the piece first has its {}.",
    "same_before": "Share of the returns of its {} that are approached as it is.",
    "same_after": "Share that go on as it does.",
    "tail": "Log of how much commoner its {} is without the first note.",
    "head": "The same without the last note.",
}
_CONTENTS = dict(zip(VIEWPOINTS, ("melody", "contour and rhythm", "rhythm"), strict=True))
CATALOG = [
    *(Feature(f"figure_{name}", "figure", text, decimals=2) for name, text in _SHAPE.items()),
    *(
        Feature(f"figure_{viewpoint}_{name}", "returns", text.format(content), decimals=2)
        for viewpoint, content in _CONTENTS.items()
        for name, text in _RECURRENCE.items()
    ),
]


def piece_features(pieces: Sequence[tuple[Windows, pl.DataFrame]]) -> pl.DataFrame:
    """For the segments of each piece in turn."""
    values = np.hstack([_values(windows, segments) for windows, segments in pieces])
    frame = pl.DataFrame(pa.record_batch(list(values), names=[feature.name for feature in CATALOG]))
    return frame.insert_column(0, pl.concat(segments["segment_id"] for _, segments in pieces))


def _values(windows: Windows, segments: pl.DataFrame) -> np.ndarray:
    """A row a feature."""
    values = np.zeros((len(CATALOG), segments.height), np.float32)
    if len(windows.first):
        wanted = windows.figure[windows.of_rows(*windows.lines.rows_of(segments))]
        for row, measure in zip(values, _measures(windows), strict=True):
            row[:] = class_means(windows.figure, measure[:, None], windows.weight)[wanted, 0]
    return values


def _measures(windows: Windows) -> Iterator[np.ndarray]:
    """In the order of the catalog, for every window. One at a time, since there are 23 windows a note."""
    lines, first, last, weight = windows.lines, windows.first, windows.last, windows.weight
    texture, moves = lines.texture, last - first

    def mean(values: np.ndarray, more: int = 0) -> np.ndarray:
        sums = np.append(0, np.cumsum(values))
        return (sums[last + more] - sums[first]) / (moves + more)

    span = (lines.onset[last] - lines.onset[first]).clip(1)
    period = span + lines.gap[last]
    downbeats = texture.times[texture.level[texture.slice_bounds[:-1]] > -0.5]
    bar = np.median(np.diff(downbeats)) if len(downbeats) > 2 else 4 * TICKS
    bars, level = np.log2(period / bar).clip(-3, 4), texture.level[lines.note]
    gap = np.log2(lines.gap / texture.unit).clip(-3, 5)
    pace = mean(gap)
    yield from (
        np.log2(moves + 1),
        moves == 1,
        *(np.log2(span / unit) for unit in (texture.unit, TICKS, bar)),
    )
    yield from (bars, np.abs(bars - bars.round()) < 0.02, level[first], level[last])
    yield from (pace, (mean(gap**2) - pace**2).clip(0) ** 0.5, gap[first - 1] - pace, gap[last] - pace)
    yield np.log2(1 + moves * mean(lines.gap > lines.duration + SLACK))
    turns = lines.interval * np.roll(lines.interval, 1) < 0
    yield from map(
        mean, (np.log2(1 + np.abs(lines.interval)), lines.interval == 0, np.abs(lines.step) == 1, turns)
    )
    yield (lines.pitch[last] - lines.pitch[first]).clip(-24, 24)
    yield mean(texture.around.above[lines.note] == 0, 1)
    yield np.exp(-texture.slices_before[lines.note] / 2)[first]

    late, rows = lateness(lines), np.arange(len(first))
    # Windows are in order of first row and then of size, which gives those that lack an end note.
    without_first, without_last = windows.of_rows(first + 1, last), rows - 1
    for viewpoint in VIEWPOINTS:
        classes, tokens = lines.classes(viewpoint, first, last), lines.tokens[viewpoint]
        count = np.log2(np.bincount(classes, weight))[classes]
        since, until, earliest = recurrences(classes, lines.onset[first])
        nearest = np.minimum(since, until).clip(1)
        yield from (count, np.log2(nearest / span).clip(-2, 6), (since == period) * 1 + (until == period))
        yield np.sum([(span < apart) & (apart <= 2.1 * period) for apart in (since, until)], axis=0)
        yield from (nearest <= span, late[first[earliest]])
        yield from (share_alike(classes, tokens[beyond], weight) for beyond in (first - 1, last))
        yield from (
            np.where(moves > 1, count[part] - count, 2).clip(0, 3) for part in (without_first, without_last)
        )
