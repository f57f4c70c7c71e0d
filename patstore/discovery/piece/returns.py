"""The statements of a figure that are too close to be chance, as it stands or transformed. Nothing in it is learned."""

from typing import NamedTuple

import numba
import numpy as np

from patstore.alignment.statements import TRANSFORMATIONS, Template, apart, find_statements
from patstore.music.texture.lines import Lines
from patstore.music.texture.paths import path_ends

_BITS_A_COST = 2.0  # A cost of 1 takes away the evidence of so many notes...
_LEAST_BITS = 2.0  # ...each counted as at least this.
_TOO_SHORT, _RETIMED_HEAD = 0.25, 0.7  # What a much shorter note costs, and what a first note gives back.
_NEARLY_EXACT = 0.05  # A cost a note.
_EXACT_NOTES, _EXACT_IF_TRANSFORMED = 2, 4  # So many of a figure's notes earn it no tolerance.
_TRANSFORMED_BITS = 14.0  # Few figures are ever transformed, so that needs more evidence...
_OUT_OF_LINE_BITS = 10.0  # ...and more again where its notes aren't one line's.


class Occurrence(NamedTuple):
    notes: np.ndarray  # In order of time, one to an onset.
    transformation: str | None = None


def plain_returns(lines: Lines, first: int, last: int, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The paths of a range of rows and of its returns, the closest first, and their costs a note."""
    size = last - first + 1
    paths, costs = _heard(lines, Template.of(lines, first, last), tolerance * (size - _EXACT_NOTES))
    if len(costs) > 1 or costs.any():  # Most passages are found only where they stand.
        kept = ((_evidence(lines, first, last, costs) > 0) | (costs < _NEARLY_EXACT * size)).nonzero()[0]
        kept = kept[apart(paths[kept], lines.texture)]
        paths, costs = paths[kept], costs[kept]
    return paths, costs / size


def transformed_returns(
    lines: Lines, first: int, last: int, plain: list[Occurrence], tolerance: float
) -> list[Occurrence]:
    """Those that aren't among the `plain` ones. A figure that is its own mirror has the simpler name."""
    size, bits = last - first + 1, lines.bits(first, last)
    if size <= _EXACT_IF_TRANSFORMED or _evidence(lines, first, last, np.zeros(1)) <= _TRANSFORMED_BITS:
        return []
    found, template, taken = [], Template.of(lines, first, last), np.zeros(len(lines.texture), bool)
    taken[np.concatenate([each.notes for each in plain])] = True
    for how in TRANSFORMATIONS:
        changed = template.transformed(how)
        paths, costs = _heard(lines, changed, tolerance * (size - _EXACT_IF_TRANSFORMED))
        if not len(costs):
            continue
        # Scales and broken chords are as common upside down, so the notes that are found must be surprising too.
        starts, ends = (lines.row[notes] for notes in path_ends(paths))
        in_line = (starts >= 0) & (ends >= 0) & (lines.line[starts] == lines.line[ends])
        doubt = np.where(in_line, (bits - lines.bits(starts, ends)).clip(0), _OUT_OF_LINE_BITS)
        paths = paths[_evidence(lines, first, last, costs) - doubt > _TRANSFORMED_BITS]
        for path in paths[apart(paths, lines.texture)]:
            if taken[notes := path[path >= 0]].sum() <= 1:
                taken[notes] = True
                found.append(Occurrence(notes, how))
    return found


def _heard(lines: Lines, template: Template, allowed: float) -> tuple[np.ndarray, np.ndarray]:
    """The matcher's paths and costs, with the notes' lengths considered."""
    paths, costs = find_statements(lines, template, allowed + _RETIMED_HEAD)
    texture = lines.texture
    if _adjust(
        paths,
        costs,
        *template,
        texture.onset,
        texture.end,
        lines.row,
        lines.note,
        lines.first,
        lines.interval,
        lines.gap,
        allowed,
    ):
        kept = (costs <= allowed + 1e-9).nonzero()[0]
        kept = kept[costs[kept].round(6).argsort(kind="stable")]
        return paths[kept], costs[kept]
    return paths, costs


@numba.njit(cache=True)
def _adjust(
    paths: np.ndarray,
    costs: np.ndarray,
    time: np.ndarray,
    pitch: np.ndarray,
    duration: np.ndarray,
    onset: np.ndarray,
    end: np.ndarray,
    row: np.ndarray,
    note: np.ndarray,
    line_start: np.ndarray,
    interval: np.ndarray,
    gap: np.ndarray,
    allowed: float,
) -> bool:
    """In place. Says whether any cost has changed, or is too high."""
    changed = False
    for at in range(len(paths)):
        path, cost, second, short = paths[at], costs[at], row[paths[at, 1]], 0
        # An entry's first note is often longer or shorter, so the matcher lacks it.
        if path[0] < 0 and path[1] >= 0 and second > line_start[second]:
            is_near = abs(interval[second - 1] - pitch[1] + pitch[0]) <= 2
            if is_near and gap[second - 1] <= 2 * time[1]:
                path[0], cost = note[second - 1], cost - _RETIMED_HEAD
        # Any slow melody can be picked out of a quick accompaniment.
        for place in range(1, len(path) - 1):
            short += path[place] >= 0 and 2 * (end[path[place]] - onset[path[place]]) < duration[place]
        cost += _TOO_SHORT * short
        changed, costs[at] = changed or cost != costs[at] or cost > allowed, cost
    return changed


def _evidence(lines: Lines, first: int, last: int, costs: np.ndarray) -> np.ndarray:
    """In bits: the figure's surprise in its piece, less each match's faults and the places that were tried."""
    bits = lines.bits(first, last)
    return bits - _BITS_A_COST * costs * max(bits / (last - first + 1), _LEAST_BITS) - lines.place_bits
