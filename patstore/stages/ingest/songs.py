"""Bringing the stored songs in line with what was read. A song whose notes are the same is left in place."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from patstore.ingest.batches import Batch, Voice
from patstore.ingest.identity.song_ids import SongIds
from patstore.ingest.pieces import Piece
from patstore.ingest.sources import stem
from patstore.music.notes import Markings
from patstore.stages.ingest.inputs import Intake
from patstore.stages.ingest.matching import Arrival, match
from patstore.stages.ingest.result import IngestResult
from patstore.store.connection import Connection
from patstore.store.corpus import files
from patstore.store.corpus.annotations import annotated_songs, follow_annotations
from patstore.store.corpus.markings import read_markings, replace_markings
from patstore.store.corpus.note_sets import follow_note_sets
from patstore.store.corpus.songs import (
    SongRow,
    add_songs,
    delete_songs,
    describe_songs,
    rename_songs,
    replace_sounding_notes,
    song_rows,
)
from patstore.store.schema import install_song_info

_SCHEMA = dict.fromkeys(SongRow.__annotations__, pl.String) | {
    "note_count": pl.Int32,
    "has_rhythm": pl.Boolean,
    "is_absent": pl.Boolean,
}


@dataclass
class _Plan:
    ids: SongIds
    written: dict[str, SongRow] = field(default_factory=dict)  # New, changed or returning, by voice key.
    described: dict[str, SongRow] = field(default_factory=dict)  # The same notes under another title, say.
    sounding: dict[str, str] = field(default_factory=dict)  # The songs whose sounding notes are stored anew.
    scraps: dict[str, str] = field(default_factory=dict)  # Those whose scraps' notes go with them.
    deleted: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    markings: dict[str, Markings] = field(default_factory=dict)  # Of every piece that was read.
    replaced: dict[str, str] = field(default_factory=dict)  # By each piece, the twin whose place it takes.


def store_songs(connection: Connection, intake: Intake, result: IngestResult) -> None:
    """Match all that was read with all that may have left its place, and store the difference."""
    stored = [SongRow(*row) for row in song_rows(connection, list(_SCHEMA), absent=True)]
    matching = match(connection, stored, intake)
    # A note list that is numbered anew frees the ids of the songs that it renames.
    freed = {song.song_id for arrival in matching.arrivals if _is_renamed(arrival) for song in arrival.stored}
    plan = _Plan(SongIds({name for song in stored for name in (song.song_id, song.piece_id)} - freed))
    for arrival in matching.arrivals:
        if arrival.voices:  # A tune that no longer reads keeps what was stored.
            _plan_piece(arrival, plan)
    if matching.leaving:
        _plan_leaving(matching.leaving, stored, annotated_songs(connection), intake.changes.spares, plan)
    # A file that is out of reach, and whose song has left or is now in another, must be read again if it returns.
    incomplete = matching.drawn_from | {songs[0].source for songs in matching.leaving}
    files.forget(connection, sorted(incomplete - intake.scan.digests.keys()))

    absent = {song.song_id for song in stored if song.is_absent}
    written = {song.song_id for song in plan.written.values()}
    rewritten = written.intersection(plan.renamed.get(song_id, song_id) for song_id in plan.deleted)
    remarked = _settle_markings(connection, plan)
    kept = {song.song_id for song in stored if song.piece_id in remarked} - absent - {*plan.deleted}
    result.songs_changed += len(rewritten) + len(kept | plan.described.keys())
    result.songs_added += len(written - rewritten)
    result.songs_returned += len(written & absent)
    result.songs_removed += len(plan.deleted) - len(rewritten)
    files.move(connection, intake.changes.moved)
    reread = {(song.song_id, song.notes_digest) for song in stored if song.source in intake.changes.reread}
    _write(connection, plan, intake.batches, reread)


def _settle_markings(connection: Connection, plan: _Plan) -> set[str]:
    """A piece that takes a twin's place takes its tempos and clefs. Returns the pieces in which those change."""
    stored = read_markings(connection, {*plan.markings, *plan.replaced, *plan.replaced.values()})
    for piece_id, twin in plan.replaced.items():
        plan.markings[piece_id] = plan.markings.pop(twin, stored.get(twin, Markings()))
    return {piece_id for piece_id, new in plan.markings.items() if new != stored.get(piece_id, Markings())}


def _is_renamed(arrival: Arrival) -> bool:
    """A note list says what its ids are."""
    stated = arrival.piece.song_id and len(arrival.voice_pairs) == len(arrival.stored) > 0
    return bool(stated and arrival.piece.label != arrival.stored[0].place)


def _plan_leaving(
    leaving: Sequence[list[SongRow]],
    stored: Sequence[SongRow],
    annotated: set[str],
    spares: Mapping[str, str],
    plan: _Plan,
) -> None:
    """A piece stays if a copy of its file has it, or takes the place of an identical one that has no labels."""

    def is_labelled(songs: Sequence[SongRow]) -> bool:
        return any(song.song_id in annotated or song.family_source == "table" for song in songs)

    def content(songs: Sequence[SongRow]) -> Hashable:
        return songs[0].title, songs[0].sounding_digest, *(song.notes_digest for song in songs)

    going = {*plan.deleted, *(song.song_id for songs in leaving for song in songs)}
    staying: dict[str, list[SongRow]] = defaultdict(list)
    for song in stored:
        if not song.is_absent and song.song_id not in going and not song.source.startswith("<"):
            staying[song.piece_id].append(plan.described.get(song.song_id, song))
    twins = {content(songs): songs for songs in staying.values() if not is_labelled(songs)}
    for songs in leaving:
        if spare := spares.get(songs[0].source):
            plan.described |= {song.song_id: replace(song, source=spare) for song in songs}
        elif (
            is_labelled(songs)
            and (twin := twins.pop(content(songs), None))
            and twin[0].place != twin[0].song_id
        ):
            plan.replaced[songs[0].piece_id] = twin[0].piece_id
            for song, other in zip(songs, twin, strict=True):
                plan.described.pop(other.song_id, None)
                plan.described[song.song_id] = replace(other, song_id=song.song_id)
                plan.deleted.append(other.song_id)
        else:
            plan.deleted += [song.song_id for song in songs]


def _plan_piece(arrival: Arrival, plan: _Plan) -> None:
    piece, old, pairs = arrival.piece, arrival.stored, arrival.voice_pairs
    name, first = (piece.song_id, 1) if piece.song_id else (stem(arrival.source), arrival.place)
    is_renamed = _is_renamed(arrival)
    plan.deleted += [
        song.song_id for at, song in enumerate(old) if at not in pairs.values() and not song.is_absent
    ]
    piece_id = old[0].piece_id if old and not is_renamed else None
    song_ids, written = [], len(plan.written)
    for at, voice in enumerate(arrival.voices):
        before = old[pairs[at]] if at in pairs else None
        song_id = before.song_id if before and not is_renamed else plan.ids.claim(name, first + at)
        piece_id = piece_id or song_id
        plan.markings[piece_id] = piece.markings
        song_ids.append(song_id)
        song = _song(song_id, piece_id, arrival.source, piece, voice)
        if old and old[0].family_source != "inferred":
            song.family, song.family_source = old[0].family, old[0].family_source
        if before and is_renamed:
            plan.renamed[before.song_id] = song_id
        if before is None or before.is_absent or is_renamed or before.notes_digest != song.notes_digest:
            plan.written[voice.key] = song
            plan.deleted += [before.song_id] if before and not before.is_absent else []
        elif replace(song, family=before.family, family_source=before.family_source) != before:
            plan.described[song_id] = song
    is_same = len(plan.written) == written and all(
        song.sounding_digest == piece.sounding_digest for song in old if not song.is_absent
    )
    if not is_same and (piece.sounding_digest or any(song.sounding_digest for song in old)):
        for voice, song_id in zip(arrival.voices, song_ids, strict=True):
            plan.sounding[voice.key] = song_id
            plan.scraps |= {scrap.key: song_id for scrap in voice.scraps}


def _song(song_id: str, piece_id: str, source: str, piece: Piece, voice: Voice) -> SongRow:
    metadata, remarks, own_columns = (
        json.dumps(facts, ensure_ascii=False) if facts else None
        for facts in (piece.metadata, piece.remarks, piece.columns)
    )
    tonic, mode = piece.key or (None, None)
    place = piece.label or None
    return SongRow(
        song_id,
        piece_id,
        source,
        place,
        piece.title,
        voice.name,
        metadata,
        remarks,
        voice.note_count,
        voice.digest,
        tonic,
        mode,
        piece.key_source,
        piece.has_rhythm,
        own_columns,
        piece.sounding_digest,
    )


def _write(
    connection: Connection, plan: _Plan, batches: Sequence[Batch], reread: set[tuple[str, str]]
) -> None:
    def frame(songs: Iterable[SongRow]) -> pl.DataFrame:
        return pl.DataFrame([tuple(vars(song).values()) for song in songs], _SCHEMA, orient="row").drop(
            "is_absent"
        )

    def rows_of(kind: str, song_ids: Mapping[str, str]) -> pl.DataFrame:
        named = pl.col("song_id").replace_strict(song_ids, default=None, return_dtype=pl.String)
        return pl.concat(getattr(batch, kind) for batch in batches).with_columns(named).drop_nulls("song_id")

    delete_songs(connection, plan.deleted)
    rename_songs(connection, plan.renamed)
    if plan.written:
        song_ids = {key: song.song_id for key, song in plan.written.items()}
        add_songs(
            connection, frame(plan.written.values()), rows_of("notes", song_ids), rows_of("bars", song_ids)
        )
        follow_annotations(connection, song_ids.values(), reread)
    if plan.described:
        describe_songs(connection, frame(plan.described.values()))
    if plan.sounding:
        scraps = rows_of("sounding", plan.scraps).with_columns(note_index=pl.lit(None, pl.Int32))
        replace_sounding_notes(
            connection, plan.sounding.values(), pl.concat([rows_of("sounding", plan.sounding), scraps])
        )
    replace_markings(connection, plan.markings)
    follow_note_sets(
        connection,
        {*plan.deleted, *plan.sounding.values(), *(song.song_id for song in plan.written.values())},
    )
    if any(song.own_columns for song in (*plan.written.values(), *plan.described.values())):
        install_song_info(connection)
