"""What one token of a **kern spine says."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from patstore.errors import InputError
from patstore.ingest.score.markings import clef_name
from patstore.music.meter import meter_of
from patstore.music.notes import Key
from patstore.music.pitch import FIFTHS, MODES, Pitch

_SHORTEST, _LONGEST = Fraction(1, 4096), 4096  # Quarter notes.
_RECIPROCAL = r"\d+(?:%\d+)?"
_SIGN = rf"(\d+(?:\+\d+)*)/({_RECIPROCAL})(\.*)"
_ORNAMENTS = frozenset("TtMmWwS$O")


class Written(NamedTuple):
    """A note of a chord, or a rest."""

    length: float
    pitch: int | None
    spelling: str | None
    tie: str | None
    is_unpitched: bool


class Sound(NamedTuple):
    """A note, chord or rest. A grace note has no `notes`."""

    notes: tuple[Written, ...]
    length: float  # Its first note's.
    shortest: float
    fermata: bool
    opens_phrase: bool  # Not by `&{`, which overlaps the phrase before it.
    closes_phrase: bool


@lru_cache(maxsize=16384)
def sound_of(token: str) -> Sound:
    marks = (";" in token, "{" in token.replace("&{", ""), "}" in token)
    if "q" in token or "Q" in token:
        return Sound((), 0.0, 0.0, *marks)
    texts = [text for text in token.split() if text != "."]
    lengths = [_stated_length(text) for text in texts]
    if not (first := next(filter(None, lengths), None)):
        raise InputError(f"the note {token[:20]!r} has no duration")
    notes = tuple(_written(text, length or first) for text, length in zip(texts, lengths, strict=True))
    return Sound(notes, notes[0].length, min(note.length for note in notes), *marks)


def meter_in(token: str) -> str | None:
    """The meter's name, if the interpretation states one."""
    if not (match := re.match(rf"\*M{_SIGN}(?:\+{_SIGN})*", re.sub(r"[()]", "", token))):
        return None
    signs = [(count, 4 / _length(unit, len(dots))) for count, unit, dots in re.findall(_SIGN, match[0])]
    return meter_of("+".join(f"{count}/{str(unit).replace('/', '%')}" for count, unit in signs)).name


def clef_in(token: str) -> str | None:
    """Each `v` in such as `*clefGv2` lowers it by an octave, and each `^` raises it."""
    match = re.match(r"\*clef([GFC])([v^]*)(\d*)", token)
    return clef_name(match[1], match[3], match[2].count("^") - match[2].count("v")) if match else None


def key_in(token: str) -> tuple[Key, int] | None:
    """The key of an interpretation such as `*G:`, `*d:` or `*e:dor`, and the sharps that it implies."""
    if not (match := re.fullmatch(r"\*([A-Ga-g])(#{0,2}|-{0,2})n?:([a-z]*)", token)):
        return None
    letter, accidental, short = match.groups()
    plain = "major" if letter.isupper() else "minor"
    mode = next((mode for mode in MODES if mode[:3] == short[:3]), plain)
    above_c = FIFTHS.index(letter.upper()) - 1 + 7 * (accidental.count("#") - accidental.count("-"))
    return Key(letter.upper() + accidental.replace("-", "b"), mode), above_c - MODES[mode]


def _stated_length(text: str) -> float | None:
    reciprocals = re.findall(_RECIPROCAL, text)
    if len(reciprocals) > 1:
        raise InputError(f"the note {text[:20]!r} has two durations")
    return float(_length(reciprocals[0], text.count("."))) if reciprocals else None


@lru_cache(maxsize=256)
def _length(reciprocal: str, dots: int) -> Fraction:
    """4 is a quarter note, 3%2 two thirds of a whole note, 0 a breve and 00 a long."""
    parts, _, wholes = reciprocal.partition("%")
    if len(reciprocal) + dots <= 20:
        plain = Fraction(int(wholes or 1), int(parts)) if int(parts) else 0 if wholes else 2 ** len(parts)
        if _SHORTEST <= (length := 4 * plain * (2 - Fraction(1, 2**dots))) <= _LONGEST:
            return length
    raise InputError(f"{reciprocal[:20]!r} is an impossible duration")


def _written(text: str, length: float) -> Written:
    # Beside an ornament, R is the turn that ends it.
    is_unpitched = "R" in text and "r" not in text and _ORNAMENTS.isdisjoint(text)
    if "r" in text or is_unpitched:  # Letters only place it on the staff.
        return Written(length, None, None, None, is_unpitched)
    letters = "".join(re.findall(r"[a-gA-G]+", text))
    if len(set(letters)) != 1 or letters not in text:
        raise InputError(f"{text[:20]!r} is neither one note nor a rest")
    octave = 3 + len(letters) if letters.islower() else 4 - len(letters)
    pitch = Pitch(letters[0].upper(), text.count("#") or -text.count("-"), octave)
    if not 0 <= pitch.midi <= 127:
        raise InputError(f"the pitch of {text[:20]!r} is outside MIDI's range, 0 to 127")
    tie = "start" if "[" in text else "stop" if "]" in text else "continue" if "_" in text else None
    return Written(length, pitch.midi, pitch.name, tie, False)
