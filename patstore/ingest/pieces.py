"""What every reader returns: pieces, each with its melodies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl

from patstore.errors import InputError
from patstore.music.frames import BARS, NOTES, SOUNDING_NOTES
from patstore.music.notes import Bar, Key, Markings, Note, SoundingNote


class NotAScore(InputError):
    """A file with a score's extension that holds something else, such as a table of families."""


@dataclass
class Melody:
    notes: list[Note]
    bars: list[Bar]
    part: str | None = None  # Its name, such as "Viola" or "right hand".
    staff: int = 1  # The one of its part on which it mostly lies.
    sounding: list[SoundingNote] = field(default_factory=list)  # Its voice with chords whole.
    scraps: list["Melody"] = field(
        default_factory=list
    )  # Brief further voices. They sound, but are no songs.


@dataclass
class Piece:
    """A tune or a score. One that couldn't be read has an `error` and no melodies."""

    melodies: list[Melody] = field(default_factory=list)
    title: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    remarks: Counter[str] = field(default_factory=Counter)  # What was reduced or dropped, and how often.
    label: str = ""  # Tells it from the file's other pieces, such as "X:12".
    song_id: str | None = None  # Only note lists name their songs and families.
    family: str | None = None
    error: str | None = None
    key: Key | None = None  # The first one, as it sounds, if the file names a tonic and not just a signature.
    key_source: str = "stated"  # Or "inferred", once `batches.pack` has given every piece a key.
    sounding_digest: str | None = None  # Also from there. None if its one melody has all its notes.
    markings: Markings = field(default_factory=Markings)
    has_rhythm: bool = True  # If not, every note is given one quarter note.
    columns: dict[str, str] = field(
        default_factory=dict
    )  # The user's own, from its row in a table of chants.


def notes_frame(melodies: Mapping[str, Melody]) -> pl.DataFrame:
    """The notes of melodies keyed by song id."""
    return _frame({song_id: melody.notes for song_id, melody in melodies.items()}, NOTES)


def bars_frame(melodies: Mapping[str, Melody]) -> pl.DataFrame:
    """The bars of melodies keyed by song id."""
    return _frame({song_id: melody.bars for song_id, melody in melodies.items()}, BARS)


def sounding_frame(melodies: Mapping[str, Melody]) -> pl.DataFrame:
    """The sounding notes of melodies keyed by song id."""
    return _frame({song_id: melody.sounding for song_id, melody in melodies.items()}, SOUNDING_NOTES)


def _frame(songs: Mapping[str, Sequence[Note | Bar | SoundingNote]], schema: pl.Schema) -> pl.DataFrame:
    """The song, the record's place in it if the schema has a column for that, and the record's fields."""
    records = [*chain.from_iterable(songs.values())]
    if not records:
        return pl.DataFrame(schema=schema)
    width = len(records[0])
    values = [*chain.from_iterable(records)]  # Slicing this is the fastest way from rows to columns.
    counts = np.array([*map(len, songs.values())])
    song_ids = pl.Series([*songs]).gather(np.arange(len(songs)).repeat(counts))
    places = pl.Series(np.arange(len(records)) - (counts.cumsum() - counts).repeat(counts))
    keys = [song_ids, places][: len(schema) - width]
    columns = [*keys, *(values[at::width] for at in range(width))]
    return pl.DataFrame(dict(zip(schema, columns, strict=True)), schema)
