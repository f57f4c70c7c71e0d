"""Sections: long stretches of the whole texture that return, in any key.

Equal runs of the lines propose the times by which the music repeats. At each such lag, the slices are compared by their
rhythm and by the steps of their highest and lowest notes.
"""

from typing import NamedTuple

import numba
import numpy as np

from patstore.config.settings import PieceSettings
from patstore.music.melodies import diatonic_steps
from patstore.music.texture.lines import Lines
from patstore.music.texture.notes import SLACK, TICKS, Texture

_SEED_MOVES, _MOST_LAGS, _MOST_REPEATS = 6, 80, 60
_OF_THE_TOP = 0.6  # The highest notes' share of the agreement; a repeat needs more than that.
_BREAK = 5.0  # So much disagreement ends a repeat.
_OF_A_SHORT_PIECE, _LEAST_SLICES = 1 / 8, 16  # In a short piece, such a share of it is a section.
_WHOLE = 0.8  # Of a section, or of its piece.
_SAME = 0.7
_LESS_ALIKE = 0.1  # An occurrence may agree by so much less than the section's best two do.


class Section(NamedTuple):
    starts: list[int]
    length: int
    worth: float


class _Repeat(NamedTuple):
    """The music from `start` to `stop` returns after `lag`."""

    start: int
    stop: int
    lag: int


def find_sections(lines: Lines, settings: PieceSettings) -> list[Section]:
    """The best first."""
    texture, slices = lines.texture, _Slices(lines.texture)
    shortest = np.bincount(texture.piece[texture.slice_bounds[:-1]]).min()
    least_slices = min(settings.section_notes, max(_OF_A_SHORT_PIECE * shortest, _LEAST_SLICES))
    least_time = min(settings.section_quarters * TICKS, _OF_A_SHORT_PIECE * texture.piece_length.min())
    found: list[tuple[Section, _Repeat, float]] = []
    loops: list[_Repeat] = []
    for lag in _lags(lines):
        agreement, later = slices.agreement(slice(None), lag)
        gains = np.where(slices.ends_piece, -2 * _BREAK, agreement - _OF_THE_TOP)
        for first, last in _stretches(gains, min(least_slices / 2, _LEAST_SLICES)):
            repeat = _Repeat(texture.times[first], texture.times[last + 1] + 2 * SLACK, lag)
            if any(
                loop.start - lag / 4 <= repeat.start and repeat.stop + lag <= loop.stop + loop.lag + lag / 4
                for loop in loops
            ):
                continue  # It is only several turns of something shorter.
            length = repeat.stop - repeat.start
            if length > 1.5 * lag:
                loops.append(repeat)
            if length > 0.85 * lag:
                first, length = slices.best_turn(agreement, later, first, repeat), lag
            size = np.searchsorted(texture.times, texture.times[first] + length - SLACK) - first
            is_part = length < _WHOLE * texture.piece_length[texture.slice_bounds[first]]
            if size >= least_slices and length >= least_time and is_part:
                quality = agreement[first : first + size].mean()
                found.append((Section([texture.times[first]], length, size * quality**4), repeat, quality))
    found = sorted(found, key=lambda each: -each[0].worth)[:_MOST_REPEATS]

    sections: list[Section] = []
    for section, _, quality in found:
        if any(_is_same(section, other) for other in sections):
            continue
        start = section.starts[0]
        own = slice(*np.searchsorted(texture.times, [start - SLACK, start + section.length - SLACK]))
        starts = _returns(section, [repeat for _, repeat, _ in found])
        starts = [at for at in starts if slices.agreement(own, at - start)[0].mean() >= quality - _LESS_ALIKE]
        section = section._replace(starts=sorted(starts))
        if len(starts) > 1 and not any(_is_same(section, other) for other in sections):
            sections.append(section)
    return sections


class _Slices:
    def __init__(self, texture: Texture) -> None:
        self.times, self.unit = texture.times, texture.unit
        self.top, bottom = (
            texture.pitch[texture.slice_bounds[1:] - 1],
            texture.pitch[texture.slice_bounds[:-1]],
        )
        self.top_step, self.bottom_step = (
            diatonic_steps(np.diff(each, append=each[-1])) for each in (self.top, bottom)
        )
        self.ends_piece = np.diff(texture.piece[texture.slice_bounds[:-1]], append=-1) != 0
        self.gap = np.diff(self.times, append=2**60)
        self.rhythm = np.rint(6 * np.log2(self.gap))

    def agreement(self, own: slice, lag: int) -> tuple[np.ndarray, np.ndarray]:
        """From 0 to 1, of each slice with the one so much later; and that slice."""
        later = np.searchsorted(self.times, self.times[own] + lag - SLACK).clip(max=len(self.times) - 1)
        in_time = (np.abs(self.times[later] - self.times[own] - lag) <= SLACK) & (
            self.rhythm[own] == self.rhythm[later]
        )
        top, bottom = (steps[own] == steps[later] for steps in (self.top_step, self.bottom_step))
        return in_time * (_OF_THE_TOP * top + (1 - _OF_THE_TOP) * bottom), later

    def best_turn(self, agreement: np.ndarray, later: np.ndarray, first: int, repeat: _Repeat) -> int:
        """Where a repeat that runs into its copy begins: where it is most exact, and after a pause."""
        latest = min(repeat.stop - repeat.lag, repeat.start + repeat.lag - 2 * SLACK)
        starts = np.arange(first, max(first + 1, int(np.searchsorted(self.times, latest + SLACK, "right"))))
        own = slice(first, later[starts[-1]] + 1)
        exact = np.append(0, np.cumsum(agreement[own] + 0.2 * (self.top[own] == self.top[later[own]]) - 1.2))
        pause = np.log2(self.gap[starts - 1].clip(max=8 * self.unit))
        return int(
            starts[np.argmax((exact[later[starts] - first] - exact[starts - first] + 0.3 * pause).round(6))]
        )


def _lags(lines: Lines) -> list[int]:
    """The commonest times between near returns of short runs, the shortest first."""
    classes = lines.classes("steps", lines.rows, lines.rows + _SEED_MOVES)
    order = np.lexsort((lines.onset, classes))
    pairs = np.concatenate([np.column_stack([order[:-apart], order[apart:]]) for apart in (1, 2, 3)])
    early, late = pairs[(np.diff(classes[pairs]) == 0)[:, 0] & (np.diff(lines.onset[pairs]) > SLACK)[:, 0]].T
    lags, lag = np.unique(lines.onset[late] - lines.onset[early], return_inverse=True)
    votes = np.bincount(lag, 1 / np.bincount(classes)[classes[early]])
    return sorted(lags[np.argsort(-votes.round(6), kind="stable")[:_MOST_LAGS]].tolist())


def _returns(section: Section, repeats: list[_Repeat]) -> list[int]:
    """Its starts, through every repeat that holds it or one of its returns."""
    starts, length = list(section.starts), section.length
    taken = {starts[0] // length: starts[0]}
    for start in starts:
        for repeat in repeats:
            for delay, lag in ((0, repeat.lag), (repeat.lag, -repeat.lag)):
                if (
                    min(start + length, repeat.stop + delay) - max(start, repeat.start + delay)
                    < _WHOLE * length
                ):
                    continue
                new = start + lag
                if all(
                    abs(new - taken.get(new // length + near, new + length)) >= length for near in (-1, 0, 1)
                ):
                    starts.append(new)
                    taken[new // length] = new
    return starts


def _is_same(one: Section, other: Section) -> bool:
    starts, others = np.array(one.starts)[:, None], np.array(other.starts)
    shared = np.minimum(starts + one.length, others + other.length) - np.maximum(starts, others)
    return bool(shared.max() > _SAME * max(one.length, other.length))


@numba.njit(cache=True)
def _stretches(gains: np.ndarray, least: float) -> list[tuple[int, int]]:
    """The first and last places of the runs, of at least that length, that gain most. None has the last place."""
    found, first, last, total, best = [(0, 0)], 0, 0, 0.0, 0.0
    for place in range(len(gains)):
        if total <= 0 or total < best - _BREAK or place == len(gains) - 1:
            if best > 0 and last - first + 1 >= least:
                found.append((first, last))
            first, total, best = place, 0.0, 0.0
        total += gains[place]
        if total > best + 1e-9:
            best, last = total, place
    return found[1:]
