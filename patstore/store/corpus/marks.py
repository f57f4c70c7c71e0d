"""Marks in the warehouse: reading, writing and undoing them."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

from patstore.errors import InputError
from patstore.store.connection import Connection
from patstore.store.corpus.annotations import Place, add_annotated_segments, frame_of
from patstore.store.ledger import next_ids
from patstore.store.queries import append, script

Passage = tuple[str, int, int]


@dataclass(frozen=True)
class Mark:
    """A row of `marks`."""

    mark_id: int
    action: str
    family: str
    pattern: str
    description: str


class AsFound(NamedTuple):
    """What an occurrence in a piece is beyond its passage."""

    note_set: str | None = None
    lacks_notes: bool = False
    transformation: str | None = None
    kind: str | None = None


_COLUMNS = (
    "pattern",
    "label",
    "annotator",
    "mark_id",
    "mark_role",
    "passage_id",
    *Place._fields,
    *AsFound._fields,
)


class MarkRow(NamedTuple):
    """One annotator's label on one passage of a pattern."""

    family: str
    attached: bool
    row_id: int
    pattern: str
    label: str
    annotator: str | None
    role: str
    passage_id: int
    place: Place
    found: AsFound

    @property
    def is_verdict(self) -> bool:
        """Whether it says that the passage belongs."""
        return self.label in ("significant", "trivial")


def stored_marks(connection: Connection) -> list[Mark]:
    return [Mark(*row) for row in connection.execute("from marks order by mark_id").fetchall()]


def mark_rows(connection: Connection) -> list[MarkRow]:
    """The oldest first."""
    rows = connection.execute(script("mark_rows")).fetchall()
    return [MarkRow._make([*row[:8], Place(*row[8:13]), AsFound(*row[13:])]) for row in rows]


def place_in_song(connection: Connection, place: Place) -> str:
    """Its voice and its bar, as far as it has them."""
    query = """
        select concat_ws(', ', voice, 'bar ' || bar) from songs join notes using (song_id)
        where song_id = ? and note_index = ? and notes_digest = ?
    """
    rows = connection.execute(query, [place.song_id, place.first_note, place.song_version]).fetchall()
    return rows[0][0] if rows else ""


def table_patterns(connection: Connection, family: str) -> set[str]:
    query = "select pattern from annotations join songs using (song_id) where family = ? and mark_id is null"
    return {row[0] for row in connection.execute(query, [family]).fetchall()}


def pattern_of(connection: Connection, places: Sequence[Place]) -> str | None:
    connection.register("seen", frame_of(places, Place._fields).to_arrow())
    return next((row[0] for row in connection.execute(script("pattern_of_passages")).fetchall()), None)


def as_found(connection: Connection, family: str, places: Sequence[Place]) -> dict[Passage, AsFound]:
    """For those that are occurrences in a piece, in the motif that has most of them."""
    connection.register("seen", frame_of(places, Place._fields).to_arrow())
    return {
        row[:3]: AsFound(*row[3:])
        for row in connection.execute(script("found_passages"), [family]).fetchall()
    }


def add_mark(
    connection: Connection,
    mark: Mark,
    annotator: str | None,
    label: str,
    roles: dict[Place, str],
    replaced: Sequence[MarkRow],
    found: Mapping[Passage, AsFound],
) -> None:
    """Label passages of a pattern, in place of some of the annotator's earlier rows."""
    facts = {place: found.get(place[:3], AsFound()) for place in roles}
    facts |= {row.place: row.found for row in replaced if row.found.kind}
    columns, chosen, row_ids = (
        ", ".join(_COLUMNS),
        "rowid in (select unnest($1::bigint[]))",
        [row.row_id for row in replaced],
    )
    connection.execute(
        f"insert into replaced_annotations by name select {columns}, $2 as replaced_by from annotations where {chosen}",
        [row_ids, mark.mark_id],
    )
    connection.execute(f"delete from annotations where {chosen}", [row_ids])
    # A passage keeps its id, so that a pattern keeps its `motif_id`.
    kept = {row.place[:4]: row.passage_id for row in replaced}
    rows = [
        (
            "mark",
            mark.pattern,
            label,
            annotator,
            mark.mark_id,
            role,
            kept.get(place[:4], fresh),
            *place,
            *facts[place],
        )
        for (place, role), fresh in zip(
            roles.items(), next_ids(connection, "motif_ids", len(roles)), strict=True
        )
    ]
    append(connection, "annotations", frame_of(rows, ("source", *_COLUMNS)))
    connection.execute("insert into marks values (?, ?, ?, ?, ?)", astuple(mark))
    add_annotated_segments(connection)


def delete_mark(connection: Connection, mark_id: int) -> None:
    """Take a mark back, and restore what it replaced."""
    later = "from marks where mark_id = (select max(replaced_by) from replaced_annotations where mark_id = ?)"
    for mark in (Mark(*row) for row in connection.execute(later, [mark_id]).fetchall()):
        raise InputError(
            f"Mark {mark.mark_id} has changed what mark {mark_id} said. Undo that one first.",
            on_page=f"A later mark builds on that one. First undo “{mark.description}”.",
        )
    restored = (
        f"select {', '.join(_COLUMNS)}, 'mark' as source from replaced_annotations where replaced_by = ?"
    )
    connection.execute("delete from annotations where mark_id = ?", [mark_id])
    connection.execute(f"insert into annotations by name {restored}", [mark_id])
    connection.execute("delete from replaced_annotations where replaced_by = ?", [mark_id])
    connection.execute("delete from marks where mark_id = ?", [mark_id])
    add_annotated_segments(connection)
