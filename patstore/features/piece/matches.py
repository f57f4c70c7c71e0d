"""How a match compares with the anchor that it was found for: the pair that decides whether both are one motif."""

import numba
import numpy as np

from patstore.features.piece.roles import BEGINS, ENDS, INSIDE
from patstore.music.melodies import diatonic_steps
from patstore.music.texture.lines import Lines
from patstore.music.texture.paths import path_ends

# Means over a match's notes, means over its intervals, and then extremes.
(
    _INSIDE, _UNDER_CHORD, _DURATION, _LEVEL, _PITCH, _INSIDE_APART, _BEGINS_APART, _ENDS_APART,
    _SAME_INTERVAL, _SAME_STEP, _SAME_WAY, _INTERVAL, _OTHER_VOICE, _ADJACENT, _BETWEEN, _REPEAT,
    _WIDEST, _LEAST_INSIDE, _MOST_BEGINS, _MOST_ENDS, _SHIFT, _WIDTH,
) = range(22)  # fmt: skip
_STEPS = diatonic_steps(np.arange(-255, 256))


def match_measures(
    lines: Lines,
    anchors: np.ndarray,
    paths: np.ndarray,
    costs: np.ndarray,
    roles: np.ndarray,
    setting: np.ndarray,
) -> np.ndarray:
    """A row a path, each beside its own row of `anchors`. `roles` and `setting` have a row a note."""
    texture = lines.texture
    length = np.log2(texture.end - texture.onset)
    compared = _compared(
        paths, anchors, texture.pitch, length, texture.level, texture.voice, lines.row, roles, _STEPS
    )
    (first, last), rows = path_ends(paths), np.arange(len(paths))
    own_first, own_last = anchors[rows, (paths >= 0).argmax(axis=1)], anchors[rows, paths.argmax(axis=1)]
    size, found = (anchors >= 0).sum(axis=1), (paths >= 0).sum(axis=1)
    columns = [
        roles[first, BEGINS],
        roles[last, ENDS],
        np.abs(setting[first] - setting[own_first]),
        np.abs(setting[last] - setting[own_last]),
        found / size,
        paths[:, 0] < 0,
        paths.argmax(axis=1) < size - 1,
        costs / size,
        np.sqrt(costs),
        np.log2(size),
        np.log2(found),
        np.log2(1 + np.abs(texture.onset[first] - texture.onset[own_first]) / texture.unit / 8),
        np.abs(texture.level[first] - texture.level[own_first]),
        texture.voice[first] == texture.voice[own_first],
        np.abs(length[last] - length[own_last]).clip(0, 2),
    ]
    return np.hstack([compared, np.column_stack(columns).astype(np.float32)])


def rival_measures(
    measures: np.ndarray, costs: np.ndarray, weights: np.ndarray, anchor: np.ndarray
) -> np.ndarray:
    """How each match stands among those of its `anchor`, which are together and cheapest first."""
    best, before = np.searchsorted(anchor, anchor), np.cumsum(weights) - weights
    alike = [
        np.bincount(anchor, weights * (measures[:, same] > 0.99))[anchor] for same in (_SAME_STEP, _SAME_WAY)
    ]
    return np.column_stack(
        [*np.log2(1 + np.stack([before + weights - before[best], *alike])), costs - costs[best]]
    )


@numba.njit(cache=True)
def _compared(
    paths: np.ndarray,
    anchors: np.ndarray,
    pitch: np.ndarray,
    length: np.ndarray,
    level: np.ndarray,
    voice: np.ndarray,
    row: np.ndarray,
    roles: np.ndarray,
    steps: np.ndarray,
) -> np.ndarray:
    measures = np.zeros((len(paths), _WIDTH), np.float32)
    for match in range(len(paths)):
        path, anchor, found = paths[match], anchors[match], measures[match]
        size, shift, before = 0, 0.0, -1
        for place in range(len(path)):
            if path[place] >= 0:
                size, shift = size + 1, shift + pitch[path[place]] - pitch[anchor[place]]
        shift /= size
        found[_SHIFT], found[_LEAST_INSIDE], found[_MOST_BEGINS], found[_MOST_ENDS] = (
            min(abs(shift), 24),
            9,
            -9,
            -9,
        )
        for place in range(len(path)):
            note, own = path[place], anchor[place]
            if note < 0:
                continue
            found[_INSIDE] += roles[note, INSIDE]
            found[_UNDER_CHORD] += row[note] < 0
            found[_DURATION] += min(abs(length[note] - length[own]), 1)
            found[_LEVEL] += abs(level[note] - level[own])
            found[_PITCH] += min(abs(pitch[note] - pitch[own] - shift), 6)
            for role in range(3):
                found[_INSIDE_APART + role] += abs(roles[note, role] - roles[own, role])
            found[_LEAST_INSIDE] = min(found[_LEAST_INSIDE], roles[note, INSIDE])
            if before >= 0:
                earlier = path[before]
                interval, wanted = pitch[note] - pitch[earlier], pitch[own] - pitch[anchor[before]]
                found[_SAME_INTERVAL] += interval == wanted
                found[_SAME_STEP] += steps[interval + 255] == steps[wanted + 255]
                found[_SAME_WAY] += np.sign(interval) == np.sign(wanted)
                found[_INTERVAL] += min(abs(interval - wanted), 6)
                found[_OTHER_VOICE] += voice[note] != voice[earlier]
                found[_REPEAT] += (interval == 0) != (wanted == 0)
                if voice[note] == voice[earlier] and min(row[note], row[earlier]) >= 0:
                    found[_ADJACENT] += row[note] - row[earlier] == 1
                    found[_BETWEEN] += min(abs(row[note] - row[earlier] - 1), 4)
                found[_WIDEST] = max(found[_WIDEST], min(abs(interval - wanted), 12))
                found[_MOST_BEGINS] = max(found[_MOST_BEGINS], roles[note, BEGINS])
                found[_MOST_ENDS] = max(found[_MOST_ENDS], roles[earlier, ENDS])
            before = place
        for column in range(_WIDEST):
            found[column] /= size if column < _SAME_INTERVAL else size - 1
    return measures
