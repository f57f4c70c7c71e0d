"""A score's tempos and clefs, once its bars are placed in time."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from patstore.ingest.formats.mei.layers import Score, WrittenBar
from patstore.ingest.formats.mei.places import by_id
from patstore.ingest.formats.mei.settings import Setting
from patstore.ingest.formats.mei.slots import LENGTHS
from patstore.ingest.formats.mei.staves import Staff
from patstore.ingest.formats.mei.tree import id_in, text_of
from patstore.ingest.score.markings import is_playable, metronome_speed, number_or_none
from patstore.ingest.score.parts import dotted
from patstore.music.notes import Tempo

_DOTS = {str(count): count for count in range(5)}


def tempos_of(score: Score) -> list[Tempo]:
    stated = [(bar, element) for bar in score.bars for element in bar.tempos]
    ids = by_id(score) if any(element.get("startid") for _, element in stated) else {}
    tempos = []
    for bar, element in stated:
        unit = next(iter(bar.settings.values()), Setting()).unit
        target = ids.get(id_in(element.get("startid")))
        onset = target[0].onset if target else _stamped_onset(element, bar, unit)
        words = text_of(element) if element.tag == "tempo" else None
        tempos.append(Tempo(onset, _speed(element, unit), words))
    return tempos


def clefs_of(score: Score) -> dict[Staff, list[tuple[float, str]]]:
    """Each staff's clefs with their onsets: those that a bar opens with, and those inside its layers."""
    clefs: dict[Staff, list[tuple[float, str]]] = defaultdict(list)
    opening: dict[Staff, str | None] = {}
    for bar in score.bars:
        for staff, setting in bar.settings.items():
            if setting.clef and setting.clef != opening.get(staff):
                clefs[staff].append((bar.onset, setting.clef))
            opening[staff] = setting.clef
        for slot in bar.slots():
            if slot.element.tag in ("clef", "staffDef") and (name := Setting().after(slot.element).clef):
                clefs[slot.staff].append((slot.onset, name))
                opening[slot.staff] = name
    return clefs


def _stamped_onset(element: Element, bar: WrittenBar, unit: float) -> float:
    beat = number_or_none(element.get("tstamp")) or 1.0
    return bar.onset + min(bar.length, max(0.0, (beat - 1) * unit))


def _speed(element: Element, unit: float) -> float | None:
    """MIDI's beat is always a quarter note. That of `mm` is the meter's unless it is stated."""
    microseconds = number_or_none(element.get("midi.mspb"))
    beat = dotted(LENGTHS.get(element.get("mm.unit", ""), unit), _DOTS.get(element.get("mm.dots", ""), 0))
    speeds = (
        number_or_none(element.get("midi.bpm")),
        microseconds and 60e6 / microseconds,
        metronome_speed(element.get("mm"), beat),
    )
    return next(filter(is_playable, speeds), None)
