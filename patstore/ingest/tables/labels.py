"""The user's own tables: families, and annotations by note index, by bar and beat, or as sets of notes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from patstore.errors import InputError
from patstore.ingest.identity.note_sets import NoteSet
from patstore.ingest.identity.versions import Version
from patstore.ingest.tables.rows import Row, aliases_of, read_headerless, read_table

SONG = "file filename piece_id song piece"
FAMILY_COLUMNS = aliases_of(song_id=SONG, family="tune_family")
ANNOTATION_COLUMNS = aliases_of(
    song_id=SONG, pattern="motif", annotator="analyst", label="", marked_notes="", melody_digest="",
    transformation="", note_set="", occurrence="occurrence_id occ", onset="ontime", pitch="midi midi_pitch",
    first_note="start_note", last_note="end_note",
    first_bar="start_bar from_bar", first_beat="start_beat from_beat",
    last_bar="end_bar to_bar", last_beat="end_beat to_beat",
)  # fmt: skip
_BY_NOTE = {"occurrence", "onset", "pitch"}
LABELS = ("significant", "trivial", "rejected", "unrelated")


class Span(NamedTuple):
    """A passage as its table gives it: by note index, by onset, or by bar with optional beats."""

    unit: str  # notes, onsets or bars.
    first: float
    last: float
    first_beat: float | None = None
    last_beat: float | None = None

    def __str__(self) -> str:
        ends = ((self.first, self.first_beat), (self.last, self.last_beat))
        first, last = (f"{at:.10g}" + ("" if beat is None else f" beat {beat:g}") for at, beat in ends)
        return f"{self.unit} {first} to {last}"


NO_SPAN = Span("notes", 0, 0)


class Annotation(NamedTuple):
    row: int
    song: str  # A song's id or its file's name.
    pattern: str
    span: Span
    annotator: str | None = None
    label: str = "significant"
    marked_notes: Version | None = None  # An export has these two, which count before the song's name.
    melody_digest: str | None = None
    note_set: NoteSet | None = (
        None  # Of the whole piece. Its `span` then counts only if it has `marked_notes`.
    )
    transformation: str | None = None

    @property
    def as_written(self) -> str:
        """By this the row is known when its table is read again."""
        passage = str(self.note_set or self.span)
        return f"{passage} of {self.melody_digest}" if self.marked_notes and self.melody_digest else passage


class FamilyLabel(NamedTuple):
    row: int
    song: str
    family: str


class MetadataRow(NamedTuple):
    row: int
    song: str
    cells: dict[str, str | None]  # By column. None where it is empty.


@dataclass
class Table:
    """What one file or frame says about songs."""

    source: str
    families: list[FamilyLabel] = field(default_factory=list)
    annotations: list[Annotation] | None = None  # Empty, unlike None, withdraws its earlier rows.
    metadata: list[MetadataRow] | None = None
    # The folder of the corpus that it belongs to. It then names files there, which the user's copy may lack.
    corpus: str | None = None


def read_families(table: bytes | pl.DataFrame) -> list[FamilyLabel]:
    rows = read_table(table, FAMILY_COLUMNS, {"song_id", "family"}.issubset)
    if rows is None and isinstance(table, bytes):
        rows = read_headerless(table, ("song_id", "family"))
    if rows is None:
        raise InputError("a table of families needs the columns song_id and family")
    return [
        FamilyLabel(row.number, row.required("song_id"), row.required("family"))
        for row in rows
        if not row.is_blank("family")
    ]


def read_annotations(table: bytes | pl.DataFrame) -> list[Annotation]:
    def is_header(names: set[str]) -> bool:
        has_span = {"first_note", "last_note"} <= names or {"first_bar", "last_bar"} <= names
        return (has_span or names >= _BY_NOTE) and {"song_id", "pattern"} <= names

    rows = read_table(table, ANNOTATION_COLUMNS, is_header)
    if rows is None:
        raise InputError(
            "a table of annotations needs the columns song_id and pattern, with first_note and last_note, "
            "or with first_bar, first_beat, last_bar and last_beat, or with occurrence, onset and pitch"
        )
    spans: list[Row] = []
    sets: dict[tuple[str | None, ...], list[Row]] = defaultdict(list)
    for row in rows:
        if row.columns.keys() >= _BY_NOTE and row.is_blank("first_note") and row.is_blank("first_bar"):
            names = (row.required(name) for name in ("song_id", "pattern", "occurrence"))
            sets[*names, row.text("annotator")].append(row)
        else:
            spans.append(row)
    return annotations_of(spans) + [_set_annotation(notes) for notes in sets.values()]


def note_set_of(rows: Iterable[Row]) -> NoteSet:
    return NoteSet.of((row.real("onset"), row.midi_pitch("pitch")) for row in rows)


def _set_annotation(rows: list[Row]) -> Annotation:
    def described(column: str) -> Row:
        """An occurrence's rows must agree on these, but only one need be filled."""
        filled = [row for row in rows if not row.is_blank(column)] or rows[:1]
        if other := next(
            (row for row in filled if str(row.text(column)).lower() != str(filled[0].text(column)).lower()),
            None,
        ):
            raise other.error(f"{column} differs from that in row {filled[0].number} of the same occurrence")
        return filled[0]

    first = rows[0]
    return Annotation(
        first.number,
        first.required("song_id"),
        first.required("pattern"),
        NO_SPAN,
        first.text("annotator"),
        _label(described("label")),
        note_set=note_set_of(rows),
        transformation=_transformation(described("transformation")),
    )


def annotations_of(rows: Iterable[Row]) -> list[Annotation]:
    return [
        Annotation(
            row.number,
            row.required("song_id"),
            row.required("pattern"),
            _span(row),
            row.text("annotator"),
            _label(row),
            _marked_notes(row),
            row.text("melody_digest"),
            _exported_set(row),
            _transformation(row),
        )
        for row in rows
    ]


def _span(row: Row) -> Span:
    if not row.is_blank("first_note") or row.is_blank("first_bar"):
        return Span("notes", row.whole("first_note"), row.whole("last_note"))
    first_beat, last_beat = (
        None if row.is_blank(end) else row.real(end) for end in ("first_beat", "last_beat")
    )
    return Span("bars", row.whole("first_bar"), row.whole("last_bar"), first_beat, last_beat)


def _label(row: Row) -> str:
    label = (row.text("label") or LABELS[0]).lower()
    if label not in LABELS:
        raise row.error(f"label is {label!r}, not one of {', '.join(LABELS)}")
    return label


def _transformation(row: Row) -> str | None:
    return None if row.is_blank("transformation") else row.required("transformation").lower()


def _exported_set(row: Row) -> NoteSet | None:
    try:
        return None if row.is_blank("note_set") else NoteSet.from_text(row.required("note_set"))
    except (ValueError, OverflowError):
        raise row.error("note_set isn't as `export` wrote it, such as 4.5:67 5:69") from None


def _marked_notes(row: Row) -> Version | None:
    try:
        return None if row.is_blank("marked_notes") else Version.from_text(row.required("marked_notes"))
    except (ValueError, OverflowError):
        raise row.error(
            "marked_notes isn't as `export` wrote it; empty that cell to go by the row's span"
        ) from None
