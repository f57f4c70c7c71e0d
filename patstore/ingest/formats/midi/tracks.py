"""A file's bytes as tracks, each with its notes and its meta events. Times are ticks."""

import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from patstore.errors import InputError
from patstore.ingest.limits import check_note_count
from patstore.music.frames import MAX_NOTES

TEXT, NAME, INSTRUMENT, LYRIC, MARKER, END, TEMPO, METER, KEY = 1, 3, 4, 5, 6, 0x2F, 0x51, 0x58, 0x59
NOT_RELEASED = -1
_TIMED = (LYRIC, MARKER, TEMPO, METER, KEY)
_SILENCING = (120, 123, 124, 125, 126, 127)  # All Sound Off, All Notes Off, and the modes that imply it.
_SYSTEM_DATA = {0xF1: 1, 0xF2: 2, 0xF3: 1}


@dataclass
class Track:
    # By channel, as [start, end, pitch]. A release is given to the latest stroke of its key.
    notes: dict[int, list[list[int]]] = field(default_factory=lambda: defaultdict(list))
    silences: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    meta: dict[int, list[tuple[int, bytes]]] = field(default_factory=lambda: defaultdict(list))
    programs: dict[int, int] = field(default_factory=dict)  # By channel, from 1: the one that it starts with.
    last_event: int = 0  # Of those that belong to the music.
    end: int = 0


class MidiFile(NamedTuple):
    kind: int  # The tracks of formats 0 and 1 play together, and those of format 2 apart.
    division: int
    tracks: list[Track]


def parse(data: bytes) -> MidiFile:
    if data.startswith(b"RIFF"):
        data = data[data.find(b"MThd") :]
    if not data.startswith(b"MThd") or len(data) < 14:
        raise InputError("not a MIDI file: it doesn't start with MThd")
    size, kind, count, division = struct.unpack_from(">IHHh", data, 4)
    tracks: list[Track] = []
    at = 8 + size
    while len(tracks) < count:
        if at + 8 > len(data):
            raise InputError(f"the MIDI file is cut short: it has {len(tracks)} of its {count} tracks")
        name, size = struct.unpack_from(">4sI", data, at)
        if name == b"MTrk":
            try:
                tracks.append(_track(data[at + 8 : at + 8 + size], is_whole=at + 8 + size <= len(data)))
            except (IndexError, InputError) as error:
                cause = "it is cut short" if isinstance(error, IndexError) else error
                raise InputError(f"MIDI track {len(tracks) + 1}: {cause}") from None
        at += 8 + size
    return MidiFile(kind, division, tracks)


def _track(data: bytes, is_whole: bool) -> Track:
    track = Track()
    held: list[dict[int, list[list[int]]]] = [{} for _ in range(16)]
    at = tick = last_event = status = 0
    size = len(data)
    while at < size:
        delay = data[at]
        at += 1
        if delay >= 0x80:  # Most such delays take two bytes.
            low = data[at]
            delay, at = ((delay - 0x80) * 0x80 + low, at + 1) if low < 0x80 else _number(data, at - 1)
        tick += delay
        first = data[at]
        if first >= 0xF0:  # Players keep the running status through these, though the standard doesn't.
            kind, content, at = _system_message(data, at)
            if kind == END:
                is_whole = True
                break
            if kind is not None and content:
                track.meta[kind].append((tick, content))
                last_event = tick if kind in _TIMED else last_event
            continue
        if first >= 0x80:
            status, at = first, at + 1
        elif not status:
            raise InputError(f"the message at byte {at} has no status")
        if 0xC0 <= status < 0xE0:
            if status < 0xD0 and at < size and status & 15 not in track.notes:
                track.programs[status & 15] = data[at] + 1
            at += 1
            continue
        key, value, keys = data[at], data[at + 1], held[status & 15]
        at += 2
        last_event = tick
        if status < 0xA0:
            if status >= 0x90 and value:
                note, notes = [tick, NOT_RELEASED, key], track.notes[status & 15]
                notes.append(note)
                keys.setdefault(key, []).append(note)
                if len(notes) > 10 * MAX_NOTES:  # Too many even for chords, so don't read on.
                    check_note_count(len(notes))
            elif strokes := keys.get(key):
                strokes.pop()[1] = tick
        elif status >> 4 == 0xB and key in _SILENCING:
            track.silences[status & 15].append(tick)
            _silence(keys, track.notes.get(status & 15, []), tick)
    if not is_whole:
        raise IndexError
    track.last_event, track.end = last_event, tick
    return track


def _silence(keys: dict[int, list[list[int]]], notes: list[list[int]], tick: int) -> None:
    """Notes that start with the message are meant to follow it. One whose key was struck again has ended by now."""
    for key, strokes in list(keys.items()):
        if not strokes or strokes[-1][0] < tick:
            del keys[key]
            for note in strokes[-1:]:
                if next(other for other in reversed(notes) if other[2] == key) is note:
                    note[1] = tick


def _system_message(data: bytes, at: int) -> tuple[int | None, bytes, int]:
    """A meta event's kind and content, and where the next message starts."""
    status = data[at]
    if status not in (0xF0, 0xF7, 0xFF):
        return None, b"", at + 1 + _SYSTEM_DATA.get(status, 0)
    kind = data[at + 1] if status == 0xFF else None
    if kind == END:
        return kind, b"", len(data)
    size, at = _number(data, at + 1 + (status == 0xFF))
    if at + size > len(data):
        raise IndexError
    return kind, data[at : at + size], at + size


def _number(data: bytes, start: int) -> tuple[int, int]:
    """A number of variable length, and where it ends."""
    value = 0
    for at in range(start, start + 5):
        value = value << 7 | data[at] & 0x7F
        if data[at] < 0x80:
            return value, at + 1
    raise InputError(f"the number at byte {start} is too long")
