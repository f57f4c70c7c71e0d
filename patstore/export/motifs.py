"""Motifs as JSON and as MIREX pattern text, and any frame as CSV."""

import csv
import json
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import TextIO

import polars as pl

from patstore.ingest.identity.note_sets import NoteSet
from patstore.music.notes import Note
from patstore.text import as_text

_OF_OCCURRENCES = (
    "song_id", "voice", "first_note", "last_note", "first_bar", "first_beat", "last_bar", "last_beat",
    "onset", "distance", "is_prototype", "segment_id", "is_added",
    "occurrence_id", "piece_id", "instruments", "transformation", "transposition", "note_set",
)  # fmt: skip


def write_csv(frame: pl.DataFrame, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(frame.columns)
    writer.writerows(map(as_text, row) for row in frame.iter_rows())


def write_json(occurrences: pl.DataFrame, file: TextIO) -> None:
    """An array of motifs, each with its occurrences."""
    facts = [column for column in occurrences.columns if column not in _OF_OCCURRENCES]
    motifs = occurrences.group_by(facts, maintain_order=True).agg(occurrences=pl.struct(_OF_OCCURRENCES))
    json.dump(motifs.to_dicts(), file, ensure_ascii=False, indent=1)
    file.write("\n")


def mirex_lines(occurrences: pl.DataFrame, notes: dict[str, list[Note]]) -> Iterator[str]:
    """One piece's motifs in rank order, each occurrence as its notes' onsets and pitches."""
    rows = occurrences.select("rank", "song_id", "first_note", "last_note", "note_set").iter_rows()
    for rank, members in groupby(rows, itemgetter(0)):
        yield f"pattern{rank}\n"
        for number, (_, song_id, first, last, note_set) in enumerate(members, 1):
            yield f"occurrence{number}\n"
            spanned = ((note.onset, note.pitch) for note in notes[song_id][first : last + 1])
            for onset, pitch in NoteSet.from_text(note_set).points if note_set else spanned:
                yield f"{onset:.5f}, {pitch:.5f}\n"
