"""Listing each formula once: its fragments, extensions and close variants get no entries of their own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from patstore.discovery.formulas.catalog import Catalog
from patstore.discovery.formulas.steps import Steps

# A figure gives way to one that is a note longer and keeps this much of its votes and of its score.
_KEPT_VOTES, _KEPT_SCORE = 2 / 3, 0.8
_MOST_COVERED = (
    0.5  # Of the shorter one's notes, that a figure's mean occurrence may share with an earlier entry.
)
_MOST_VARIANTS = 3
_FEWEST_SHARED = 4  # Notes that a variant has in common with its formula.
_WIDEST_CHANGE = {"intervals": 2, "degrees": 6, "rhythm": 1.6}  # Semitones, degrees, and doublings.
_SAME = 1e-6


class Entry(NamedTuple):
    figure: int
    variants: list[int]


def entries(
    steps: Steps,
    catalog: Catalog,
    score: np.ndarray,
    votes: np.ndarray,
    is_counted: np.ndarray,
    is_sure: np.ndarray | bool = True,
) -> Iterator[Entry]:
    """The figures with a score, best first. `is_counted` marks the group's notes.

    A figure gives way to a longer one only if that one `is_sure` to be listed.
    """
    is_open = score > 0
    for fragment in catalog.fragments.T:
        keeps = (votes >= _KEPT_VOTES * votes[fragment]) & (score >= _KEPT_SCORE * score[fragment])
        is_open[fragment[keeps & (fragment >= 0) & (score > 0) & is_sure]] = False
    candidates = np.flatnonzero(is_open)
    owner = np.zeros(len(is_counted), np.int32)  # The first entry that has each note, from 1.
    listed: dict[int, str] = {}
    shown: set[int] = set()

    def notes_of(figure: int) -> np.ndarray:
        starts = catalog.occurrences(figure)
        return (starts[is_counted[starts], None] + np.arange(catalog.size[figure])).ravel()

    def is_nested(figure: int) -> bool:
        text = _text(steps, catalog, figure)
        return any(text in other or other in text for other in listed.values())

    for figure in candidates[np.lexsort((-catalog.size[candidates], -score[candidates]))].tolist():
        if figure in shown or is_nested(figure):
            continue
        owners, size = np.bincount(owner[notes_of(figure)], minlength=len(listed) + 1), catalog.size[figure]
        shared = owners[1:] / owners.sum() * size
        if (shared > _MOST_COVERED * np.minimum(size, catalog.size[list(listed)])).any():
            continue
        listed[figure] = _text(steps, catalog, figure)
        close = _close_to(steps, catalog, figure)
        close = close[np.argsort(-votes[close], kind="stable")].tolist()
        variants = [one for one in close if votes[one] and one not in shown and not is_nested(one)]
        entry = Entry(figure, variants[:_MOST_VARIANTS])
        shown.update(entry.variants)
        rows = np.concatenate([notes_of(one) for one in (figure, *entry.variants)])
        owner[rows[owner[rows] == 0]] = len(listed)
        yield entry


def _text(steps: Steps, catalog: Catalog, figure: int) -> str:
    first = catalog.occurrences(figure)[0]
    return f" {' '.join(map(str, steps.code[first : first + catalog.size[figure] - 1].tolist()))} "


def _close_to(steps: Steps, catalog: Catalog, figure: int) -> np.ndarray:
    """The figures with one note a little changed, or with one inner note more or less."""
    size = catalog.size[figure]
    own = catalog.rows(np.array([figure]), size)
    found = [np.zeros(0, np.int64)]
    for other_size in (size - 1, size, size + 1):
        others = catalog.of_size(other_size)
        if min(size, other_size) - (size == other_size) < _FEWEST_SHARED:
            continue
        rows = catalog.rows(others, other_size)
        # One edit leaves the first step or the last as it was, which rules out most at a glance.
        is_near = (steps.code[rows[:, [0, -2]]] == steps.code[own[:, [0, -2]]]).any(axis=1)
        others, rows = others[is_near], rows[is_near]
        if size == other_size:
            changes = _changes(steps, own, rows)
            found.append(others[((changes > _SAME).sum(axis=1) == 1) & (changes.max(axis=1) <= 1)])
            continue
        short, long = (own, rows) if size < other_size else (rows, own)
        for note in range(1, short.shape[1]):
            found.append(others[_changes(steps, short, np.delete(long, note, 1)).max(axis=1) < _SAME])
    return np.unique(np.concatenate(found))


def _changes(steps: Steps, rows: np.ndarray, other_rows: np.ndarray) -> np.ndarray:
    """Note by note, as a share of the widest change, in the key and note values where the two agree best."""
    changes = []
    for kind, values in steps.values.items():
        one, other = values[rows], values[other_rows]
        apart = np.log2(one / other) if kind == "rhythm" else one - other
        if kind != "degrees":
            apart = apart - np.sort(apart[:, :3])[:, 1:2]  # Two of any three notes are unchanged.
        changes.append(np.abs(apart) / _WIDEST_CHANGE[kind])
    return np.max(changes, axis=0)
