"""Parts to a piece's melodies and sounding notes."""

from collections.abc import Hashable, Mapping

from patstore.errors import InputError
from patstore.ingest.pieces import Melody, Piece
from patstore.ingest.score.bars import Timeline, check_bars_in_all
from patstore.ingest.score.lines import line_of, sounding_of
from patstore.ingest.score.markings import markings_of
from patstore.ingest.score.names import melody_names
from patstore.ingest.score.parts import VOICES, Event, Part
from patstore.music.notes import Note, SoundingNote
from patstore.music.pitch import names_of

_PITCHES = frozenset(range(128))
_record = tuple.__new__  # Makes a named tuple in half the time that calling its class takes.


def assemble(piece: Piece, parts: list[Part]) -> Piece:
    """Give the piece a melody for each voice that has notes. What is reduced is counted in its `remarks`.

    A piece that is one plain line is given no `sounding` notes.
    """
    check_bars_in_all(sum(len(part.measures) * len(part.voices) for part in parts))
    by_part: list[list[Melody]] = []
    last_staff, staves_above = 0, []
    for number, part in enumerate(parts, 1):
        last_staff -= part.shares_staff and last_staff > 0
        staves_above.append(last_staff)
        lines = {key: line for key, events in part.voices.items() if (line := line_of(events, piece.remarks))}
        timeline = Timeline(part.measures)
        melodies = {key: _melody(line, timeline) for key, line in lines.items()}
        if len(parts) > 1 or not _is_plain(part, lines):
            sounding = sounding_of([part.voices[key] for key in lines])
            for voice, (melody, events) in enumerate(zip(melodies.values(), sounding, strict=True), 1):
                melody.sounding = _sounding_notes(events, melody.notes, timeline, number, last_staff, voice)
        by_part.append(_with_scraps_attached(melodies, part.scraps))
        if further := len(by_part[-1]) - len({melody.staff for melody in by_part[-1]}):
            piece.remarks[VOICES] += further
        last_staff += part.staves
    piece.melodies = [melody for melodies in by_part for melody in melodies]
    if not piece.melodies:
        raise InputError("it holds no pitched notes")
    piece.markings = markings_of(parts, staves_above, piece.melodies)
    homes = [[melody.staff for melody in own] for own in by_part]
    for own, names in zip(by_part, melody_names(parts, homes), strict=True):
        for melody, name in zip(own, names, strict=True):
            melody.part = name
    return piece


def _is_plain(part: Part, lines: Mapping[Hashable, list[Event]]) -> bool:
    """Whether the part is one line on one staff, so that its sounding notes would only repeat that line."""
    if len(lines) != 1:
        return False
    notes = [event for key in lines for event in part.voices[key] if event.pitch is not None]
    has_chords = len({note.onset for note in notes}) < len(notes)
    return not has_chords and all(
        note.staff == 1 and (not note.played or note.played == (note.onset, note.duration)) for note in notes
    )


def _melody(line: list[Event], timeline: Timeline) -> Melody:
    _check_range(line)
    notes, phrase, place = [], 0, timeline.place
    for event, name in zip(line, names_of(line, timeline.bars), strict=True):
        bar, beat, strength = place(event.onset)
        row = (
            event.onset, event.duration, event.pitch, event.spelling, bar, beat, strength, phrase,
            event.fermata, event.lyric, name,
        )  # fmt: skip
        notes.append(_record(Note, row))
        if event.fermata or event.ends_phrase:
            phrase += 1
    staves = [event.staff for event in line]
    home = max(dict.fromkeys(staves), key=staves.count)
    return Melody(notes, timeline.bars, staff=home)


def _sounding_notes(
    events: list[Event], line: list[Note], timeline: Timeline, part: int, staves_above: int, voice: int
) -> list[SoundingNote]:
    _check_range(events)
    indexes: dict[tuple[float, int | None], int] = {(note[0], note[2]): at for at, note in enumerate(line)}
    notes = []
    for event in events:
        index = indexes.pop((event.onset, event.pitch), None)
        onset, duration = event.played or (event.onset, event.duration)
        bar, beat, strength = timeline.place(onset) if index is None or event.played else line[index][4:7]
        staff = staves_above + event.staff
        row = (onset, duration, event.pitch, event.spelling, bar, beat, strength, part, staff, voice, index)
        notes.append(_record(SoundingNote, row))
    return notes


def _with_scraps_attached(melodies: Mapping[Hashable, Melody], scraps: set[Hashable]) -> list[Melody]:
    """A scrap goes with the melody before it, or with the first."""
    kept = {key: melody for key, melody in melodies.items() if key not in scraps} or dict(
        [*melodies.items()][:1]
    )
    owner = next(iter(kept.values()), None)
    for key, melody in melodies.items():
        if key in kept:
            owner = melody
        elif owner:
            owner.scraps.append(melody)
    return list(kept.values())


def _check_range(events: list[Event]) -> None:
    if not _PITCHES.issuperset([event.pitch for event in events]):
        wrong = next(event for event in events if event.pitch not in _PITCHES)
        raise InputError(f"the pitch {wrong.spelling or wrong.pitch} is outside MIDI's range, 0 to 127")
