"""The work that `build` does for one family, as a pure function that any worker can run."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from patstore.config.settings import Recipe
from patstore.features.catalog import CONTENT, PIECE_SET, Feature, FeatureSet
from patstore.features.family import values as family
from patstore.features.paper import values as paper
from patstore.features.piece import values as piece
from patstore.mining.candidates import find_candidates
from patstore.mining.figures import Windows
from patstore.music.frames import SPAN, with_segment_ids
from patstore.music.texture.lines import Lines
from patstore.runtime.threads import one_thread

CATALOGS = {"paper": paper.CATALOG, "family": family.CATALOG, "piece": piece.CATALOG}
_FUNCTIONS = {"paper": paper.paper_features, "family": family.family_features}


@dataclass(frozen=True)
class BuildTask:
    notes: pl.DataFrame  # With `song_key`.
    piece_notes: pl.DataFrame | None  # None for a family of tunes.
    segments: pl.DataFrame  # Those already stored.
    recipe: Recipe
    mine: bool
    unmeasured: dict[FeatureSet, pl.DataFrame]  # The built-in sets, with the stored segments that each lacks.


@dataclass(frozen=True)
class Built:
    mined: pl.DataFrame | None  # `pattern` and `segment_id`.
    new_segments: pl.DataFrame
    features: dict[FeatureSet, pl.DataFrame]  # For the segments that lacked them.


def build_family(task: BuildTask) -> Built:
    mined, spans, windows = None, task.segments.clear(), None
    if task.piece_notes is not None:
        windows = Windows(Lines(task.piece_notes))
        spans = windows.candidate_spans()
    elif task.mine:
        occurrences, spans = find_candidates(task.notes, task.recipe.candidates, task.recipe.mining)
        mined = with_segment_ids(occurrences, task.notes).select("pattern", "segment_id")
    new_segments = with_segment_ids(spans, task.notes).join(task.segments, on="segment_id", how="anti")
    new_segments = new_segments.select("segment_id", *SPAN).sort("segment_id")
    wanted = {
        one: pl.concat([stored, new_segments]).sort("segment_id") for one, stored in task.unmeasured.items()
    }
    features = {
        one: compute(one, task.notes, segments, windows)
        for one, segments in wanted.items()
        if segments.height
    }
    return Built(mined, new_segments, features)


def compute(
    feature_set: FeatureSet, notes: pl.DataFrame, segments: pl.DataFrame, windows: Windows | None = None
) -> pl.DataFrame:
    """A built-in set's values for segments of one family, as they are stored. The piece set needs the `windows`."""
    with one_thread():
        if windows and feature_set == PIECE_SET:
            values = piece.piece_features(windows, segments)
        else:
            values = _FUNCTIONS[feature_set.name](notes, segments)
        return _rounded(values, CATALOGS[feature_set.name])


def _rounded(values: pl.DataFrame, catalog: list[Feature]) -> pl.DataFrame:
    columns = {"segment_id": values["segment_id"].to_arrow()}
    for feature, column in zip(catalog, values.drop("segment_id"), strict=True):
        numbers = column.to_numpy()
        if feature.category != CONTENT:
            # DuckDB packs a float only if its own product gives it back exactly, and never packs -0.
            numbers = np.rint(numbers * 10**feature.decimals) * np.float32(10.0**-feature.decimals) + 0
        columns[feature.name] = numbers
    return pl.DataFrame(pa.record_batch(columns))
