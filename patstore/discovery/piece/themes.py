"""Choosing themes: one by one, by their appeal and by their returns on notes that no earlier theme has."""

import numpy as np

from patstore.config.settings import PieceSettings
from patstore.discovery.piece.listing import Listing
from patstore.discovery.piece.returns import Occurrence, transformed_returns
from patstore.discovery.piece.statements import Theme
from patstore.music.texture.lines import Lines
from patstore.music.texture.paths import path_ends, path_means

_MOST_THEMES = 4
_FIRST_STATEMENT = 0.8  # What is taken from a theme's statements to count its returns.
_UNDER_A_THEME = 0.7  # What is left of a note that sounds against a chosen theme.
_ALONGSIDE = 0.35  # The least share of a theme's time in which its countersubject sounds.
_REGULAR = 0.45  # The least regularity of a countersubject.


def list_themes(
    lines: Lines, themes: list[Theme], factors: np.ndarray, listing: Listing, settings: PieceSettings
) -> None:
    """The first theme's countersubjects follow it. `factors` multiply the themes' appeal."""
    texture, left = lines.texture, list(range(len(themes)))
    free, apart = np.ones(len(texture)), np.ones(len(texture))
    chosen: list[Theme] = []
    best, may_have_countersubject = 0.0, True
    while left and len(chosen) < min(_MOST_THEMES, settings.max_motifs):
        if chosen and may_have_countersubject:
            values = [min(factors[one], 1) * _regularity(lines, themes[one], chosen[0], free) for one in left]
            if not (may_have_countersubject := max(values) >= _REGULAR):
                continue
            theme, share = themes[left.pop(np.argmax(np.round(values, 6)))], 1 - 0.5 / (1 + max(values))
        else:
            fresh = free * apart
            returns = [
                themes[one].weights @ path_means(themes[one].paths, fresh) ** 3 - _FIRST_STATEMENT
                for one in left
            ]
            values = list(factors[left] * [themes[one].appeal for one in left] * returns)
            theme = themes[left.pop(np.argmax(np.round(values, 6)))]
            # An opening puts a theme first, but shouldn't put all the others out of reach.
            worth = max(values) / np.sqrt(theme.opening)
            best = best if chosen else worth
            if worth <= 0 or (share := worth / best) < settings.min_share:
                return
        occurrences = [Occurrence(path[path >= 0]) for path in theme.paths]
        occurrences += transformed_returns(lines, theme.first, theme.last, occurrences, settings.tolerance)
        if listing.admit("theme", occurrences, share):
            chosen.append(theme)
            for notes, _ in occurrences:
                free[notes], apart[texture.between(*texture.onset[notes[[0, -1]]])] = 0, _UNDER_A_THEME


def _regularity(lines: Lines, other: Theme, theme: Theme, free: np.ndarray) -> float:
    """How regularly it sounds against the theme, at the same point. 0 for an accompaniment, which keeps to one side."""
    onset, pitch = lines.texture.onset, lines.texture.pitch
    (start, end), (theme_start, theme_end) = path_ends(other.paths), path_ends(theme.paths)
    spans = [lines.onset[each.last] - lines.onset[each.first] for each in (theme, other)]
    middles = onset[theme_start] + onset[theme_end]
    nearest = np.searchsorted((middles[1:] + middles[:-1]) / 2, onset[start] + onset[end])
    theme_start, theme_end = theme_start[nearest], theme_end[nearest]
    shared = (onset[np.minimum(end, theme_end)] - onset[np.maximum(start, theme_start)]) / max(spans)
    weights, delay = other.closeness * path_means(other.paths, free) ** 3, onset[end] - onset[theme_end]
    if (along := (shared > _ALONGSIDE) & (weights > 0.3)).sum() < 2:
        return 0.0
    delays, counts = np.unique(delay[along], return_counts=True)
    along &= np.abs(delay - delays[counts.argmax()]) <= spans[0] / 5
    if len(set((pitch[end] > pitch[theme_end])[along])) < 2:
        return 0.0
    return (weights[along].sum() - 1) * shared[along].mean() ** 1.5 * np.sqrt(along.mean() / len(theme.paths))
