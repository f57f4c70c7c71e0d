"""A collection's nearest songs, and families for the pieces that were given none."""

import polars as pl

from patstore.config.settings import GroupingSettings
from patstore.grouping.aligner import Aligner
from patstore.grouping.groups import group, lead_voices
from patstore.grouping.names import name_families
from patstore.grouping.neighbours import compare_songs, nearest_songs


def infer_families(
    notes: pl.DataFrame, songs: pl.DataFrame, settings: GroupingSettings, align: Aligner | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The nearest songs of every song, and the `family` of each `song_id` that had none.

    `songs` has `song_id`, `piece_id`, `title` and `family`, which is null where none was given. A piece is
    grouped by its lead voice, and only with other pieces that have no family.
    """
    align = align or Aligner()
    comparison = compare_songs(notes, songs, settings, align)
    unlabelled = songs.filter(pl.col("family").is_null())
    leads = lead_voices(notes, unlabelled)
    pieces = leads.join(group(comparison, leads["song_id"], settings, align), on="song_id")
    pieces = pieces.join(unlabelled.select("song_id", "title"), on="song_id")
    named = name_families(pieces, songs["family"].drop_nulls())
    inferred = unlabelled.select("song_id", "piece_id").join(named, on="piece_id").drop("piece_id")
    return nearest_songs(comparison, settings.neighbours), inferred.sort("song_id")
