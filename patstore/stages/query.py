"""A user's own read-only query. Light to import."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import duckdb

from patstore.errors import InputError
from patstore.store.connection import Store

_READING = ("SELECT", "MULTI", "EXPLAIN", "PRAGMA", "CALL")  # MULTI is a PIVOT.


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
