"""A song as plain values. Times are quarter notes."""

from typing import NamedTuple

DIGITS = 6  # Times that agree to this many decimals are the same time.
EPSILON = 10**-DIGITS


class Note(NamedTuple):
    """A row of the table `notes`, less its keys."""

    onset: float
    duration: float
    pitch: int
    spelling: str | None = None  # "F#4", "Bb3"; None where the file doesn't spell.
    bar: int | None = None  # None where the file has no bars.
    beat: float | None = None  # From 1; None without a meter.
    beat_strength: float = 0.0  # 0 without a meter.
    phrase: int = 0  # From 0; all 0 without phrase marks.
    fermata: bool = False
    lyric: str | None = None
    note_name: str = ""  # Given by `pitch.names_of`, which needs the whole melody.


class SoundingNote(NamedTuple):
    """A row of the table `sounding_notes`, less its song."""

    onset: float
    duration: float
    pitch: int
    spelling: str | None
    bar: int | None
    beat: float | None
    beat_strength: float
    part: int  # This and `staff` count from 1, from the top of the score.
    staff: int
    voice: int  # From 1, in its part.
    note_index: int | None  # In its voice's melody. None for a note under a chord's top.


class Key(NamedTuple):
    tonic: str  # "G", "F#", "Bb".
    mode: str | None  # "major", "minor", "dorian" and so on.


class Bar(NamedTuple):
    """A row of the table `bars`, less its keys."""

    bar: int | None  # The score's own number, which can repeat.
    onset: float
    length: float  # As written, so short for a pickup.
    meter: str | None = None
    key_sharps: int | None = None  # Flats are negative; None where the file states no key.
    mode: str | None = None


class Tempo(NamedTuple):
    """A row of the table `tempos`, less its piece."""

    onset: float
    quarters_per_minute: float | None = None
    words: str | None = None


class Clef(NamedTuple):
    """A row of the table `clefs`, less its piece."""

    staff: int
    onset: float
    clef: str  # "G2", "C3", "G2-1".


class Markings(NamedTuple):
    """What a piece states beside its notes, in order."""

    tempos: tuple[Tempo, ...] = ()
    clefs: tuple[Clef, ...] = ()


class Song(NamedTuple):
    song_id: str
    title: str | None
    voice: str | None
    notes: list[Note]
    bars: list[Bar]
    has_rhythm: bool = True  # If not, its notes' times only count them.


class WholePiece(NamedTuple):
    """A piece with all its voices. A note's place in `sounding`, or else in the one song, is its `note_id`."""

    piece_id: str
    songs: list[Song]
    sounding: list[tuple[int, SoundingNote]]  # Each with its song's place. Empty for one plain melody.
    instruments: dict[int, str | None]  # Of its parts.
    clefs: list[Clef]
    tempos: list[Tempo]
