"""Choosing the segments to train on, before any of their features are read.

An example is a row of `family`, `segment_id`, `role`, `pattern` and a span. A significant one belongs to its
pattern. A hard negative is trivial but easily taken for its pattern. A trivial one has no pattern.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from patstore.errors import ModelError
from patstore.learning.background import ContentCounts
from patstore.learning.spec import ModelSpec
from patstore.music.frames import SPAN
from patstore.music.passages import Passages

SIGNIFICANT, HARD_NEGATIVE, TRIVIAL = "significant", "hard negative", "trivial"
_MOST_TRIVIAL = 100_000
_HARD_NEGATIVES_PER_PATTERN = 150
_SHIFT = 3  # A hard negative's ends lie up to this many notes from an occurrence's.
_COLUMNS = ("family", "segment_id", "role", "pattern", *SPAN)


@dataclass(frozen=True)
class TrainingSet:
    spec: ModelSpec
    examples: pl.DataFrame
    features: pl.DataFrame  # `segment_id` and the spec's features, for the examples alone.
    counts: ContentCounts
    passages: Passages  # The examples' notes.
    songs: Passages  # Whole songs, from which self-supervised pairs are made...
    is_score: np.ndarray  # ...and whether each is one of several voices.

    @property
    def pattern_count(self) -> int:
        return self.examples.filter(role=SIGNIFICANT)["pattern"].n_unique()


def significant_examples(annotated: pl.DataFrame) -> pl.DataFrame:
    """Number the patterns that recur, and keep the frame's other columns."""
    recurring = annotated.filter(pl.len().over("family", "pattern") > 1)
    numbered = recurring.with_columns(pattern=pl.struct("family", "pattern").rank("dense").cast(pl.Int64))
    if numbered["pattern"].n_unique() < 2:
        raise ModelError(
            "Training needs annotations: at least two patterns, each with two occurrences, in a family of "
            "several songs. `train` also learns from those of pieces. Add them with "
            "`patstore ingest --annotations FILE`; `status` counts the usable ones."
        )
    return numbered.with_columns(role=pl.lit(SIGNIFICANT))


def with_mined(significant: pl.DataFrame, mined: pl.DataFrame, seed: int) -> pl.DataFrame:
    return pl.concat([significant.select(_COLUMNS), _trivial(mined, seed)])


def with_unannotated(
    significant: pl.DataFrame, candidates: pl.DataFrame, contents: list[str], seed: int
) -> pl.DataFrame:
    """Hard negatives overlap an occurrence, or have its content. `candidates` has spans and the `contents` columns."""
    others = candidates.join(significant, on="segment_id", how="anti", maintain_order="left")
    shifts = pl.int_range(-_SHIFT, _SHIFT + 1, dtype=pl.Int32, eager=True)
    shifted = (
        significant.join(shifts.to_frame("early"), how="cross")
        .join(shifts.to_frame("late"), how="cross")
        .filter(pl.col("early").abs() + pl.col("late").abs() <= _SHIFT)
        .select(
            "pattern", "song_id", pl.col("first_note") + pl.col("early"), pl.col("last_note") + pl.col("late")
        )
    )
    held = candidates.join(significant.select("segment_id", "pattern"), on="segment_id")
    kinds = [
        [others.join(shifted, on=["song_id", "first_note", "last_note"])],
        [
            others.join(held.select("family", "pattern", name).unique(), on=["family", name])
            for name in contents
        ],
    ]
    hard_negatives = [
        pl.concat([found.select("family", "segment_id", "pattern", *SPAN) for found in kind])
        .sort("pattern", *SPAN)
        .sample(fraction=1, shuffle=True, seed=seed)
        .filter(pl.int_range(pl.len()).over("pattern") < _HARD_NEGATIVES_PER_PATTERN)
        .with_columns(role=pl.lit(HARD_NEGATIVE))
        .select(_COLUMNS)
        for kind in kinds
        if kind
    ]
    return pl.concat([significant.select(_COLUMNS), *hard_negatives, _trivial(others, seed)])


def _trivial(segments: pl.DataFrame, seed: int) -> pl.DataFrame:
    if segments.is_empty():
        raise ModelError(
            "Training needs trivial segments too, and this recipe finds none in the annotated families."
        )
    drawn = segments.sample(min(segments.height, _MOST_TRIVIAL), seed=seed)
    return drawn.with_columns(role=pl.lit(TRIVIAL), pattern=pl.lit(-1, pl.Int64)).select(_COLUMNS)
