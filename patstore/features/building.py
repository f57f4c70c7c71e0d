"""The work that `build` does for some families, as a pure function that any worker can run."""

from collections.abc import Mapping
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
from patstore.music.frames import SPAN, by_family, of_families, with_segment_ids
from patstore.music.texture.lines import Lines
from patstore.runtime.threads import one_thread

CATALOGS = {"paper": paper.CATALOG, "family": family.CATALOG, "piece": piece.CATALOG}
_SEGMENT = ("segment_id", *SPAN)


@dataclass(frozen=True)
class BuildTask:
    """Each frame has a `family` column."""

    sets: dict[str, list[FeatureSet]]  # For each family, the built-in sets that it takes.
    to_mine: set[str]
    notes: pl.DataFrame  # With `song_key`.
    piece_notes: pl.DataFrame  # Of the families that are pieces.
    segments: pl.DataFrame  # Those already stored.
    unmeasured: dict[FeatureSet, pl.DataFrame]  # The stored segments that each set lacks.
    recipe: Recipe


@dataclass(frozen=True)
class Built:
    mined: pl.DataFrame | None  # `family`, `pattern` and `segment_id`.
    new_segments: pl.DataFrame
    features: dict[FeatureSet, pl.DataFrame]  # For the segments that lacked them.


def build_families(task: BuildTask) -> Built:
    windows, mined = windows_of(task.piece_notes), []
    spans = {name: own.candidate_spans() for name, own in windows.items()}
    for name, notes in by_family(task.notes, sorted(task.to_mine - windows.keys())).items():
        occurrences, spans[name] = find_candidates(notes, task.recipe.candidates, task.recipe.mining)
        mined.append(
            with_segment_ids(occurrences, notes).select("pattern", "segment_id", family=pl.lit(name))
        )
    found = pl.concat([task.segments.clear().select(*SPAN), *spans.values()])
    new = new_segments(found, task.notes, task.segments["segment_id"])
    wanted = {one: pl.concat([stored, new]) for one, stored in task.unmeasured.items()}
    features = measure(wanted, task.sets, task.notes, windows)
    return Built(pl.concat(mined) if mined else None, new.drop("family"), features)


def windows_of(piece_notes: pl.DataFrame) -> dict[str, Windows]:
    pieces = piece_notes.partition_by("family", as_dict=True, include_key=False)
    return {str(name): Windows(Lines(notes)) for (name,), notes in pieces.items()}


def new_segments(spans: pl.DataFrame, notes: pl.DataFrame, stored: pl.Series) -> pl.DataFrame:
    """`family`, `segment_id` and the span of each that isn't among the `stored` ids."""
    found = with_segment_ids(spans.select(*SPAN), notes).unique("segment_id")
    found = found.filter(~pl.col("segment_id").is_in(stored.implode()))
    families = notes.filter(note_index=0).select("song_id", "family")
    return found.join(families, on="song_id").select("family", *_SEGMENT).sort("family", "segment_id")


def measure(
    wanted: Mapping[FeatureSet, pl.DataFrame],
    sets: Mapping[str, list[FeatureSet]],
    notes: pl.DataFrame,
    windows: Mapping[str, Windows],
) -> dict[FeatureSet, pl.DataFrame]:
    """Each set's values for its `wanted` segments, in the families whose `sets` have it."""
    features = {}
    for one, segments in wanted.items():
        segments = of_families(segments, [name for name, own in sets.items() if one in own])
        if segments.height:
            features[one] = compute(one, notes, segments.sort("family", "segment_id"), windows)
    return features


def compute(
    feature_set: FeatureSet, notes: pl.DataFrame, segments: pl.DataFrame, windows: Mapping[str, Windows]
) -> pl.DataFrame:
    """A built-in set's values, as they are stored.

    The paper's set reads only a segment's own song. The others need `family` in both frames, and the piece set
    each family's `windows`.
    """
    with one_thread():
        if feature_set.name == "paper":
            return _rounded(paper.paper_features(notes, segments), paper.CATALOG)
        names = segments["family"].unique(maintain_order=True).to_list()
        asked = by_family(segments, names)
        if feature_set == PIECE_SET:
            values = piece.piece_features([(windows[name], asked[name]) for name in names])
        else:
            songs = by_family(notes, names)
            values = pl.concat(family.family_features(songs[name], asked[name]) for name in names)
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
