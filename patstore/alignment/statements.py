"""Where a figure is stated in a texture: notes in its rhythm, in any voices, that come closest to its intervals.

So a statement can lie in an inner voice, pass between voices, and have other notes among its own.
"""

from typing import NamedTuple, Self

import numba
import numpy as np

from patstore.music.texture.lines import Lines
from patstore.music.texture.notes import SLACK, Texture

TRANSFORMATIONS = ("inverted", "augmented", "diminished", "retrograde")
_MISSING, _OTHER_VOICE, _NOTES_BETWEEN = 0.9, 0.45, 0.2  # Costs, beside those in `_interval_costs`.
_MOST_MISSING = 2  # In a row.
_WIDEST_CHORD = 16
# A path is given up when it has spent this much, and this many times its share so far of what is allowed.
_HEAD_START, _EARLY = 1.9, 1.25


def _interval_costs() -> np.ndarray:
    """By wanted and found interval, from -127. Little for another mode or a tonal answer, most for another way."""
    wanted, found = np.ogrid[-127:128, -127:128]
    apart = np.abs(found - wanted)
    same_way = np.where(apart == 1, 0.08, np.minimum(0.1 + 0.07 * apart, 0.6))
    return (apart > 0) * np.where(found * wanted > 0, same_way, np.minimum(0.4 + 0.06 * apart, 1.1))


_INTERVAL_COSTS = _interval_costs()


class Template(NamedTuple):
    time: np.ndarray  # From its first note.
    pitch: np.ndarray
    duration: np.ndarray

    @classmethod
    def of(cls, lines: Lines, first: int, last: int) -> Self:
        rows = slice(first, last + 1)
        return cls(lines.onset[rows] - lines.onset[first], lines.pitch[rows], lines.duration[rows])

    def transformed(self, how: str) -> "Template":
        time, pitch, duration = self
        if how == "retrograde":  # Backwards, each note starts where it ended.
            ends = np.append(time[1:], time[-1] + duration[-1])
            return Template((ends[-1] - ends)[::-1].copy(), pitch[::-1].copy(), duration[::-1].copy())
        if how == "inverted":
            return Template(time, -pitch, duration)
        return (
            Template(time * 2, pitch, duration * 2)
            if how == "augmented"
            else Template(time // 2, pitch, duration // 2)
        )


def find_statements(
    lines: Lines, template: Template, allowed: float, note_costs: np.ndarray | None = None, most: int = 10**9
) -> tuple[np.ndarray, np.ndarray]:
    """For each time at which one starts, the best path and its cost, if allowed. The `most` cheapest, in order."""
    texture = lines.texture
    notes = (
        texture.pitch,
        texture.voice,
        lines.row,
        np.zeros(len(texture)) if note_costs is None else note_costs,
    )
    paths, costs = _best_paths(
        template.time, template.pitch, texture.times, texture.slice_bounds, *notes, float(allowed), most
    )
    if len(costs) < 2:
        return paths, costs
    order = costs.round(6).argsort(kind="stable")[:most]
    return paths[order], costs[order]


def apart(paths: np.ndarray, texture: Texture) -> np.ndarray:
    """The places of those paths, best first, that neither overlap nor double an earlier one.

    Paths of four notes or more may share one, as when a statement ends where the next begins.
    """
    return _apart(paths, texture.slice, texture.sound)


@numba.njit(cache=True)
def _apart(paths: np.ndarray, slices: np.ndarray, sounds: np.ndarray) -> np.ndarray:
    taken, sounded, kept = (
        np.zeros(len(slices), np.bool_),
        np.zeros(len(slices), np.bool_),
        np.zeros(len(paths), np.bool_),
    )
    starts, ends = np.zeros(slices[-1] + 1, np.bool_), np.zeros(slices[-1] + 1, np.bool_)
    for path in range(len(paths)):
        size, shared, doubled, first, last = 0, 0, 0, -1, -1
        for note in paths[path]:
            if note >= 0:
                size, shared, doubled, last = (
                    size + 1,
                    shared + taken[note],
                    doubled + sounded[sounds[note]],
                    note,
                )
                first = note if first < 0 else first
        if (
            shared <= (size > 3)
            and 2 * doubled < size
            and not starts[slices[first]]
            and not ends[slices[last]]
        ):
            kept[path] = starts[slices[first]] = ends[slices[last]] = True
            for note in paths[path]:
                if note >= 0:
                    taken[note] = sounded[sounds[note]] = True
    return np.flatnonzero(kept)


@numba.njit(cache=True)
def _best_paths(
    time: np.ndarray,
    wanted: np.ndarray,
    times: np.ndarray,
    bounds: np.ndarray,
    pitch: np.ndarray,
    voice: np.ndarray,
    row: np.ndarray,
    note_costs: np.ndarray,
    allowed: float,
    most: int,
) -> tuple[np.ndarray, np.ndarray]:
    """A cell is a place in the template, with one of the notes that start at that place's time."""
    size, found, a_place = len(time), 0, _EARLY * allowed / len(time)
    paths, costs = np.empty((2 * len(times), size), np.int32), np.empty(2 * len(times))
    cost, came_from = np.empty((size, _WIDEST_CHORD)), np.empty((size, _WIDEST_CHORD), np.int64)
    slices, lowest, width = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
    # A start is a slice's time; or that less the first note's, since a longer figure may lack its first note.
    whole, headless = 0, 0 if size > 3 else len(times)
    while whole < len(times):
        start = times[whole] if headless == len(times) else min(times[whole], times[headless] - time[1])
        whole += times[whole] == start
        headless += headless < len(times) and times[headless] - time[1] == start
        best, best_cost, reached = -1, allowed + 1e-9, 0
        for place in range(size):
            if place > reached + _MOST_MISSING + 1:
                break
            now, limit = start + time[place], min(allowed, _HEAD_START + a_place * place)
            while slices[place] < len(times) and times[slices[place]] < now - SLACK:
                slices[place] += 1
            width[place] = 0
            if slices[place] == len(times) or times[slices[place]] > now + SLACK:
                continue
            lowest[place] = max(bounds[slices[place]], bounds[slices[place] + 1] - _WIDEST_CHORD)
            width[place] = bounds[slices[place] + 1] - lowest[place]
            for height in range(width[place]):
                cost[place, height] = _MISSING * place if place <= _MOST_MISSING else np.inf
                came_from[place, height] = -1
            for before in range(place - 1, max(-1, place - _MOST_MISSING - 2), -1):
                interval = wanted[place] - wanted[before] + 127
                for other in range(width[before] - 1, -1, -1):  # Of a doubling, the top leads.
                    so_far, earlier = (
                        cost[before, other] + _MISSING * (place - before - 1),
                        lowest[before] + other,
                    )
                    if so_far > limit or lowest[before] == lowest[place]:
                        continue
                    for note in range(lowest[place], lowest[place] + width[place]):
                        is_apart = (min(row[note], row[earlier]) >= 0) & (
                            row[note] - row[earlier] != place - before
                        )
                        total = so_far + _INTERVAL_COSTS[interval, pitch[note] - pitch[earlier] + 127]
                        total += _OTHER_VOICE if voice[note] != voice[earlier] else _NOTES_BETWEEN * is_apart
                        if total < cost[place, note - lowest[place]]:
                            cost[place, note - lowest[place]] = total
                            came_from[place, note - lowest[place]] = before * _WIDEST_CHORD + other
            for height in range(width[place] - 1, -1, -1):
                total = cost[place, height] + note_costs[lowest[place] + height]
                cost[place, height] = total if total <= limit else np.inf
                if total <= limit:
                    reached, total = place, total + _MISSING * (size - 1 - place)
                    if came_from[place, height] >= 0 and total < best_cost:
                        best, best_cost = place * _WIDEST_CHORD + height, total
        if best >= 0:
            paths[found], costs[found] = -1, best_cost
            while best >= 0:
                place, height = divmod(best, _WIDEST_CHORD)
                paths[found, place], best = lowest[place] + height, came_from[place, height]
            found += 1
            if (
                found > most and found % (most // 4 + 1) == 0
            ):  # Whatever costs more than so many others won't be kept.
                allowed = np.sort(costs[:found])[most - 1] + 1e-6
    return paths[:found], costs[:found]
