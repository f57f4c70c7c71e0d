"""A score as bars of layers, each a row of the things written in it, not yet placed in time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from xml.etree.ElementTree import Element

from patstore.errors import InputError
from patstore.ingest.formats.mei.settings import SIGNS, Setting
from patstore.ingest.formats.mei.slots import Slot, slots_in
from patstore.ingest.formats.mei.staves import Staff, Staves
from patstore.ingest.formats.mei.tree import Allowance, number_in
from patstore.ingest.limits import check_bar_count

_DEFINITIONS = ("scoreDef", "staffDef", "staffGrp")
_CONTROLS = ("tupletSpan", "tie", "fermata", "phrase", "octave")
_SEVERAL_BARS = ("multiRest", "multiRpt", "mRpt2")
_SECTION_ENDS = ("dbl", "dblheavy", "end", "rptend", "rptboth")


@dataclass(eq=False)
class WrittenBar:
    number: int | None
    label: str  # For messages.
    ends_section: bool
    may_be_short: bool
    controls: list[Element]
    settings: dict[Staff, Setting] = field(default_factory=dict)  # At its start.
    layers: dict[Staff, dict[str, list[Slot]]] = field(default_factory=dict)
    tempos: list[Element] = field(
        default_factory=list
    )  # With the <scoreDef>s before it, which may state one.
    onset: float = 0.0
    length: float = 0.0

    def rows(self) -> Iterator[list[Slot]]:
        return (row for layers in self.layers.values() for row in layers.values() if row)

    def slots(self) -> Iterator[Slot]:
        return (slot for row in self.rows() for slot in row)


@dataclass
class Score:
    """A <score>, or one performer's <part>."""

    staves: dict[str, Staff]
    bars: list[WrittenBar]

    def staff_of(self, note: Element, slot: Slot) -> Staff:
        """The one on which it is drawn, which need not be its layer's."""
        return self.staves.get(note.get("staff") or slot.element.get("staff", ""), slot.staff)


@contextmanager
def naming(bar: WrittenBar) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"measure {bar.label}: {error}") from None


def read_score(score: Element, allowance: Allowance) -> Score:
    staves, bars = Staves(allowance), list[WrittenBar]()
    children = list(_in_measures(score))
    measures = [child for child in children if child.tag == "measure"]
    following = dict(pairwise(measures))
    tempos: list[Element] = []
    for child in children:
        if child.tag in ("scoreDef", "tempo"):
            tempos.append(child)
        if child.tag in _DEFINITIONS:
            staves.define(child)
        elif child.tag == "measure":
            if bars and child.get("left") in _SECTION_ENDS:
                bars[-1].ends_section = True
            count, size = _bars_in(child, following.get(child)), sum(1 for _ in child.iter())
            check_bar_count(len(bars) + count)
            allowance.spend(count * len(staves.by_number) + (count - 1) * (size // 2))
            for index in range(count):
                bars.append(_read_bar(child, staves, len(bars) + 1, index, count))
            bars[-count].tempos, tempos = [*tempos, *child.iter("tempo")], []
    allowance.spend(len(bars) * len(staves.by_number) // 10)
    return Score(staves.by_number, bars)


def _in_measures(score: Element) -> Iterator[Element]:
    """Music without barlines has its staves straight in the section."""
    for is_loose, children in groupby(score, lambda child: child.tag in ("staff", *_CONTROLS)):
        if is_loose:
            measure = Element("measure")
            measure.extend(list(children))
            if measure.find("staff") is not None:
                yield measure
        else:
            yield from children


def _number_of(measure: Element) -> int | None:
    digits = re.search(r"\d{1,12}", measure.get("n", ""))
    return int(digits[0]) if digits else None


def _bars_in(measure: Element, following: Element | None) -> int:
    """A rest or a repeat of several bars stands for them all, unless they are written out beside or after it."""
    signs = [each for name in _SEVERAL_BARS for each in measure.iter(name)]
    if not signs or measure.find(".//note") is not None:
        return 1
    count = round(number_in(signs[0], "num", 1) or (2 if signs[0].tag == "mRpt2" else 1))
    if signs[0].tag != "multiRest" and following is not None:
        is_blank = not any(each.tag in ("note", "rest", "mRest", "multiRest") for each in following.iter())
        if is_blank and (_number_of(following) or 0) - (_number_of(measure) or 0) < count:
            return 1
    return count


def _read_bar(measure: Element, staves: Staves, place: int, index: int, count: int) -> WrittenBar:
    number, is_last = _number_of(measure), index == count - 1
    bar = WrittenBar(
        None if number is None else number + index,
        str(place if number is None else number),
        ends_section=is_last and measure.get("right") in _SECTION_ENDS,
        may_be_short=measure.get("metcon") == "false",
        controls=[each for name in _CONTROLS for each in measure.iter(name)] if is_last else [],
    )
    with naming(bar):
        written = {each: place for place, each in enumerate(measure.findall("staff"), 1)}
        for child in measure:
            if child.tag in _DEFINITIONS:
                staves.define(child)
            elif child.tag == "staff":
                staff = staves.of(child, written[child])
                for definition in child.findall("staffDef"):
                    staves.redefine(staff, definition)
                _read_staff(child, staff, bar)
        bar.settings = {staff: staff.setting for staff in staves.by_number.values()} | bar.settings
    return bar


def _read_staff(element: Element, staff: Staff, bar: WrittenBar) -> None:
    layers = bar.layers.setdefault(staff, {})
    opening = staff.setting
    for place, layer in enumerate(element.findall("layer") or [element], 1):
        number = layer.get("n", str(place))
        defaults = {**staff.setting.defaults, **staff.layer_defaults.get(number, {})}
        slots = layers[number if number not in layers else f"{number}/{len(layers)}"] = []
        is_opening = True
        for slot in slots_in(layer, staff, defaults):
            slots.append(slot)
            if slot.element.tag in (*SIGNS, "staffDef"):
                staff.setting = staff.setting.after(slot.element)
                opening = opening.after(slot.element) if is_opening else opening
            else:
                is_opening = False
    bar.settings.setdefault(staff, opening)
