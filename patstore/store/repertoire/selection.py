"""The songs that a user's `--where` chooses from `song_info`, and the groups that `--by` puts them in."""

import hashlib
from collections.abc import Iterable
from typing import Any

import polars as pl
from duckdb.sqltypes import VARCHAR

from patstore.errors import InputError, WarehouseError
from patstore.store.connection import Connection
from patstore.store.queries import choose, script
from patstore.store.schema import identifier
from patstore.store.users_sql import as_message, expression_of


def matching_songs(connection: Connection, where: str | None, by: str | None = None) -> pl.DataFrame:
    """The `song_id` of each song that meets a condition, and its `group_name` by a column or an expression."""
    songs = connection.sql("from song_info")
    columns = songs.columns
    option = f"--where {where!r}"
    try:
        with as_message():
            if where is not None:
                songs = songs.filter(expression_of(connection, where))
            found = songs.select("song_id, null::varchar as group_name").pl()
            if by is not None:
                option = f"--by {by!r}"
                is_column = by.lower() in map(str.lower, columns)
                group = expression_of(connection, identifier(by) if is_column else by)
                found = songs.select("song_id", group.cast(VARCHAR).alias("group_name")).pl()
                if found.width != 2 or found["song_id"].is_duplicated().any():
                    raise InputError("it gives a song several values")
    except InputError as error:
        cause = str(error).partition("\n")[0].rpartition(" Error: ")[2].rstrip(".!")
        raise InputError(
            f"{option} can't be used: {cause}. It is SQL about song_info, with text in single quotes, "
            f"and the columns are {', '.join(columns)}."
        ) from None
    return found


def described_songs(connection: Connection, songs: pl.DataFrame) -> pl.DataFrame:
    """For a frame of `song_id` and `group_name`, what the analyses read of each song, in the order of `read_notes`."""
    connection.register("chosen", songs.select("song_id", "group_name").to_arrow())
    return connection.sql(script("selected_songs")).pl()


def read_notes(connection: Connection, song_ids: Iterable[str], columns: Iterable[str]) -> pl.DataFrame:
    choose(connection, "song_id", song_ids)
    notes = connection.sql("from notes semi join chosen using (song_id)")
    return notes.select(*columns).order("song_id, note_index").pl()


def summary(songs: pl.DataFrame) -> dict[str, Any]:
    """For the ledger, from `described_songs`. The digest is the same in any warehouse that has these songs."""
    stated = songs.select("song_id", "notes_digest", "tonic", "family", "group_name").write_csv()
    digest = hashlib.sha256(stated.encode()).hexdigest()[:12]
    return {"songs": songs.height, "families": songs["family"].n_unique(), "digest": digest}


def songs_state(connection: Connection) -> int | None:
    """The last run that could have changed a song."""
    query = "select max(run_id) from runs where stage in ('ingest', 'group', 'remove')"
    return connection.execute(query).fetchall()[0][0]


def require_state(connection: Connection, state: int | None) -> None:
    if songs_state(connection) != state:
        raise WarehouseError("Another command changed the songs meanwhile, so nothing was stored. Try again.")
