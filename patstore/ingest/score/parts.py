"""What a parser saw: parts, each with its measures and the events of its voices. Times are quarter notes."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from operator import attrgetter

from patstore.music.notes import Clef, Tempo
from patstore.music.pitch import Pitch

_TICKS = 2**10 * 3**3 * 5**2 * 7 * 11 * 13  # In a quarter note: a multiple of every likely tuplet.

CHORDS = "chords reduced to their top note"
CUE_NOTES = "cue notes dropped"
GRACE_NOTES = "grace notes dropped"
MICROTONES = "microtones rounded to a semitone"
PERCUSSION = "percussion notes dropped"
VOICES = "further voices of a part stored as songs of their own"


@dataclass(slots=True)
class Event:
    """A written note, or a rest if it has no pitch. The notes of a chord share an onset."""

    onset: float
    duration: float
    pitch: int | None
    spelling: str | None = None
    tie: str | None = None  # As in MusicXML: "start", "continue" or "stop".
    fermata: bool = False
    lyric: str | None = None
    staff: int = 1  # Of its part, from the top.
    ends_phrase: bool = False  # By a phrase mark. A fermata ends one too.
    played: tuple[float, float] | None = None  # Its own onset and duration, if it was fitted to a line.

    def copy(self) -> "Event":
        return Event(*_FIELDS(self))

    def spell(self, step: str, alter: float, octave: int, remarks: Counter[str]) -> None:
        pitch = Pitch(step, round(alter), octave)
        if pitch.alter != alter:
            remarks[MICROTONES] += 1
        self.pitch, self.spelling = pitch.midi, pitch.name

    def set_syllable(self, text: str | None, syllabic: str | None) -> None:
        """With hyphens on the sides where its word goes on, as kern writes it."""
        before, after = syllabic in ("middle", "end"), syllabic in ("begin", "middle")
        self.lyric = "-" * before + text + "-" * after if text else None


_FIELDS = attrgetter(*(each.name for each in fields(Event)))


@dataclass(slots=True)
class Measure:
    onset: float
    length: float
    number: int | None = None
    meter: str | None = None
    key_sharps: int | None = None
    mode: str | None = None
    ends_section: bool = False  # It closes with a repeat sign or a double barline.
    bar_rest: float = 0.0  # The stated length of a voice that only rests, if `length` leaves that out.
    is_implicit: bool = False  # The file says that it is a pickup, or part of a split bar.


@dataclass
class Part:
    """An instrument, singer or track: its measures in order, and the events of each of its voices."""

    name: str | None = None
    measures: list[Measure] = field(default_factory=list)
    voices: dict[Hashable, list[Event]] = field(default_factory=lambda: defaultdict(list))
    staves: int = 1
    scraps: set[Hashable] = field(default_factory=set)  # Voices that are too fleeting to be melodies.
    shares_staff: bool = False  # It is written on the last staff of the part before it.
    tempos: list[Tempo] = field(default_factory=list)  # As stated, so they may repeat or be absurd.
    clefs: list[Clef] = field(default_factory=list)  # Their staves count within the part.


def dotted(length: float, dots: float) -> float:
    return length * (2 - 0.5**dots)


def exact(time: float) -> float:
    """A sum of lengths without its rounding error, so that three triplet eighths make exactly 1."""
    return round(time * _TICKS) / _TICKS
