"""Users' own read-only queries. Light to import.

A read-only connection guards the warehouse, but no other file: COPY runs on it, even inside EXPLAIN ANALYZE, a
WITH clause or beside a PIVOT, and so do functions that start logs. DuckDB has no setting that forbids writing
files and allows reading them, so a query's words are checked before it runs.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, count, pairwise
from typing import TYPE_CHECKING, Any

import duckdb

from patstore.errors import InputError
from patstore.store.connection import Connection, Store, is_damage

if TYPE_CHECKING:
    import polars as pl

_ROWS_AT_ONCE = 10_000
_MOST_LISTED = 1_000  # Ids in the text of a query.
_QUERY_OPENINGS = {
    "select", "from", "with", "values", "table", "pivot", "pivot_wider", "unpivot", "pivot_longer",
    "describe", "desc", "show", "summarize", "pragma", "call",
}  # fmt: skip
_EXPLAIN = re.compile(r"explain (analy[sz]e )?(verbose )?(\( (analy[sz]e|format|verbose) [^)]*\) )?")
# The table functions and pragmas that only read. One that DuckDB adds is refused until it is named here.
_READING_FUNCTIONS = re.compile(
    r"(read|duckdb|pragma|parquet|show)_\w+|sniff_csv|glob|query_table|json_each|json_tree|summary|unnest|range"
    r"|generate_series|repeat|repeat_row|icu_calendar_names|pg_timezone_names|test_all_types|show|table_info"
    r"|storage_info|metadata_info|database_list|database_size|collations|functions|version|extension_versions"
    r"|platform|user_agent"
)


@contextmanager
def querying(store: Store, text: str) -> Iterator[Connection]:
    """A read-only connection on which to run the user's query, whose errors become messages."""
    with store.read() as connection, as_message():
        if cause := _objection(connection, text):
            raise InputError(
                f"`sql` runs one query, and changes nothing: {cause}. To write a file, see `patstore export`."
            )
        yield connection


def query_frame(store: Store, text: str, parameters: Sequence[Any] | dict[str, Any]) -> "pl.DataFrame":
    import polars as pl

    with querying(store, text) as connection:
        try:
            return connection.sql(text, params=parameters or None).pl()
        except pl.exceptions.ComputeError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"A frame can't hold a column of this result. Cast it, such as an interval with epoch(). {cause}"
            ) from None


@contextmanager
def query_rows(store: Store, text: str) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """The columns' names, and the rows as they come."""
    with querying(store, text) as connection:
        result = connection.execute(text)
        first = result.fetchmany(_ROWS_AT_ONCE)  # Before any output, so that a failure prints nothing.
        rest = chain.from_iterable(iter(lambda: result.fetchmany(_ROWS_AT_ONCE), []))
        yield _column_names(result), chain(first, rest)


def feature_query(connection: Connection, text: str, only: "pl.DataFrame | None" = None) -> "pl.DataFrame":
    """Run a user's feature set, on a read-only connection, for all segments or `only` these."""
    with as_message():
        statements = connection.extract_statements(text)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise InputError("a feature set must be one SELECT query.")
        if cause := _objection(connection, text):
            raise InputError(f"a feature set must be one SELECT query, and change nothing: {cause}.")
        rows = connection.sql(statements[0].query)
        if only is not None and "segment_id" in rows.columns:
            rows = connection.sql(_restricted(statements[0].query, only["segment_id"].to_list()))
        return rows.pl()


def expression_of(connection: Connection, text: str) -> duckdb.Expression:
    """A user's condition or value, held to the rules of a query."""
    if not text.strip():
        raise InputError("it is empty")
    expression = duckdb.SQLExpression(text)
    if cause := _objection(connection, f"select (\n{text}\n)"):
        raise InputError(cause)
    return expression


def _restricted(query: str, ids: list[int]) -> str:
    """DuckDB moves the condition into the query, as far as that can't change a value."""
    data = query.encode()
    end = next((start for start, _ in duckdb.tokenize(query) if data[start : start + 1] == b";"), len(data))
    listed = f" and segment_id in ({', '.join(map(str, ids))})" if len(ids) <= _MOST_LISTED else ""
    return f"from ({data[:end].decode()}\n) where segment_id between {min(ids)} and {max(ids)}{listed}"


@contextmanager
def as_message() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if is_damage(error):
            raise
        raise InputError(str(error)) from None


def _objection(connection: Connection, text: str) -> str | None:
    """Why the text isn't one query that only reads, if it isn't."""
    if (statements := len(connection.extract_statements(text))) != 1:
        return f"this has {statements} statements"
    words = _words(text)
    opening = _EXPLAIN.sub("", " ".join(words), count=1).lstrip("(; ").partition(" ")[0]
    if opening not in _QUERY_OPENINGS:
        return f"{opening.upper()} is no query"
    if "copy" in words and "to" in words[words.index("copy") :]:
        return "COPY writes a file"
    called = {name.strip('"') for name, after in pairwise(words) if after == "("}
    acting = called & _table_functions() if called else set()
    if opening == "pragma":
        acting.add(words[words.index("pragma") + 1].strip('"'))
    if refused := [name for name in sorted(acting) if not _READING_FUNCTIONS.fullmatch(name)]:
        return f"{refused[0]} can do more than read"
    return None


@cache
def _table_functions() -> set[str]:
    query = "select function_name from duckdb_functions() where function_type = 'table'"
    with duckdb.connect() as connection:
        return {name for (name,) in connection.execute(query).fetchall()}


def _words(text: str) -> list[str]:
    """DuckDB's own tokens in lower case, without comments, and with every string as `'`."""
    # The parser takes these for spaces, and the tokenizer doesn't.
    data = re.sub("[\xa0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]", " ", text).encode()
    tokens = duckdb.tokenize(data.decode())
    ends = [start for start, _ in tokens[1:]] + [len(data)]
    return [
        "'" if kind == duckdb.token_type.string_const else data[start:end].decode().strip().lower()
        for (start, kind), end in zip(tokens, ends, strict=True)
        if kind != duckdb.token_type.comment
    ]


def _column_names(result: Connection) -> list[str]:
    """A join can repeat a name, which neither frames nor JSON can hold, so later ones are numbered."""
    names: list[str] = []
    for name, *_ in result.description:
        options = (f"{name}_{number}" if number else name for number in count())
        names.append(next(option for option in options if option not in names))
    return names
