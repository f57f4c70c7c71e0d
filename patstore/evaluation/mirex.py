"""The MIREX pattern discovery measures (Collins, 2013), equal to those of `mir_eval.pattern`.

Both sides are frames of occurrences: a `pattern` column of any type, and either a list of `points` or the columns of
a span, whose notes are points of their own song. Only occurrences that overlap are compared.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from patstore.music.ngrams import numbered

OCCURRENCE_THRESHOLD = 0.75  # The cardinality score from which a pattern counts as found.


def discovery_scores(reference: pl.DataFrame, estimated: pl.DataFrame) -> dict[str, float]:
    """Score estimated patterns against the reference. Everything is 0 if either side is empty."""
    overlaps = _Overlaps(reference, estimated)
    precision, recall = _precision_and_recall(overlaps.pattern_f1())
    establishment = overlaps.best_cardinality_scores()
    references, estimates = overlaps.shape
    return {
        "three_layer_f1": float(_f1(precision, recall)),
        "three_layer_precision": precision,
        "three_layer_recall": recall,
        "establishment_f1": float(_f1(*_precision_and_recall(establishment))),
        "occurrence_f1": _occurrence_f1(overlaps, establishment >= OCCURRENCE_THRESHOLD),
        "motif_ratio": estimates / references if references else 0.0,
    }


def pattern_f1(reference: pl.DataFrame, estimated: pl.DataFrame) -> np.ndarray:
    """The second-layer F1: a row a reference pattern, a column an estimated one, in order of appearance."""
    return _Overlaps(reference, estimated).pattern_f1()


def shared_points(
    reference: pl.DataFrame, estimated: pl.DataFrame
) -> tuple[np.ndarray, np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """For every two occurrences that overlap: their rows, how many points they share, and how many each has."""
    if "points" in reference.columns:
        points = pl.concat([side["points"].list.unique() for side in (reference, estimated)])
    else:
        spans = pl.concat(
            side.select(pl.col("song_id").cast(pl.String), "first_note", "last_note")
            for side in (reference, estimated)
        )
        song = pl.Series(_number(spans["song_id"]) << 32)
        points = spans.select(
            pl.int_ranges(song + pl.col("first_note"), song + pl.col("last_note") + 1)
        ).to_series()
    size, split = points.list.len().to_numpy().astype(np.int64), reference.height
    columns = numbered(points.explode(empty_as_null=False).to_numpy())
    notes = csr_array(
        (np.ones(len(columns)), columns, np.append(0, np.cumsum(size))), (len(size), len(columns))
    )
    shared = (notes[:split] @ notes[split:].T).tocoo()
    left, right = shared.row.astype(np.int64), shared.col.astype(np.int64)
    return left, right, shared.data, (size[left], size[split + right])


class _Overlaps:
    """Every pair of a reference and an estimated occurrence that have notes in common."""

    def __init__(self, reference: pl.DataFrame, estimated: pl.DataFrame) -> None:
        self.reference_pattern = _number(reference["pattern"])
        self.estimated_pattern = _number(estimated["pattern"])
        self.shape = (
            int(self.reference_pattern.max(initial=-1)) + 1,
            int(self.estimated_pattern.max(initial=-1)) + 1,
        )
        self.reference_row, self.estimated_row, shared, sizes = shared_points(reference, estimated)
        self.f1 = 2 * shared / np.add(*sizes)
        self.cardinality_score = shared / np.maximum(*sizes)

    def precision_and_recall(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each pair of patterns, how well the estimated and the reference occurrences are matched."""
        row, column = self._patterns()
        precision = _mean_best(scores, self.estimated_row, self.estimated_pattern, row, self.shape[::-1])
        recall = _mean_best(scores, self.reference_row, self.reference_pattern, column, self.shape)
        return precision.T, recall

    def pattern_f1(self) -> np.ndarray:
        return _f1(*self.precision_and_recall(self.f1))

    def best_cardinality_scores(self) -> np.ndarray:
        best = np.zeros(self.shape)
        np.maximum.at(best, self._patterns(), self.cardinality_score)
        return best

    def _patterns(self) -> tuple[np.ndarray, np.ndarray]:
        return self.reference_pattern[self.reference_row], self.estimated_pattern[self.estimated_row]


def _number(values: pl.Series) -> np.ndarray:
    """Number the distinct values from 0, in order of first appearance."""
    if values.is_empty():
        return np.zeros(0, np.int64)
    distinct = values.unique(maintain_order=True)
    return values.replace_strict(distinct, np.arange(len(distinct))).to_numpy()


def _mean_best(
    scores: np.ndarray,
    occurrence: np.ndarray,
    pattern_of: np.ndarray,
    other: np.ndarray,
    shape: tuple[int, int],
) -> np.ndarray:
    """For each pattern and each `other` pattern, the mean of its occurrences' best scores in that one."""
    keys, key_of_score = np.unique(occurrence * shape[1] + other, return_inverse=True)
    best = np.zeros(len(keys))
    np.maximum.at(best, key_of_score, scores)
    totals = np.zeros(shape)
    np.add.at(totals, (pattern_of[keys // shape[1]], keys % shape[1]), best)
    return totals / np.bincount(pattern_of)[:, None]


def _occurrence_f1(overlaps: _Overlaps, found: np.ndarray) -> float:
    if not found.any():
        return 0.0
    precision, recall = (side * found for side in overlaps.precision_and_recall(overlaps.cardinality_score))
    # As in mir_eval, a pattern counts once for each partner that it has.
    rows, columns = np.nonzero(found)
    return float(_f1(precision.max(axis=0)[columns].mean(), recall.max(axis=1)[rows].mean()))


def _precision_and_recall(scores: np.ndarray) -> tuple[float, float]:
    if not scores.size:
        return 0.0, 0.0
    return float(scores.max(axis=0).mean()), float(scores.max(axis=1).mean())


def _f1(precision: np.ndarray | float, recall: np.ndarray | float) -> np.ndarray:
    return 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
