"""Annotations. Each belongs to one table or mark, and counts its notes in one version of its song."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from patstore.ingest.identity.versions import Revision, Version
from patstore.store.connection import Connection
from patstore.store.corpus.versions import Versions
from patstore.store.queries import append, choose, script


class Place(NamedTuple):
    song_id: str
    first_note: int
    last_note: int
    song_version: str | None  # None for one that was detached before versions were kept.
    passage: str


class SetPlace(NamedTuple):
    """A set of a piece's notes, after the `Place` of the stretch of melody that holds most of it."""

    song_id: str
    first_note: int
    last_note: int
    song_version: str | None
    passage: str
    note_set: str
    lacks_notes: bool = False


class Claim(NamedTuple):
    """What a table's row says. It is known by this when the table is read again."""

    song_id: str  # For a set of notes, its piece.
    pattern: str
    as_written: str
    annotator: str | None
    label: str
    transformation: str | None


class TableRow(NamedTuple):
    source: str
    claim: Claim
    place: Place | SetPlace


class Placer:
    """Finds passages in the present notes of these songs."""

    def __init__(self, connection: Connection, song_ids: Iterable[str]) -> None:
        self.versions = Versions(connection, song_ids)
        self._revisions: dict[tuple[str, str], Revision] = {}

    def place(self, song_id: str, first: int, last: int, version: str | None = None) -> Place:
        """Notes of that version, or of the present one."""
        version = version or self.versions.present[song_id]
        return Place(song_id, first, last, version, str(self.versions[song_id, version].passage(first, last)))

    def revision(self, song_id: str, version: str) -> Revision:
        """From that version to the present one."""
        old, new = (self.versions[song_id, digest] for digest in (version, self.versions.present[song_id]))
        return self._revisions.setdefault((song_id, version), Revision(old, new))

    def follow(self, place: Place, is_reread: bool = False) -> Place:
        """The same notes in the song as it is now. A place whose notes aren't there comes back as it was.

        If the same file was read again by a newer reader, they are still the same notes when it times them anew.
        """
        song_id, first, last, version, passage = place
        present = self.versions.present.get(song_id)
        if present in (None, version):
            return place
        notes = self.versions[song_id, present]
        if version is None:
            moved = first if notes.has(Version.from_text(passage), first, 0) else None
        else:
            revision = self.revision(song_id, version)
            moved = revision.follow(first, last)
            if moved is None and is_reread:
                moved = revision.follow_pitches(first, last)
        return place if moved is None else self.place(song_id, moved, moved + last - first)


def follow_annotations(
    connection: Connection, song_ids: Iterable[str], reread: Collection[tuple[str, str]]
) -> None:
    """Move the annotations of songs that have just been stored, also those that `undo` could bring back.

    `reread` has the songs whose files are unchanged, each with the version that it had.
    """
    choose(connection, "song_id", song_ids)
    places = [Place(*row) for row in connection.execute(script("unplaced_annotations")).fetchall()]
    if not places:
        return
    placer = Placer(connection, (place.song_id for place in places))
    moves = [(old, placer.follow(old, (old.song_id, old.song_version) in reread)) for old in places]
    move_annotations(connection, ["replaced_annotations", "annotations"], moves)


def move_annotations(
    connection: Connection,
    tables: Sequence[str],
    moves: Sequence[tuple[Place, Place] | tuple[SetPlace, SetPlace]],
) -> None:
    """From old to new places, which are all of one kind."""
    if not (moves := [move for move in moves if move[0] != move[1]]):
        return
    fields = moves[0][0]._fields
    old, new = (frame_of([move[side] for move in moves], fields) for side in (0, 1))
    connection.register("moves", old.hstack(new.select(pl.all().name.prefix("new_"))).to_arrow())
    assigned = ", ".join(f"{name} = new_{name}" for name in fields)
    same = " and ".join(f"old.{name} is not distinct from moves.{name}" for name in fields)
    for table in tables:
        spans_only = " and note_set is null" * (fields == Place._fields)
        connection.execute(f"update {table} as old set {assigned} from moves where {same}{spans_only}")
    add_annotated_segments(connection)


def table_rows(connection: Connection) -> list[TableRow]:
    return [
        TableRow(row[0], Claim(*row[1:7]), SetPlace(*row[7:]) if row[12] else Place(*row[7:12]))
        for row in connection.execute(script("table_rows")).fetchall()
    ]


def annotated_songs(connection: Connection) -> set[str]:
    return {row[0] for row in connection.execute("select distinct song_id from annotations").fetchall()}


def distinct_annotations(connection: Connection) -> set[tuple[Any, ...]]:
    """Each once, whoever has it, as its song, pattern, first note and last note, and the rest."""
    query = "select song_id, pattern, first_note, last_note, song_version, label, annotator, note_set from annotations"
    return set(connection.execute(query).fetchall())


def replace_table(
    connection: Connection, sources: Sequence[str], rows: Mapping[Claim, Place | SetPlace]
) -> None:
    """Make `rows` those of the first of `sources`. The others are where that table lay before."""
    choose(connection, "source", sources)
    connection.execute("delete from annotations where mark_id is null and source in (from chosen)")
    stored = [(sources[0], *claim[1:], *(*place, None, False)[:7]) for claim, place in rows.items()]
    append(connection, "annotations", frame_of(stored, ("source", *Claim._fields[1:], *SetPlace._fields)))


def add_annotated_segments(connection: Connection) -> None:
    """Give each annotated passage its row in `segments`."""
    connection.execute(script("add_annotated_segments"))


def frame_of(rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> pl.DataFrame:
    """Rows with some of the columns of `annotations`."""
    kinds = dict.fromkeys(("first_note", "last_note", "mark_id", "passage_id"), pl.Int32) | {
        "lacks_notes": pl.Boolean
    }
    return pl.DataFrame(rows, {name: kinds.get(name, pl.String) for name in columns}, orient="row")
