"""Reading and writing songs. Each write drops what it makes stale, in the caller's transaction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from patstore.music.frames import MAX_NOTES, SPAN
from patstore.music.melodies import COMPARED_COLUMNS
from patstore.store.connection import Connection
from patstore.store.corpus.annotations import add_annotated_segments
from patstore.store.derived.invalidation import drop_formulas, invalidate_families
from patstore.store.ledger import next_ids
from patstore.store.queries import append, choose, script


@dataclass
class SongRow:
    """A row of `songs` or of `absent_songs`."""

    song_id: str
    piece_id: str
    source: str
    place: str | None
    title: str | None
    voice: str | None
    metadata: str | None
    remarks: str | None
    note_count: int
    notes_digest: str
    tonic: str | None
    mode: str | None
    key_source: str
    has_rhythm: bool
    own_columns: str | None
    sounding_digest: str | None
    family: str | None = None
    family_source: str | None = None
    is_absent: bool = False


def song_rows(connection: Connection, columns: Sequence[str], absent: bool = False) -> list[tuple[Any, ...]]:
    """With `absent`, the songs that have left follow, and `is_absent` tells them apart."""
    query = (
        "select *, false as is_absent from songs"
        + " union all by name select *, true as is_absent from absent_songs" * absent
    )
    # Sorting by length puts a piece's voices in the order of their suffixes.
    return connection.sql(query).order("is_absent, length(song_id), song_id").select(*columns).fetchall()


def given_families(connection: Connection) -> pl.DataFrame:
    given = "if(family_source = 'inferred', null, family) as family"
    return connection.sql(f"select song_id, song_key, piece_id, title, {given} from songs").pl()


def read_melodies(connection: Connection, max_notes: int = MAX_NOTES) -> pl.DataFrame:
    """What grouping and search compare, for every song."""
    notes = connection.sql("from notes where note_index < ?", params=[max_notes])
    return notes.select(*COMPARED_COLUMNS).order("song_id, note_index").pl()


def melodies_digest(connection: Connection) -> str | None:
    """The same, in any warehouse, for as long as the songs' ids, notes and rhythm are. None without songs."""
    query = "select md5(string_agg(concat(notes_digest, has_rhythm, song_id), chr(10) order by song_id)) from songs"
    return connection.execute(query).fetchall()[0][0]


def read_onsets_and_pitches(connection: Connection, song_ids: Iterable[str]) -> pl.DataFrame:
    choose(connection, "song_id", song_ids)
    query = (
        "select song_id, note_index, onset, pitch from notes semi join chosen using (song_id) order by all"
    )
    return connection.sql(query).pl()


def notes_and_bars(connection: Connection, song_ids: Iterable[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    choose(connection, "song_id", song_ids)
    query = "from query_table($1) semi join chosen using (song_id) order by song_id, onset"
    return connection.sql(query, params=["notes"]).pl(), connection.sql(query, params=["bars"]).pl()


def spell_passage(connection: Connection, place: Sequence[Any]) -> str:
    """From a song, a first and a last note, and a version. Empty unless that is the present one."""
    query = "select spell_segment(segment_key(song_key, $2, $3)) from songs where song_id = $1 and notes_digest = $4"
    return "".join(row[0] for row in connection.execute(query, place).fetchall())


def named_notes(
    connection: Connection, passages: Sequence[tuple[str, int, int]]
) -> list[list[tuple[int, str]]]:
    """For each passage, its notes' pitches and names."""
    spans = pl.DataFrame(passages, SPAN, orient="row").with_row_index("position")
    connection.register("spans", spans.to_arrow())
    query = """
        select list((pitch, note_name) order by note_index) from spans join notes using (song_id)
        where note_index between first_note and last_note group by position order by position
    """
    return [row[0] for row in connection.execute(query).fetchall()]


def describe_hits(connection: Connection, hits: pl.DataFrame) -> pl.DataFrame:
    connection.register("hits", hits.with_row_index("position").to_arrow())
    return connection.sql(script("search_hits")).pl()


def add_songs(connection: Connection, songs: pl.DataFrame, notes: pl.DataFrame, bars: pl.DataFrame) -> None:
    """Store songs that aren't there. `songs` has the table's columns but `song_key`."""
    invalidate_families(connection, songs["family"])
    keys = pl.Series("song_key", next_ids(connection, "song_keys", songs.height), pl.Int32)
    append(connection, "songs", songs.with_columns(keys))
    append(connection, "notes", _with_degrees(connection, notes))
    append(connection, "bars", bars)
    connection.execute("delete from absent_songs where song_id in (select song_id from songs)")
    add_annotated_segments(connection)


def _with_degrees(connection: Connection, notes: pl.DataFrame) -> pl.DataFrame:
    """Joined here, since SQL would have to sort the notes again."""
    tonics = connection.sql("from song_tonics").pl()
    notes = notes.join(tonics, "song_id", "left", maintain_order="left")
    connection.register("named", notes.select("note_name", "tonic").unique().to_arrow())
    degrees = connection.sql("select *, degree_of(note_name, tonic) as degree from named").pl()
    return notes.join(degrees, ["note_name", "tonic"], "left", maintain_order="left").drop("tonic")


def replace_sounding_notes(connection: Connection, song_ids: Iterable[str], notes: pl.DataFrame) -> None:
    """For all the songs of some pieces."""
    choose(connection, "song_id", song_ids)
    connection.execute("delete from sounding_notes where song_id in (from chosen)")
    families = connection.execute(
        "select distinct family from songs where song_id in (from chosen)"
    ).fetchall()
    invalidate_families(connection, (row[0] for row in families))
    append(connection, "sounding_notes", notes)
    add_annotated_segments(connection)


def delete_songs(connection: Connection, song_ids: Sequence[str]) -> None:
    """All that the user said of them is kept, with their notes to know them by."""
    if not song_ids:
        return
    choose(connection, "song_id", song_ids)
    connection.execute(script("retire_songs"))
    families = connection.execute("select family from songs where song_id in (from chosen)").fetchall()
    connection.execute(
        "delete from song_neighbours where song_id in (from chosen) or neighbour_id in (from chosen)"
    )
    invalidate_families(connection, (row[0] for row in families))
    choose(connection, "song_id", song_ids)
    for table in ("segments", "notes", "sounding_notes", "bars", "songs"):
        connection.execute(f"delete from {table} where song_id in (from chosen)")
    connection.execute(script("drop_unused_markings"))
    add_annotated_segments(connection)


def rename_songs(connection: Connection, new_by_old: Mapping[str, str]) -> None:
    """Pass what was said of deleted songs on to the ids that their note lists now give them."""
    if new_by_old:
        connection.register(
            "renamed", pl.DataFrame({"old": list(new_by_old), "new": list(new_by_old.values())}).to_arrow()
        )
        for table in (
            "annotations",
            "replaced_annotations",
            "song_versions",
            "absent_songs",
            "table_names",
            "song_metadata",
        ):
            connection.execute(
                f"update {table} set song_id = renamed.new from renamed where song_id = renamed.old"
            )
        connection.execute("delete from table_names where source = '' and name in (select old from renamed)")
        connection.execute("insert into table_names select '', old, new from renamed")


def assign_families(connection: Connection, assigned: pl.DataFrame) -> None:
    """Set `family` and `family_source` by `song_id`. Only families that gain or lose a song go stale."""
    connection.register("assigned", assigned.to_arrow())
    moves = "select distinct songs.family, assigned.family from songs join assigned using (song_id)"
    changed = [move for move in connection.execute(moves).fetchall() if move[0] != move[1]]
    invalidate_families(connection, (family for move in changed for family in move))
    for table in ("songs", "absent_songs"):
        connection.execute(
            f"update {table} set family = assigned.family, family_source = assigned.family_source "
            f"from assigned where assigned.song_id = {table}.song_id"
        )
    add_annotated_segments(connection)


def describe_songs(connection: Connection, songs: pl.DataFrame) -> None:
    """Update what doesn't bear on the notes."""
    drop_formulas(connection)
    connection.register("described", songs.to_arrow())
    connection.execute(script("describe_songs"))
    connection.execute(script("count_degrees"))


def store_grouping(connection: Connection, neighbours: pl.DataFrame, inferred: pl.DataFrame) -> None:
    connection.execute("delete from song_neighbours")
    append(connection, "song_neighbours", neighbours)
    assign_families(connection, inferred.with_columns(family_source=pl.lit("inferred")))
