"""Look up a typed melody, a stored passage or a motif in the whole warehouse."""

from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from patstore.discovery.search import Collection, Query, closest_passages, interleaved
from patstore.errors import InputError
from patstore.ingest.formats.typed import (
    Reading,
    song_frame,
    song_shape,
    tell_readings,
    typed_readings,
)
from patstore.music.melodies import lay_out
from patstore.music.notes import Song
from patstore.stages.named_motifs import NamedShape, named_shapes
from patstore.store.connection import Connection, Store
from patstore.store.corpus.marks import Passage
from patstore.store.corpus.songs import describe_hits, melodies_digest, read_melodies
from patstore.store.derived.discoveries import motif_passages
from patstore.store.display import songs_without_rhythm
from patstore.store.repertoire.selection import matching_songs

__all__ = ["Reading", "readings", "search"]

# Each store's songs as they were last laid out, with their digest then.
_KEPT: WeakKeyDictionary[Store, tuple[str, Collection]] = WeakKeyDictionary()


def readings(store: Store, text: str) -> list[Reading]:
    """The one to three plausible readings of a typed query, the default first."""
    with store.read() as connection:
        return typed_readings(text, [each.song for each in named_shapes(connection, text)])


def search(
    store: Store,
    *,
    melody: str | Reading | None = None,
    passage: Passage | None = None,
    motif: int | None = None,
    rhythm: bool = False,
    top: int = 10,
    where: str | None = None,
    inverted: bool = False,
) -> pl.DataFrame:
    """The `top` closest passages that share no note, in any key, or by `rhythm` alone.

    The query is a typed `melody`, a `passage` as (song_id, first_note, last_note), or a `motif_id`, which
    stands for its prototype. A stored query is its own first hit, unless `where` leaves its song out.
    Text is told as it was read. One of its `readings` is searched alone, and nothing is told.
    """
    if sum(query is not None for query in (melody, passage, motif)) != 1:
        raise InputError("Search for one thing: a melody, a passage or a motif.")
    if top < 1:
        raise InputError(f"A search returns at least 1 passage, not {top}.")

    # One connection for all the reads, so that no writer can change the songs in between.
    with store.read() as connection:
        collection = _collection(store, connection)
        if rhythm and not collection.songs.has_rhythm.any():
            raise InputError(f"No song of {store.path} has a rhythm, so search by melody.")
        among = None if where is None else _notes_where(connection, collection, where)

        def closest(query: Query) -> pl.DataFrame:
            return closest_passages(collection, query, top, rhythm=rhythm, among=among, transformed=inverted)

        if motif is not None:
            passage = motif_passages(connection, motif)[0][3:]
        if passage is not None:
            hits = closest(Query(collection.songs, *_rows_of(passage, collection)))
        else:
            assert melody is not None
            shapes = named_shapes(connection, melody)
            used = _chosen_readings(melody, shapes, rhythm)
            by_reading = []
            for reading in used:
                queries = _queries(reading, [] if rhythm else shapes, collection, among)
                found = interleaved([closest(query) for query in queries[:top]], top)
                by_reading.append(found.with_columns(reading=pl.lit(reading.kind)) if used[1:] else found)
            hits = interleaved(by_reading, top)
        described = describe_hits(connection, hits)
        return described.with_columns(
            hits[name] for name in ("transformation", "reading") if name in hits.columns
        )


def _chosen_readings(melody: str | Reading, shapes: list[NamedShape], rhythm: bool) -> list[Reading]:
    """The default reading, and beside it a motif's name."""
    found = typed_readings(melody, [each.song for each in shapes]) if isinstance(melody, str) else [melody]
    if rhythm:
        if not found[0].song.has_rhythm:
            raise InputError(
                f"The query was read {found[0].how}, {found[0].spelled}, and names state no rhythm. "
                'To search by rhythm, type ABC with lengths, such as "A3 A A2 A2".'
            )
        found = found[:1]
    used = [found[0], *(reading for reading in found[1:] if reading.kind == "motif")]
    if isinstance(melody, str):
        tell_readings(used, [reading for reading in found if reading not in used])
    return used


def _queries(
    reading: Reading, shapes: list[NamedShape], collection: Collection, among: np.ndarray | None
) -> list[Query]:
    """One for typed notes, and for a motif's name one a shape. Those whose prototypes may be hits come first."""

    def query_of(song: Song, leading: list[Passage]) -> Query:
        rows = [_rows_of(passage, collection) for passage in leading]
        allowed = [ends for ends in rows if among is None or among[ends[0]]]
        return Query(lay_out(song_frame(song)), 0, len(song.notes) - 1, allowed)

    if reading.kind == "motif" and shapes:
        shapes = sorted(shapes, key=lambda each: each.song != reading.song)
        queries = [query_of(each.song, each.prototypes + each.others) for each in shapes]
        return sorted(queries, key=lambda query: not query.leading)
    # ABC that is also the name of a motif, and has its shape, is one reading.
    is_its_name = [song_shape(each.song) for each in shapes] == [song_shape(reading.song)]
    return [query_of(reading.song, shapes[0].prototypes if is_its_name else [])]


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
        raise InputError(
            f"There is no song {song_id!r}. The `songs` table lists each `song_id`.",
            f"There is no song “{song_id}”.",
        )
    if not 0 <= first <= last < len(rows):
        raise InputError(
            f"{song_id} has notes 0 to {len(rows) - 1}, so {first} to {last} is no passage of it."
        )
    return rows[first], rows[last]
