"""The tempo that a <direction> or <sound> states, and the clefs in <attributes>."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from patstore.ingest.formats.musicxml.durations import Clock
from patstore.ingest.formats.musicxml.values import LENGTHS, staff_number
from patstore.ingest.score.markings import clef_name, is_playable, metronome_speed, number_or_none
from patstore.ingest.score.parts import dotted
from patstore.music.notes import Clef, Tempo
from patstore.music.tempo import begins_with_tempo_word

_TEMPO_TAGS = frozenset(("sound", "metronome", "words"))
_OCTAVES = {str(octaves): octaves for octaves in range(-3, 4)}


def tempo_in(element: Element, clock: Clock) -> Tempo | None:
    """Timed from the start of its measure."""
    if _TEMPO_TAGS.isdisjoint([each.tag for each in element.iter()]):  # Most are dynamics and hairpins.
        return None
    speeds = [number_or_none(sound.get("tempo")) for sound in element.iter("sound")]
    speeds += map(_metronome_speed, element.iter("metronome"))
    speed = next(filter(is_playable, speeds), None)
    words = " ".join([each.text or "" for each in element.iter("words")])
    if words and not speed and not begins_with_tempo_word(words):
        return None
    return Tempo(clock.after(_offset(element)), speed, words) if speed or words else None


def clefs_in(attributes: Element, onset: float) -> Iterator[Clef]:
    for clef in attributes.findall("clef"):
        octaves = _OCTAVES.get(clef.findtext("clef-octave-change", "").strip().lstrip("+"), 0)
        name = clef_name(clef.findtext("sign"), clef.findtext("line"), octaves)
        if name and clef.get("additional") != "yes":
            yield Clef(staff_number(clef.get("number") or "1"), onset, name)


def _metronome_speed(metronome: Element) -> float | None:
    """None for an equation of two note values, which has no <per-minute>."""
    beat = sum(
        dotted(LENGTHS.get(unit.findtext("beat-unit", "").strip(), 0), len(unit.findall("beat-unit-dot")))
        for unit in (metronome, *metronome.findall("beat-unit-tied"))
    )
    return metronome_speed(metronome.findtext("per-minute"), beat)


def _offset(element: Element) -> float:
    """In divisions. A direction's own offset only moves its print, unless it says otherwise."""
    path = "offset" if element.tag == "sound" else "sound/offset"
    return number_or_none(element.findtext(path) or element.findtext("offset[@sound='yes']")) or 0.0
