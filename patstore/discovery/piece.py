"""The motifs, themes and repeated sections of one piece, from its own repetitions. Nothing is learned.

Motifs are picked one by one, by how much of the piece they explain that better ones haven't. So a figure
inside a repeated section counts only where it also returns on its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np
import polars as pl

from patstore.discovery.piece_line import Line, lay_out
from patstore.discovery.piece_matching import find_occurrences
from patstore.discovery.piece_repeats import Candidates, candidate_passages
from patstore.discovery.piece_settings import PieceSettings
from patstore.frames import MOTIFS

_HALF_SCORE = 3.0  # The worth that scores 0.5.
P = dict(count=0.7, size=0.5, floor=0.3, stray=2.0, dup=0.6, used=0.0)


@dataclass(frozen=True)
class _Motif:
    """Occurrences as places in the line, the prototype first."""

    first: np.ndarray
    stop: np.ndarray
    distance: np.ndarray


def piece_motifs(notes: pl.DataFrame, settings: PieceSettings, top: int | None = None) -> pl.DataFrame:
    """The ranked motifs of all the voices of one piece, a row an occurrence.

    With `top`, that many where there are; the usual list is the start of any longer one.
    """
    if notes.is_empty():
        return MOTIFS.to_frame()
    line = lay_out(notes)
    candidates = candidate_passages(line, max(settings.candidates, 5 * (top or 0)))
    found = (
        _Motif(*find_occurrences(line, first, stop, settings.tolerance))
        for first, stop in zip(candidates.first, candidates.stop, strict=True)
    )
    motifs = [motif for motif in found if np.ptp(line.onset[motif.first]) > 0]  # Doubling is no return.
    if not motifs:
        return MOTIFS.to_frame()
    ranked = _rank(motifs, line, candidates, settings)
    chosen = list(islice(ranked, settings.max_motifs if top is None else top))
    if top is None:
        chosen = list(takewhile(lambda pick: pick[1] >= settings.min_share * chosen[0][1], chosen))
    return _as_frame(chosen, line, notes) if chosen else MOTIFS.to_frame()


def _rank(
    motifs: list[_Motif], line: Line, candidates: Candidates, settings: PieceSettings
) -> Iterator[tuple[_Motif, float]]:
    """Motifs with their worth, which never rises."""
    owner = np.repeat(np.arange(len(motifs)), [len(motif.first) for motif in motifs])
    first = np.concatenate([motif.first for motif in motifs])
    stop = np.concatenate([motif.stop for motif in motifs])
    likeness = np.clip(1 - P["stray"] * np.concatenate([motif.distance for motif in motifs]), 0.1, 1)
    prototype = np.flatnonzero(np.diff(owner, prepend=-1))

    def covered(values: np.ndarray) -> np.ndarray:
        total = np.append(0, np.cumsum(values))
        return total[stop] - total[first]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(owner, values) / np.bincount(owner)

    size = covered(line.weight)
    notes = (stop - first)[prototype]
    edges = (P["floor"] + mean(candidates.breaks[first])) * (P["floor"] + mean(candidates.breaks[stop]))
    opening = np.maximum.reduceat(candidates.openings[first], prototype)
    appeal = size[prototype] ** P["size"] * (edges / (1 + P["floor"]) ** 2) ** (settings.edge_weight / 2)
    appeal *= 1 + settings.opening_bonus * opening
    appeal *= np.where(notes < settings.min_notes, 0.3, 1)

    unexplained = np.ones(len(line))
    while True:
        fresh = likeness * covered(line.weight * unexplained) / size
        returns = np.maximum(np.bincount(owner, fresh) - 1, 0.01)
        worth = appeal * np.minimum(returns, returns ** (P["count"] * P["size"]))
        best = int(np.argmax(worth.round(9)))
        if worth[best] <= 0:
            return
        yield motifs[best], float(worth[best])
        inside = np.zeros(len(line))
        for start, end in zip(motifs[best].first, motifs[best].stop, strict=True):
            inside[start:end] = 1
        earliest = np.argmin(motifs[best].first)
        copies = inside.copy()
        copies[motifs[best].first[earliest] : motifs[best].stop[earliest]] = P["used"]
        unexplained *= 1 - copies
        shared = 2 * np.bincount(owner, covered(inside)) / (np.bincount(owner, stop - first) + inside.sum())
        alike = np.minimum(notes / notes[best], notes[best] / notes)
        appeal[shared * alike > P["dup"]] = 0


def _as_frame(chosen: list[tuple[_Motif, float]], line: Line, notes: pl.DataFrame) -> pl.DataFrame:
    counts = [len(motif.first) for motif, _ in chosen]
    first = line.row[np.concatenate([motif.first for motif, _ in chosen])]
    last = line.row[np.concatenate([motif.stop for motif, _ in chosen]) - 1]
    columns = {
        "rank": np.repeat(np.arange(len(chosen)) + 1, counts),
        "score": np.repeat([worth / (worth + _HALF_SCORE) for _, worth in chosen], counts),
        "song_id": notes["song_id"].gather(first),
        "first_note": notes["note_index"].gather(first),
        "last_note": notes["note_index"].gather(last),
        "distance": np.concatenate([motif.distance for motif, _ in chosen]),
        "is_prototype": np.concatenate([np.arange(count) == 0 for count in counts]),
    }
    return pl.DataFrame(columns, schema=MOTIFS)
