"""From a piece's candidates to its clusters, in the stages that its classifiers judge.

Notes get roles, and figures a significance. The most significant figures are *anchors*, which are matched against
the whole texture. An anchor's likely matches are its cluster. Each stage gives the next classifier's inputs, for
use and for training.
"""

from dataclasses import dataclass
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
from patstore.music.texture.classes import class_means, spread
from patstore.music.texture.paths import distinct_melodies, path_ends, runs

_MOST_MATCHES, _NOTES_A_MATCH = 200, 40  # An anchor keeps so many, or in a long piece one for so many notes.
_LEAST_ANCHORS, _NOTES_AN_ANCHOR = 24, 3  # A short piece needs few.
_ALLOWED, _ALLOWED_A_NOTE, _IN_BACKGROUND = 0.6, 0.42, 0.25
_LIKELY = 0.3
_UNDER_A_CHORD = 1.0  # What such a note's roles lose in log-odds.


class Matches(NamedTuple):
    """A row a match. Those of one anchor are together."""

    anchor: np.ndarray  # Its place among the candidates.
    paths: np.ndarray
    inputs: np.ndarray


class Clusters(NamedTuple):
    anchors: np.ndarray  # This and `inputs` have a row a cluster.
    inputs: np.ndarray
    cluster: np.ndarray  # This and `paths` have a row an occurrence.
    paths: np.ndarray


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
        likeness = np.einsum("ij,ij->i", vectors[melody[len(templates) :]], vectors[melody[owner]]).round(4)
        shape = self.features.select(
            f"figure_{name}" for name in ("span", "unevenness", "leap", "repeats", "steps")
        )
        of_anchor = np.column_stack([significance, shape.to_numpy()])[anchors[owner]]
        inputs = np.column_stack(
            [measures, rival_measures(measures, costs, weights, owner), likeness, of_anchor]
        )
        return Matches(anchors[owner], paths, inputs.astype(np.float32))

    def clusters(self, matches: Matches, chances: np.ndarray) -> Clusters:
        """`chances` are those of each match being an occurrence of its anchor's motif."""
        lines, texture = self.windows.lines, self.windows.lines.texture
        members, rows = [], []
        weights = lines.on_every_note(lines.weight)[matches.paths.max(axis=1)]
        first, last = path_ends(matches.paths)
        for own in np.split(np.arange(len(chances)), np.flatnonzero(np.diff(matches.anchor)) + 1):
            order = own[np.argsort(-chances[own], kind="stable")]
            kept = order[apart(matches.paths[order], texture)]
            if len(kept := kept[: max(2, np.count_nonzero(chances[kept] >= _LIKELY))]) < 2:
                continue
            chance, size = chances[kept], (matches.paths[kept[0]] >= 0).sum()
            earliest = first[kept[chance >= min(0.5, chance[0])]]
            slices, elapsed = texture.slices_before[earliest].min(), texture.elapsed[earliest].min()
            starts = texture.onset[first[kept]]
            spacing = np.sort(np.diff(np.sort(starts)) / ((texture.onset[last[kept]] - starts).mean() + 1))
            expected, doubtful = weights[kept] @ chance, chances[own][chances[own] < _LIKELY].sum()
            counts = [
                size,
                len(kept),
                weights[kept].sum(),
                expected,
                expected * size / lines.weight.sum(),
                1 + doubtful,
            ]
            places = [1 + slices, 1 + elapsed / texture.unit / 8, min(spacing[len(spacing) // 2] + 0.1, 64)]
            shares = [
                chance.mean(),
                chance[0],
                chance.sum() / chances[own].sum(),
                (spacing < 3).mean(),
                np.exp(-slices / 3),
            ]
            members.append(kept)
            rows.append([*np.log2(counts + places), *shares])
        if not members:
            return Clusters(matches.anchor[:0], matches.inputs[:0], matches.anchor[:0], matches.paths[:0])
        kept, cluster = (
            np.concatenate(members),
            np.repeat(np.arange(len(members)), [len(each) for each in members]),
        )
        means = class_means(cluster, matches.inputs[kept], weights[kept] * chances[kept])
        anchors = matches.anchor[[each[0] for each in members]]
        return Clusters(anchors, np.hstack([rows, means], dtype=np.float32), cluster, matches.paths[kept])


def chances_of(log_odds: np.ndarray) -> np.ndarray:
    return expit(log_odds.astype(np.float64).clip(-30))
