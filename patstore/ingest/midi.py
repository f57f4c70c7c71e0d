"""MIDI files, through symusic. Times are the file's own ticks: nothing is quantised."""

from bisect import bisect_right
from collections import Counter
from itertools import pairwise
from typing import Any

import symusic

from patstore.errors import InputError
from patstore.ingest.limits import check_bar_count
from patstore.ingest.meter import bar_length
from patstore.ingest.pieces import Piece
from patstore.ingest.staff import EPSILON, PERCUSSION, Event, Measure, Staff, melodies

OVERLAPS = "overlapping notes shortened"
# A played chord's notes start a little apart. In quarter notes: under a sixty-fourth note.
CHORD_SPREAD = 0.05


def read_midi(data: bytes) -> list[Piece]:
    """One piece, with a melody for each channel of each track."""
    if data.startswith(b"RIFF"):
        data = data[data.find(b"MThd") :]
    if not data.startswith(b"MThd"):
        raise InputError("not a MIDI file: it doesn't start with MThd")
    score: Any = symusic.Score.from_midi(data)
    piece = Piece()
    measures = _measures(score)
    staves = []
    for track in score.tracks:
        if track.is_drum:
            piece.remarks[PERCUSSION] += len(track.notes)
        else:
            events = _events(track, score.tpq, piece.remarks)
            staves.append(Staff(track.name.strip() or None, measures, {1: events}))
    piece.melodies = melodies(staves, piece.remarks)
    if len(piece.melodies) == 1:
        piece.title = piece.melodies[0].part
    return [piece]


def _events(track: Any, ticks_per_quarter: int, remarks: Counter[str]) -> list[Event]:
    columns = track.notes.numpy()
    notes = sorted(zip(*(columns[name].tolist() for name in ("time", "duration", "pitch")), strict=True))
    lyrics = {lyric.time: lyric.text.strip() or None for lyric in track.lyrics}
    chords: dict[int, list[tuple[int, int]]] = {}
    start, end = 0, 0
    for time, duration, pitch in notes:
        if duration <= 0:
            continue
        if time >= end or time - start > CHORD_SPREAD * ticks_per_quarter:
            start, end = time, time + duration
        chords.setdefault(start, []).append((time + duration - start, pitch))
    events = []
    track_end: int = track.end()
    for start, following in pairwise([*chords, track_end]):
        if max(chords[start], key=lambda note: note[1])[0] > following - start:
            remarks[OVERLAPS] += 1
        for duration, pitch in chords[start]:
            length = min(duration, following - start) / ticks_per_quarter
            events.append(Event(start / ticks_per_quarter, length, pitch, lyric=lyrics.get(start)))
    return events


def _measures(score: Any) -> list[Measure]:
    """The bars that the time signatures imply. A file that states none has no bars."""
    end = score.end() / score.tpq
    changes = {
        each.time / score.tpq: f"{each.numerator}/{each.denominator}" for each in score.time_signatures
    }
    measures: list[Measure] = []
    for start, stop in pairwise([*sorted({0.0, *changes}), end]):
        meter = changes.get(start)
        length = bar_length(meter) if meter else stop - start
        check_bar_count(len(measures) + (stop - start) / max(length, EPSILON))
        while start < stop - EPSILON:
            measures.append(Measure(start, min(length, stop - start), meter=meter))
            start += length
    # Notation programs export a pickup as one bar in a shorter meter.
    opening = [measure.meter for measure in measures[:2] if measure.meter]
    if len(opening) == 2 and bar_length(opening[0]) < bar_length(opening[1]):
        measures[0].meter = opening[1]
    keys = sorted((each.time / score.tpq, each.key, each.tonality) for each in score.key_signatures)
    for measure in measures:
        if index := bisect_right(keys, measure.onset + EPSILON, key=lambda key: key[0]):
            _, measure.key_sharps, is_minor = keys[index - 1]
            measure.mode = "minor" if is_minor else "major"
    return measures if changes or keys else []
