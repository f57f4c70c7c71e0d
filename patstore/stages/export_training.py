"""`export training`: the segments that training draws from, with their labels, folds and features."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from patstore.config.settings import Recipe
from patstore.errors import InputError, RecipeError
from patstore.features.custom import feature_sets
from patstore.music.frames import SPAN
from patstore.runtime.workers import Workers
from patstore.stages.build.stage import build
from patstore.stages.folds import annotated_families, deal_folds, require_folds
from patstore.stages.train.training_set import (
    annotations_or_marks,
    piece_annotations,
    trainable_annotations,
    trivial_occurrences,
)
from patstore.store.connection import Connection, Store
from patstore.store.derived.discoveries import in_use
from patstore.store.derived.features import stored_columns
from patstore.store.derived.segments import (
    batches,
    read_annotated,
    read_candidates,
    read_segments,
    with_features,
)
from patstore.store.display import require_families
from patstore.store.staleness import stored_families

_SEGMENT = ("segment_id", *SPAN, "family")


def write_training(
    store: Store, path: Path, families: Sequence[str], folds: int, recipe: Recipe | None, workers: Workers
) -> None:
    require_folds(folds)
    with store.read() as connection:
        recipe = recipe or in_use(connection, None).recipe
    build(store, recipe, workers)
    with store.read() as connection:
        require_families(connection, families)
        tables = (rows.to_arrow() for rows in _rows(connection, recipe, families, folds))
        first = next(tables)
        with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)


def _rows(
    connection: Connection, recipe: Recipe, chosen: Sequence[str], folds: int
) -> Iterator[pl.DataFrame]:
    """A batch of families at a time, which bounds the memory."""
    annotated = _annotations(connection, recipe, chosen)
    names = set(chosen or annotated["family"])
    dealt = deal_folds(annotated_families(connection), folds)
    fold_of = {family.name: fold for fold, families in enumerate(dealt) for family in families}
    exported = [family for family in stored_families(connection) if family.name in names]
    pieces = [family.name for family in exported if family.is_piece(recipe)]
    sets = [one.name for one in feature_sets(recipe) if any(family.takes(one, recipe) for family in exported)]
    columns = stored_columns(connection, sets)
    for batch in batches(exported):
        families = [family.name for family in batch]
        significant = annotated.filter(pl.col("family").is_in(families))
        if recipe.training.pairs == "mined":
            others = trivial_occurrences(connection, recipe.name, significant)
        else:
            others = read_candidates(connection, families, recipe)
        in_pieces = read_segments(connection, [name for name in families if name in pieces])
        patterns = significant.group_by("segment_id").agg(patterns=pl.col("pattern").sort())
        rows = (
            pl.concat([significant.select(_SEGMENT), others.select(_SEGMENT), in_pieces.select(_SEGMENT)])
            .unique()
            .join(patterns, on="segment_id", how="left")
            .sort("family", *SPAN)
            .select(
                *_SEGMENT,
                fold=pl.col("family").replace_strict(fold_of, default=None, return_dtype=pl.Int32),
                label=pl.when(pl.col("patterns").is_null())
                .then(pl.lit("trivial"))
                .otherwise(pl.lit("significant")),
                pattern=pl.col("patterns").list.first(),
                patterns="patterns",
            )
        )
        for name, features in columns.items():
            if taken := [feature for feature in features if feature in rows.columns]:
                raise RecipeError(
                    f"The feature set {name} has a column {taken[0]!r}, as this export has. Rename yours."
                )
        for name, features in columns.items():  # Tunes and pieces each lack a set.
            values = with_features(connection, rows.select("segment_id"), {name: features})
            rows = rows.join(values, on="segment_id", how="left", maintain_order="left")
        yield rows


def _annotations(connection: Connection, recipe: Recipe, chosen: Sequence[str]) -> pl.DataFrame:
    of_pieces = read_annotated(connection, list(piece_annotations(connection, recipe)))
    annotated = pl.concat(
        [(trainable_annotations if of_pieces.height else annotations_or_marks)(connection, recipe), of_pieces]
    )
    if annotated.is_empty():
        raise InputError(
            "There are no annotations that training reads, so there is nothing to export. "
            "Add them with `patstore ingest --annotations FILE`; `status` counts the usable ones."
        )
    if unread := sorted(set(chosen) - set(annotated["family"])):
        raise InputError(f"Family {unread[0]!r} has no annotations that training reads.")
    return annotated
