"""Keeping time in a measure. A file counts in divisions of a quarter note, and rounds what they can't hold."""

from fractions import Fraction
from xml.etree.ElementTree import Element

from patstore.errors import InputError
from patstore.ingest.formats.musicxml.values import drawn_length, number
from patstore.ingest.score.parts import exact
from patstore.music.notes import EPSILON

_MOST_ROUNDING = 0.1  # Of a length. Seven notes in the time of eight are an eighth shorter.
_LONGEST = 10**6  # Quarter notes.

_Shape = tuple[str | None, str | None, int, bool]  # Duration, type, dots, and whether in a tuplet.


class Clock:
    """Times and lengths are in quarter notes."""

    def __init__(self) -> None:
        self.now = 0.0
        self._ahead = 0.0  # Of the sum of the stated durations, where those were rounded.
        self._divisions: float | None = None
        self._lengths: dict[_Shape, tuple[float, float]] = {}  # As stated, and in truth.
        self._latest: tuple[_Shape, float] = ((None, None, 0, False), 0.0)

    def start_measure(self) -> None:
        self.now = self._ahead = 0.0

    def set_divisions(self, text: str | None) -> None:
        if text:
            self._divisions, self._lengths = number(text, "divisions", 0.001, 10**12), {}

    def advance(self, note: Element) -> float:
        """Go to the end of a note, and return its length."""
        shape = _shape(note)
        is_tuplet = shape[3]
        if is_tuplet or not (lengths := self._lengths.get(shape)):
            stated = self._stated(note)
            lengths = stated, self._unrounded(note, stated)
            if not is_tuplet:
                self._lengths[shape] = lengths
        stated, length = lengths
        self._latest = shape, length
        self.now += length
        self._ahead += length - stated
        return length

    def length_in_chord(self, note: Element) -> float:
        """A note that is drawn like its chord's first is as long. Some programs leave its dots uncounted."""
        first, length = self._latest
        shape = _shape(note)
        if shape[0] in (None, first[0]) or (shape[1] and shape[1:] == first[1:]):
            return length
        return self._unrounded(note, self._stated(note))

    def move(self, element: Element) -> None:
        """By a <backup> or <forward>, but never to before the measure."""
        length = self._quarters(element.findtext("duration") or "0", -_LONGEST)
        self.now += length if element.tag == "forward" else -length
        # Some programs move by the sum of the rounded durations, and some by the true one.
        stated = self.now - self._ahead
        if abs(self._ahead) > EPSILON and _intricacy(stated) < _intricacy(self.now):
            self.now = stated
        self.now, self._ahead = max(0.0, exact(self.now)), 0.0

    def after(self, divisions: float) -> float:
        """The time that lies so far from now, but never before the measure."""
        return max(0.0, self.now + divisions / (self._divisions or 1))

    def _stated(self, note: Element) -> float:
        text = note.findtext("duration")
        if not (text and text.strip()):
            if (drawn := drawn_length(note)) is None and note.find("rest") is None:
                raise InputError("a <note> has neither a <duration> nor a <type>")
            return drawn or 0.0
        if not self._divisions and note.find("rest") is None and (drawn := drawn_length(note)):
            self.set_divisions(str(number(text, "duration", 0, 10**12) / drawn or 1))
        return self._quarters(text, 0)

    def _quarters(self, text: str, lowest: float) -> float:
        divisions = self._divisions or 1
        length = number(text, "duration", lowest * divisions, _LONGEST * divisions) / divisions
        return length if abs(length) > EPSILON else 0.0

    def _unrounded(self, note: Element, stated: float) -> float:
        """The drawn length, if the divisions can't state it and the stated one is that, rounded."""
        drawn, divisions = drawn_length(note) or stated, self._divisions or 1
        if abs(drawn * divisions - round(drawn * divisions)) < EPSILON:
            return stated
        is_rounded_up = 0 < (stated - drawn) * divisions < 0.5 + EPSILON
        return drawn if is_rounded_up or abs(drawn - stated) <= _MOST_ROUNDING * drawn else stated


def _shape(note: Element) -> _Shape:
    is_tuplet = note.find("time-modification") is not None
    return note.findtext("duration"), note.findtext("type"), len(note.findall("dot")), is_tuplet


def _intricacy(time: float) -> int:
    return Fraction(time).limit_denominator(10**6).denominator
