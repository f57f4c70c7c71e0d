"""The 106 features of de Reuse and Fujinaga (ISMIR 2019), for any segments of any songs."""

import numpy as np
import polars as pl

from patstore.errors import InputError
from patstore.features import context, contour, histogram, pitch, rhythm
from patstore.features.catalog import Feature
from patstore.features.passages import note_table, passage_table

_CATEGORIES = {
    "pitch": pitch.FORMULAS,
    "rhythm": rhythm.FORMULAS,
    "contour": contour.FORMULAS,
    "histogram": histogram.FORMULAS,
    "context": context.FORMULAS,
}

CATALOG = [
    Feature(formula.name, category, formula.description, formula.key_dependent)
    for category, formulas in _CATEGORIES.items()
    for formula in formulas
]

_NAMES = [feature.name for feature in CATALOG]
_OWN_VALUES = [
    formula.value.alias(formula.name)
    for formula in (
        *pitch.FORMULAS,
        *rhythm.FORMULAS,
        *contour.FORMULAS,
        *histogram.FORMULAS,
        context.MEAN_HEIGHT,
    )
]
_CONTEXT_VALUES = [formula.value.alias(formula.name) for formula in context.FORMULAS]

# Segments are spelled out note by note, about this many notes at a time, which bounds the memory.
BATCH_NOTES = 200_000


def paper_features(notes: pl.DataFrame, segments: pl.DataFrame) -> pl.DataFrame:
    """`segment_id` and the catalog's columns as finite Float32, a row a segment, in the order given.

    `notes` holds whole songs, and `segments` has `segment_id` and the columns of a span.
    """
    if segments.is_empty():
        return pl.DataFrame(
            schema={"segment_id": segments["segment_id"].dtype} | dict.fromkeys(_NAMES, pl.Float32)
        )
    songs, first_rows, counts = _locate(notes, segments)
    table = note_table(notes)
    song_rows = np.flatnonzero(notes["note_index"].to_numpy() == 0)
    song_counts = np.diff(song_rows, append=notes.height)
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // BATCH_NOTES)) + 1
    batches = []
    for batch in np.split(np.arange(len(counts)), cuts):
        # Whole songs go through the same query as further passages, after the segments.
        used, song_of_segment = np.unique(songs[batch], return_inverse=True)
        passages = passage_table(
            table,
            np.concatenate([first_rows[batch], song_rows[used]]),
            np.concatenate([counts[batch], song_counts[used]]),
        )
        batches.append(_evaluate(passages, len(batch) + song_of_segment))
    return pl.concat(batches).insert_column(0, segments["segment_id"])


def _locate(notes: pl.DataFrame, segments: pl.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each segment's song number, first row in `notes`, and number of notes."""
    songs = notes["song_id"].rle().struct.unnest().rename({"value": "song_id"}).with_row_index("song")
    located = segments.select("song_id", "first_note", "last_note").join(
        songs.with_columns(row=pl.col("len").cum_sum() - pl.col("len")),
        on="song_id",
        how="left",
        maintain_order="left",
    )
    first, last = pl.col("first_note"), pl.col("last_note")
    outside = located.filter(~(first.is_between(0, last) & (last < pl.col("len"))).fill_null(False))
    if outside.height:
        song_id, first_note, last_note = outside.row(0)[:3]
        raise InputError(f"Song {song_id!r} has no notes {first_note} to {last_note}.")
    song, row, count = located.select("song", pl.col("row") + first, last - first + 1).cast(pl.Int64)
    return song.to_numpy(), row.to_numpy(), count.to_numpy()


def _evaluate(passages: pl.DataFrame, row_of_song: np.ndarray) -> pl.DataFrame:
    """The features of the leading rows of `passages`, each of which has its song at `row_of_song`."""
    own = (
        contour.with_fits(passages.lazy())
        .select(_OWN_VALUES)
        .select(pl.all().cast(pl.Float64).fill_null(0))
        .collect(engine="in-memory")
    )
    of_song = own[context.SONG_COLUMNS][row_of_song].rename(lambda name: f"song_{name}")
    return (
        own.head(len(row_of_song))
        .hstack(of_song)
        .lazy()
        .with_columns(_CONTEXT_VALUES)
        .select(pl.col(_NAMES).cast(pl.Float32))
        .collect(engine="in-memory")
    )
