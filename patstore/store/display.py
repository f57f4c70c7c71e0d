"""What the exports read."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from patstore.errors import InputError
from patstore.ingest.tables.exports import Fingerprint
from patstore.store.connection import Connection
from patstore.store.corpus.versions import Versions, melody_digests
from patstore.store.queries import script
from patstore.store.schema import identifier

_SPAN = ("song_id", "first_note", "last_note")


def require_families(connection: Connection, chosen: Sequence[str]) -> None:
    stored = {row[0] for row in connection.execute("select family from families").fetchall()}
    if unknown := [family for family in chosen if family not in stored]:
        raise InputError(
            f"There is no family {unknown[0]!r}. The `families` view lists them.",
            f"There is no family “{unknown[0]}” any more.",
        )


def exported_rows(connection: Connection, what: str) -> pl.DataFrame:
    """`motifs` or `annotations`."""
    return connection.sql(script(f"exported_{what}")).pl()


def with_their_notes(connection: Connection, rows: pl.DataFrame) -> pl.DataFrame:
    """Add `marked_notes` and `melody_digest`, by which `ingest` finds passages whatever their songs are called."""
    versions, digests = Versions(connection, rows["song_id"]), melody_digests(connection)
    if "song_version" not in rows.columns:
        notes = [
            str(versions[song, versions.present[song]].passage(first, last))
            for song, first, last in rows.select(_SPAN).rows()
        ]
        version = pl.col("song_id").replace_strict(versions.present, default=None, return_dtype=pl.String)
        rows = rows.with_columns(marked_notes=pl.Series(notes, dtype=pl.String), song_version=version)
    keys = ["song_id", "song_version"]
    digests = digests.join(rows, on=keys, how="semi")
    prints = [
        str(Fingerprint.of(song, digest, versions[song, version])) for song, version, digest in digests.rows()
    ]
    digests = digests.with_columns(melody_digest=pl.Series(prints, dtype=pl.String))
    return rows.join(digests, on=keys, how="left", maintain_order="left").drop("song_version")


def songs_without_rhythm(connection: Connection) -> list[str]:
    return [row[0] for row in connection.execute("select song_id from songs where not has_rhythm").fetchall()]


def relation_names(connection: Connection) -> list[str]:
    query = "select table_name from information_schema.tables where table_catalog = current_database()"
    return [row[0] for row in connection.execute(query).fetchall()]


def write_parquet(connection: Connection, relation: str, path: Path) -> None:
    rows = connection.sql(f"from {identifier(relation)}")
    if relation == "annotations":  # `ingest` reads this one back.
        rows = connection.from_arrow(
            with_their_notes(connection, rows.select("*, passage as marked_notes").pl()).to_arrow()
        )
    elif relation == "notes":
        rows = connection.sql(script("exported_notes"))
    rows.to_parquet(str(path), compression="zstd")


def pieces_of_families(connection: Connection) -> list[tuple[str, str]]:
    return connection.execute("select distinct family, piece_id from songs order by all").fetchall()


def occurrence_notes(connection: Connection) -> dict[str, list[tuple[int, str, list[int]]]]:
    """By piece: the rank, kind and notes of each occurrence, less those of trivial motifs."""
    query = """
        select piece_id, rank, kind, list(note_id order by note_id)
        from motifs join motif_notes using (occurrence_id)
        where verdict is distinct from 'trivial' group by occurrence_id, piece_id, rank, kind
    """
    found = defaultdict(list)
    for row in connection.execute(query).fetchall():
        found[row[0]].append(row[1:])
    return found
