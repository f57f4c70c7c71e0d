"""One voice, as it is written from left to right."""

from collections import Counter
from math import prod
from typing import NamedTuple

from patstore.errors import InputError
from patstore.ingest.formats.abc.fields import Settings
from patstore.ingest.formats.abc.lyrics import Lyrics
from patstore.ingest.formats.abc.tempo import tempo_in
from patstore.ingest.formats.abc.tokens import sounding, written_pitch
from patstore.ingest.limits import check_bar_count, check_note_count
from patstore.ingest.score.markings import TREBLE
from patstore.ingest.score.parts import (
    CUE_NOTES,
    GRACE_NOTES,
    MICROTONES,
    PERCUSSION,
    Event,
    Measure,
    Part,
    exact,
)
from patstore.music.meter import meter_of
from patstore.music.notes import EPSILON, Clef, Key

STRAY_SYMBOLS = "stray ABC symbols passed over"
_SHORTEST = 1e-4  # Quarter notes.


class _Tuplet(NamedTuple):
    scale: float
    left: int  # Notes.
    may_nest: bool


class Voice:
    def __init__(self, settings: Settings, remarks: Counter[str]) -> None:
        self.settings, self._remarks = settings, remarks
        self.part = Part()
        self.part.voices[0] = []  # Overlays follow, from 1.
        self.key: Key | None = None
        self.bar_rests: dict[int, float] = {}  # The length of each Z, by its measure.
        self.lyrics = Lyrics()
        self.last: list[Event] = []  # The latest note, chord or rest.
        self._now = self._bar_start = self._bar_end = 0.0
        self._measure: Measure | None = None  # The open one, once something is in it.
        self._accidentals: dict[tuple[str, int] | str, float] = {}
        self._written: dict[
            tuple[str, int], tuple[Event, float]
        ] = {}  # `last` by step and octave, with alters.
        self._step = 0.0  # The time that `last` takes.
        self._broken = ""
        self._clef: str | None = None  # Of the latest note.
        self._tuplets: list[_Tuplet] = []
        self._count = self._layer = 0
        self._layers: Counter[int] = Counter()  # The overlays that start in each measure.
        self._bars_back = 0  # How far an overlay is behind the open measure.
        self._anchor: tuple[int, float] | None = None  # The measure and time of a `(&`.

    def add(self, notes: list[tuple[str, float]], fermata: bool) -> None:
        """A note, chord or rest, as pitches and unit lengths. The first note says when the next starts."""
        self._count += 1
        check_note_count(self._count // 2)  # Early, and with room for rests and ties.
        scale = self.settings.unit
        if self._broken:
            scale *= self._break_rhythm()
        if self._tuplets:
            scale *= self._count_tuplets()
        if not self._measure and not self._bars_back:
            self._open_measure()
        onset, before = exact(self._now), self._written
        if self.settings.clef != self._clef:
            self._change_clef(onset)
        self.last, self._written = [], {}
        for pitch, length in notes:
            if (duration := exact(length * scale)) < _SHORTEST:
                raise InputError(f"a note in bar {len(self.part.measures) + 1} is too short to have a length")
            self.last.append(event := Event(onset, duration, None, None, None, fermata))
            if pitch not in "xz":
                self._sound(event, pitch, before)
        self.part.voices[self._layer] += self.last
        if self._written:
            self.lyrics.add_note(self.last[0])
        self._step = notes[0][1] * scale
        self._now += self._step

    def add_grace_notes(self, pitches: list[str]) -> None:
        """Their accidentals hold like any others."""
        for written in pitches:
            self._alter(*written_pitch(written))
            self._remarks[GRACE_NOTES] += 1

    def add_bar_rests(self, count: int, fermata: bool) -> None:
        length = meter_of(self.settings.meter or "4/4").length
        self._tuplets = []
        for index in range(count):
            if index:
                self.end_bar()
            self.bar_rests[len(self.part.measures)] = exact(length)
            self.add([("z", length / self.settings.unit)], fermata)

    def add_tempo(self, field: str) -> None:
        self.part.tempos.append(tempo_in(field, self._now, self.settings.unit))

    def start_tuplet(self, notes: int, time: int = 0, count: int = 0) -> None:
        """`notes` in the time of `time`, for the next `count`. Only one that gives its count can hold another."""
        beats = int(meter_of(self.settings.meter or "4/4").signs[0][0].partition("+")[0])
        usual = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}.get(notes, 3 if beats > 3 and beats % 3 == 0 else 2)
        outer = [tuplet for tuplet in self._tuplets[-3:] if tuplet.may_nest]
        self._tuplets = [*outer, _Tuplet((time or usual) / notes, count or notes, count > 0)]

    def break_rhythm(self, signs: str) -> None:
        """It waits for its second note."""
        if self._broken or not self.last or not (self._measure or self._bars_back):
            self._remarks[STRAY_SYMBOLS] += 1
        else:
            self._broken = signs

    def end_bar(self, ends_section: bool = False) -> None:
        measures = self.part.measures
        self._end_passage()
        if self._measure or self._bars_back:
            self.lyrics.bar += 1
        if self._bars_back:
            self._bars_back -= 1
            self._now = measures[-self._bars_back].onset if self._bars_back else self._bar_start
            if not self._bars_back and not self._measure:
                self._layer = 0
            return
        if self._measure:
            self._now = self._bar_start = self._bar_end = exact(max(self._now, self._bar_end))
            self._measure.length = exact(self._now - self._measure.onset)
            measures.append(self._measure)
            check_bar_count(len(measures))
        self._measure, self._layer = None, 0
        if ends_section and measures:
            measures[-1].ends_section = True

    def end_line(self) -> None:
        """The Essen collection, among others, leaves out the barline at the end of a line."""
        measure = self._measure
        if not measure or not measure.meter or self._layer or self._broken:
            return
        if self._now - measure.onset > meter_of(measure.meter).length - EPSILON:
            accidentals = self._accidentals
            self.end_bar()
            if self.settings.is_essen:  # Its conversion lets them hold until a barline that is written.
                self._accidentals = accidentals

    def overlay(self, signs: str) -> None:
        """Each & goes back one barline, or else to the `(&` whose `&)` is yet to come."""
        measures = self.part.measures
        here = len(measures) - self._bars_back
        if signs == "(&":
            self._anchor = here, self._now
            return
        self._end_passage()
        if not self._bars_back:
            self._bar_end = max(self._bar_end, self._now)
        self._written, self.last = {}, []
        if signs == "&)":
            self._now, self._layer, self._bars_back, self._anchor = self._bar_end, 0, 0, None
            return
        bar = max(0, here - len(signs) + bool(self._measure or self._bars_back))
        start = measures[bar].onset if bar < len(measures) else self._bar_start
        bar, self._now = self._anchor or (bar, start)
        self._layers[bar] += 1
        self._layer, self._bars_back = self._layers[bar], len(measures) - bar

    def finish(self) -> None:
        self.overlay("&)")
        self.end_bar()

    def _end_passage(self) -> None:
        """At a barline or an overlay sign."""
        if self._broken:
            self._remarks[STRAY_SYMBOLS] += 1
        self._accidentals, self._broken = {}, ""
        bars, back = self.part.measures, self._bars_back
        if back and self._now > bars[-back].onset + bars[-back].length + EPSILON:
            raise InputError(
                f"an overlay (&) goes back to bar {len(bars) - back + 1}, and is too long for it"
            )

    def _change_clef(self, onset: float) -> None:
        self._clef, clefs = self.settings.clef, self.part.clefs
        if self._clef:
            if onset and not clefs:  # ABC's default has held until here.
                clefs.append(Clef(1, 0.0, TREBLE))
            clefs.append(Clef(1, onset, self._clef))

    def _open_measure(self) -> None:
        settings = self.settings
        self._measure = Measure(
            self._bar_start, 0, None, settings.meter, settings.sounding_sharps, settings.mode
        )

    def _break_rhythm(self) -> float:
        """Change the last note's length, and return the scale of the next one's."""
        short = 0.5 ** len(self._broken)
        scale, self._broken = 2 - short if self._broken[0] == ">" else short, ""
        for event in self.last:
            event.duration = exact(event.duration * scale)
        self._now += self._step * (scale - 1)
        return 2 - scale

    def _count_tuplets(self) -> float:
        scale = prod(tuplet.scale for tuplet in self._tuplets)
        self._tuplets = [each._replace(left=each.left - 1) for each in self._tuplets if each.left > 1]
        return scale

    def _sound(self, event: Event, pitch: str, before: dict[tuple[str, int], tuple[Event, float]]) -> None:
        settings = self.settings
        step, accidental, octave = written_pitch(pitch)
        alter = self._alter(step, accidental, octave)
        held = before.get((step, octave))
        # EsAC can only tie a note to itself, so an accidental after a tie is a slip of the conversion.
        if held and held[0].tie and (accidental is None or settings.is_essen):
            alter = held[1]
        self._written[step, octave] = event, alter
        if settings.is_drum_clef or settings.is_drum_channel or settings.is_cue:
            self._remarks[CUE_NOTES if settings.is_cue else PERCUSSION] += 1
        else:
            heard = octave + (settings.clef_octaves if settings.octaves is None else settings.octaves)
            event.pitch, event.spelling = sounding(step, alter, heard, settings.semitones)
            self.key = self.key or settings.sounding_key
            if alter % 1:
                self._remarks[MICROTONES] += 1

    def _alter(self, step: str, accidental: float | None, octave: int) -> float:
        reach = step if self.settings.propagation == "pitch" else (step, octave)
        if accidental is None:
            return self._accidentals.get(reach, self.settings.alters[step])
        if self.settings.propagation != "not":
            self._accidentals[reach] = accidental
        return accidental
