"""Tracks that play together as a piece, with a melody for each channel of each track."""

from collections import defaultdict

from patstore.errors import InputError
from patstore.ingest.formats.midi.lines import Chords, chords_of, events_of, settle_ends
from patstore.ingest.formats.midi.timing import clock_of, measures_of, tempos_of
from patstore.ingest.formats.midi.tracks import INSTRUMENT, LYRIC, NAME, TEXT, MidiFile, Track, parse
from patstore.ingest.pieces import Piece
from patstore.ingest.score.assembly import assemble
from patstore.ingest.score.bars import check_bars_in_all
from patstore.ingest.score.instruments import instrument_name
from patstore.ingest.score.parts import PERCUSSION, Part
from patstore.runtime.garbage import collection_paused
from patstore.text import decode, plain

_DRUMS = 9  # Channel 10, counted from 0.


def read_midi(data: bytes) -> list[Piece]:
    with collection_paused():
        return _pieces(parse(data))


def _pieces(file: MidiFile) -> list[Piece]:
    apart = [track for track in file.tracks if track.notes.keys() - {_DRUMS}]
    if file.kind != 2 or not apart:
        return [_piece(file, file.tracks)]
    pieces, bars = [], 0
    for number, track in enumerate(apart, 1):
        pieces.append(_piece(file, [track]))
        pieces[-1].label = str(number)
        bars += sum(len(melody.bars) for melody in pieces[-1].melodies)
        check_bars_in_all(bars)
    return pieces


def _piece(file: MidiFile, tracks: list[Track]) -> Piece:
    piece, clock = Piece(), clock_of(file.division, tracks)
    silences: dict[int, list[int]] = defaultdict(list)
    for channel, ticks in (each for track in tracks for each in track.silences.items()):
        silences[channel] += ticks
    for ticks in silences.values():
        ticks.sort()
    lines: list[tuple[Track, Chords]] = []
    programs: list[int | None] = []
    last_tick = max((track.last_event for track in tracks), default=0)
    for track in tracks:
        for channel, notes in sorted(track.notes.items()):
            if channel == _DRUMS:
                piece.remarks[PERCUSSION] += len(notes)
                continue
            settle_ends(notes, silences[channel], track.end, piece.remarks)
            last_tick = max(last_tick, max(note[1] for note in notes))
            lines.append((track, chords_of(notes, clock, piece.remarks)))
            programs.append(track.programs.get(channel))
    if not lines:
        raise InputError("it holds no pitched notes")
    measures = measures_of(tracks, clock, last_tick)
    # The one track of format 0 is named after the piece, which says nothing of its several channels.
    has_names = file.kind == 1 or len(lines) == 1 or len(tracks) > 1
    parts = []
    for (track, chords), lyrics, program in zip(lines, _lyrics(tracks, lines), programs, strict=True):
        name = (_first(track, NAME) or _first(track, INSTRUMENT)) if has_names else None
        name = name or instrument_name(None, program, is_solo=len(lines) == 1)
        parts.append(Part(name, measures, {1: events_of(chords, lyrics, clock, piece.remarks)}))
    parts[0].tempos = tempos_of(tracks, clock)
    piece.title = _title(file, tracks)
    return assemble(piece, parts)


def _first(track: Track, kind: int) -> str | None:
    return next(filter(None, (plain(decode(text)) for _, text in track.meta.get(kind, ()))), None)


def _title(file: MidiFile, tracks: list[Track]) -> str | None:
    """A karaoke file's title, or the first track's name unless that track is an instrument."""
    texts = (text for track in tracks for _, text in track.meta.get(TEXT, ()))
    if title := next((text[2:] for text in texts if text.startswith(b"@T")), b""):
        return plain(decode(title)) or None
    return _first(tracks[0], NAME) if file.kind != 1 or not tracks[0].notes else None


def _lyrics(tracks: list[Track], lines: list[tuple[Track, Chords]]) -> list[dict[int, str]]:
    """Words go to the line that starts most notes with them: one of their own track, if that has notes."""
    is_karaoke = any(
        text.startswith((b"@K", b"@T")) for track in tracks for _, text in track.meta.get(TEXT, ())
    )
    words = {id(track): each for track in tracks if (each := _words(track, is_karaoke))}
    if not words:
        return [{}] * len(lines)
    singers: dict[int, list[int]] = defaultdict(list)
    for index, (track, _) in enumerate(lines):
        singers[id(track)].append(index)
    loose = max((each for key, each in words.items() if key not in singers), key=len, default={})
    lyrics: list[dict[int, str]] = [{} for _ in lines]
    own = [(words[key], indexes) for key, indexes in singers.items() if key in words]
    for each, indexes in own or [(loose, list(range(len(lines))))]:
        shared = {index: sum(tick in each for tick in lines[index][1]) for index in indexes}
        lyrics[max(indexes, key=lambda index: (shared[index], -len(lines[index][1])))] = each
    return lyrics


def _words(track: Track, is_karaoke: bool) -> dict[int, str]:
    """Karaoke files keep syllables in text events, with `@` before a header and a slash before a new line."""
    events = track.meta.get(LYRIC) or (track.meta.get(TEXT, []) if is_karaoke else [])
    syllables = ((tick, plain(decode(text)).lstrip("/\\ ")) for tick, text in events if text[:1] != b"@")
    return {tick: syllable for tick, syllable in syllables if syllable}
