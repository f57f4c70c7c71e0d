"""What the figures read."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from patstore.errors import InputError
from patstore.music.notes import Song
from patstore.store.connection import Connection
from patstore.store.derived.discoveries import NO_LONGER_LISTED, motif_passages
from patstore.store.queries import script
from patstore.store.shown.music import Music


def read_songs(connection: Connection, song_ids: Sequence[str]) -> list[Song]:
    """In the order asked for. Each has a family."""
    songs = Music.read(connection, "song_id", song_ids).songs()
    return [songs[song_id] for song_id in song_ids]


def formula_rows(
    connection: Connection, formula_id: int
) -> tuple[dict[str, Any], pl.DataFrame, pl.DataFrame]:
    """Its best row of `formulas`, its occurrences, and its variants in that group with an occurrence of each.

    Occurrences come in an order that is as good as random, and always the same, so that examples aren't picked.
    """
    query = "from formulas where formula_id::varchar = ? order by score desc, group_name"
    rows = connection.sql(query, params=[str(formula_id)]).pl()
    if rows.is_empty():
        raise InputError(
            f"There is no formula {formula_id}. Each `formulas` run gives new ids, and a change to the songs "
            "deletes them. The `formulas` table has today's.",
            "The formulas have changed since they were shown. Reload the page.",
        )
    query = """
        select formula_occurrences.*, family from formula_occurrences join songs using (song_id)
        where formula_id = ? order by md5(song_id), first_note
    """
    occurrences = connection.sql(query, params=[formula_id]).pl()
    variants = connection.sql(script("variant_examples"), params=[formula_id, rows["group_name"][0]]).pl()
    return rows.row(0, named=True), occurrences, variants


def motif_rows(connection: Connection, motif_id: int) -> pl.DataFrame:
    """The prototype first."""
    motif_passages(connection, motif_id)  # It refuses an unknown id.
    rows = connection.sql(script("drawn_motifs"), params={"motif": motif_id, "piece": None}).pl()
    if rows.is_empty():
        raise InputError(
            f"Motif {motif_id} is no longer listed. The `motifs` view has today's.", NO_LONGER_LISTED
        )
    return rows


def voices_of(connection: Connection, piece_id: str) -> list[str]:
    """From the highest down."""
    query = """
        select song_id from songs join notes using (song_id)
        where piece_id = ? group by song_id order by avg(pitch) desc, song_id
    """
    if rows := connection.execute(query, [piece_id]).fetchall():
        return [row[0] for row in rows]
    raise InputError(f"There is no piece {piece_id!r}. The `songs` table lists each `piece_id`.")


def piece_rows(connection: Connection, piece_id: str) -> pl.DataFrame:
    return connection.sql(script("drawn_motifs"), params={"motif": None, "piece": piece_id}).pl()
