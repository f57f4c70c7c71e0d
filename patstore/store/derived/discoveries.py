"""The stored motifs, and what they were found with. Light to import."""

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from patstore.config.recipes import load_recipe, recorded_recipe
from patstore.config.settings import Recipe
from patstore.errors import InputError
from patstore.store.connection import Connection
from patstore.store.queries import script

if TYPE_CHECKING:
    import polars as pl

NO_LONGER_LISTED = "That motif is no longer listed, because the list has changed."


class InUse(NamedTuple):
    recipe: Recipe
    model: str | None  # None leaves it to `default_model`.
    top: int | None


def in_use(connection: Connection, recipe: Recipe | None) -> InUse:
    """What the newest motifs, or those of this recipe, were found with. A model trained since takes over."""
    rows = connection.execute(script("in_use"), [recipe and recipe.name]).fetchall()
    if not rows:
        return InUse(recipe or load_recipe("default"), None, None)
    last, holds = json.loads(rows[0][0]), rows[0][1]
    return InUse(recipe or recorded_recipe(last["recipe"]), last["model"] if holds else None, last["top"])


class Retraining(NamedTuple):
    model: str
    train_run: int
    discover_run: int


def last_retraining(connection: Connection) -> Retraining | None:
    """The `retrain` that gave the newest motifs, if the motifs that it replaced are still stored."""
    return next((Retraining(*row) for row in connection.execute(script("last_retraining")).fetchall()), None)


def has_all_motifs(connection: Connection) -> bool:
    query = "select bool_and(coalesce(family in (select family from discoveries), false)) from songs"
    return bool(connection.execute(query).fetchall()[0][0])


def sharing_little(connection: Connection) -> set[str]:
    query = "select family from discoveries semi join newest_discoveries using (family, run_id) where shares_little"
    return {row[0] for row in connection.execute(query).fetchall()}


def read_motifs(connection: Connection) -> "pl.DataFrame":
    return connection.sql("from motifs order by family, rank, song_id, first_note, last_note").pl()


def read_places(connection: Connection, families: list[str]) -> "pl.DataFrame":
    query = """
        select family, piece_count, motif_places.*
        from motifs join motif_places using (occurrence_id) join families using (family)
        where list_contains(?, family)
    """
    return connection.sql(query, params=[families]).order("family, piece_id, onset, occurrence_id").pl()


def motif_passages(connection: Connection, motif_id: int) -> list[tuple[Any, ...]]:
    """Rows of the family, the motif's name, its marked pattern and a passage, the prototype first."""
    if rows := connection.execute(script("motif_passages"), [str(motif_id)]).fetchall():
        return rows
    raise InputError(
        f"There is no motif {motif_id}. Ids change with each `discover`; the `motifs` view has today's.",
        NO_LONGER_LISTED,
    )


def candidate_names(connection: Connection, name: str) -> list[str]:
    """The name itself if a stored motif has it, and the names of all marked patterns."""
    query = """
        select name from motif_facts where name = ?
        union select pattern from annotations where mark_id is not null
    """
    return [row[0] for row in connection.execute(query, [name]).fetchall()]


def named_occurrences(connection: Connection, names: list[str]) -> list[tuple[tuple[str, int, int], bool]]:
    """The passages of the motifs so named, and whether each is a prototype. Those come first."""
    rows = connection.execute(script("named_motifs"), [names]).fetchall()
    return [((song_id, first, last), is_prototype) for song_id, first, last, is_prototype in rows]


def marked_motif_id(connection: Connection, family: str, pattern: str) -> int | None:
    query = "select min(motif_id) from motifs where family = ? and marked_as = ?"
    return connection.execute(query, [family, pattern]).fetchall()[0][0]
