"""Reading one part's measures, each timed from its own start."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from xml.etree.ElementTree import Element

from patstore.errors import InputError
from patstore.ingest.formats.musicxml.attributes import Attributes
from patstore.ingest.formats.musicxml.durations import Clock
from patstore.ingest.formats.musicxml.markings import clefs_in, tempo_in
from patstore.ingest.formats.musicxml.values import number, set_lyric, staff_number, tie_of, written_pitch
from patstore.ingest.limits import MAX_BARS, check_bar_count
from patstore.ingest.score.parts import CUE_NOTES, GRACE_NOTES, MICROTONES, PERCUSSION, Event, Measure
from patstore.music.notes import EPSILON, Clef, Tempo

_SECTION_BARLINES = ("light-light", "light-heavy", "heavy-light", "heavy-heavy")
_NUMBER = re.compile(r"-?\d+")

# A voice's name in the file, and how often the measure had gone back over that voice: notes that sound at
# once under one name, or under none, are two voices.
Voice = tuple[str, int]


@dataclass(slots=True)
class WrittenMeasure:
    measure: Measure
    label: str = ""  # Its number, as the file gives it.
    voices: dict[Voice, list[Event]] = field(default_factory=dict)
    rest_bars: int = 1  # How many bars a rest that starts here is drawn over.
    starts_repeat: bool = False
    tempos: list[Tempo] = field(default_factory=list)
    clefs: list[Clef] = field(default_factory=list)


class PartReader:
    def __init__(self, name: str | None, measures: list[Element], remarks: Counter[str]) -> None:
        check_bar_count(len(measures))
        self.name, self.attributes = name, Attributes()
        self.measures: list[WrittenMeasure] = []
        self._remarks, self._clock = remarks, Clock()
        self._tied_graces: set[tuple[str, int | None]] = set()
        self._voices_by_staff: dict[tuple[str, int], Voice] = {}
        for element in measures:
            try:
                self.measures.append(self._measure(element, is_last=element is measures[-1]))
            except InputError as error:
                label = " ".join(element.get("number", "?").split())[:20]
                raise InputError(f"bar {label} of {name or 'a part'}: {error}") from None

    def _measure(self, element: Element, is_last: bool) -> WrittenMeasure:
        label = element.get("number", "").strip()
        voices: dict[Voice, list[Event]] = defaultdict(list)
        written = WrittenMeasure(Measure(0.0, 0.0, self._number(label)), label, voices)
        written.measure.is_implicit = element.get("implicit") == "yes" or label == "0"
        changes: list[tuple[float, Element]] = []
        ends: dict[str, tuple[float, Voice]] = {}
        clock, reach, is_silent = self._clock, 0.0, True  # The last two since the latest <backup>.
        clock.start_measure()
        onset, voice = 0.0, ("1", 0)
        for child in element:
            tag = child.tag
            if tag == "note":
                is_chord = child.find("chord") is not None
                if child.find("grace") is not None:
                    self._drop_grace(child, is_chord)
                    continue
                if is_chord and ends:
                    length = clock.length_in_chord(child)
                else:
                    onset = clock.now
                    length = clock.advance(child)
                    name = child.findtext("voice", "").strip() or "1"
                    end, voice = ends.get(name) or (onset, (name, 0))
                    if onset < end - EPSILON:
                        voice = (name, voice[1] + 1)
                    ends[name] = (clock.now, voice)
                    is_silent = is_silent and child.find("rest") is not None
                    reach = clock.now
                if event := self._event(child, onset, length, voice[0]):
                    voices[voice].append(event)
            elif tag == "backup":
                _lengthen(written.measure, reach, is_silent)
                clock.move(child)
                reach, is_silent = 0.0, True
            elif tag == "forward":
                clock.move(child)
                if not is_last:  # Finale pads a short last bar.
                    reach = max(reach, clock.now)
            elif tag == "attributes":
                clock.set_divisions(child.findtext("divisions"))
                changes.append((clock.now, child))
                written.clefs += clefs_in(child, clock.now)
                if bars := child.findtext("measure-style/multiple-rest"):
                    written.rest_bars = int(number(bars, "multiple-rest", 0, MAX_BARS))
            elif tag == "barline":
                _read_barline(child, written)
            elif tag in ("direction", "sound") and (tempo := tempo_in(child, clock)):
                written.tempos.append(tempo)
        _lengthen(written.measure, reach, is_silent)
        self._sound(written, changes)
        if len(voices) > 1 or self._voices_by_staff:
            self._keep_voices_on_their_staves(voices)
        return written

    def _number(self, label: str) -> int:
        """A measure that isn't counted, such as X1, has the number of the one before."""
        if not label.startswith("X") and (digits := _NUMBER.search(label)):
            return int(digits[0][:12])
        return (self.measures[-1].measure.number or 0) if self.measures else 0

    def _event(self, note: Element, onset: float, length: float, voice: str) -> Event | None:
        find = note.find
        if find("cue") is not None:  # Another player's note, shown to help this one come in.
            self._remarks[CUE_NOTES] += find("rest") is None
            return Event(onset, length, None)
        if not length:
            self._remarks[GRACE_NOTES] += find("rest") is None
            return None
        staff = staff_number(note.findtext("staff") or "1")
        if (pitch := find("pitch")) is not None:
            text = pitch.findtext
            midi, spelling, is_rounded = written_pitch(text("step", ""), text("alter"), text("octave"))
            event = Event(onset, length, midi, spelling, None, False, None, staff)
            if is_rounded:
                self._remarks[MICROTONES] += 1
            if (lyric := find("lyric")) is not None:
                set_lyric(event, lyric)
        elif find("rest") is not None:
            event = Event(onset, length, None, None, None, False, None, staff)
        elif find("unpitched") is not None:
            self._remarks[PERCUSSION] += 1
            return None
        else:
            raise InputError("a <note> has no <pitch>, <unpitched> or <rest>")
        is_tied = find("tie") is not None
        for notations in note.findall("notations"):
            is_tied |= notations.find("tied") is not None
            event.fermata |= notations.find("fermata") is not None
        if is_tied:
            event.tie = tie_of(note)
        if self._tied_graces and (voice, event.pitch) in self._tied_graces:
            self._tied_graces.remove((voice, event.pitch))
            event.tie = {"continue": "start", "stop": None}.get(event.tie or "", event.tie)
        return event

    def _drop_grace(self, note: Element, is_chord: bool) -> None:
        """A tie from it must not join its main note to the note before."""
        if not is_chord and note.find("cue") is None:
            self._remarks[GRACE_NOTES] += 1
        if tie_of(note) == "start" and (pitch := note.find("pitch")) is not None:
            midi = written_pitch(
                pitch.findtext("step", ""), pitch.findtext("alter"), pitch.findtext("octave")
            )
            self._tied_graces.add((note.findtext("voice", "").strip() or "1", midi[0]))

    def _sound(self, written: WrittenMeasure, changes: list[tuple[float, Element]]) -> None:
        """Attributes hold from their time in the bar, for every voice. A signature holds from the next bar."""
        attributes, measure = self.attributes, written.measure
        changes = sorted(changes, key=itemgetter(0))[::-1]
        while changes and changes[-1][0] < EPSILON:
            attributes.apply(changes.pop()[1])
        measure.meter, measure.key_sharps = attributes.meter, attributes.key_sharps
        measure.mode = attributes.mode
        if changes or attributes.changes_notes:
            events = (event for events in written.voices.values() for event in events)
            for event in sorted(events, key=attrgetter("onset")):
                while changes and changes[-1][0] < event.onset + EPSILON:
                    attributes.apply(changes.pop()[1])
                attributes.sound(event, self._remarks)
            while changes:
                attributes.apply(changes.pop()[1])

    def _keep_voices_on_their_staves(self, voices: dict[Voice, list[Event]]) -> None:
        """Where two staves use one name, the lower one's voice stays itself while the upper one is empty."""
        for (name, turn), events in list(voices.items()):
            staff = events[0].staff
            if turn:
                if (name, 0) in voices and voices[name, 0][0].staff != staff:
                    self._voices_by_staff.setdefault((name, staff), (name, turn))
            elif all(event.staff == staff for event in events):
                own = self._voices_by_staff.get((name, staff))
                if own and own not in voices:
                    voices[own] = voices.pop((name, 0))


def _lengthen(measure: Measure, reach: float, is_silent: bool) -> None:
    if is_silent:
        measure.bar_rest = max(measure.bar_rest, reach)
    else:
        measure.length = max(measure.length, reach)


def _read_barline(barline: Element, written: WrittenMeasure) -> None:
    is_repeat, location = barline.find("repeat") is not None, barline.get("location", "right")
    if location == "right":
        written.measure.ends_section |= is_repeat or barline.findtext("bar-style") in _SECTION_BARLINES
    written.starts_repeat |= is_repeat and location == "left"
