"""Ties, fermatas, phrase marks and octave lines, moved onto the notes that they point at."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter
from xml.etree.ElementTree import Element

from patstore.ingest.formats.mei.layers import Score, WrittenBar, naming
from patstore.ingest.formats.mei.places import TOLERANCE, by_id, layers_of, stamps_of
from patstore.ingest.formats.mei.settings import OCTAVES
from patstore.ingest.formats.mei.slots import Slot
from patstore.ingest.formats.mei.staves import Staff
from patstore.ingest.formats.mei.tree import Allowance, id_in

_ONSET = attrgetter("onset")

Target = tuple[Slot, list[Element]]


@dataclass
class Marks:
    tied_on: set[Element] = field(default_factory=set)
    tied_back: set[Element] = field(default_factory=set)
    fermatas: set[Slot] = field(default_factory=set)
    phrase_ends: set[Slot] = field(default_factory=set)
    octaves: dict[Element, int] = field(default_factory=dict)


def marks_of(score: Score, allowance: Allowance) -> Marks:
    reader = _Reader(score, allowance)
    for index, bar in enumerate(score.bars):
        with naming(bar):
            for control in bar.controls:
                reader.read(control, index)
    return reader.marks


class _Reader:
    def __init__(self, score: Score, allowance: Allowance) -> None:
        self.marks = Marks()
        self._score, self._allowance, self._ids = score, allowance, by_id(score)
        self._drawn: dict[Staff, list[tuple[float, str, Element]]] = {}

    def read(self, control: Element, index: int) -> None:
        if control.tag == "tupletSpan":
            return
        start, bars_on, end = stamps_of(control)
        starts = self._targets(control, "startid", index, start)
        ends = self._targets(control, "endid", index + bars_on, end)
        if starts and not control.get("staff") and id_in(control.get("endid")) not in self._ids:
            staves = {slot.staff for slot, _ in starts}
            ends = [target for target in ends if target[0].staff in staves]
        if control.tag == "fermata":
            self.marks.fermatas.update(slot for slot, _ in starts)
        elif control.tag == "phrase":
            self.marks.phrase_ends.update(slot for slot, _ in ends)
        elif control.tag == "tie":
            if (
                starts and ends and starts[0][0] in (slot for slot, _ in ends)
            ):  # It hangs, to or from a barline.
                starts, ends = ([], ends) if start is not None and start < 0 else (starts, [])
            self._tie(*([note for _, notes in targets for note in notes] for targets in (starts, ends)))
        elif starts and not control.get("coll"):
            bar = self._score.bars[index]
            first = max(slot.onset for slot, _ in starts)
            last = max((slot.onset for slot, _ in ends), default=bar.onset + bar.length - TOLERANCE)
            self._shift(control, starts[0][0].staff, first, last)

    def _targets(self, control: Element, name: str, index: int, beat: float | None) -> list[Target]:
        """What an id names, or else what each layer has at a beat."""
        if target := self._ids.get(id_in(control.get(name))):
            self._allowance.spend(len(target[1]) // 4)
            return [target]
        if beat is None:
            return []
        bar = self._score.bars[min(index, len(self._score.bars) - 1)]
        self._allowance.spend(sum(map(len, bar.layers.values())) // 4)
        slots = [slot for row in layers_of(control, self._score, bar) if (slot := _at(row, bar, beat))]
        self._allowance.spend(sum(len(slot.notes) for slot in slots) // 4)
        if control.tag == "tie" and slots:  # Not a note of another layer that merely sounds on.
            latest = max(map(_ONSET, slots))
            slots = [slot for slot in slots if slot.onset == latest]
        return [(slot, slot.notes) for slot in slots]

    def _tie(self, starts: list[Element], ends: list[Element]) -> None:
        if len(starts) > 1 or len(ends) > 1:
            common = set.intersection(*({_line(note) for note in notes} for notes in (starts, ends) if notes))
            starts, ends = ([note for note in notes if _line(note) in common] for notes in (starts, ends))
        if not starts or not ends or starts[0].get("pname") == ends[0].get("pname") or len(starts) > 1:
            self.marks.tied_on.update(starts)
            self.marks.tied_back.update(ends)

    def _shift(self, line: Element, home: Staff, first: float, last: float) -> None:
        octaves = OCTAVES.get(line.get("dis", "8"), 0) * (-1 if line.get("dis.place") == "below" else 1)
        layers = set(line.get("layer", "").split())
        for staff in {self._score.staves.get(each, home) for each in line.get("staff", "").split()} or {home}:
            drawn = self._drawn_on(staff)
            inside = slice(bisect_left(drawn, first, key=_first), bisect_right(drawn, last, key=_first))
            self._allowance.spend((inside.stop - inside.start) // 2 if last >= first else 0)
            notes = [note for _, layer, note in drawn[inside] if not layers or layer in layers]
            if not any("oct.ges" in note.attrib for note in notes):  # Those say themselves how they sound.
                self.marks.octaves.update(dict.fromkeys(notes, octaves))

    def _drawn_on(self, staff: Staff) -> list[tuple[float, str, Element]]:
        if not self._drawn:
            self._drawn = defaultdict(list)
            for layers in (layers for bar in self._score.bars for layers in bar.layers.values()):
                for layer, slot in ((layer, slot) for layer, row in layers.items() for slot in row):
                    for note in slot.notes:
                        self._drawn[self._score.staff_of(note, slot)].append((slot.onset, layer, note))
            for notes in self._drawn.values():
                notes.sort(key=_first)
        return self._drawn[staff]


def _at(row: list[Slot], bar: WrittenBar, beat: float) -> Slot | None:
    time = bar.onset + (max(beat, 0) + TOLERANCE) * bar.settings[row[0].staff].unit
    index = bisect_right(row, time, key=_ONSET)
    return next((slot for slot in reversed(row[max(0, index - 8) : index]) if slot.length), None)


def _line(note: Element) -> tuple[str | None, str | None]:
    return note.get("pname"), note.get("oct")


def _first(entry: tuple[float, str, Element]) -> float:
    return entry[0]
