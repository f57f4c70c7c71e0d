"""A whole piece written down: its voices as chords and layers, on the staves that the file gave them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from statistics import fmean

from patstore.music.notes import EPSILON, Bar, Note, WholePiece
from patstore.music.pitch import guess_key, key_of, names_of
from patstore.notation.timing import QUARTER, Measure, Span, chord_spans, measures_of
from patstore.notation.written import Layer, Score, guesses_of, layers_of, write_down

_MIDDLE_C = 60
_MOST_LINES = 3  # Of one voice on one staff. Past that, a held note is written shorter.

Voice = tuple[int, int]  # A part, and a voice of it.


@dataclass
class _Chord:
    start: int
    end: int
    notes: list[int]  # From the top down.


def write_piece(piece: WholePiece) -> Score:
    """Its notes are known by their `note_id`."""
    if not piece.sounding:
        return write_down(piece.songs[0], piece.clefs)
    lead = max(piece.songs, key=lambda song: len(song.bars))
    notes, voices = _named_notes(piece, lead.bars), defaultdict(list)
    for note_id, (_, note) in enumerate(piece.sounding):
        voices[note.part, note.voice].append(note_id)
    spans: dict[int, Span] = {}
    is_rounded = False
    for own in voices.values():
        found, has_rounded = chord_spans([notes[note] for note in own])
        spans.update(zip(own, found, strict=True))
        is_rounded |= has_rounded
    in_time = sorted(spans, key=spans.__getitem__)
    measures = measures_of(lead._replace(notes=[notes[at] for at in in_time]), [spans[at] for at in in_time])

    split = _on_grand_staff(piece)
    on_staves: dict[tuple[int, bool], dict[Voice, list[int]]] = defaultdict(lambda: defaultdict(list))
    for note_id in in_time:
        note = piece.sounding[note_id][1]
        on_staves[note.staff, note.staff in split and note.pitch < _MIDDLE_C][note.part, note.voice].append(
            note_id
        )
    lines = {
        staff: [(voice, line) for voice, ids in sorted(own.items()) for line in _lines(ids, spans, notes)]
        for staff, own in sorted(on_staves.items())
    }
    chords = [chord for own in lines.values() for _, line in own for chord in line]
    is_rounded |= any(spans[note][1] != chord.end for chord in chords for note in chord.notes)
    guessed_key = guess_key(notes, lead.bars) if lead.has_rhythm else None
    score = Score(
        notes,
        lead.has_rhythm,
        guesses_of(notes, guessed_key, is_rounded),
        {chord.notes[0]: chord.notes for chord in chords if len(chord.notes) > 1},
    )
    heard = {voice: _Heard(sorted(spans[note] for note in own)) for voice, own in voices.items()}
    melodic = {(note.part, note.voice) for _, note in piece.sounding if note.note_index is not None}
    for (staff, _), own_lines in lines.items():
        parts = sorted({part for (part, _), _ in own_lines})
        bars = piece.songs[piece.sounding[own_lines[0][1][0].notes[0]][0]].bars
        score.add_staff(
            measures,
            _layers(measures, own_lines, notes, {voice: heard[voice] for voice in melodic}),
            [key_of(bar, guessed_key) for bar in _bars_at(measures, bars)],
            [clef for clef in piece.clefs if clef.staff == staff],
            parts[0],
            ", ".join(filter(None, map(piece.instruments.get, parts))) or None,
        )
    return score


def _on_grand_staff(piece: WholePiece) -> set[int]:
    """The staves to write as two: a part's only one, with no clef and much for either hand, as in a MIDI file."""
    staves: dict[int, set[int]] = defaultdict(set)
    pitches: dict[int, list[int]] = defaultdict(list)
    for _, note in piece.sounding:
        staves[note.part].add(note.staff)
        pitches[note.staff].append(note.pitch)
    alone = {min(own) for own in staves.values() if len(own) == 1} - {clef.staff for clef in piece.clefs}
    ordered = {staff: sorted(pitches[staff]) for staff in alone}
    return {
        staff for staff, own in ordered.items() if own[len(own) // 10] < 53 and own[-1 - len(own) // 10] > 69
    }


def _named_notes(piece: WholePiece, bars: Sequence[Bar]) -> list[Note]:
    """A melody's note has its name, lyric and fermata from there."""
    names = names_of([note for _, note in piece.sounding], bars)
    return [
        Note._make((*note[:7], 0, False, None, name))
        if note.note_index is None
        else Note._make((*note[:7], *piece.songs[song].notes[note.note_index][7:]))
        for (song, note), name in zip(piece.sounding, names, strict=True)
    ]


def _lines(note_ids: list[int], spans: dict[int, Span], notes: Sequence[Note]) -> list[list[_Chord]]:
    """One voice's notes on one staff, in as few lines as let each keep its length."""
    lines: list[list[_Chord]] = []

    def height(note: int) -> int:
        return -notes[note].pitch

    for start, struck in groupby(note_ids, lambda note: spans[note][0]):
        chords = [
            _Chord(start, end, sorted(together, key=height))
            for end, together in groupby(struck, lambda note: spans[note][1])
        ]
        for chord in sorted(chords, key=lambda chord: height(chord.notes[0])):
            free = [line for line in lines if line[-1].end <= start]
            if touching := [line for line in free if line[-1].end == start]:
                top = height(chord.notes[0])
                min(touching, key=lambda line: abs(height(line[-1].notes[0]) - top)).append(chord)
            elif free:
                free[0].append(chord)
            elif len(lines) < _MOST_LINES:
                lines.append([chord])
            elif (line := min(lines, key=lambda line: (line[-1].start, line[-1].end)))[-1].start < start:
                line[-1].end = start
                line.append(chord)
            else:
                line[-1].notes = sorted(line[-1].notes + chord.notes, key=height)
    return lines


class _Heard:
    """When a voice sounds, on any staff."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._starts = [start for start, _ in spans]
        self._reaches = [0, *accumulate((end for _, end in spans), max)]

    def sounds_within(self, start: int, end: int) -> bool:
        return self._reaches[bisect_left(self._starts, end)] > start


def _layers(
    measures: Sequence[Measure],
    lines: Sequence[tuple[Voice, list[_Chord]]],
    notes: Sequence[Note],
    melodies: dict[Voice, _Heard],
) -> list[list[Layer]]:
    """For each measure, the lines that sound in it. Rests are shown once a melody, where all of it rests."""
    starts = [measure.start for measure in measures]
    present: list[list[tuple[Voice, Layer]]] = [[] for _ in measures]
    for voice, line in lines:
        spans = [(chord.start, chord.end) for chord in line]
        places = sorted(
            {
                at
                for start, end in spans
                for at in range(bisect_right(starts, start) - 1, bisect_left(starts, end))
            }
        )
        layers = layers_of([measures[at] for at in places], spans, [chord.notes[0] for chord in line])
        for at, layer in zip(places, layers, strict=True):
            present[at].append((voice, layer))
    found = []
    for measure, own in zip(measures, present, strict=True):
        resting: set[Voice] = set()
        for voice, layer in own if len(own) > 1 else ():
            for sign in (sign for sign in layer if sign.note is None):
                is_shown = voice in melodies and voice not in resting
                sign.is_hidden = not is_shown or melodies[voice].sounds_within(
                    sign.start, sign.start + sign.ticks
                )
            resting.add(voice)
        ranked = sorted(
            (layer for _, layer in own),
            key=lambda layer: -fmean([notes[sign.note].pitch for sign in layer if sign.note is not None]),
        )
        found.append([*ranked[:1], *ranked[:0:-1]] or list(layers_of([measure], [], [])))
    return found


def _bars_at(measures: Sequence[Measure], bars: Sequence[Bar]) -> list[Bar]:
    """A part's own, which may have another key signature than the others'."""
    if not bars:
        return [measure.bar for measure in measures]
    barlines = [bar.onset - EPSILON for bar in bars[1:]]
    return [bars[bisect_right(barlines, measure.start / QUARTER)] for measure in measures]
