"""A score's staves as parts, with a voice for each layer, and its repeat signs written out."""

from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from patstore.errors import InputError
from patstore.ingest.formats.mei.controls import marks_of
from patstore.ingest.formats.mei.layers import Score, WrittenBar, naming
from patstore.ingest.formats.mei.markings import clefs_of, tempos_of
from patstore.ingest.formats.mei.notes import NoteReader
from patstore.ingest.formats.mei.settings import Setting
from patstore.ingest.formats.mei.slots import BAR_REPEATS, REPEATS, Slot
from patstore.ingest.formats.mei.tree import Allowance, number_in
from patstore.ingest.score.parts import Event, Measure, Part, exact
from patstore.music.notes import EPSILON, Clef
from patstore.music.pitch import fifths_in

_UNTIED_BACK = {"stop": None, "continue": "start"}
_UNTIED_ON = {"start": None, "continue": "stop"}


def parts_of(score: Score, allowance: Allowance, remarks: Counter[str]) -> list[Part]:
    by_group = groupby(score.staves.values(), lambda staff: staff if staff.group is None else staff.group)
    groups = [list(staves) for _, staves in by_group]
    parts = {staff: staves for staves in groups for staff in staves}
    reader = NoteReader(score, marks_of(score, allowance), parts, remarks)
    voices = {staff: _Voices(score.bars, allowance) for staff in score.staves.values()}
    for index, bar in enumerate(score.bars):
        with naming(bar):
            events = reader.events_of(bar)
            for staff, each in voices.items():
                each.add(bar.layers.get(staff, {}), events, index)
    clefs = clefs_of(score)
    return [
        Part(
            staves[0].name,
            [_measure(bar, bar.settings.get(staves[0], Setting())) for bar in score.bars],
            {(staff, layer): row for staff in staves for layer, row in voices[staff].events.items()},
            len(staves),
            tempos=tempos_of(score) if staves is groups[0] else [],
            clefs=[Clef(number, *clef) for number, staff in enumerate(staves, 1) for clef in clefs[staff]],
        )
        for staves in groups
    ]


def _measure(bar: WrittenBar, setting: Setting) -> Measure:
    sharps = setting.sharps
    if setting.semitones % 12 and sharps is not None:
        sharps += fifths_in(setting.semitones)
    return Measure(bar.onset, bar.length, bar.number, setting.meter, sharps, setting.mode, bar.ends_section)


class _Voices:
    """One staff's events, by layer."""

    def __init__(self, bars: list[WrittenBar], allowance: Allowance) -> None:
        self.events: dict[str, list[Event]] = {}
        self._bars, self._allowance = bars, allowance
        self._repeat_until, self._repeat_bars = (
            0,
            0,
        )  # A repeat of several bars also fills the blank ones after it.

    def add(self, layers: dict[str, list[Slot]], events: dict[Slot, list[Event]], index: int) -> None:
        bar = self._bars[index]
        is_blank = True
        for layer, row in layers.items():
            for slot in row:
                if slot.length:
                    self.events.setdefault(layer, []).extend(events[slot])
                    is_blank &= slot.element.tag in ("space", "mSpace")
                if slot.element.tag in REPEATS:
                    repeated = [layer] if len(layers) > 1 else list(self.events)
                    self._repeat(repeated, slot.onset, slot.length or 0, self._source(slot, index))
        if is_blank and index < self._repeat_until:
            self._repeat(
                list(self.events), bar.onset, bar.length, self._bars[index - self._repeat_bars].onset
            )

    def _source(self, sign: Slot, index: int) -> float:
        """Where the music that a sign repeats begins."""
        name = sign.element.tag
        count = (
            2
            if name == "mRpt2"
            else round(number_in(sign.element, "num", 1) or 1)
            if name == "multiRpt"
            else 1
        )
        start = sign.onset - (sign.length or 0)
        if count > index if name in BAR_REPEATS else start < -EPSILON:
            raise InputError(f"a <{name}> has nothing before it to repeat")
        if name not in BAR_REPEATS:
            return start
        if index >= self._repeat_until:
            self._repeat_until, self._repeat_bars = index + count, count
        return self._bars[index - count].onset

    def _repeat(self, layers: list[str], onset: float, length: float, source: float) -> None:
        end = min(source + length, onset)
        for row in (self.events.get(layer, []) for layer in layers):
            first, last = (
                bisect_left(row, time - EPSILON, key=attrgetter("onset")) for time in (source, end)
            )
            self._allowance.spend(1 + last - first)
            for event in row[first:last]:
                tie = (
                    _UNTIED_BACK.get(event.tie or "", event.tie)
                    if event.onset < source + EPSILON
                    else event.tie
                )
                if event.onset + event.duration > end - EPSILON:
                    tie = _UNTIED_ON.get(tie or "", tie)
                plain = replace(event, fermata=False, ends_phrase=False, lyric=None)
                row.append(replace(plain, onset=exact(event.onset - source + onset), tie=tie))
