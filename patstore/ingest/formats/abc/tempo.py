"""The Q: field."""

import re

from patstore.ingest.formats.abc.text import unescaped
from patstore.ingest.score.markings import metronome_speed
from patstore.music.notes import Tempo

_QUOTED = re.compile(r'"([^"]*)"?')


def tempo_in(field: str, onset: float, unit: float) -> Tempo:
    """From such as `"Allegro" 3/8=80`. `unit` is the length of L:, in quarter notes."""
    words, rest = " ".join(_QUOTED.findall(field)), _QUOTED.sub(" ", field)[:80]
    beat, _, count = rest.rpartition("=")
    if not beat and not re.search(r"\d", count):  # Words without their quotes.
        words = words or count
    speed = metronome_speed(count, _beat_length(beat, unit)) if "/" not in count else None
    return Tempo(onset, speed, unescaped(words))


def _beat_length(beat: str, unit: float) -> float | None:
    """Several lengths add up to one beat. The older `C3` is three of the unit."""
    if not beat.strip():
        return 1.0  # The standard means the unit, but tune books mean a quarter note by a bare number.
    if older := re.fullmatch(r"\s*[CL](\d*)\s*", beat):
        return unit * int(older[1] or 1)
    return sum(4 * int(above) / int(below) for above, below in re.findall(r"(\d+) ?/ ?([1-9]\d*)", beat))
