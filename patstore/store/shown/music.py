"""Songs and whole pieces, as notation reads them."""

from collections.abc import Iterable
from typing import Self

import polars as pl

from patstore.ingest.score.names import instrument_of
from patstore.music.notes import Bar, Clef, Note, Song, SoundingNote, Tempo, WholePiece
from patstore.store.connection import Connection
from patstore.store.queries import choose, if_few
from patstore.store.shown.rows import FamilyRows

_SONGS = """
    select family, piece_id, song_id, song_key, coalesce(given_title, title) as title, voice, has_rhythm, notes_digest,
        sounding_digest is null and count(*) over (partition by piece_id) = 1 as is_plain
    from songs
    left join (select song_id, value as given_title from given_facts where name = 'title') using (song_id)
    where piece_id in (select piece_id from songs semi join chosen using ({column}))
    order by family, piece_id, song_key
"""


class Music(FamilyRows):
    @classmethod
    def read(cls, connection: Connection, column: str, values: Iterable[str]) -> Self:
        """The whole pieces of the songs that have one of these values as their `family` or `song_id`."""
        choose(connection, column, values)
        songs = connection.sql(_SONGS.format(column=column)).pl()
        connection.register("shown", songs.to_arrow())
        frames = {"songs": songs}
        for table, kind, index in (("notes", Note, "note_index"), ("bars", Bar, "bar_index")):
            query = f"""
                select family, song_id, {", ".join(kind._fields)}, {index}
                from {table} join (select family, song_id from shown) using (song_id)
                order by family, song_id, {index}
            """
            frames[table] = connection.sql(query).pl()
        pieces = "(select distinct family, piece_id from shown)"
        for table, sign in (("clefs", Clef), ("tempos", Tempo)):
            query = f"select family, piece_id, {', '.join(sign._fields)} from {table} join {pieces} using (piece_id)"
            frames[table] = connection.sql(f"{query} order by all").pl()
        if voiced := songs.filter(~songs["is_plain"])["piece_id"].unique().to_list():
            query = f"""
                select family, piece_id, song_id, {", ".join(SoundingNote._fields)}
                from (from piece_notes where $1::varchar[] is null or list_contains($1, piece_id))
                join (select distinct family, piece_id from shown where not is_plain) using (piece_id)
                order by family, piece_id, note_id
            """
            frames["sounding"] = (
                connection.sql(query, params=[if_few(voiced)])
                .pl()
                .with_columns(pl.col("duration").fill_null(1))
            )
        else:
            frames["sounding"] = songs.clear()
        return cls(frames)

    @property
    def families(self) -> list[str]:
        return list(self._ranges["songs"])

    def versions(self, family: str) -> dict[str, str]:
        """Each song's `notes_digest`."""
        return dict(self.frame("songs", family).select("song_id", "notes_digest").rows())

    def pieces(self, family: str) -> list[WholePiece]:
        pieces: dict[str, WholePiece] = {}
        songs: dict[str, Song] = {}
        places: dict[str, int] = {}
        for _, piece_id, song_id, _, title, voice, has_rhythm, *_ in self.rows("songs", family):
            voices = pieces.setdefault(piece_id, WholePiece(piece_id, [], [], {}, [], [])).songs
            songs[song_id], places[song_id] = Song(song_id, title, voice, [], [], has_rhythm), len(voices)
            voices.append(songs[song_id])
        for row in self.rows("notes", family):
            songs[row[1]].notes.append(Note._make(row[2:-1]))
        for row in self.rows("bars", family):
            songs[row[1]].bars.append(Bar._make(row[2:-1]))
        for row in self.rows("clefs", family):
            pieces[row[1]].clefs.append(Clef._make(row[2:]))
        for row in self.rows("tempos", family):
            pieces[row[1]].tempos.append(Tempo._make(row[2:]))
        for row in self.rows("sounding", family):
            piece, note = pieces[row[1]], SoundingNote._make(row[3:])
            piece.sounding.append((places[row[2]], note))
            if note.part not in piece.instruments:
                piece.instruments[note.part] = instrument_of(songs[row[2]].voice)
        return list(pieces.values())

    def songs(self) -> dict[str, Song]:
        return {
            song.song_id: song
            for family in self.families
            for piece in self.pieces(family)
            for song in piece.songs
        }
