"""music21 streams: a part for each Part, or for the staves that one instrument is written on."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from music21 import chord, clef, expressions, harmony, instrument, key, layout, meter, note, stream, tempo

from patstore.ingest.pieces import Piece
from patstore.ingest.score.assembly import assemble
from patstore.ingest.score.bars import opening_key, put_in_step
from patstore.ingest.score.instruments import instrument_name
from patstore.ingest.score.markings import clef_name
from patstore.ingest.score.names import given_name
from patstore.ingest.score.parts import GRACE_NOTES, PERCUSSION, Event, Measure, Part, exact
from patstore.music.notes import EPSILON, Clef, Tempo
from patstore.music.tempo import begins_with_tempo_word

SECTION_BARLINES = ("double", "final", "heavy-light", "heavy-heavy")


def read_stream(music: stream.Stream) -> list[Piece]:
    """A piece for a score, part or plain stream, or for each score of an opus. It isn't changed."""
    if isinstance(music, stream.Opus):
        scores = enumerate(music.scores, 1)
        return [replace(read_stream(score)[0], label=str(number)) for number, score in scores]
    piece = Piece()
    if music.metadata:
        found = music.metadata.all(returnPrimitives=False, returnSorted=False)
        unwanted = ("software", "filePath", "fileFormat", "corpusFilePath")
        piece.metadata = {name: str(value) for name, value in found if name not in unwanted and str(value)}
        piece.title = piece.metadata.pop("title", None) or piece.metadata.pop("movementName", None)
    parts: list[stream.Stream] = list(music.getElementsByClass(stream.Part)) or [music]
    sounding = [_at_sounding_pitch(part) for part in parts]
    staves = [_staff(part, piece.remarks) for part in sounding]
    for staff, part in zip(staves, parts, strict=True):
        staff.name = _name(part, is_solo=len(parts) == 1)
        _read_markings(staff, part)
    if parts[0] is not music:
        marks = music.getElementsByClass(tempo.TempoIndication)
        staves[0].tempos += [_tempo(mark, float(music.elementOffset(mark))) for mark in marks]
    if _have_drifted(staves):
        _put_in_step(staves)
    piece.key = opening_key(staves, [heard is not part for heard, part in zip(sounding, parts, strict=True)])
    return [assemble(piece, _joined(staves, _instruments(music, parts)))]


def _have_drifted(staves: list[Part]) -> bool:
    """music21 times each part by itself. Parts that are in other meters have bars of their own."""
    meters = {tuple(measure.meter for measure in staff.measures) for staff in staves}
    return len(meters) == 1 and len({tuple(each.onset for each in staff.measures) for staff in staves}) > 1


def _put_in_step(staves: list[Part]) -> None:
    """music21 gives a whole-bar rest the meter's length even in a pickup, and lets a dynamic lengthen a bar."""
    for staff in staves:
        starts = [measure.onset for measure in staff.measures]
        ends: dict[int, float] = {}
        sounding = set()
        for event in (event for events in staff.voices.values() for event in events):
            index = bisect_right(starts, event.onset + EPSILON, 1) - 1
            ends[index] = max(ends.get(index, 0.0), event.onset + event.duration - starts[index])
            sounding |= {index} if event.pitch is not None else set()
        for index, measure in enumerate(staff.measures):
            length = ends.get(index, measure.length)
            measure.length, measure.bar_rest = (length, 0.0) if index in sounding else (0.0, length)
        staff.measures[0].is_implicit = True
    put_in_step(staves)


def _instruments(music: stream.Stream, parts: list[stream.Stream]) -> list[Hashable]:
    """For each part, a value that it shares with the other staves of its instrument."""
    groups = sorted(music.getElementsByClass(layout.StaffGroup), key=len, reverse=True)
    innermost = {id(part): id(group) for group in groups for part in group.getSpannedElements()}
    return [
        (innermost.get(id(part)), part.partName) if isinstance(part, stream.PartStaff) else id(part)
        for part in parts
    ]


def _joined(staves: list[Part], instruments: list[Hashable]) -> list[Part]:
    parts = []
    for _, group in groupby(zip(instruments, staves, strict=True), key=itemgetter(0)):
        own = [staff for _, staff in group]
        longest = max((staff.measures for staff in own), key=len)
        parts.append(part := Part(own[0].name, longest, staves=len(own)))
        for number, staff in enumerate(own, 1):
            part.tempos[:0] = staff.tempos
            part.clefs += [each._replace(staff=number) for each in staff.clefs]
            for voice, events in staff.voices.items():
                part.voices[number, voice] = [replace(event, staff=number) for event in events]
    return parts


def _at_sounding_pitch(part: stream.Stream) -> stream.Stream:
    if part.atSoundingPitch is not False or not any(
        each.transposition for each in part[instrument.Instrument]
    ):
        return part
    return part.toSoundingPitch()


def _staff(part: stream.Stream, remarks: Counter[str]) -> Part:
    if not part.hasMeasures() and part[meter.TimeSignature]:
        part = part.makeMeasures()
    staff = Part()
    containers: list[stream.Stream] = list(part.getElementsByClass(stream.Measure)) or [part]
    in_force = Measure(0, 0)  # A signature that changes in a bar holds from the next.
    _apply_signatures(in_force, part, until=0)
    is_percussion = False
    has_numbers = any(getattr(container, "number", 0) for container in containers)
    for container in containers:
        onset = float(0 if container is part else container.getOffsetBySite(part))
        if staff.measures:
            staff.measures[-1].length = onset - staff.measures[-1].onset
        measure = replace(in_force, onset=onset, length=float(container.highestTime))
        _apply_signatures(measure, container, until=0)
        _apply_signatures(in_force, container, until=measure.length)
        if isinstance(container, stream.Measure):
            measure.number = container.number if has_numbers else None
            measure.is_implicit = container.showNumber == "never"
            measure.ends_section = getattr(container.rightBarline, "type", None) in SECTION_BARLINES
        for sign in container.getElementsByClass(clef.Clef):
            is_percussion = isinstance(sign, clef.PercussionClef)
        staff.measures.append(measure)
        for place, voice in enumerate([container, *container.voices]):
            start = onset + float(voice.getOffsetBySite(container) if place else 0)
            for written in voice.getElementsByClass(note.GeneralNote):
                events = _events(written, exact(start + voice.elementOffset(written)), is_percussion, remarks)
                if events:
                    staff.voices[_voice_key(voice, place)] += events
    # music21 makes no Voice in a bar that has only one, so those notes belong to the first.
    unvoiced = staff.voices.pop(None, [])
    staff.voices[next(iter(staff.voices), None)] += unvoiced
    return staff


def _name(part: stream.Stream, is_solo: bool) -> str | None:
    if not isinstance(part, stream.Part):
        return None
    if name := given_name(part.partName) or given_name(part.partAbbreviation):
        return name
    if (played := part[instrument.Instrument].first()) is None:
        return None
    program = None if played.midiProgram is None else played.midiProgram + 1
    return instrument_name(played.instrumentName, program, is_solo, isinstance(part, stream.PartStaff))


def _read_markings(staff: Part, part: stream.Stream) -> None:
    """From the part as it was given, since making its measures invents a clef."""
    marks = part.recurse().getElementsByClass((clef.Clef, tempo.TempoIndication, expressions.TextExpression))
    for mark in marks:
        onset = float(marks.currentHierarchyOffset() or 0)
        if isinstance(mark, clef.Clef):
            if name := clef_name(mark.sign, str(mark.line or ""), mark.octaveChange):
                staff.clefs.append(Clef(1, onset, name))
        elif isinstance(mark, tempo.TempoIndication):
            staff.tempos.append(_tempo(mark, onset))
        elif begins_with_tempo_word(mark.content):
            staff.tempos.append(Tempo(onset, words=mark.content))


def _tempo(mark: tempo.TempoIndication, onset: float) -> Tempo:
    """music21 makes up words for a number, and a number for words. Neither is stated."""
    if not isinstance(mark, tempo.MetronomeMark):
        return Tempo(onset, words=mark.text if isinstance(mark, tempo.TempoText) else None)
    count = mark.numberSounding or (None if mark.numberImplicit else mark.number)
    speed = count and float(count * mark.referent.quarterLength)
    return Tempo(onset, speed, None if mark.textImplicit else mark.text)


def _voice_key(voice: stream.Stream, place: int) -> Hashable:
    if not place:
        return None
    return str(place if voice.id == id(voice) else voice.id)


def _apply_signatures(measure: Measure, container: stream.Stream, until: float) -> None:
    for signature in container.getElementsByClass((meter.TimeSignatureBase, key.KeySignature)):
        if signature.getOffsetBySite(container) > until:
            return
        if isinstance(signature, key.KeySignature):
            measure.key_sharps, measure.mode = signature.sharps, getattr(signature, "mode", None)
        else:
            measure.meter = getattr(signature, "ratioString", None)


def _events(
    written: note.GeneralNote, onset: float, is_percussion: bool, remarks: Counter[str]
) -> list[Event]:
    if isinstance(written, harmony.Harmony):
        return []
    if written.duration.isGrace or not written.quarterLength:
        remarks[GRACE_NOTES] += 1
        return []
    fermata = any(isinstance(mark, expressions.Fermata) for mark in written.expressions)
    duration = float(written.quarterLength)
    if written.isRest:
        return [Event(onset, duration, None, fermata=fermata)]
    if is_percussion or not isinstance(written, note.Note | chord.Chord):
        remarks[PERCUSSION] += 1
        return []
    events = []
    for each in written.notes if isinstance(written, chord.Chord) else [written]:
        event = Event(onset, duration, None, tie=each.tie.type if each.tie else None, fermata=fermata)
        event.spell(each.pitch.step, each.pitch.alter, each.pitch.implicitOctave, remarks)
        if written.lyrics:
            event.set_syllable(written.lyrics[0].text, written.lyrics[0].syllabic)
        events.append(event)
    return events
