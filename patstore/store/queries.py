"""Handing queries and frames to DuckDB."""

from collections.abc import Collection, Iterable
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from patstore.store.connection import Connection
from patstore.store.schema import identifier

if TYPE_CHECKING:
    import polars as pl

_FEW = 100


@cache
def script(name: str) -> str:
    """A file of `sql/queries`."""
    return files("patstore.sql").joinpath("queries", f"{name}.sql").read_text("utf-8")


def choose(connection: Connection, column: str, values: Iterable[str]) -> None:
    """Make a relation `chosen` of one column. Binding a list of thousands takes far longer."""
    import polars as pl

    connection.register("chosen", pl.DataFrame({column: list(values)}, {column: pl.String}).to_arrow())


def if_few(values: Collection[str]) -> list[str] | None:
    """For `$1 is null or list_contains($1, …)`. Unlike a join, that reaches inside views, but it is slow for many."""
    return list(values) if len(values) <= _FEW else None


def append(connection: Connection, table: str, frame: "pl.DataFrame") -> None:
    """Insert a frame, matching its columns by name."""
    # Not `register`, which would keep every frame in memory until the transaction ends.
    rows = connection.from_arrow(frame.to_arrow())
    rows.query("appended", f"insert into {identifier(table)} by name from appended")
