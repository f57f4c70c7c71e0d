"""What is known of each row of the lines: its neighbours, its place in bar and texture, and how its n-grams recur."""

import numpy as np

from patstore.music.texture.classes import class_means, recurrences, share_alike
from patstore.music.texture.lines import Lines
from patstore.music.texture.notes import TICKS, Surroundings

_NGRAMS = {"steps": (2, 4, 8), "contour": (3, 6), "rhythm": (4,)}  # In moves.
_RELATIVE = 0.7  # How far the measures are taken relative to the piece's own means.


class NoteMeasures:
    """`values` has a row for each row of the lines. `setting` has the few that matches are compared by."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._alike = [lines.classes("steps", lines.rows - 3, lines.rows + 3)]
        texture, note, shifted = lines.texture, lines.note, lines.shifted
        around = Surroundings(*(each[note] for each in texture.around))
        gap = np.log2(lines.gap / texture.unit).clip(-3, 5)
        rest = np.log2(1 + (lines.gap - lines.duration).clip(0) / texture.unit).clip(0, 4)
        size, way = np.log2(1 + np.abs(lines.interval)), np.sign(lines.interval)
        is_top, struck, level = around.above == 0, np.log2(1 + around.struck), texture.level[note]
        moves = np.stack([gap, size, way])
        pauses = np.stack([rest, rest > 0, (gap - shifted(gap, -1, 5)).clip(-2, 2)])
        length = np.log2(lines.duration / texture.unit).clip(-3, 4)
        places = np.stack([length, level, level > -0.5, is_top, np.log2(1 + around.chord), struck])
        # How many slices pass before the next note: a tune is slower than its accompaniment.
        covered = np.log2(
            1 + np.searchsorted(texture.times, lines.onset + lines.gap) - texture.slice[note]
        ).clip(0, 4)
        returns, has_returned = (
            np.any([shifted(lines.pitch, side * by, -1) == lines.pitch for by in (2, 3, 4)], axis=0)
            for side in (1, -1)
        )
        is_even = np.abs(gap - shifted(gap, 1)) < 0.1
        kinds = [is_even, np.abs(lines.step) == 1, way == 0, rest > 0]
        shared = [returns, covered, np.log2(1 + around.to_top), around.doubled_above, around.doubled_below]
        local = np.stack([gap, size, is_top, struck, *kinds, *shared, lines.pitch])
        ahead, behind = self._means(local, 0, 6), self._means(local, -7, -1)
        height = (lines.pitch - texture.pitch.mean()) / 12
        rows = [
            *(shifted(moves, by, np.array([[5], [0], [0]])) for by in range(-3, 3)),
            *(shifted(pauses, by, np.array([[4], [1], [0]])) for by in range(-2, 2)),
            *(shifted(places, by) for by in (-1, 0, 1)),
            *shared,
            ahead[:-1],
            behind[:-1],
            lines.pitch - ahead[-1],
            lines.pitch - self._means(local[-1:], -6, 0),
            has_returned,
            around.hidden,
            np.log2(1 + np.stack([around.to_bottom, around.to_next_below, around.above, around.below])),
            np.log2(lines.duration / TICKS).clip(-4, 3),
            np.log2(np.diff(texture.times, prepend=-(10**6))[texture.slice[note]] / texture.unit).clip(-3, 4),
            height,
            (np.bincount(lines.line, height) / np.bincount(lines.line))[lines.line],
            lateness(lines),
            texture.elapsed[note] / texture.piece_length[note],
            *self._recurrence(),
        ]
        values = np.vstack(rows).T.round(5)
        self.values = (values - _RELATIVE * values.mean(axis=0)).astype(np.float32)
        own = np.stack([gap, rest, way])
        self.setting = np.vstack([own, shifted(own, -1, np.array([[5], [4], [0]])), struck, is_top]).T

    def smoothed(self, values: np.ndarray) -> np.ndarray:
        """Mostly the mean over the rows that have the same n-grams."""
        means = [class_means(classes, values, self._lines.weight)[classes] for classes in self._alike]
        return (values + 2 * np.mean(means, axis=0)) / 3

    def _means(self, values: np.ndarray, start: int, end: int) -> np.ndarray:
        lines = self._lines
        low = np.maximum(lines.rows + start, lines.first)
        high = np.maximum(np.minimum(lines.rows + end, lines.last) + 1, low)
        sums = np.pad(values.cumsum(axis=1), ((0, 0), (1, 0)))
        return (sums[:, high] - sums[:, low]) / np.maximum(high - low, 1)

    def _recurrence(self) -> list[np.ndarray]:
        """Of the n-grams from and to each row: how often, soon and early they come, and how alike they go on."""
        lines, unit, late = self._lines, self._lines.texture.unit, lateness(self._lines)
        found = []
        for viewpoint, sizes in _NGRAMS.items():
            tokens = lines.tokens[viewpoint]
            for size in sizes:
                for back, beyond in ((0, np.roll(tokens, 1)), (size, tokens)):
                    classes = lines.classes(viewpoint, lines.rows - back, lines.rows - back + size)
                    since, until, earliest = recurrences(classes, lines.onset)
                    found += [
                        np.log2(np.bincount(classes, lines.weight)[classes].clip(1)),
                        np.log2(np.minimum(since, until).clip(unit) / unit).clip(0, 8),
                        late[earliest],
                        share_alike(classes, beyond, lines.weight),
                    ]
                    if viewpoint != "rhythm":
                        self._alike.append(classes)
        return found


def lateness(lines: Lines) -> np.ndarray:
    """How far into its piece each row is, on a logarithmic scale."""
    return np.log2(1 + lines.texture.elapsed[lines.note] / lines.texture.unit / 8)
