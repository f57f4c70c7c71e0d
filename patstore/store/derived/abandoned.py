"""Deleting what was built for recipes that no newest result and no model uses.

A family that has no motifs yet keeps the candidates and the feature sets of every recipe that was built for it.
"""

import json
from collections import defaultdict

import polars as pl

from patstore.config.recipes import recorded_recipe
from patstore.config.settings import Recipe
from patstore.features.catalog import BUILT_IN_SETS, PIECE_SET, FeatureSet
from patstore.store.connection import Connection
from patstore.store.derived.features import drop_feature_set
from patstore.store.derived.invalidation import drop_segment_rows
from patstore.store.queries import script
from patstore.store.schema import identifier
from patstore.store.staleness import stored_families


def drop_abandoned_builds(connection: Connection) -> None:
    """Their mined patterns and feature tables. The segments remain, for `drop_unneeded_segments`."""
    connection.execute(script("drop_abandoned_candidates"))
    query = """
        select distinct parameters from runs
        where run_id in (select run_id from newest_discoveries union select run_id from models)
    """
    in_use = [_recipe(parameters) for (parameters,) in connection.execute(query).fetchall()]
    discovered = {name for (name,) in connection.execute("select family from discoveries").fetchall()}
    families = [family for family in stored_families(connection) if family.name in discovered]
    for (name,) in connection.execute("select distinct feature_set from feature_catalog").fetchall():
        one = BUILT_IN_SETS.get(name, FeatureSet(name, ""))
        listing = [
            each for each in in_use if name in (PIECE_SET.name, *each.features.sets, *each.features.custom)
        ]
        rest = [family.name for family in families if not any(family.takes(one, each) for each in listing)]
        of_set = "builds where kind = 'features' and name = ?"
        connection.execute(f"delete from {of_set} and family in (select unnest(?::varchar[]))", [name, rest])
        if listing or connection.execute(f"from {of_set} limit 1", [name]).fetchall():
            drop_segment_rows(connection, one.table, rest)
        else:
            drop_feature_set(connection, name)


def built_recipes(connection: Connection) -> dict[str, list[Recipe]]:
    """For each family, those whose candidates it has."""
    query = """
        select parameters, list(family) from builds join runs using (run_id)
        where kind = 'candidates' group by parameters
    """
    recipes = defaultdict(list)
    for parameters, families in connection.execute(query).fetchall():
        recipe = _recipe(parameters)
        for family in families:
            recipes[family].append(recipe)
    return recipes


def drop_unneeded_segments(connection: Connection, longest: dict[str, int], of_pieces: pl.DataFrame) -> None:
    """With their features. A family's candidates are its spans up to the `longest`, and the spans `of_pieces`."""
    limits = pl.DataFrame(list(longest.items()), {"family": pl.String, "max_notes": pl.Int32}, orient="row")
    connection.register("limits", limits.to_arrow())
    connection.register("of_pieces", of_pieces.to_arrow())
    if connection.execute(script("drop_unneeded_segments")).fetchall() == [(0,)]:
        return
    for name, table in connection.execute(
        "select distinct feature_set, table_name from feature_catalog"
    ).fetchall():
        connection.execute(
            f"delete from {identifier(table)} where segment_id not in (select segment_id from segments)"
        )
        connection.execute(script("recount_features"), {"name": name, "table": identifier(table)})


def _recipe(parameters: str) -> Recipe:
    return recorded_recipe(json.loads(parameters)["recipe"])
