"""Pieces' tempos and clefs. Nothing is derived from them, so a write makes nothing stale."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import polars as pl

from patstore.music.frames import CLEFS, TEMPOS
from patstore.music.notes import Clef, Markings, Tempo
from patstore.store.connection import Connection
from patstore.store.queries import append, choose


def read_markings(connection: Connection, piece_ids: Iterable[str]) -> dict[str, Markings]:
    """Of those of the pieces that have any."""
    choose(connection, "piece_id", piece_ids)
    query = "from query_table($1) semi join chosen using (piece_id) order by all"
    tempos, clefs = defaultdict(list), defaultdict(list)
    for piece_id, *tempo in connection.execute(query, ["tempos"]).fetchall():
        tempos[piece_id].append(Tempo(*tempo))
    for piece_id, *clef in connection.execute(query, ["clefs"]).fetchall():
        clefs[piece_id].append(Clef(*clef))
    return {piece: Markings(tuple(tempos[piece]), tuple(clefs[piece])) for piece in {*tempos, *clefs}}


def replace_markings(connection: Connection, markings: Mapping[str, Markings]) -> None:
    """By piece."""
    choose(connection, "piece_id", markings)
    for table, schema in (("tempos", TEMPOS), ("clefs", CLEFS)):
        connection.execute(f"delete from {table} where piece_id in (from chosen)")
        if rows := [(piece_id, *row) for piece_id, own in markings.items() for row in getattr(own, table)]:
            append(connection, table, pl.DataFrame(rows, schema, orient="row"))
