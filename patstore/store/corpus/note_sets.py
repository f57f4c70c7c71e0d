"""Annotations that are sets of notes: tying each to a melody, and keeping it on its notes."""

from collections.abc import Iterable

import numpy as np

from patstore.errors import InputError
from patstore.ingest.identity.note_sets import NoteSet, PieceNotes, followed
from patstore.music.notes import EPSILON
from patstore.store.connection import Connection
from patstore.store.corpus.annotations import Placer, SetPlace, move_annotations
from patstore.store.queries import choose, script


class SetPlacer:
    """Finds sets in the present notes of these pieces."""

    def __init__(self, connection: Connection, piece_ids: Iterable[str]) -> None:
        choose(connection, "piece_id", set(piece_ids))
        songs = connection.execute(script("songs_of_pieces")).fetchall()
        notes = connection.sql("from piece_notes semi join chosen using (piece_id)").pl()
        self._piece_ids = {song_id: piece_id for song_id, piece_id, _ in songs}
        self._first_onsets = {piece_id: onset for _, piece_id, onset in songs if onset}
        self._pieces = {
            key[0]: PieceNotes(rows) for key, rows in notes.partition_by("piece_id", as_dict=True).items()
        }
        self._placer = Placer(connection, self._piece_ids)

    def delay(self, piece_id: str, sets: list[NoteSet]) -> float:
        """What to add to a table's onsets. They may count as those of a note list with a negative pickup do."""
        if piece_id not in self._first_onsets:
            return 0.0
        missing = self._pieces[piece_id].missing
        delays = (-self._first_onsets[piece_id], 0.0)
        return min(delays, key=lambda delay: sum(len(missing(notes.moved(delay))) for notes in sets))

    def place(self, piece_id: str, notes: NoteSet, delay: float = 0.0) -> SetPlace:
        if (piece := self._pieces.get(piece_id)) is None:
            raise InputError(f"piece {piece_id!r} has left the warehouse, so it takes no new annotations")
        notes = notes.moved(delay) if delay else notes
        if missing := piece.missing(notes):
            onset, pitch = missing[0]
            raise InputError(
                f"in this occurrence, {piece_id} has no note of pitch {pitch} that starts at {onset - delay:.10g} "
                "(quarter notes from the start of the score; see the view piece_notes)"
            )
        song_id, *ends = piece.home(notes)
        versions = self._placer.versions
        onsets = versions[song_id, versions.present[song_id]].onsets
        first, last = np.maximum(np.searchsorted(onsets, np.add(ends, EPSILON)) - 1, 0).tolist()
        return SetPlace(*self._placer.place(song_id, first, last), str(piece.exactly(notes)))

    def follow(self, place: SetPlace) -> SetPlace:
        """The same notes in the piece as it is now. If any is missing, the place stays, and says so."""
        song_id, first, last, version, _, text, _ = place
        piece_id, present = self._piece_ids[song_id], self._placer.versions.present.get(song_id)
        notes: NoteSet | None = NoteSet.from_text(text)
        # Without its melody, as when the voices are dealt anew, it can only be where it was.
        if notes and version and present not in (None, version):
            revision = self._placer.revision(song_id, version)
            notes = followed(notes, revision, first, last) if revision.likeness.is_mostly_same() else notes
        if notes and piece_id in self._pieces and not self._pieces[piece_id].missing(notes):
            return self.place(piece_id, notes)
        return place._replace(lacks_notes=True)


def follow_note_sets(connection: Connection, song_ids: Iterable[str]) -> None:
    """Move the sets in the pieces of songs that have just changed, come or gone."""
    choose(connection, "song_id", song_ids)
    if rows := connection.execute(script("note_sets_of_pieces")).fetchall():
        placer = SetPlacer(connection, (row[0] for row in rows))
        places = [SetPlace(*row[1:]) for row in rows]
        move_annotations(
            connection, ["replaced_annotations", "annotations"], [(old, placer.follow(old)) for old in places]
        )
