"""The values that a note's elements hold."""

from functools import lru_cache
from xml.etree.ElementTree import Element

from patstore.errors import InputError
from patstore.ingest.score.parts import Event, dotted
from patstore.music.pitch import STEPS, Pitch

_TYPES = "maxima long breve whole half quarter eighth 16th 32nd 64th 128th 256th 512th 1024th"
LENGTHS = {name: 32 / 2**index for index, name in enumerate(_TYPES.split())}
_TIES = {(True, False): "start", (True, True): "continue", (False, True): "stop"}


def number(text: str | None, name: str, lowest: float, highest: float) -> float:
    try:
        if lowest <= (value := float(text or "")) <= highest:
            return value
    except ValueError:
        pass
    shown = (text or "").strip()[:20]
    raise InputError(f"<{name}> holds {shown!r}, not a number from {lowest:g} to {highest:g}")


@lru_cache(maxsize=1024)
def written_pitch(step: str, alter: str | None, octave: str | None) -> tuple[int, str, bool]:
    """The MIDI pitch, its name, and whether a microtone was rounded."""
    if (step := step.strip().upper()) not in list(STEPS):
        raise InputError(f"<step> holds {step[:20]!r}, not a letter from A to G")
    semitones = number(alter, "alter", -12, 12) if alter and alter.strip() else 0
    pitch = Pitch(step, round(semitones), int(number(octave, "octave", -1, 10)))
    return pitch.midi, pitch.name, pitch.alter != semitones


@lru_cache(maxsize=128)
def staff_number(text: str) -> int:
    return int(number(text, "staff", 0, 99)) or 1


def drawn_length(note: Element) -> float | None:
    """In quarter notes, by the note's shape, dots and tuplet."""
    if (length := LENGTHS.get(note.findtext("type", "").strip())) is None:
        return None
    length = dotted(length, len(note.findall("dot")))
    if (tuplet := note.find("time-modification")) is None:
        return length
    normal, actual = (tuplet.findtext(name, "").strip()[:9] for name in ("normal-notes", "actual-notes"))
    is_ratio = normal.isdecimal() and actual.isdecimal() and 0 < int(normal) * int(actual) < 10**6
    return length * int(normal) / int(actual) if is_ratio else None


def tie_of(note: Element) -> str | None:
    """<tie> is the sound and <tied> the drawing. Files give either, or both."""
    drawn = [tied for notations in note.findall("notations") for tied in notations.findall("tied")]
    kinds = {each.get("type", "start") for each in note.findall("tie") or drawn}
    rings = any(tied.get("type") == "let-ring" for tied in drawn)
    goes_on = "continue" in kinds
    return _TIES.get((goes_on or ("start" in kinds and not rings), goes_on or "stop" in kinds))


def set_lyric(event: Event, lyric: Element) -> None:
    texts = [(text.text or "").strip() for text in lyric.findall("text")]
    if len(texts) == 1:
        event.set_syllable(texts[0], lyric.findtext("syllabic", "").strip())
    elif texts:  # Syllables that are sung to one note.
        joins = iter([elision.text or " " for elision in lyric.findall("elision")])
        event.set_syllable(texts[0] + "".join(next(joins, " ") + text for text in texts[1:]), None)
