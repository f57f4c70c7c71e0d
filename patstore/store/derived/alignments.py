"""The similarities that grouping has worked out, kept so that a new song costs only its own alignments."""

import polars as pl

from patstore.store.connection import Connection
from patstore.store.queries import script


def read_alignments(connection: Connection, signature: str) -> pl.DataFrame:
    query = "select * exclude (signature) from song_alignments where signature = ?"
    return connection.sql(query, params=[signature]).pl()


def store_alignments(connection: Connection, signature: str, fresh: pl.DataFrame) -> None:
    """Each pair is kept once, and none of a song that has gone. Changed notes get a new key."""
    connection.register("fresh", fresh.unique(("song_key", "other_key", "is_mirrored")).to_arrow())
    connection.execute(script("drop_stale_alignments"), [signature])
    connection.execute(
        """
        insert into song_alignments by name
        select *, ? as signature from fresh anti join song_alignments using (song_key, other_key, is_mirrored)
        order by all
        """,
        [signature],
    )
