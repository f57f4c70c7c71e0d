"""The passages that may be themes, each with its statements and how much it looks like a complete melody."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass

import numba
import numpy as np

from patstore.config.settings import PieceSettings
from patstore.discovery.piece.returns import plain_returns
from patstore.discovery.piece.sections import Section
from patstore.features.piece.roles import BEGINS, ENDS, INSIDE
from patstore.music.texture.classes import class_means, recurrences, share_alike, spread
from patstore.music.texture.lines import Lines
from patstore.music.texture.notes import SLACK, TICKS, Texture
from patstore.music.texture.paths import path_ends, path_means

_LEAST_NOTES, _USUAL_NOTES, _MOST_NOTES = 5, 16, 48
_LEAST_UNITS, _BRIEF_UNITS, _LONG_UNITS, _MOST_QUARTERS = 5, 9, 60, 32
_OPENS_VOICE, _OPENS_SECTION = 0.5, 0.7  # Beside 1 for opening a piece.
_MOST_IN_A_ROW = 3
_IN_A_COPY = 0.3  # What a statement counts in a section's return...
_IN_A_SEQUENCE = 0.4  # ...and straight after another.
_ROLES = {
    INSIDE: 0.2,
    BEGINS: 0.1,
    ENDS: 0.1,
}  # What the learned log-odds of its notes add to its log appeal.


@dataclass(frozen=True)
class Theme:
    first: int  # The rows of the passage that was matched.
    last: int
    paths: np.ndarray  # Its statements, in order of time.
    closeness: np.ndarray  # Of each, from a half to 1.
    weights: np.ndarray  # The same, and less where a statement is no return of its own.
    appeal: float
    opening: float  # The factor in its appeal for what it opens.


def possible_themes(
    lines: Lines, sections: list[Section], roles: np.ndarray, settings: PieceSettings
) -> list[Theme]:
    texture, pause, opens = lines.texture, _pauses(lines), _openings(lines, sections)
    novelty, roles = np.ones(len(texture)), lines.on_every_note(roles)
    for section in sections:
        for start in section.starts[1:]:
            novelty[texture.between(start, start + section.length)] = _IN_A_COPY
    found = []
    promising = _promising(lines, pause, opens, settings.candidates // 3 + 1)
    for first, last, paths, costs in _matched(lines, promising, settings.tolerance):
        order = np.argsort(paths.max(axis=1))
        paths, closeness = paths[order], 1 - costs[order] / max(2 * settings.tolerance, 1e-9)
        opening = (opens[lines.row[paths[:, 0]]] * (paths[:, 0] >= 0) * (lines.row[paths[:, 0]] >= 0)).max()
        span = lines.onset[last] - lines.onset[first]
        goes_on = _goes_on(texture, paths, span)
        # A sequence, or a brief figure that opens nothing, is for a motif to describe.
        is_figure = goes_on.all() or span < _BRIEF_UNITS * texture.unit
        if (is_figure and not opening) or (goes_on.all() and len(paths) > _MOST_IN_A_ROW):
            continue
        weights = closeness * path_means(paths, novelty) * np.append(1, np.where(goes_on, _IN_A_SEQUENCE, 1))
        bonus = 1 + settings.opening_bonus * opening
        appeal = _completeness(lines, first, last, paths, weights / weights.sum(), roles)
        appeal *= _edges(lines, paths, pause) ** settings.edge_weight * bonus
        found.append(Theme(first, last, paths, closeness, weights, appeal, bonus))
    return found


def _matched(
    lines: Lines, passages: list[tuple[int, int]], tolerance: float
) -> Iterator[tuple[int, int, np.ndarray, np.ndarray]]:
    """Those that return by more than chance, cut to the notes that their returns keep; with paths and costs."""
    waiting, seen = deque(passages), set(passages)
    while waiting:
        first, last = waiting.popleft()
        span, bits = lines.onset[last] - lines.onset[first], lines.bits(first, last)
        if (
            last - first + 1 < _LEAST_NOTES
            or span < _LEAST_UNITS * lines.texture.unit
            or _is_ostinato(lines.pitch, lines.gap, first, last, lines.last[first] + 1)
        ):
            continue
        paths, costs = plain_returns(lines, first, last, tolerance)
        if bits * (len(paths) - 1) < 2 * lines.place_bits:  # Any two places might have matched.
            continue
        moves = np.diff(lines.texture.pitch[paths])
        is_kept = (
            (paths[:, 1:] >= 0) & (paths[:, :-1] >= 0) & (np.abs(moves - lines.interval[first:last]) <= 2)
        )
        kept = (is_kept.sum(axis=0) - 1) / (len(paths) - 1)
        # An entry's first note is often changed, so less is asked of that.
        cut = first + int(np.argmax(kept >= 0.3)), last - int(np.argmax(np.cumsum(kept - 0.5).round(6)[::-1]))
        if cut == (first, last):
            yield first, last, paths, costs
        elif cut not in seen:
            seen.add(cut)
            waiting.append(cut)


@numba.njit(cache=True)
def _is_ostinato(pitch: np.ndarray, gap: np.ndarray, first: int, last: int, line_stop: int) -> bool:
    """Whether it keeps to two notes, is three turns or more of one figure, or starts again before its end."""
    size, seen, names = last - first + 1, 0, 0
    for row in range(first, last + 1):
        name = 1 << pitch[row] % 12
        seen, names = seen | name, names + (not seen & name)
    for turn in range(1, size - 1):
        stop, row = first + (size - turn if 3 * turn <= size else size), first
        if stop + turn <= line_stop:
            while (
                row < stop
                and pitch[row] == pitch[row + turn]
                and (row == stop - 1 or gap[row] == gap[row + turn])
            ):
                row += 1
            if row == stop:
                return True
    return names < 3


def _goes_on(texture: Texture, paths: np.ndarray, span: int) -> np.ndarray:
    """For each statement but the first, whether it follows straight on the one before, in its voice or register."""
    start, end = path_ends(paths)
    voice, pitch = texture.voice[start], texture.pitch[end]
    is_soon = texture.onset[start[1:]] - texture.onset[end[:-1]] <= 0.6 * span
    in_voice = (voice[1:] == voice[:-1]) & texture.voice.any()
    return is_soon & (in_voice | (np.abs(pitch[1:] - pitch[:-1]) <= 4))


def _completeness(
    lines: Lines, first: int, last: int, paths: np.ndarray, shares: np.ndarray, roles: np.ndarray
) -> float:
    """How much a passage is a whole melody that is heard as one. `shares` weigh its statements."""
    texture, (start, end) = lines.texture, path_ends(paths)
    span, bits = lines.onset[last] - lines.onset[first], lines.bits(first, last)
    size = 0.3 * np.log(bits * min(span / texture.unit, _LONG_UNITS))
    size -= 0.1 * np.log((last - first + 1) / _USUAL_NOTES) ** 2
    ending = 0.15 * texture.level[end[:3]].mean()  # It ends on a strong beat...
    ending -= 3 * np.clip(
        (texture.onset[end[0]] - texture.onset[start[1]]) / span, 0, 1
    )  # ...before its answer...
    ending -= 0.5 * shares @ (paths[:, -1] < 0)  # ...and its returns end as it does.
    learned = _ROLES[INSIDE] * path_means(paths, roles[:, INSIDE])
    learned += _ROLES[BEGINS] * roles[start, BEGINS] + _ROLES[ENDS] * roles[end, ENDS]
    on_top = path_means(paths, texture.around.above == 0).max()
    return float(np.exp(size + ending + shares @ learned) * (0.3 + on_top))


def _edges(lines: Lines, paths: np.ndarray, pause: np.ndarray) -> float:
    """Statements are set off by pauses, and by being approached and left in different ways."""
    opening, closing = (lines.row[notes] for notes in path_ends(paths))
    in_line, strength = (opening >= 0) & (closing >= 0), 1.0
    for rows in (opening[in_line] - 1, closing[in_line]):
        most_alike = max(Counter(lines.tokens["steps"][rows].tolist()).values(), default=1)
        strength *= 1 + pause[rows].sum() / len(paths) - 0.7 * (most_alike - 1) / (len(paths) - 1)
    return strength


def _promising(lines: Lines, pause: np.ndarray, opens: np.ndarray, count: int) -> list[tuple[int, int]]:
    """Going by their exact returns alone. Each is the earliest of its kind."""
    first, last = lines.windows(_LEAST_NOTES, _MOST_NOTES)
    unit, span = lines.texture.unit, lines.onset[last] - lines.onset[first]
    silences = np.append(0, np.cumsum(lines.gap - lines.duration > 6 * unit + TICKS))
    fits = (
        (silences[last] == silences[first]) & (span >= _LEAST_UNITS * unit) & (span <= _MOST_QUARTERS * TICKS)
    )
    if not fits.any():
        return []
    first, last, span, tokens = first[fits], last[fits], span[fits], lines.tokens["steps"]
    classes, weight = lines.classes("steps", first, last), lines.weight[first]
    edges = [1 - share_alike(classes, tokens[rows], weight) + pause[rows] for rows in (first - 1, last)]
    before, after = class_means(classes, np.column_stack(edges), weight).T
    since, until, earliest = recurrences(classes, lines.onset[first])
    returns = (np.bincount(classes, weight) + np.bincount(classes).clip(max=2) / 2 - 1.2).clip(0.2)
    promise = (returns**0.7 * (0.2 + before) * (0.3 + after))[classes] * (1 + 3 * opens[first])
    promise *= lines.bits(first, last) ** 0.5 * span**0.3 / (1 + (np.minimum(since, until) <= span))
    best = np.zeros(len(returns))
    np.maximum.at(best, classes, promise)
    earliest = np.unique(earliest)
    order = earliest[np.argsort(-best[classes[earliest]].round(4), kind="stable")]
    chosen = order[spread(classes, first, last, classes[order], count)]
    # An opening may return only in inner voices, or varied, so it is tried at every length.
    on_top = (opens == 1) & (lines.texture.around.above[lines.note] == 0)
    chosen = np.append(chosen, np.flatnonzero(on_top[first] & (last - first < 2 * _USUAL_NOTES))[:count])
    return list(dict.fromkeys(zip(first[chosen].tolist(), last[chosen].tolist(), strict=True)))


def _pauses(lines: Lines) -> np.ndarray:
    """From 0 to 1, after each row: from a rest, or from a note that is longer than its neighbours."""
    gap = np.log2(lines.gap)
    lengthening = gap - (lines.shifted(gap, -1, gap.mean()) + lines.shifted(gap, 1, gap.mean())) / 2
    rest = np.sqrt(((lines.gap - lines.duration) / lines.texture.unit / 2).clip(0, 1))
    return np.where(lines.rows == lines.last, 1, 1 - (1 - (lengthening / 3).clip(0, 0.6)) * (1 - 0.8 * rest))


def _openings(lines: Lines, sections: list[Section]) -> np.ndarray:
    texture, note = lines.texture, lines.note
    starts = np.searchsorted(
        texture.times, [start - SLACK for section in sections for start in section.starts]
    )
    opens_voice = (lines.rows == lines.first) & (texture.around.hidden[note] == 0)
    conditions = [texture.slices_before[note] == 0, np.isin(texture.slice[note], starts), opens_voice]
    return np.select(conditions, [1, _OPENS_SECTION, _OPENS_VOICE])
