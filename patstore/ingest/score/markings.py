"""A piece's tempos and clefs, from what its parts state. A faulty one is ignored, and never fails a file."""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter

from patstore.ingest.pieces import Melody
from patstore.ingest.score.parts import Part, exact
from patstore.music.notes import EPSILON, Clef, Markings, Tempo
from patstore.text import plain

TREBLE = "G2"

_SLOWEST, _FASTEST = 5, 1000  # Quarter notes a minute.
_LONGEST_WORDS = 200
_USUAL_LINES = {"G": "2", "F": "4", "C": "3"}
# Music fonts draw a note for a letter, so a typed metronome mark looks like "q = 120".
_TYPED_METRONOME = re.compile(
    r"(?:M\. ?M\. ?)?(?:\[[a-z-]+\]|\b[a-zA-Z]\b|[^\w\s(]+)?[ .]*= ?(?:ca?\.? ?)?\d[\d.–-]*|\bM\. ?M\."
)
_FONT_SYMBOLS = re.compile("[\ue000-\uf8ff\u2669-\u266c\U0001d100-\U0001d1ff]")


def number_or_none(text: str | None) -> float | None:
    try:
        return float(text or "")
    except ValueError:
        return None


def is_playable(speed: float | None) -> bool:
    return speed is not None and _SLOWEST <= speed <= _FASTEST


def metronome_speed(count: str | None, beat_length: float | None) -> float | None:
    """Quarter notes a minute. Of a count such as "c. 108-112", the first number holds."""
    number = re.fullmatch(r"[^\d-]*(\d+(?:\.\d+)?)(?:\D.*)?", (count or "").strip()[:40])
    return float(number[1]) * beat_length if number and beat_length else None


def clef_name(shape: str | None, line: str | None, octaves: int = 0) -> str | None:
    """Such as "G2-1". None for a clef that gives no pitch, or that can't be."""
    shape = (shape or "").strip().upper()
    line = (line or "").strip() or _USUAL_LINES.get(shape)
    if shape not in _USUAL_LINES or line not in ("1", "2", "3", "4", "5") or abs(octaves) > 3:
        return None
    return f"{shape}{line}{octaves:+}" if octaves else f"{shape}{line}"


def markings_of(parts: Sequence[Part], staves_above: Sequence[int], melodies: Sequence[Melody]) -> Markings:
    """Those that bear on some note. `staves_above` has, for each part, how many staves lie above it."""
    if not any(part.tempos or part.clefs for part in parts):
        return Markings()
    sounding = [note for melody in melodies for one in (melody, *melody.scraps) for note in one.sounding]
    end = max(note[0] + note[1] for note in sounding or melodies[0].notes) - EPSILON
    staves = {note.staff for note in sounding} or {1}
    stated = (
        Clef(above + staff, exact(onset), name)
        for part, above in zip(parts, staves_above, strict=True)
        for staff, onset, name in part.clefs
    )
    clefs = _clef_changes(clef for clef in stated if clef.staff in staves and clef.onset < end)
    is_treble_tune = not sounding and all(clef.clef == TREBLE for clef in clefs)
    tempos = _tempo_changes(tempo for tempo in _merged_tempos(parts) if tempo.onset < end)
    return Markings(tempos, () if is_treble_tune else clefs)


def _clef_changes(stated: Iterable[Clef]) -> tuple[Clef, ...]:
    """Of several at one place, the last holds."""
    changes: list[Clef] = []
    for clef in sorted({(clef.staff, clef.onset): clef for clef in stated}.values()):
        if not changes or (changes[-1].staff, changes[-1].clef) != (clef.staff, clef.clef):
            changes.append(clef)
    return tuple(changes)


def _merged_tempos(parts: Sequence[Part]) -> list[Tempo]:
    """One for each onset. Speed and words each come from the top part that has them, and there from the last."""
    merged: dict[float, Tempo] = {}
    for part in reversed(parts):
        for onset, speed, text in part.tempos:
            onset, words = exact(onset), _words_in(text)
            speed = round(float(speed), 2) if speed and is_playable(speed) else None
            if speed or words:
                other = merged.get(onset) or Tempo(onset)
                merged[onset] = Tempo(onset, speed or other.quarters_per_minute, words or other.words)
    return sorted(merged.values(), key=attrgetter("onset"))


def _words_in(text: str | None) -> str | None:
    """Without a metronome mark, or the brackets that stood round one."""
    if not text:
        return None
    words = _TYPED_METRONOME.sub("", " ".join(_FONT_SYMBOLS.sub(" ", plain(text)).split())[:_LONGEST_WORDS])
    words = " ".join(re.sub(r"[(\[]\W*(?:[)\]]|$)", "", words).split()).strip(" ,;:=")
    return words if any(map(str.isalpha, words)) else None


def _tempo_changes(tempos: Iterable[Tempo]) -> tuple[Tempo, ...]:
    changes: list[Tempo] = []
    speed, words = None, None  # In force.
    for tempo in tempos:
        new_words = tempo.words and tempo.words.casefold().rstrip(".")
        if tempo.quarters_per_minute in (None, speed) and new_words in (None, words):
            continue
        changes.append(tempo)
        # New words end the speed in force, and a new speed ends the words unless it is their first.
        speed, words = tempo.quarters_per_minute, new_words or (None if speed else words)
    return tuple(changes)
