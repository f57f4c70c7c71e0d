"""Looking without changing: `sql`, `status` and `check`. Light to import."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

import duckdb

from patstore.errors import InputError
from patstore.features.custom import feature_sets
from patstore.settings import Recipe
from patstore.store import schema
from patstore.store.connection import Store
from patstore.store.derived import feature_tables
from patstore.store.models import current_model
from patstore.store.staleness import backlog

_READING = ("SELECT", "MULTI", "EXPLAIN", "PRAGMA", "CALL")  # MULTI is a PIVOT.
_EXAMPLES_SHOWN = 3


@contextmanager
def querying(store: Store, text: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """A read-only connection on which to run the user's query, whose errors become messages."""
    with store.read() as connection:
        try:
            statements = connection.extract_statements(text)
            if len(statements) != 1 or statements[0].type.name not in _READING:
                raise InputError(
                    "`sql` runs one query, and changes nothing. To write a file, see `patstore export`."
                )
            yield connection
        except duckdb.Error as error:
            raise InputError(str(error)) from None


def column_names(result: duckdb.DuckDBPyConnection) -> list[str]:
    """A join can repeat a name, which neither frames nor JSON can hold, so later ones are numbered."""
    names: list[str] = []
    for name, *_ in result.description:
        options = (f"{name}_{number}" if number else name for number in count())
        names.append(next(option for option in options if option not in names))
    return names


@dataclass(frozen=True)
class Status:
    counts: dict[str, int]  # What is stored.
    stale: dict[str, int]  # What is waiting, each with the command that settles it.
    model: str | None  # The one that `discover` would use.
    models: list[str]
    last_run: str | None


def status(store: Store, recipe: Recipe) -> Status:
    with store.read() as connection:
        cursor = connection.execute(schema.scripts("reports")["status"], {"pipeline": recipe.name})
        counts = dict(zip(column_names(cursor), cursor.fetchall()[0], strict=True))
        unbuilt = len(backlog(connection, recipe, feature_sets(recipe.features)))
        model = current_model(connection, recipe)
        models = connection.execute(
            "select name || ' (' || pipeline || ')' from models order by run_id"
        ).fetchall()
    stale = {
        "songs without a family (run `build`)": counts.pop("ungrouped"),
        "families to build (run `build`)": unbuilt,
        "families without motifs (run `discover`)": counts.pop("undiscovered"),
        "failures (see the table ingest_failures)": counts.pop("failures"),
        "annotations whose notes changed (see the view detached_annotations)": counts.pop("detached"),
    }
    last_run = counts.pop("last_run")
    waiting = {name: number for name, number in stale.items() if number}
    return Status(counts, waiting, model.name if model else None, [row[0] for row in models], last_run)


@dataclass(frozen=True)
class Check:
    name: str
    rule: str
    violations: int
    examples: list[tuple[Any, ...]]


def check(store: Store) -> list[Check]:
    """Run each query of `sql/checks`, which returns the rows that break its rule."""
    with store.read() as connection:
        queries: dict[str, tuple[str, dict[str, str]]] = {
            name: (script, {}) for name, script in schema.scripts("checks").items()
        }
        for table in feature_tables(connection):
            for name, script in schema.scripts("checks", "feature_tables").items():
                queries[f"{table}_{name}"] = (script, {"table": table})
        results = []
        for name, (script, parameters) in queries.items():
            rows = connection.execute(script, parameters).fetchall()
            results.append(
                Check(name, script.splitlines()[0].removeprefix("-- "), len(rows), rows[:_EXAMPLES_SHOWN])
            )
    return results
