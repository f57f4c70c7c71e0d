"""Look up a typed melody, a stored passage or a motif in the whole warehouse."""

from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from patstore.discovery.search import Collection, Query, closest_passages
from patstore.errors import InputError
from patstore.music.melodies import lay_out
from patstore.store.connection import Connection, Store
from patstore.store.corpus.marks import Passage
from patstore.store.corpus.songs import describe_hits, melodies_digest, read_melodies
from patstore.store.derived.discoveries import motif_passages
from patstore.store.display import songs_without_rhythm
from patstore.store.repertoire.selection import matching_songs

# Each store's songs as they were last laid out, with their digest then.
_KEPT: WeakKeyDictionary[Store, tuple[str, Collection]] = WeakKeyDictionary()


def search(
    store: Store,
    *,
    melody: str | None = None,
    passage: Passage | None = None,
    motif: int | None = None,
    rhythm: bool = False,
    top: int = 10,
    where: str | None = None,
    inverted: bool = False,
) -> pl.DataFrame:
    """The `top` closest passages that share no note, in any key, or by `rhythm` alone.

    The query is a `melody` in ABC, a `passage` as (song_id, first_note, last_note), or a `motif_id`, which
    stands for its prototype. A stored query is its own first hit, unless `where` leaves its song out.
    """
    if sum(query is not None for query in (melody, passage, motif)) != 1:
        raise InputError("Search for one thing: a melody, a passage or a motif.")
    if top < 1:
        raise InputError(f"A search returns at least 1 passage, not {top}.")
    if melody is not None:
        from patstore.ingest.formats.abc.tunes import read_typed_melody

        typed = lay_out(read_typed_melody(melody))

    # One connection for all the reads, so that no writer can change the songs in between.
    with store.read() as connection:
        collection = _collection(store, connection)
        songs = collection.songs
        if rhythm and not songs.has_rhythm.any():
            raise InputError(f"No song of {store.path} has a rhythm, so search by melody.")
        if motif is not None:
            passage = motif_passages(connection, motif)[0][3:]
        query = Query(songs, *_rows_of(passage, collection)) if passage else Query(typed, 0, len(typed) - 1)
        among = None if where is None else _notes_where(connection, collection, where)
        hits = closest_passages(collection, query, top, rhythm=rhythm, among=among, transformed=inverted)
        described = describe_hits(connection, hits)
        return described.with_columns(hits["transformation"]) if inverted else described


def _collection(store: Store, connection: Connection) -> Collection:
    digest = melodies_digest(connection)
    if digest is None:
        raise InputError(f"{store.path} has no songs to search. Ingest some first.")
    if store not in _KEPT or _KEPT[store][0] != digest:
        has_rhythm = ~pl.col("song_id").is_in(songs_without_rhythm(connection))
        notes = read_melodies(connection).with_columns(has_rhythm=has_rhythm)
        _KEPT[store] = digest, Collection(lay_out(notes))
    return _KEPT[store][1]


def _notes_where(connection: Connection, collection: Collection, where: str) -> np.ndarray:
    chosen = set(matching_songs(connection, where)["song_id"])
    if not chosen:
        raise InputError(f"No song meets the condition {where!r}.")
    return np.array([song_id in chosen for song_id in collection.song_rows])[collection.songs.song]


def _rows_of(passage: Passage, collection: Collection) -> tuple[int, int]:
    song_id, first, last = passage
    if (rows := collection.song_rows.get(song_id)) is None:
        raise InputError(f"There is no song {song_id!r}. The `songs` table lists each `song_id`.")
    if not 0 <= first <= last < len(rows):
        raise InputError(
            f"{song_id} has notes 0 to {len(rows) - 1}, so {first} to {last} is no passage of it."
        )
    return rows[first], rows[last]
