"""Small scores, and their patterns without a warehouse."""

import numpy as np
import polars as pl

from patstore.config.recipes import load_recipe
from patstore.discovery.piece.motifs import piece_patterns
from patstore.discovery.piece.rows import pattern_rows
from patstore.features.building import compute
from patstore.features.catalog import PIECE_SET
from patstore.learning.pieces import bundled
from patstore.mining.figures import Windows
from patstore.music.texture.lines import Lines
from tests.melodies import melody

THEME = [60, 67, 63, 72, 71, 62, 65, 68, 67, 55], [2, 1, 1, 3, 1, 0.5, 0.5, 1, 1, 4]


def joined(*passages, **options):
    return melody(*(np.concatenate(column) for column in zip(*passages, strict=True)), **options)


def moved(passage, semitones):
    return [pitch + semitones for pitch in passage[0]], passage[1]


def score(*voices, piece_id="piece"):
    """As `piece_notes` has it. Voices of one name are a staff, whose melody is its top notes."""
    notes = pl.concat(voices).sort("onset", "pitch").with_row_index("note_id")
    is_top = pl.col("note_id") == pl.col("note_id").max().over("song_id", "onset")
    return notes.with_columns(
        pl.col("note_id").cast(pl.Int32),
        piece_id=pl.lit(piece_id),
        part=pl.col("song_id").rank("dense"),
        note_index=pl.when(is_top).then(is_top.cum_sum().over("song_id") - 1).cast(pl.Int32),
    )


def patterns_of(notes, top=None):
    """A row an occurrence, with the `onset` at which it starts."""
    windows = Windows(Lines(notes))
    spans = windows.candidate_spans().with_row_index("segment_id")
    spans = spans.with_columns(family=pl.lit(""))
    features = compute(PIECE_SET, notes, spans, {"": windows}) if spans.height else spans
    patterns = piece_patterns(windows, features, bundled(), load_recipe("default"), top)
    rows = pattern_rows(windows.lines, patterns, bundled()).with_columns(
        note_id=pl.col("note_ids").list.first()
    )
    rows = rows.join(notes.select("song_id", "piece_id").unique(), on="song_id")
    return rows.join(notes.select("piece_id", "note_id", "onset"), on=["piece_id", "note_id"]).sort(
        "rank", "piece_id", "onset"
    )
