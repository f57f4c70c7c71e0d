"""Bars: keeping parts in step, numbering them, and finding their downbeats."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, zip_longest
from math import ceil

from patstore.errors import InputError
from patstore.ingest.limits import check_bar_count
from patstore.ingest.score.parts import Measure, Part, exact
from patstore.music.meter import beat_and_strength, meter_of
from patstore.music.notes import EPSILON, Bar, Key
from patstore.music.pitch import MODES, tonic_of

MAX_BARS_IN_ALL = 1_000_000

Place = tuple[int | None, float | None, float]  # A bar's number, the beat, and its strength.


class Timeline:
    """One part's bars."""

    def __init__(self, measures: list[Measure]) -> None:
        check_bar_count(len(measures))
        self.bars, downbeats = _place_bars(measures)
        self._starts = [bar.onset - EPSILON for bar in self.bars]
        self._by_index = [
            (None, None, 0.0),  # Before the first bar.
            *((bar.bar, bar.meter, downbeat) for bar, downbeat in zip(self.bars, downbeats, strict=True)),
        ]

    def place(self, onset: float) -> Place:
        number, meter, downbeat = self._by_index[bisect_right(self._starts, onset)]
        if not meter:
            return number, None, 0.0
        beat, strength = beat_and_strength(meter, onset - downbeat)
        return number, beat, strength


def put_in_step(parts: list[Part]) -> None:
    """For parts that were timed apart: make the nth measures start together, and last as long as the longest."""
    lengths = shared_lengths([part.measures for part in parts])
    starts = list(map(exact, accumulate(lengths, initial=0.0)))
    for part in parts:
        own = [measure.onset for measure in part.measures]
        shifts = [start - onset for start, onset in zip(starts, own, strict=False)]
        if any(abs(shift) > EPSILON for shift in shifts):
            _shift(part, own, shifts)
        for measure, start, length in zip(part.measures, starts, lengths, strict=False):
            measure.onset, measure.length = start, length


def _shift(part: Part, starts: list[float], shifts: list[float]) -> None:
    """Move all that a part holds by the shift of its measure."""

    def moved(onset: float) -> float:
        return exact(onset + shifts[bisect_right(starts, onset + EPSILON, 1) - 1])

    for event in (event for events in part.voices.values() for event in events):
        event.onset = moved(event.onset)
    part.tempos = [tempo._replace(onset=moved(tempo.onset)) for tempo in part.tempos]
    part.clefs = [clef._replace(onset=moved(clef.onset)) for clef in part.clefs]


def shared_lengths(parts: Sequence[Sequence[Measure]]) -> list[float]:
    """The length of each bar: that of its longest measure.

    Programs give a whole-bar rest all sorts of lengths, so it only fills up a bar that the notes leave short.
    """
    check_bars_in_all(len(parts) * max(map(len, parts), default=0))
    columns = [[measure for measure in column if measure] for column in zip_longest(*parts)]
    reaches = [max([measure.length for measure in column]) for column in columns]
    lengths = reaches.copy()
    for index, (column, reach) in enumerate(zip(columns, reaches, strict=True)):
        rests = [measure.bar_rest for measure in column if measure.bar_rest]
        if rests and not reach:
            lengths[index] = min(rests)
        elif rests and (longest := max(rests)) > reach:
            full = max((meter_of(each.meter).length for each in column if each.meter), default=longest)
            if longest < full - EPSILON or not _is_meant_short(columns, reaches, index, full):
                lengths[index] = max(reach, min(longest, full))
    return lengths


def _is_meant_short(columns: list[list[Measure]], reaches: list[float], index: int, full: float) -> bool:
    """Whether a bar is a pickup, the last, or one of two that something shows to be a split bar."""
    if index + 1 == len(columns) or any(measure.is_implicit for measure in columns[index]):
        return True
    for at in range(max(0, index - 1), index + 1):
        first, second = columns[at][0], columns[at + 1][0]
        is_marked = first.ends_section or second.is_implicit or first.number == second.number is not None
        if is_marked and abs(reaches[at] + reaches[at + 1] - full) < EPSILON:
            return True
    return False


def check_bars_in_all(count: int) -> None:
    """Each melody is stored with all its part's bars, so their number can be the square of a file's size."""
    if count > MAX_BARS_IN_ALL:
        raise InputError(f"its voices have more than the limit of {MAX_BARS_IN_ALL:,} bars in all; split it")


def opening_key(parts: Sequence[Part], transposes: Sequence[bool]) -> Key | None:
    """The key of the first signature that has a mode. Programs write "major" unasked, so that names none.

    Horns and trumpets are often written without their signature, so parts at concert pitch come first.
    """
    for index in sorted(range(len(parts)), key=transposes.__getitem__):
        first = next((measure for measure in parts[index].measures if measure.key_sharps is not None), None)
        if first and first.mode in MODES:
            if first.mode == "minor" and not index:
                return None  # The first melody's bars say as much, and its notes are asked to confirm it.
            key = Key(tonic_of(first.key_sharps or 0, first.mode), first.mode)
            return None if key.mode == "major" else key
    return None


def regular_measures(meter: str, pickup: float, end: float) -> list[Measure]:
    """The bars of a melody in one meter, with a downbeat at `pickup`."""
    length = meter_of(meter).length
    check_bar_count(end / length)
    first = pickup % length
    starts = [first + length * index for index in range(ceil((end - first - EPSILON) / length))]
    full = [Measure(at, min(length, end - at), meter=meter) for at in starts]
    return [Measure(0.0, first, meter=meter), *full]


def _place_bars(measures: list[Measure]) -> tuple[list[Bar], list[float]]:
    """Number the bars, and find each one's downbeat, which for a pickup lies before its start."""
    measures = [measure for measure in measures if measure.length > 0]
    bars: list[Bar] = []
    downbeats: list[float] = []
    number = 0
    for index, measure in enumerate(measures):
        onset, length = measure.onset, exact(measure.length)
        missing = meter_of(measure.meter).length - length if measure.meter else 0.0
        is_pickup = missing > EPSILON and _is_pickup(measures, index, missing, downbeats)
        if measure.number is not None:
            number = measure.number
        elif not is_pickup and not (index == 0 and len(measures) > 1 and measures[1].number == 1):
            number += 1
        if abs(number) >= 2**31 or abs(measure.key_sharps or 0) > 21:
            raise InputError(f"bar {number} has an impossible number or key signature")
        is_barred = measure.meter is not None or len(measures) > 1
        bars.append(
            Bar(number if is_barred else None, onset, length, measure.meter, measure.key_sharps, measure.mode)
        )
        downbeats.append(onset - missing if is_pickup else onset)
    return bars, downbeats


def _is_pickup(measures: list[Measure], index: int, missing: float, downbeats: list[float]) -> bool:
    """Whether a short bar is the end of a bar: it opens the piece or a section, or completes a split bar."""
    if index == 0:
        return len(measures) > 1
    previous, measure = measures[index - 1], measures[index]
    starts_a_bar = previous.meter == measure.meter and downbeats[-1] == previous.onset
    completes = starts_a_bar and abs(previous.length - missing) < EPSILON
    opens_section = previous.ends_section and not measure.ends_section and index + 1 < len(measures)
    return completes or opens_section
