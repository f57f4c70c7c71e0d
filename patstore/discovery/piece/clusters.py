"""From a piece's candidates to its clusters, in the stages that its classifiers judge.

Notes get roles, and figures a significance. The most significant figures are *anchors*, which are matched against
the whole texture. An anchor's likely matches are its cluster. Each stage gives the next classifier's inputs, for
use and for training.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

from patstore.alignment.statements import Template, apart, find_statements
from patstore.features.piece.matches import match_measures, rival_measures
from patstore.features.piece.notes import NoteMeasures
from patstore.features.piece.roles import INSIDE, figure_roles
from patstore.learning.model import Model
from patstore.learning.pieces import PieceModel
from patstore.mining.figures import MOST_NOTES, Windows
from patstore.music.frames import columns_of
from patstore.music.texture.classes import class_means, spread
from patstore.music.texture.lines import Lines
from patstore.music.texture.paths import distinct_melodies, path_ends, runs

_MOST_MATCHES, _NOTES_A_MATCH = 200, 40  # An anchor keeps so many, or in a long piece one for so many notes.
_LEAST_ANCHORS, _NOTES_AN_ANCHOR = 24, 3  # A short piece needs few.
_ALLOWED, _ALLOWED_A_NOTE, _IN_BACKGROUND = 0.6, 0.42, 0.25
_LIKELY = 0.3
_SHAPE = [f"figure_{name}" for name in ("span", "unevenness", "leap", "repeats", "steps")]
_UNDER_A_CHORD = 1.0  # What such a note's roles lose in log-odds.


class Matches(NamedTuple):
    """A row a match. Those of one anchor are together."""

    anchor: np.ndarray  # Its place among the candidates.
    paths: np.ndarray
    weights: np.ndarray
    vectors: np.ndarray  # Of its melody.
    inputs: np.ndarray


class Clusters(NamedTuple):
    anchors: np.ndarray  # This and `inputs` have a row a cluster.
    inputs: np.ndarray
    cluster: np.ndarray  # This and the rest have a row an occurrence.
    paths: np.ndarray
    vectors: np.ndarray


@dataclass(frozen=True)
class Candidates:
    """A piece's candidates, with the roles of their notes. `features` has a row for each."""

    windows: Windows
    features: pl.DataFrame
    notes: NoteMeasures
    roles: np.ndarray

    def inputs(self, model: PieceModel) -> np.ndarray:
        return np.hstack([model.unscaled(self.features), figure_roles(self.windows, self.roles)])

    def anchors(self, significance: np.ndarray, count: int) -> np.ndarray:
        windows = self.windows
        count = min(count, max(_LEAST_ANCHORS, len(windows.lines) // _NOTES_AN_ANCHOR))
        order = np.argsort(-significance, kind="stable")
        return order[
            spread(
                windows.figure, windows.first, windows.last, windows.figure[windows.candidates[order]], count
            )
        ]

    def matches(self, anchors: np.ndarray, significance: np.ndarray, encoder: Model) -> Matches:
        lines, texture = self.windows.lines, self.windows.lines.texture
        first, last = (
            ends[self.windows.candidates[anchors]] for ends in (self.windows.first, self.windows.last)
        )
        roles = (lines.on_every_note(self.roles) - _UNDER_A_CHORD * (lines.row < 0)[:, None]).astype(
            np.float32
        )
        note_costs = _IN_BACKGROUND * ((lines.row < 0) + expit(-roles[:, INSIDE].astype(np.float64)))
        most = max(_MOST_MATCHES, len(lines) // _NOTES_A_MATCH)
        found = []
        for start, end in zip(first.tolist(), last.tolist(), strict=True):
            allowed = _ALLOWED + _ALLOWED_A_NOTE * (end - start + 1)
            found.append(find_statements(lines, Template.of(lines, start, end), allowed, note_costs, most))
        bounds = np.cumsum([0, *(len(costs) for _, costs in found)])
        owner, costs = (
            np.repeat(np.arange(len(anchors)), np.diff(bounds)),
            np.concatenate([[], *(each[1] for each in found)]),
        )
        paths = np.full((len(owner), MOST_NOTES), -1, np.int32)
        for start, (own, _) in zip(bounds, found, strict=False):
            paths[start : start + len(own), : own.shape[1]] = own

        templates, setting = (
            runs(lines.note, first, last, MOST_NOTES),
            lines.on_every_note(self.notes.setting),
        )
        measures = match_measures(lines, templates[owner], paths, costs, roles, setting)
        weights = lines.on_every_note(lines.weight)[paths.max(axis=1)]
        melodies, melody = distinct_melodies(texture, np.vstack([templates, paths]))
        vectors = encoder.embed(melodies)
        matched = vectors[melody[len(templates) :]]
        likeness = np.einsum("ij,ij->i", matched, vectors[melody[owner]]).round(4)
        shape = columns_of(self.features, _SHAPE)
        of_anchor = np.column_stack([significance, shape])[anchors[owner]]
        inputs = np.column_stack(
            [measures, rival_measures(measures, costs, weights, owner), likeness, of_anchor]
        )
        return Matches(anchors[owner], paths, weights, matched, inputs.astype(np.float32))

    def clusters(self, matches: Matches, chances: np.ndarray) -> Clusters:
        """`chances` are those of each match being an occurrence of its anchor's motif."""
        texture, members = self.windows.lines.texture, []
        opens = np.diff(matches.anchor, prepend=-1) != 0
        owner, bounds = opens.cumsum() - 1, [*np.flatnonzero(opens).tolist(), len(chances)]
        order = np.lexsort((-chances, owner))
        for start, stop in pairwise(bounds):
            kept = order[start:stop][apart(matches.paths[order[start:stop]], texture)]
            if len(kept) > 1:
                members.append(kept[: max(2, np.count_nonzero(chances[kept] >= _LIKELY))])
        if not members:
            return Clusters(
                matches.anchor[:0],
                matches.inputs[:0],
                matches.anchor[:0],
                matches.paths[:0],
                matches.vectors[:0],
            )
        kept, sizes = np.concatenate(members), np.array([len(each) for each in members])
        cluster, best = np.repeat(np.arange(len(sizes)), sizes), kept[sizes.cumsum() - sizes]
        offered, doubtful = (
            np.bincount(owner, each)[owner[best]] for each in (chances, chances * (chances < _LIKELY))
        )
        paths, weights = matches.paths[kept], matches.weights[kept]
        own = _cluster_measures(self.windows.lines, cluster, paths, weights, chances[kept], offered, doubtful)
        means = class_means(cluster, matches.inputs[kept], weights * chances[kept])
        return Clusters(
            matches.anchor[best],
            np.hstack([own, means], dtype=np.float32),
            cluster,
            paths,
            matches.vectors[kept],
        )


def _cluster_measures(
    lines: Lines,
    cluster: np.ndarray,
    paths: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray,
    offered: np.ndarray,
    doubtful: np.ndarray,
) -> np.ndarray:
    """A row a cluster, from a row an occurrence, the likeliest first.

    `offered` sums the chances of all its anchor's matches, and `doubtful` those of the unlikely ones.
    """
    texture, (first, last), count = lines.texture, path_ends(paths), np.bincount(cluster)
    best = count.cumsum() - count
    size, is_sure = (paths[best] >= 0).sum(axis=1), chances >= np.minimum(0.5, chances[best])[cluster]
    slices, elapsed = (
        np.minimum.reduceat(np.where(is_sure, each[first], np.inf), best)
        for each in (texture.slices_before, texture.elapsed)
    )
    starts = texture.onset[first]
    length = np.bincount(cluster, texture.onset[last] - starts) / count + 1
    # Each cluster's times from one start to the next, in order. Its first occurrence has none, and goes last.
    spacing = np.diff(starts[np.lexsort((starts, cluster))], prepend=0) / length[cluster]
    spacing[best] = np.inf
    usual = spacing[np.lexsort((spacing, cluster))][best + (count - 1) // 2]
    total, expected = np.bincount(cluster, chances), np.bincount(cluster, weights * chances)
    counts = [
        size,
        count,
        np.bincount(cluster, weights),
        expected,
        expected * size / lines.weight.sum(),
        1 + doubtful,
    ]
    places = [1 + slices, 1 + elapsed / texture.unit / 8, np.minimum(usual + 0.1, 64)]
    close = np.bincount(cluster, spacing < 3) / (count - 1)
    shares = [total / count, chances[best], total / offered, close, np.exp(-slices / 3)]
    return np.vstack([np.log2(counts + places), shares]).T


def chances_of(log_odds: np.ndarray) -> np.ndarray:
    return expit(log_odds.astype(np.float64).clip(-30))
