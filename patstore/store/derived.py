"""Deleting what was derived from notes, so that nothing stale can pass as current."""

from collections.abc import Iterable, Mapping
from typing import Any

from duckdb import DuckDBPyConnection

from patstore.store.schema import identifier

_OF_FAMILIES = (
    "song_key_of(segment_id) in (select song_key from songs where family in (select unnest($families)))"
)


def invalidate_families(connection: DuckDBPyConnection, families: Iterable[str | None]) -> None:
    """Drop all that was built or discovered for these families. Call it before their songs change."""
    named = {"families": sorted({family for family in families if family is not None})}
    if not named["families"]:
        return
    drop_discoveries(connection, "family in (select unnest($families))", named)
    for table in ("builds", "mined_occurrences"):
        connection.execute(f"delete from {table} where family in (select unnest($families))", named)
    for table in ("segments", *feature_tables(connection)):
        drop_segment_rows(connection, table, named["families"])


def drop_segment_rows(connection: DuckDBPyConnection, table: str, families: list[str]) -> None:
    """Delete the families' rows from a table that is keyed by `segment_id`."""
    connection.execute(f"delete from {identifier(table)} where {_OF_FAMILIES}", {"families": families})


def drop_discoveries(connection: DuckDBPyConnection, condition: str, parameters: Mapping[str, Any]) -> None:
    """Delete the rows of `discoveries` that meet a condition, with their embeddings and motifs."""
    connection.execute(f"delete from discoveries where {condition}", parameters)
    connection.execute(
        "delete from motif_facts where (run_id, family) not in (select (run_id, family) from discoveries)"
    )
    connection.execute("delete from clusters where cluster_id not in (select motif_id from motif_facts)")
    connection.execute(
        """
        delete from embeddings
        where (run_id, song_key_of(segment_id)) not in (
            select (run_id, song_key) from discoveries join songs using (family)
        )
        """
    )


def feature_tables(connection: DuckDBPyConnection) -> list[str]:
    rows = connection.execute("select distinct table_name from feature_catalog order by 1").fetchall()
    return [row[0] for row in rows]
