"""Deleting what was derived from notes, so that nothing stale can pass as current."""

from collections.abc import Iterable, Mapping
from typing import Any

from patstore.store.connection import Connection
from patstore.store.queries import script
from patstore.store.schema import identifier

_OF_FAMILIES = (
    "song_key_of(segment_id) in (select song_key from songs where family in (select unnest($families)))"
)


def invalidate_families(connection: Connection, families: Iterable[str | None]) -> None:
    """Drop all that was built or discovered for these families. Call it before their songs change."""
    if changed := set(families):
        drop_formulas(connection)
    named = {"families": sorted(family for family in changed if family is not None)}
    if not named["families"]:
        return
    drop_discoveries(connection, "family in (select unnest($families))", named)
    drop_comparisons(connection, named["families"])
    for table in ("builds", "mined_occurrences"):
        connection.execute(f"delete from {table} where family in (select unnest($families))", named)
    for table in ("segments", *feature_tables(connection)):
        drop_segment_rows(connection, table, named["families"])


def drop_formulas(connection: Connection) -> None:
    """Any song, family or fact can change which songs are selected and how they are weighed."""
    for table in ("formulas", "formula_occurrences", "formula_variants", "formula_variant_occurrences"):
        connection.execute(f"delete from {table}")


def drop_comparisons(connection: Connection, families: list[str]) -> None:
    for table in ("aligned_notes", "variant_distances", "variant_trees"):
        connection.execute(f"delete from {table} where family in (select unnest(?))", [families])


def drop_segment_rows(connection: Connection, table: str, families: list[str]) -> None:
    """Delete the families' rows from a table that is keyed by `segment_id`."""
    if families:
        connection.execute(f"delete from {identifier(table)} where {_OF_FAMILIES}", {"families": families})


def drop_discoveries(connection: Connection, condition: str, parameters: Mapping[str, Any]) -> None:
    """Delete the rows of `discoveries` that meet a condition, with their embeddings and motifs."""
    if connection.execute(f"delete from discoveries where {condition}", parameters).fetchall() != [(0,)]:
        connection.execute(script("drop_orphaned_results"))


def drop_mined(connection: Connection, pipeline: str, families: list[str]) -> None:
    """Delete a recipe's patterns in these families, and the motifs that came of them."""
    named = {"families": families, "pipeline": pipeline}
    of_these = "pipeline = $pipeline and family in (select unnest($families::varchar[]))"
    drop_discoveries(connection, of_these, named)
    connection.execute(f"delete from mined_occurrences where {of_these}", named)


def drop_discoveries_before(connection: Connection, feature_set: str, signature: str) -> None:
    """Delete the motifs that read a feature set's values from before it had this signature."""
    outdated = (
        "select family from builds where kind = 'features' and name = $name and signature != $signature"
    )
    condition = f"list_contains(feature_sets, $name) and family in ({outdated})"
    drop_discoveries(connection, condition, {"name": feature_set, "signature": signature})


def drop_replaced_discoveries(connection: Connection) -> None:
    drop_discoveries(
        connection,
        "(family, run_id) not in (select (family, run_id) from newest_discoveries)",
        {},
    )


def drop_runs(connection: Connection, run_ids: list[int]) -> None:
    """A run that trained a model takes that model's motifs with it."""
    chosen, named = "run_id in (select unnest($runs))", {"runs": run_ids}
    drop_discoveries(connection, f"{chosen} or model in (select name from models where {chosen})", named)
    for table in ("models", "losses", "metrics", "k_distances", "runs"):
        connection.execute(f"delete from {table} where {chosen}", named)


def feature_tables(connection: Connection) -> list[str]:
    rows = connection.execute("select distinct table_name from feature_catalog order by 1").fetchall()
    return [row[0] for row in rows]
