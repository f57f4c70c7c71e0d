"""The frames that the algorithms and the warehouse exchange.

A frame of notes is sorted by song and `note_index`, and holds whole songs. Times are quarter notes.
"""

from collections.abc import Sequence
from typing import Any, get_args, get_type_hints

import numpy as np
import polars as pl

from patstore.errors import InputError
from patstore.music.notes import Bar, Clef, Note, SoundingNote, Tempo

_DTYPES = {float: pl.Float64, int: pl.Int32, str: pl.String, bool: pl.Boolean}


def _columns(record: type[tuple], *index: str, owner: str = "song_id") -> dict[str, Any]:
    """The owner, the record's place in it from 0, and a column for each field, which may be optional."""
    fields = {owner: str} | dict.fromkeys(index, int) | get_type_hints(record)
    return {name: _DTYPES[(get_args(kind) or (kind,))[0]] for name, kind in fields.items()}


NOTES = pl.Schema(_columns(Note, "note_index") | {"pitch": pl.Int16})
SOUNDING_NOTES = pl.Schema(_columns(SoundingNote) | {"pitch": pl.Int16})
BARS = pl.Schema(_columns(Bar, "bar_index") | {"key_sharps": pl.Int8})
TEMPOS = pl.Schema(_columns(Tempo, owner="piece_id"))
CLEFS = pl.Schema(_columns(Clef, owner="piece_id"))

# A passage: both ends count from 0 and are included.
SPAN = pl.Schema({"song_id": pl.String, "first_note": pl.Int32, "last_note": pl.Int32})

# A family's motifs, a row an occurrence. `rank` counts from 1, and the prototype has `distance` 0.
_MOTIF = pl.Schema({"rank": pl.Int32, "score": pl.Float64})
MOTIFS = pl.Schema(_MOTIF | SPAN | pl.Schema({"distance": pl.Float64, "is_prototype": pl.Boolean}))

# A segment's id spells out its song's key and its ends in decimal, so this bounds a melody's length.
MAX_NOTES = 100_000
_FEW_ROWS = 2000  # Python goes through so many sooner than a Polars query does.


def by_family(frame: pl.DataFrame, families: Sequence[str]) -> dict[str, pl.DataFrame]:
    """Split on the `family` column, with an empty frame for a family that has no rows."""
    parts, empty = frame.partition_by("family", as_dict=True, include_key=False), frame.clear().drop("family")
    return {family: parts.get((family,), empty) for family in families}


def of_families(frame: pl.DataFrame, families: Sequence[str]) -> pl.DataFrame:
    return frame.filter(pl.col("family").is_in(list(families)))


def columns_of(frame: pl.DataFrame, names: Sequence[str]) -> np.ndarray:
    """A column a name. For a few hundred rows, this is several times quicker than `select`."""
    values = np.empty((len(names), frame.height), np.float32)
    for row, name in zip(values, names, strict=True):
        row[:] = frame.get_column(name).to_numpy()
    return values.T


def song_numbers(song_ids: pl.Series, known: pl.Series) -> np.ndarray:
    """Each id's place among the distinct `known` ones, or -1."""
    if len(song_ids) < _FEW_ROWS:
        places = {song_id: place for place, song_id in enumerate(known.to_list())}
        return np.array([places.get(song_id, -1) for song_id in song_ids.to_list()], np.int64)
    return song_ids.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()


def segment_ids(spans: pl.DataFrame, notes: pl.DataFrame) -> np.ndarray:
    """As the `segment_key` macro gives them in SQL. `notes` has each song's `song_key`."""
    key = notes["song_key"].to_numpy()[note_rows(notes, spans)[0]].astype(np.int64)
    return (key * MAX_NOTES + spans["first_note"].to_numpy()) * MAX_NOTES + spans["last_note"].to_numpy()


def with_segment_ids(spans: pl.DataFrame, notes: pl.DataFrame) -> pl.DataFrame:
    return spans.with_columns(segment_id=pl.Series(segment_ids(spans, notes)))


def note_rows(notes: pl.DataFrame, spans: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `notes` at which each span begins and ends. A span must lie in its song."""
    starts = np.flatnonzero(notes["note_index"].to_numpy() == 0)
    songs = song_numbers(spans["song_id"], notes["song_id"].gather(starts))
    first, last = spans["first_note"].to_numpy(), spans["last_note"].to_numpy()
    counts = np.append(np.diff(starts, append=notes.height), 0)  # The last is that of an unknown song.
    if (outside := (first < 0) | (first > last) | (last >= counts[songs])).any():
        row = int(outside.argmax())
        raise InputError(f"Song {spans['song_id'][row]!r} has no notes {first[row]} to {last[row]}.")
    return starts[songs] + first, starts[songs] + last
