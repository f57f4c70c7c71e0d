"""Teaching the classifiers for pieces from annotated ones, a stage at a time. Any worker can run it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import pyarrow as pa

from patstore.discovery.piece.clusters import Candidates, Matches, chances_of
from patstore.errors import ModelError
from patstore.evaluation.mirex import pattern_f1, shared_points
from patstore.features.piece.notes import NoteMeasures
from patstore.features.piece.roles import FIGURE_ROLES
from patstore.learning.model import Model
from patstore.learning.pieces import PieceModel, melody_encoder
from patstore.learning.spec import PieceSpec
from patstore.learning.training.classifiers import Examples, Schedule, fit_classifier, with_inputs
from patstore.mining.figures import MOST_NOTES, Windows
from patstore.music.ngrams import numbered
from patstore.music.texture.classes import class_means
from patstore.music.texture.lines import Lines
from patstore.music.texture.paths import runs
from patstore.runtime.threads import one_thread
from patstore.stages.train.training_set import AnnotatedPiece

_SCHEDULES = {
    "notes": Schedule(800, 256, 0.3),
    "figures": Schedule(1500, 512, 0.25),
    "matches": Schedule(1500, 256, 0.05),
    "clusters": Schedule(800, 256, 0.1, sparsity=0.002),  # There are only as many good ones as patterns.
}
_ANCHORS = 400
_STRICTNESS = 8  # A figure's target is its F1 with an occurrence, to this power.
_AN_OCCURRENCE = 0.08  # The target from which an anchor stands for its pattern.


def fit_pieces(
    pieces: list[AnnotatedPiece],
    spec: PieceSpec,
    model: Model,
    start: PieceModel | None,
    seed: int,
    accelerator: str,
) -> PieceModel:
    """`model` gives the encoder. `start` is gone on from, with whatever features `spec` has."""
    fitted = PieceModel(spec, {})
    with one_thread():
        lessons = [_Lesson(piece, melody_encoder(model)) for piece in pieces]
        lessons = [lesson for lesson in lessons if lesson.features.height]
        for stage, schedule in _SCHEDULES.items():
            examples = [
                getattr(lesson, stage)(_Unseen(fitted, place)) for place, lesson in enumerate(lessons)
            ]
            earlier = start[stage] if start else None
            if not sum(len(each.values) for each in examples):
                if earlier is None or stage == "figures":
                    raise ModelError(
                        "The annotated patterns of these pieces match none of the figures that return in them."
                    )
                fitted = fitted.with_classifier(stage, earlier)
                continue
            if start and earlier and stage == "figures":
                known = [
                    start.spec.features.index(name) if name in start.spec.features else -1
                    for name in spec.features
                ]
                columns = np.array([*known, *range(start.spec.width, start.spec.width + FIGURE_ROLES)])
                earlier = with_inputs(earlier, columns, np.concatenate([each.values for each in examples]))
            fitted = fitted.with_classifier(
                stage, fit_classifier(examples, schedule, earlier, seed, accelerator)
            )
    return fitted


@dataclass(frozen=True)
class _Unseen:
    """The stages so far, each as the member that wasn't shown a piece."""

    model: PieceModel
    member: int

    def __call__(self, stage: str, values: np.ndarray) -> np.ndarray:
        return self.model[stage].member(self.member)(values)


class _Lesson:
    """One family's examples for each stage, by a method of the stage's name. They are asked for in order."""

    def __init__(self, piece: AnnotatedPiece, encoder: Model) -> None:
        self.encoder, self.windows = encoder, Windows(Lines(piece.notes))
        self.lines, texture = self.windows.lines, self.windows.lines.texture
        self.features = self.windows.of_candidates(piece.features)
        self.point = numbered(texture.onset * 256 + texture.pitch)
        places = texture.frame.select("piece_id", "note_id").with_row_index("note")
        self.truth = (
            piece.annotated.with_row_index("occurrence")
            .explode("note_ids", empty_as_null=False)
            .rename({"note_ids": "note_id"})
            .join(places.with_columns(points=self.point), on=["piece_id", "note_id"])
            .sort("note")
            .group_by("pattern", "occurrence", maintain_order=True)
            .agg("note", "points")
        )
        self.pattern = self.truth["pattern"].rank("dense").to_numpy().astype(np.int64)

    def notes(self, _: _Unseen) -> Examples:
        texture, lines = self.lines.texture, self.lines
        roles = np.zeros((len(texture), 3))
        for notes in (each.to_numpy() for each in self.truth["note"]):
            for role, wanted in enumerate(
                (notes, *(notes[texture.slice[notes] == texture.slice[notes[end]]] for end in (0, -1)))
            ):
                roles[self.point[wanted], role] = 1
        self.measures = NoteMeasures(lines)
        return Examples(
            self.measures.values, roles[self.point[lines.note]], lines.weight / np.sqrt(lines.weight.sum())
        )

    def figures(self, unseen: _Unseen) -> Examples:
        windows, roles = self.windows, self.measures.smoothed(unseen("notes", self.measures.values))
        self.candidates = Candidates(windows, self.features, self.measures, roles)
        figures = windows.figure[windows.candidates]
        weights = np.sqrt(np.bincount(windows.figure, windows.weight)[figures])
        return Examples(
            self.candidates.inputs(unseen.model), self._figures[0][:, None], weights / np.sqrt(weights.sum())
        )

    def matches(self, unseen: _Unseen) -> Examples:
        """Pairs of an anchor that is an occurrence, and a match that may be another of the same pattern."""
        targets, patterns = self._figures
        matches = self._matches(unseen, targets > _AN_OCCURRENCE)
        anchors, found = np.unique(matches.anchor), np.zeros(len(matches.paths))
        occurrence, match, f1 = self._overlaps(matches.paths)
        np.maximum.at(found, match, f1 * (self.pattern[occurrence] == patterns[matches.anchor[match]]))
        # Patterns count about alike, however many anchors and occurrences they have.
        sizes = np.bincount(self.pattern)
        totals = np.bincount(patterns[anchors], np.sqrt(targets[anchors]), len(sizes)) * np.sqrt(sizes)
        return Examples(
            matches.inputs,
            found[:, None] ** 2,
            np.sqrt(targets[matches.anchor]) / totals[patterns[matches.anchor]],
        )

    def clusters(self, unseen: _Unseen) -> Examples:
        """The target is a cluster's F1 with a pattern, and less where another cluster fits that better."""
        matches = self._matches(unseen, np.ones(self.features.height, bool))
        clusters = self.candidates.clusters(matches, chances_of(unseen("matches", matches.inputs)[:, 0]))
        f1 = pattern_f1(self.truth, self._frame(clusters.paths).with_columns(pattern=clusters.cluster))
        targets = (f1**3 / (f1.max(axis=1, keepdims=True, initial=0) ** 2 + 1e-9)).max(axis=0)
        return Examples(clusters.inputs, targets[:, None], np.ones(len(targets)))

    @cached_property
    def _figures(self) -> tuple[np.ndarray, np.ndarray]:
        """For each candidate: its target, and the pattern that it fits best."""
        windows = self.windows
        occurrence, window, f1 = self._overlaps(
            runs(self.lines.note, windows.first, windows.last, MOST_NOTES)
        )
        best, patterns, order = (
            np.zeros((len(windows.first), 1)),
            np.zeros(len(windows.first), int),
            np.argsort(f1, kind="stable"),
        )
        best[window[order], 0], patterns[windows.figure[window[order]]] = (
            f1[order],
            self.pattern[occurrence[order]],
        )
        figures = windows.figure[windows.candidates]
        return class_means(windows.figure, best**_STRICTNESS, windows.weight)[figures, 0], patterns[figures]

    def _matches(self, unseen: _Unseen, is_wanted: np.ndarray) -> Matches:
        significance = unseen("figures", self.candidates.inputs(unseen.model))[:, 0]
        anchors = self.candidates.anchors(significance, _ANCHORS)
        return self.candidates.matches(anchors[is_wanted[anchors]], significance, self.encoder)

    def _frame(self, paths: np.ndarray) -> pl.DataFrame:
        offsets = np.append(0, np.cumsum((paths >= 0).sum(axis=1)))
        return pl.DataFrame({"points": pa.LargeListArray.from_arrays(offsets, self.point[paths[paths >= 0]])})

    def _overlaps(self, paths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        occurrence, path, shared, sizes = shared_points(self.truth, self._frame(paths))
        return occurrence, path, 2 * shared / np.add(*sizes)
