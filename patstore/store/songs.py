"""Writes to songs and annotations. Each drops what it makes stale, in the caller's transaction."""

from collections.abc import Sequence

import polars as pl
from duckdb import DuckDBPyConnection

from patstore.store.derived import invalidate_families
from patstore.store.ledger import append, next_ids

_WITH_PASSAGE = """
    select given.*, string_agg(note_token(onset, pitch, duration), ' ' order by note_index) as passage
    from given
    join notes on notes.song_id = given.song_id and note_index between first_note and last_note
    group by all
"""
_SAME_ROW = """
    annotations.song_id = given.song_id and annotations.pattern = given.pattern
    and annotations.as_written = given.as_written and annotations.label = given.label
    and annotations.annotator is not distinct from given.annotator
"""


def add_songs(
    connection: DuckDBPyConnection, songs: pl.DataFrame, notes: pl.DataFrame, bars: pl.DataFrame
) -> None:
    """Store songs that aren't there. `songs` has the table's columns but `song_key`."""
    invalidate_families(connection, songs["family"])
    keys = pl.Series("song_key", next_ids(connection, "song_keys", songs.height), pl.Int32)
    append(connection, "songs", songs.with_columns(keys))
    append(connection, "notes", notes)
    append(connection, "bars", bars)
    add_annotated_segments(connection)


def delete_songs(connection: DuckDBPyConnection, song_ids: Sequence[str]) -> None:
    """Their annotations stay, detached until the same notes return."""
    if not song_ids:
        return
    chosen = "song_id in (select unnest($1))"
    families = connection.execute(f"select family from songs where {chosen}", [song_ids]).fetchall()
    invalidate_families(connection, (row[0] for row in families))
    connection.execute(
        f"delete from song_neighbours where {chosen} or neighbour_id in (select unnest($1))", [song_ids]
    )
    for table in ("segments", "notes", "bars", "songs"):
        connection.execute(f"delete from {table} where {chosen}", [song_ids])
    add_annotated_segments(connection)


def assign_families(connection: DuckDBPyConnection, assigned: pl.DataFrame) -> None:
    """Set `family` and `family_source` by `song_id`. Only families that gain or lose a song go stale."""
    connection.register("assigned", assigned.to_arrow())
    moves = connection.execute(
        """
        select distinct songs.family, assigned.family
        from songs join assigned using (song_id)
        where songs.family is distinct from assigned.family
        """
    ).fetchall()
    invalidate_families(connection, (family for move in moves for family in move))
    connection.execute(
        """
        update songs set family = assigned.family, family_source = assigned.family_source
        from assigned where assigned.song_id = songs.song_id
        """
    )
    connection.unregister("assigned")
    add_annotated_segments(connection)


def add_annotations(connection: DuckDBPyConnection, annotations: pl.DataFrame) -> None:
    """Store valid spans with the notes that they cover. The frame has the table's columns but `passage`."""
    connection.register("given", annotations.with_row_index("position").to_arrow())
    connection.execute(
        f"""
        insert into annotations by name
        select * exclude (position) from ({_WITH_PASSAGE}) order by position
        """
    )
    connection.unregister("given")
    add_annotated_segments(connection)


def delete_annotations(connection: DuckDBPyConnection, rows: pl.DataFrame) -> None:
    """Delete the annotations that came from these rows of a table."""
    connection.register("given", rows.to_arrow())
    connection.execute(f"delete from annotations using given where {_SAME_ROW}")
    connection.unregister("given")


def reattach_annotations(connection: DuckDBPyConnection, rows: pl.DataFrame) -> None:
    """Give stored rows their new source, and their new indexes if those hold the notes that were marked."""
    connection.register("given", rows.to_arrow())
    connection.execute(f"update annotations set source = given.source from given where {_SAME_ROW}")
    connection.execute(
        f"""
        update annotations set first_note = given.first_note, last_note = given.last_note, passage = given.passage
        from ({_WITH_PASSAGE}) as given
        where {_SAME_ROW} and if(
            -- Bars fix the place themselves, so their notes may have moved in time.
            given.as_written like 'bars %',
            regexp_replace(annotations.passage, $onsets, '', 'g') = regexp_replace(given.passage, $onsets, '', 'g'),
            annotations.passage = given.passage
        )
        """,
        {"onsets": "(^| )[^: ]+"},
    )
    connection.unregister("given")
    add_annotated_segments(connection)


def add_annotated_segments(connection: DuckDBPyConnection) -> None:
    """Give each annotated passage its row in `segments`."""
    connection.execute(
        """
        insert into segments
        select distinct segment_id, song_id, first_note, last_note
        from attached_annotations
        anti join segments using (segment_id)
        order by segment_id
        """
    )
