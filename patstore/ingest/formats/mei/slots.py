"""The notes, chords, rests and signs of a layer, with their written lengths."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import prod
from xml.etree.ElementTree import Element

from patstore.errors import InputError
from patstore.ingest.formats.mei.settings import SIGNS
from patstore.ingest.formats.mei.staves import Staff
from patstore.ingest.formats.mei.tree import number_in
from patstore.ingest.score.parts import dotted
from patstore.text import plain

BAR_RESTS = ("mRest", "mSpace", "multiRest")
BAR_REPEATS = ("mRpt", "mRpt2", "multiRpt")
REPEATS = (*BAR_REPEATS, "beatRpt", "halfmRpt")
_TIMED = ("note", "chord", "rest", "space")
_UNTIMED = {*SIGNS, *BAR_RESTS, *REPEATS, "staffDef", "barLine"}
_UNREAD = {"ligature": "mensural notation", "tabGrp": "tablature"}
_UNREAD |= dict.fromkeys(("neume", "nc", "syllable", "uneume"), "neume notation")
LENGTHS = {"maxima": 32.0, "long": 16.0, "breve": 8.0} | {str(2**power): 4 / 2**power for power in range(12)}


@dataclass(slots=True, eq=False)
class Slot:
    element: Element
    staff: Staff
    defaults: Mapping[str, str]
    length: float | None = 0.0  # None where it depends on the bar.
    notes: list[Element] = field(default_factory=list)
    ratios: tuple[float, ...] = ()  # Of the tuplets that it is in.
    is_grace: bool = False
    is_cue: bool = False
    is_played: bool = False  # Its length is the played one, which no tuplet changes.
    onset: float = 0.0

    def scale(self, ratio: float) -> None:
        self.ratios += (ratio,)
        if len(self.ratios) > 8 or not 1 / 256 <= prod(self.ratios) <= 256:
            raise InputError("a tuplet has impossible numbers, or lies within too many others")
        if self.length and not self.is_played:
            self.length *= ratio


def slots_in(parent: Element, staff: Staff, defaults: Mapping[str, str]) -> list[Slot]:
    slots = [slot for child in parent for slot in _slots_of(child, staff, defaults)]
    if parent.tag == "graceGrp":
        for slot in slots:
            slot.is_grace, slot.length = True, 0.0
    elif parent.tag in ("tuplet", "fTrem"):  # Both notes of a tremolo are written at its whole length.
        ratio = 0.5 if parent.tag == "fTrem" else ratio_of(parent, slots)
        for slot in slots:
            slot.scale(ratio)
    if is_cue(parent):
        for slot in slots:
            slot.is_cue = True
    return slots


def is_cue(element: Element) -> bool:
    return element.get("cue") == "true" or element.get("size") == "cue"


def ratio_of(tuplet: Element, slots: list[Slot]) -> float:
    """What a tuplet multiplies lengths by. Numbers that it leaves out are the customary ones."""
    count, base = number_in(tuplet, "num", 1), number_in(tuplet, "numbase", 1)
    if count is None:
        count = round(sum(slot.length or 0 for slot in slots) * 4096) or 1
        count //= count & -count
    elif base is None and count in (2, 4, 8):
        base = 3 * max(1, count // 4)
    return (base or 2 ** (int(count).bit_length() - 1)) / count


def written_length(element: Element, value: str | None = None) -> float | None:
    if (value := element.get("dur", value)) is None:
        return None
    dots = len(element.findall("dot")) if element.get("dots") is None else number_in(element, "dots", 0, 8)
    if value not in LENGTHS:
        raise InputError(
            f'a <{element.tag}> has dur="{plain(value[:20])}", which is no length in common notation'
        )
    return dotted(LENGTHS[value], dots or 0)


def played_length(element: Element, defaults: Mapping[str, str]) -> float | None:
    """From a count of pulses, which already allows for tuplets."""
    gestural = element.get("dur.ges", "")
    pulses = element.get("dur.ppq") or (gestural.endswith("p") and gestural[:-1]) or ""
    per_quarter = defaults.get("ppq", "")
    is_usable = all(each.isdecimal() and len(each) < 8 and int(each) for each in (pulses, per_quarter))
    return int(pulses) / int(per_quarter) if is_usable else None


def _slots_of(element: Element, staff: Staff, defaults: Mapping[str, str]) -> Iterator[Slot]:
    if element.tag in _TIMED:
        yield _timed(element, staff, defaults)
    elif element.tag in _UNTIMED:
        yield Slot(element, staff, defaults, None if element.tag in (*BAR_RESTS, *REPEATS) else 0.0)
    elif element.tag in _UNREAD:
        raise InputError(f"{_UNREAD[element.tag]} can't be read")
    elif len(element):
        yield from slots_in(element, staff, defaults)


def _timed(element: Element, staff: Staff, defaults: Mapping[str, str]) -> Slot:
    notes = list(element.iter("note"))
    slot = Slot(element, staff, defaults, notes=notes, is_cue=is_cue(element))
    if element.get("grace") or (notes and all(note.get("grace") for note in notes)):
        slot.is_grace = True
        return slot
    timed = element if "dur" in element.attrib else next((n for n in notes if "dur" in n.attrib), element)
    if "dur" not in timed.attrib and (played := played_length(element, defaults)):
        slot.length, slot.is_played = played, True
        return slot
    gestural = timed.get("dur.ges")
    if "dur" not in timed.attrib and gestural in LENGTHS:
        timed = Element(timed.tag, dur=gestural, dots=timed.get("dots.ges") or timed.get("dots", "0"))
    elif timed is not element and "dots" in element.attrib:
        timed = Element(timed.tag, dur=timed.attrib["dur"], dots=element.attrib["dots"])
    slot.length = written_length(timed, defaults.get("dur.default"))
    if slot.length is None and slot.notes:
        raise InputError(f"a <{element.tag}> has no dur")
    return slot
