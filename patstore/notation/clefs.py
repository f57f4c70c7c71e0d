"""Choosing a staff's clefs: those that the file states, where they suit the pitches as they sound."""

from collections.abc import Collection, Sequence
from statistics import median

from patstore.music.pitch import STEPS, Pitch

_MARKED_STEPS = {"G": 32, "F": 24, "C": 28}  # Of the line that a clef sits on, in diatonic steps above C0.
# In steps beyond the first ledger line.
_CHANGE_COST, _DEPARTURE_COST = 14, 30
_LOWEST_MEDIAN = -5  # Steps from the middle line. A double bass or a guitar lies lower.


def clef_parts(clef: str) -> tuple[str, int, int]:
    """The shape, the line and the octaves of one such as "G2-1"."""
    return clef[0], int(clef[1]), int(clef[2:] or 0)


def choose_clefs(measures: Sequence[Sequence[Pitch]], stated: Sequence[Collection[str]] = ()) -> list[str]:
    """One for each measure: the fewest ledger lines, with a change only where it saves many.

    `stated` has the clefs that the file puts in force during each measure.
    """
    heights = [[STEPS.index(step) + 7 * octave for step, _, octave in pitches] for pitches in measures]
    stated = _at_sounding_octave(heights, stated) if stated else [()] * len(heights)
    middles = {
        clef: _middle(clef) for clef in ("G2", "F4", *sorted({clef for own in stated for clef in own}))
    }
    if len(middles) == 2 and not stated[0] and all(height > 26 for own in heights for height in own):
        return ["G2"] * len(heights)
    costs, choices = {clef: 3.0 * (clef != "G2") for clef in middles}, []
    for own, wanted in zip(heights, stated, strict=True):
        cheapest = min(costs, key=costs.__getitem__)
        changed = costs[cheapest] + _CHANGE_COST
        choices.append({clef: clef if cost <= changed else cheapest for clef, cost in costs.items()})
        costs = {
            clef: min(costs[clef], changed)
            + sum(max(0, abs(height - middle) - 7) for height in own)
            + _DEPARTURE_COST * bool(wanted and clef not in wanted)
            for clef, middle in middles.items()
        }
    clefs = [min(costs, key=costs.__getitem__)]
    for before in choices[:0:-1]:
        clefs.append(before[clefs[-1]])
    return clefs[::-1]


def _middle(clef: str) -> int:
    shape, line, octaves = clef_parts(clef)
    return _MARKED_STEPS[shape] + 2 * (3 - line) + 7 * octaves


def _at_sounding_octave(
    heights: Sequence[Sequence[int]], stated: Sequence[Collection[str]]
) -> Sequence[Collection[str]]:
    """An instrument that sounds an octave below its notes gets an 8 under its clefs."""
    offsets = [
        height - _middle(clef)
        for own, clefs in zip(heights, stated, strict=True)
        for clef in clefs
        for height in own
    ]
    if not offsets or median(offsets) >= _LOWEST_MEDIAN:
        return stated
    return [{f"{clef}-1" if len(clef) == 2 else clef for clef in clefs} for clefs in stated]
