"""Feature tables and their catalog."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from patstore.errors import RecipeError
from patstore.features.catalog import CONTENT, Feature, FeatureSet
from patstore.learning.spec import CatalogRow
from patstore.store.connection import Connection
from patstore.store.derived.invalidation import drop_discoveries
from patstore.store.schema import comment, identifier

if TYPE_CHECKING:
    import polars as pl


def read_catalog(connection: Connection) -> list[CatalogRow]:
    order = "feature_set != 'paper', feature_set != 'family', feature_set != 'piece', feature_set, position"
    rows = connection.table("feature_catalog").order(order).select(*CatalogRow._fields).fetchall()
    return [CatalogRow(*row) for row in rows]


def stored_columns(connection: Connection, sets: Sequence[str]) -> dict[str, list[str]]:
    catalog = read_catalog(connection)
    return {name: [row.name for row in catalog if row.feature_set == name] for name in sets}


def require_distinct(columns: Iterable[tuple[str, str]]) -> None:
    """Of pairs of a set's name and a column's."""
    owners: dict[str, str] = {}
    for name, column in columns:
        if owner := owners.get(column.lower()):
            raise RecipeError(f"Feature sets {owner} and {name} both have a column {column!r}. Rename yours.")
        owners[column.lower()] = name


def drop_outdated(connection: Connection, feature_set: FeatureSet) -> None:
    """Forget any other version of the set, and all that was discovered with it."""
    query = "from feature_catalog where feature_set = ? and version != ? limit 1"
    if connection.execute(query, [feature_set.name, feature_set.version]).fetchall():
        drop_feature_set(connection, feature_set.name)


def drop_feature_set(connection: Connection, name: str) -> None:
    drop_discoveries(connection, "list_contains(feature_sets, $name)", {"name": name})
    connection.execute("delete from builds where kind = 'features' and name = ?", [name])
    connection.execute("delete from feature_catalog where feature_set = ?", [name])
    connection.execute(f"drop table {identifier(FeatureSet(name, '').table)}")


def ensure_table(connection: Connection, feature_set: FeatureSet, features: Sequence[Feature]) -> None:
    """Make the set's table and catalog rows, unless they are there."""
    catalog = read_catalog(connection)
    if stored := [row.name for row in catalog if row.feature_set == feature_set.name]:
        if stored != [feature.name for feature in features]:
            raise RecipeError(f"{feature_set.definition}: it must give the same columns for every family.")
        return
    stored_names = [(row.feature_set, row.name) for row in catalog]
    require_distinct([*stored_names, *((feature_set.name, feature.name) for feature in features)])

    table = identifier(feature_set.table)
    columns = (f"{identifier(f.name)} {'integer' if f.category == CONTENT else 'float'}" for f in features)
    connection.execute(f"create table {table} (segment_id bigint not null, {', '.join(columns)})")
    comment(connection, "table", table, f"A row a segment, with the {feature_set.name} feature set.")
    comment(connection, "column", f"{table}.segment_id", "The passage.")
    for feature in features:
        comment(connection, "column", f"{table}.{identifier(feature.name)}", feature.description)
    connection.execute(
        """
        insert into feature_catalog
        select unnest($1), $2, unnest($3), unnest($4), $5, $6, unnest(range(len($1))), unnest($7)
        """,
        [
            [feature.name for feature in features],
            feature_set.name,
            [feature.category for feature in features],
            [feature.description for feature in features],
            feature_set.version,
            feature_set.table,
            [feature.key_dependent for feature in features],
        ],
    )


def unmeasured(connection: Connection, feature_set: FeatureSet, segments: "pl.DataFrame") -> "pl.DataFrame":
    """The rows of `segments` that have no values of this version of the set."""
    query = "from feature_catalog where feature_set = ? and version = ? limit 1"
    is_stored = connection.execute(query, [feature_set.name, feature_set.version]).fetchall()
    return absent_from(connection, feature_set.table, segments) if is_stored else segments


def absent_from(connection: Connection, table: str, rows: "pl.DataFrame") -> "pl.DataFrame":
    """The rows whose `segment_id` the table lacks."""
    connection.register("wanted", rows.select("segment_id").to_arrow())
    found = connection.sql(
        f"select segment_id from {identifier(table)} semi join wanted using (segment_id)"
    ).pl()
    return rows.join(found, on="segment_id", how="anti", maintain_order="left") if found.height else rows
