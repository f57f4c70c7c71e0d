"""The frames that the algorithms and the warehouse exchange.

A frame of notes is sorted by song and `note_index`, and holds whole songs. Times are quarter notes.
"""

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


def with_segment_ids(spans: pl.DataFrame, notes: pl.DataFrame) -> pl.DataFrame:
    """Add `segment_id`, as the `segment_key` macro does in SQL. `notes` has each song's `song_key`."""
    songs = notes.filter(note_index=0)
    key = pl.col("song_id").replace_strict(songs["song_id"], songs["song_key"], return_dtype=pl.Int64)
    return spans.with_columns(
        segment_id=(key * MAX_NOTES + pl.col("first_note")) * MAX_NOTES + pl.col("last_note")
    )


def note_rows(notes: pl.DataFrame, spans: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `notes` at which each span begins and ends. A span must lie in its song."""
    starts = np.flatnonzero(notes["note_index"].to_numpy() == 0)
    known = spans["song_id"].cast(pl.Enum(notes["song_id"].gather(starts)), strict=False)
    songs = known.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    first, last = spans["first_note"].to_numpy(), spans["last_note"].to_numpy()
    counts = np.append(np.diff(starts, append=notes.height), 0)  # The last is that of an unknown song.
    if (outside := (first < 0) | (first > last) | (last >= counts[songs])).any():
        row = int(outside.argmax())
        raise InputError(f"Song {spans['song_id'][row]!r} has no notes {first[row]} to {last[row]}.")
    return starts[songs] + first, starts[songs] + last
