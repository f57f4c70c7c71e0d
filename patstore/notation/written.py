"""Music as it is written down: what MEI, for the pages, and MusicXML, for export, both spell out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from patstore.music.notes import EPSILON, Clef, Note, Song
from patstore.music.pitch import Pitch, guess_key, key_alter, key_of, pitch_of
from patstore.notation.clefs import choose_clefs
from patstore.notation.rhythm import Event, Sign, signs_of
from patstore.notation.timing import QUARTER, Measure, Span, measures_of, note_spans

Layer = list[Sign]  # One line of a staff, which fills its bar.


class Signature(NamedTuple):
    clef: str
    sharps: int
    meter: str | None


@dataclass(frozen=True)
class WrittenBar:
    """One staff's part of a measure."""

    measure: Measure
    signature: Signature
    layers: list[Layer]  # The first has its stems up, and the second down.

    @property
    def signs(self) -> list[Sign]:
        """In order of time."""
        if len(self.layers) == 1:
            return self.layers[0]
        return sorted((sign for layer in self.layers for sign in layer), key=attrgetter("start"))

    @property
    def is_silent(self) -> bool:
        """Whether it is a full bar's rest, which one sign shows in any meter."""
        measure = self.measure
        is_full = (measure.beats[0], measure.beats[-1]) == (measure.start, measure.end)
        return bool(self.signature.meter) and is_full and all(sign.note is None for sign in self.signs)


class Staff(NamedTuple):
    part: int
    name: str | None  # Its instrument's.
    bars: list[WrittenBar]


@dataclass
class Score:
    """A note is known by its place in `notes`."""

    notes: Sequence[Note]
    has_rhythm: bool
    guesses: list[str]  # What the file didn't give.
    chords: Mapping[int, Sequence[int]] = field(
        default_factory=dict
    )  # By their top notes, from the top down.
    staves: list[Staff] = field(default_factory=list)
    accidentals: dict[int, int] = field(default_factory=dict)  # Those that are printed, in semitones.

    def __post_init__(self) -> None:
        self.pitches: list[Pitch] = [pitch_of(note.note_name, note.pitch) for note in self.notes]

    @property
    def bars(self) -> list[WrittenBar]:
        """Those of the top staff, which for a melody is the only one."""
        return self.staves[0].bars

    def heads(self, sign: Sign) -> Sequence[int]:
        return () if sign.note is None else self.chords.get(sign.note) or (sign.note,)

    def lyric(self, sign: Sign, note: int) -> tuple[str, bool, bool] | None:
        """A head's syllable, and whether its word began earlier and goes on."""
        text = None if sign.tied_back else self.notes[note].lyric
        if not text or not (bare := xml_text(text).strip("-_ ")):
            return None
        return bare, text.startswith("-"), text.endswith("-")

    def has_fermata(self, sign: Sign, note: int) -> bool:
        return self.notes[note].fermata and not sign.tied_on

    def add_staff(
        self,
        measures: Sequence[Measure],
        layers: Sequence[list[Layer]],
        keys: Sequence[int],
        stated: Sequence[Clef] = (),
        part: int = 1,
        name: str | None = None,
    ) -> None:
        """From each measure's layers and key signature. It chooses the clefs and the accidentals."""
        pitches = [
            [self.pitches[note] for layer in own for sign in layer for note in self.heads(sign)]
            for own in layers
        ]
        clefs = choose_clefs(pitches, list(_clefs_in_force(measures, stated)) if stated else ())
        bars = [
            WrittenBar(measure, Signature(clef, sharps, measure.bar.meter), own)
            for measure, clef, sharps, own in zip(measures, clefs, keys, layers, strict=True)
        ]
        self.staves.append(Staff(part, name, bars))
        self._print_accidentals(bars)

    def _print_accidentals(self, bars: Sequence[WrittenBar]) -> None:
        """An accidental holds to the end of its measure. Where no barline shows that, it is cancelled."""
        cautionary: dict[tuple[str, int], int] = {}
        for bar in bars:
            holding: dict[tuple[str, int], int] = {}
            for sign in bar.signs:
                for note in self.heads(sign):
                    step, alter, octave = self.pitches[note]
                    line = (step, octave)
                    expected = holding.get(line, key_alter(step, bar.signature.sharps))
                    if sign.tied_back:
                        if alter != expected:
                            cautionary[line] = alter
                    elif cautionary.pop(line, alter) != alter or alter != expected:
                        self.accidentals[note] = holding[line] = alter
            cautionary = {} if bar.measure.has_barline else holding


def write_down(song: Song, clefs: Sequence[Clef] = ()) -> Score:
    """A melody, on one staff."""
    spans, is_rounded = note_spans(song.notes)
    measures = measures_of(song, spans)
    guessed_key = guess_key(song.notes, song.bars) if song.has_rhythm else None  # Chant has no signature.
    score = Score(song.notes, song.has_rhythm, guesses_of(song.notes, guessed_key, is_rounded))
    layers = [[layer] for layer in layers_of(measures, spans, range(len(spans)))]
    score.add_staff(measures, layers, [key_of(measure.bar, guessed_key) for measure in measures], clefs)
    return score


def guesses_of(notes: Sequence[Note], guessed_key: int | None, is_rounded: bool) -> list[str]:
    guessed = {
        "spelling": notes[0].spelling is None,
        "key": guessed_key is not None,
        "note values": is_rounded,
    }
    return [name for name, is_guessed in guessed.items() if is_guessed]


def layers_of(measures: Sequence[Measure], spans: Sequence[Span], notes: Sequence[int]) -> Iterator[Layer]:
    """Each measure's share of `notes`, whose `spans` don't overlap, with rests between them."""
    index = 0
    for measure in measures:
        events: list[Event] = []
        time = measure.start
        while time < measure.end:
            start, end = spans[index] if index < len(spans) else (measure.end, measure.end)
            stop = min(start if start > time else end, measure.end)
            events.append((time, stop, None if start > time else index))
            index += start <= time and stop == end
            time = stop
        signs = signs_of(events, measure)
        for sign in signs:
            if sign.note is not None:
                start, end = spans[sign.note]
                sign.tied_back, sign.tied_on = sign.start > start, sign.start + sign.ticks < end
                sign.note = notes[sign.note]
        yield signs


def _clefs_in_force(measures: Sequence[Measure], stated: Sequence[Clef]) -> Iterator[set[str]]:
    place = 0
    for measure in measures:
        start, end = measure.start / QUARTER + EPSILON, measure.end / QUARTER - EPSILON
        while place + 1 < len(stated) and stated[place + 1].onset < start:
            place += 1
        clefs = {stated[place].clef}
        while place + 1 < len(stated) and stated[place + 1].onset < end:
            place += 1
            clefs.add(stated[place].clef)
        yield clefs


def xml_text(text: str) -> str:
    """Without the control characters that XML can't hold."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)
