"""The statements of a figure that are too close to be chance, as it stands or transformed. Nothing in it is learned."""

from typing import NamedTuple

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
    kept = np.flatnonzero((_evidence(lines, first, last, costs) > 0) | (costs < _NEARLY_EXACT * size))
    kept = kept[apart(paths[kept], lines.texture)]
    return paths[kept], costs[kept] / size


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
    # An entry's first note is often longer or shorter, so the matcher lacks it.
    second = lines.row[paths[:, 1]]
    retimed = (paths[:, 0] < 0) & (paths[:, 1] >= 0) & (second > lines.first[second])
    retimed &= np.abs(lines.interval[second - 1] - template.pitch[1] + template.pitch[0]) <= 2
    retimed &= lines.gap[second - 1] <= 2 * template.time[1]
    paths[retimed, 0] = lines.note[second[retimed] - 1]
    # Any slow melody can be picked out of a quick accompaniment.
    is_short = (paths >= 0) & (2 * (lines.texture.end - lines.texture.onset)[paths] < template.duration)
    costs = costs - _RETIMED_HEAD * retimed + _TOO_SHORT * is_short[:, 1:-1].sum(axis=1)
    kept = np.flatnonzero(costs <= allowed + 1e-9)
    kept = kept[costs[kept].round(6).argsort(kind="stable")]
    return paths[kept], costs[kept]


def _evidence(lines: Lines, first: int, last: int, costs: np.ndarray) -> np.ndarray:
    """In bits: the figure's surprise in its piece, less each match's faults and the places that were tried."""
    bits = lines.bits(first, last)
    return bits - _BITS_A_COST * costs * max(bits / (last - first + 1), _LEAST_BITS) - np.log2(len(lines))
