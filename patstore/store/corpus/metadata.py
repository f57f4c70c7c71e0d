"""The cells of the user's tables of metadata."""

from collections.abc import Mapping

from patstore.store.connection import Connection
from patstore.store.corpus.annotations import frame_of
from patstore.store.derived.invalidation import drop_formulas
from patstore.store.queries import append, script
from patstore.store.schema import install_song_info

Cells = dict[tuple[str, str], tuple[str, str]]  # The value and its table, by song and column.


def stored_cells(connection: Connection) -> Cells:
    rows = connection.execute("select song_id, name, value, source from song_metadata").fetchall()
    return {row[:2]: row[2:] for row in rows}


def replace_cells(connection: Connection, cells: Mapping[tuple[str, str], tuple[str, str]]) -> None:
    drop_formulas(connection)
    connection.execute("delete from song_metadata")
    rows = [(*key, *cell) for key, cell in cells.items()]
    append(connection, "song_metadata", frame_of(rows, ("song_id", "name", "value", "source")))
    connection.execute(script("count_degrees"))
    install_song_info(connection)
