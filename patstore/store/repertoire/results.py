"""Storing and reading formulas and comparisons."""

import polars as pl

from patstore.discovery.formulas.listing import Listing
from patstore.store.connection import Connection
from patstore.store.derived.invalidation import drop_comparisons, drop_formulas
from patstore.store.ledger import Run, next_ids
from patstore.store.queries import append

_PLACES = """
    select spans.*, bar, beat from spans
    join notes on notes.song_id = spans.song_id and note_index = first_note
    order by figure, spans.song_id, first_note
"""


def replace_formulas(run: Run, listing: Listing, songs: pl.DataFrame) -> None:
    """`songs` gives each `song_id` its `group_name`."""
    connection = run.connection
    drop_formulas(connection)
    figures = dict.fromkeys(row["figure"] for row in listing.formulas + listing.variants)
    ids = dict(zip(figures, next_ids(connection, "formula_ids", len(figures)), strict=True))
    spans = listing.occurrences.join(songs.select("song_id", song_group="group_name"), on="song_id")
    connection.register("spans", spans.to_arrow())
    occurrences = connection.sql(_PLACES).pl()

    def numbered(frame: pl.DataFrame, **columns: str) -> pl.DataFrame:
        renamed = {name: pl.col(figure).replace_strict(ids) for name, figure in columns.items()}
        return frame.with_columns(**renamed).drop(columns.values())

    def occurrences_of(rows: pl.DataFrame) -> pl.DataFrame:
        return occurrences.join(rows, on="figure", how="semi", maintain_order="left")

    if listing.formulas:
        rows = pl.DataFrame(listing.formulas, infer_schema_length=None).with_columns(run_id=run.id)
        append(connection, "formulas", numbered(rows, formula_id="figure"))
        append(connection, "formula_occurrences", numbered(occurrences_of(rows), formula_id="figure"))
    if listing.variants:
        rows = pl.DataFrame(listing.variants, infer_schema_length=None)
        append(connection, "formula_variants", numbered(rows, formula_id="of", variant_id="figure"))
        append(connection, "formula_variant_occurrences", numbered(occurrences_of(rows), variant_id="figure"))


def read_formulas(connection: Connection) -> pl.DataFrame:
    return connection.sql("from formulas order by group_name, rank").pl()


def read_formula_variants(connection: Connection) -> pl.DataFrame:
    return connection.sql("from formula_variants order by formula_id, song_count desc, variant_id").pl()


def family_songs(connection: Connection, family: str) -> pl.DataFrame:
    query = "select song_id, piece_id, null::varchar as group_name from songs where family = ?"
    return connection.sql(query, params=[family]).pl()


def replace_comparison(run: Run, family: str, tables: dict[str, pl.DataFrame]) -> None:
    drop_comparisons(run.connection, [family])
    for table, rows in tables.items():
        append(run.connection, table, rows.with_columns(run_id=run.id, family=pl.lit(family)))


def comparison_run(connection: Connection, family: str, method: int) -> int | None:
    """The run that aligned the family, if this version of the method did."""
    query = """
        select max(run_id) from variant_trees join runs using (run_id)
        where family = ? and (parameters ->> 'method')::integer = ?
    """
    return connection.execute(query, [family, method]).fetchall()[0][0]


def read_comparison(connection: Connection, family: str) -> list[pl.DataFrame]:
    """Its rows of `aligned_notes`, `variant_distances` and `variant_trees`."""
    query = "from query_table($1) where family = $2 order by all"
    tables = ("aligned_notes", "variant_distances", "variant_trees")
    return [connection.sql(query, params=[table, family]).pl() for table in tables]


def citation_of(connection: Connection, run_id: int | None) -> str:
    """Empty for what no run made, such as a pattern that was only marked."""
    rows = connection.execute("select citation from citations where run_id = ?", [run_id]).fetchall()
    return rows[0][0] if rows else ""
