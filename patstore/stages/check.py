"""`check`: the SQL data checks."""

from dataclasses import dataclass
from typing import Any

from patstore.store import schema
from patstore.store.connection import Store
from patstore.store.derived import feature_tables

_EXAMPLES_SHOWN = 3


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
