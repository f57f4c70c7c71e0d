"""Reading what a training run needs, and no more: the examples are chosen first, then their features read."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate
from random import Random

import polars as pl

from patstore.config.settings import Recipe
from patstore.learning.background import ContentCounts
from patstore.learning.spec import ModelSpec, PieceSpec
from patstore.learning.training.examples import (
    TrainingSet,
    significant_examples,
    with_mined,
    with_unannotated,
)
from patstore.music.frames import by_family
from patstore.music.passages import Passages
from patstore.stages.folds import annotated_families
from patstore.store.connection import Connection
from patstore.store.corpus.songs import song_rows
from patstore.store.derived.features import read_catalog
from patstore.store.derived.segments import (
    read_annotated,
    read_annotated_notes,
    read_candidates,
    read_mined,
    read_notes,
    read_piece_features,
    read_pieces,
    with_features,
)
from patstore.store.staleness import stored_families

_MOST_FURTHER_NOTES = 1_000_000
_MOST_PATTERN_NOTES = 48


@dataclass(frozen=True)
class AnnotatedPiece:
    notes: pl.DataFrame  # Its rows of `piece_notes`.
    features: pl.DataFrame  # Of its segments.
    annotated: pl.DataFrame  # A row an occurrence, with `pattern`, `piece_id` and `note_ids`.


def piece_annotations(
    connection: Connection, recipe: Recipe, families: Collection[str] | None = None
) -> dict[str, pl.DataFrame]:
    """By family, the patterns of pieces that can be learned from: those that recur, and are no sections."""
    names = [
        one.name
        for one in annotated_families(connection)
        if one.is_piece(recipe) and (families is None or one.name in families)
    ]
    is_usable = (pl.len().over("pattern") > 1) & (
        pl.col("note_ids").list.len().median().over("pattern") <= _MOST_PATTERN_NOTES
    )
    usable = {name: rows.filter(is_usable) for name, rows in read_annotated_notes(connection, names).items()}
    return {name: rows for name, rows in usable.items() if rows.height}


def read_annotated_pieces(
    connection: Connection, annotated: dict[str, pl.DataFrame], spec: PieceSpec
) -> list[AnnotatedPiece]:
    if not annotated:
        return []
    notes, features = (
        read_pieces(connection, list(annotated)),
        by_family(read_piece_features(connection, list(annotated), spec), list(annotated)),
    )
    return [AnnotatedPiece(notes[name], features[name], rows) for name, rows in annotated.items()]


def trainable_annotations(
    connection: Connection,
    recipe: Recipe,
    families: Collection[str] | None = None,
    marks: bool = False,
) -> pl.DataFrame:
    names = [
        family.name
        for family in stored_families(connection)
        if not family.is_piece(recipe) and (families is None or family.name in families)
    ]
    return read_annotated(connection, names, marks)


def annotations_or_marks(
    connection: Connection, recipe: Recipe, families: Collection[str] | None = None
) -> pl.DataFrame:
    """What training learns from. Marks stand in only where no table gave annotations."""
    annotated = trainable_annotations(connection, recipe, families)
    if annotated.is_empty():
        return trainable_annotations(connection, recipe, families, marks=True)
    return annotated


def read_training_set(
    connection: Connection,
    recipe: Recipe,
    seed: int,
    families: Collection[str] | None = None,
    spec: ModelSpec | None = None,
) -> TrainingSet:
    """From the annotated ones among `families`."""
    annotated = annotations_or_marks(connection, recipe, families)
    significant = significant_examples(annotated)
    names = sorted(significant["family"].unique())
    spec = spec or ModelSpec.choose(read_catalog(connection), recipe.features, recipe.network)
    spec = spec.with_encoder(recipe.network.encoder)

    hashes = {name: [c for c in columns if c in spec.contents] for name, columns in spec.columns.items()}
    candidates = read_candidates(connection, names, recipe)
    candidates = with_features(
        connection, candidates, {name: found for name, found in hashes.items() if found}
    )
    if recipe.training.pairs == "mined":
        examples = with_mined(significant, trivial_occurrences(connection, recipe.name, annotated), seed)
    else:
        examples = with_unannotated(significant, candidates, spec.contents, seed)
    features = with_features(connection, examples.select(pl.col("segment_id").unique()), spec.columns)
    notes = read_notes(
        connection, names + _further_families(connection, names, families, seed) * bool(spec.view_width)
    )
    songs = notes.group_by("song_id", maintain_order=True).agg(first_note=0, last_note=pl.len() - 1)
    voices = pl.DataFrame(
        song_rows(connection, ["song_id", "piece_id"]), ["song_id", "piece_id"], orient="row"
    )
    is_score = (
        songs["song_id"].is_in(voices.filter(pl.len().over("piece_id") > 1)["song_id"].implode()).to_numpy()
    )
    counts = ContentCounts(candidates, spec.contents)
    return TrainingSet(
        spec, examples, features, counts, Passages.of(notes, examples), Passages.of(notes, songs), is_score
    )


def _further_families(
    connection: Connection, annotated: list[str], allowed: Collection[str] | None, seed: int
) -> list[str]:
    """Self-supervised pairs need no annotations, so they also come from these."""
    others = [
        one
        for one in stored_families(connection)
        if one.name not in annotated and (allowed is None or one.name in allowed)
    ]
    Random(seed).shuffle(others)
    before = accumulate((one.note_count for one in others), initial=0)
    return [one.name for one, notes in zip(others, before, strict=False) if notes < _MOST_FURTHER_NOTES]


def trivial_occurrences(connection: Connection, pipeline: str, annotated: pl.DataFrame) -> pl.DataFrame:
    """The mined occurrences in the annotated families, less the patterns that an annotated one matches."""
    from patstore.mining.patterns import drop_annotated

    names = sorted(annotated["family"].unique())
    mined, marked = by_family(read_mined(connection, names, pipeline), names), by_family(annotated, names)
    return pl.concat(
        drop_annotated(mined[name], marked[name]).with_columns(family=pl.lit(name)) for name in names
    )
