"""Look up a typed melody, a stored passage or a motif in the whole warehouse."""

import polars as pl

from patstore.discovery.search import Query, closest_passages
from patstore.errors import InputError
from patstore.music.melodies import lay_out
from patstore.store.connection import Store
from patstore.store.corpus.marks import Passage
from patstore.store.corpus.songs import describe_hits, read_melodies
from patstore.store.derived.discoveries import motif_passages
from patstore.store.display import songs_without_rhythm
from patstore.store.repertoire.selection import matching_songs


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
        notes = read_melodies(connection)
        if notes.is_empty():
            raise InputError(f"{store.path} has no songs to search. Add some with `patstore ingest FILES`.")
        has_rhythm = ~pl.col("song_id").is_in(songs_without_rhythm(connection))
        if rhythm and not notes.select(has_rhythm.any()).item():
            raise InputError(f"No song of {store.path} has a rhythm, so search by melody.")
        songs = lay_out(notes.with_columns(has_rhythm=has_rhythm))
        if motif is not None:
            passage = motif_passages(connection, motif)[0][3:]
        query = Query(songs, *_rows_of(passage, notes)) if passage else Query(typed, 0, len(typed) - 1)
        among = None
        if where is not None:
            among = notes["song_id"].is_in(matching_songs(connection, where)["song_id"].implode()).to_numpy()
            if not among.any():
                raise InputError(f"No song meets --where {where!r}.")
        hits = closest_passages(songs, query, top, rhythm=rhythm, among=among, transformed=inverted)
        described = describe_hits(connection, hits)
        return described.with_columns(hits["transformation"]) if inverted else described


def _rows_of(passage: Passage, notes: pl.DataFrame) -> tuple[int, int]:
    song_id, first, last = passage
    rows = (notes["song_id"] == song_id).arg_true()
    if rows.is_empty():
        raise InputError(f"There is no song {song_id!r}. The `songs` table lists each `song_id`.")
    if not 0 <= first <= last < len(rows):
        raise InputError(
            f"{song_id} has notes 0 to {len(rows) - 1}, so {first} to {last} is no passage of it."
        )
    return rows[first], rows[last]
