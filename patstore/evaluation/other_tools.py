"""Reading another tool's motifs: a table in the form of annotations, or MIREX pattern text for a piece."""

import re
from pathlib import Path

import polars as pl

from patstore.errors import InputError
from patstore.ingest.identity.note_sets import NoteSet, PieceNotes
from patstore.ingest.sources import entry_of
from patstore.ingest.tables.labels import NO_SPAN, Annotation, Span, read_annotations
from patstore.ingest.tables.spans import locate
from patstore.music.frames import SPAN
from patstore.text import decode

_MIREX_START = re.compile(r"\s*pattern\s*\d+\s*\n\s*occurrence", re.IGNORECASE)


def read_motifs(
    path: Path, notes: pl.DataFrame, bars: pl.DataFrame, scores: dict[str, PieceNotes]
) -> pl.DataFrame:
    """`pattern`, and a span or `note_ids`, a row an occurrence.

    `notes` and `bars` hold every song that the file may name. `scores` has, by song, the pieces that are more than
    one plain melody; in those, a set of notes is taken as it is.
    """
    songs, song_bars = notes.partition_by("song_id", as_dict=True), bars.partition_by("song_id", as_dict=True)
    try:
        data = entry_of(path).read()
        is_mirex = path.suffix.lower() == ".txt" and _MIREX_START.match(decode(data))
        rows = (
            _mirex_rows(decode(data), _named_song(path, notes, scores))
            if is_mirex
            else read_annotations(data)
        )
        found: list[tuple[str, str, int | None, int | None, list[int] | None]] = []
        for row in rows:
            if (row.song,) not in songs:
                raise InputError(f"row {row.row}: there is no song {row.song!r}")
            if row.note_set and (piece := scores.get(row.song)):
                if missing := piece.missing(row.note_set):
                    raise InputError(
                        f"row {row.row}: {row.song} has no note of pitch {missing[0][1]} at {missing[0][0]:.10g}"
                    )
                found.append((row.pattern, row.song, None, None, piece.note_ids(row.note_set)))
                continue
            if row.note_set and row.span is NO_SPAN:
                row = row._replace(span=Span("onsets", row.note_set.points[0][0], row.note_set.points[-1][0]))
            try:
                ends = locate(row.span, songs[row.song,], song_bars.get((row.song,), bars.clear()))
            except InputError as error:
                raise InputError(f"row {row.row}: {row.song} has no {row.span}: {error}") from None
            found.append((row.pattern, row.song, *ends, None))
    except InputError as error:
        raise InputError(f"{path}: {error}.") from None
    return pl.DataFrame(found, {"pattern": pl.String, **SPAN, "note_ids": pl.List(pl.Int32)}, orient="row")


def _named_song(path: Path, notes: pl.DataFrame, scores: dict[str, PieceNotes]) -> str:
    """MIREX text names no song, so its file must, unless there is only one piece."""
    song_ids = notes["song_id"].unique(maintain_order=True)
    return song_ids[0] if len({scores.get(song, song) for song in song_ids}) == 1 else path.stem


def _mirex_rows(text: str, song_id: str) -> list[Annotation]:
    occurrences: list[tuple[int, str, list[tuple[float, int]]]] = []
    pattern = ""
    for number, line in enumerate(text.lower().splitlines(), 1):
        if line.strip().startswith("pattern"):
            pattern = line.strip()
        elif line.strip().startswith("occurrence"):
            occurrences.append((number, pattern, []))
        elif line.strip():
            try:
                onset, pitch, *_ = (*line.split(","), "0")
                occurrences[-1][2].append((float(onset), round(float(pitch))))
            except (ValueError, OverflowError):
                raise InputError(f"line {number}: expected `onset, pitch`, not {line!r}") from None
    return [
        Annotation(number, song_id, name, NO_SPAN, note_set=NoteSet.of(points))
        for number, name, points in occurrences
        if points
    ]
