"""Writing a measure's durations as note values, with ties, tuplets and beams."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import gcd

from patstore.notation.timing import QUARTER, SHORTEST, Measure

# Each length that one sign can show, longest first, as its undotted length and its dots.
VALUES = {
    base * 2 - base // 2**dots: (base, dots)
    for base in (SHORTEST * 2**power for power in range(9, -1, -1))
    for dots in (2, 1, 0)
    if base >= SHORTEST * 2**dots
}
_MOST_TIED = 64  # A note or rest of more breves than this is a fault in its file.

Event = tuple[int, int, int | None]  # Its start, its end, and its note's index unless it is a rest.


@dataclass(slots=True)
class Sign:
    """A written note, chord or rest. A tied one is several, with one `note`, which for a chord is its top."""

    note: int | None
    start: int
    ticks: int  # How long it sounds.
    value: int  # The length that its head and flags show.
    dots: int = 0
    tuplet: tuple[int, int, int] | None = None  # So many notes in the time of so many, and the group's start.
    beam: int | None = None  # Shared by the signs under one beam.
    tied_back: bool = False
    tied_on: bool = False
    is_hidden: bool = False  # A rest that only keeps its layer's time.


def signs_of(events: Sequence[Event], measure: Measure) -> list[Sign]:
    """`events` fill the measure without gaps."""
    signs: list[Sign] = []
    for group in _groups(events, measure.start):
        for cell in _cells(group):
            start, end, note = cell[0]
            if len(cell) == 1 and (end - start) % SHORTEST == 0:
                for first, last in _at_beats(start, end, measure, note is None):
                    signs += _tied(note, first, last - first, None)
            else:
                signs += _tuplet(cell)
    _beam(signs, measure)
    return signs


def _groups(events: Sequence[Event], origin: int) -> Iterator[list[Event]]:
    """Single events, and runs that begin and end outside a tuplet but meet inside one."""
    group: list[Event] = []
    for event in events:
        group.append(event)
        if (event[1] - origin) % SHORTEST == 0:
            yield group
            group = []
    if group:
        yield group


def _cells(group: list[Event]) -> Iterator[list[Event]]:
    """Cut a long run into tuplets of a beat or so, which ties a long note to a tuplet's first."""
    if len(group) == 1:
        yield group
        return
    start, end = group[0][0], group[-1][1]
    unit = gcd(*(last - first for first, last, _ in group))
    size = max(unit * (SHORTEST // gcd(unit, SHORTEST)), QUARTER)
    if not size < end - start < _MOST_TIED * size:
        yield group
        return
    # Cells are counted from whichever end of the run has the tuplet's short notes.
    is_led_in = group[0][1] - start > size
    grid = range(end, start, -size) if is_led_in else range(start, end, size)
    # A long note needs no cut between two cells that it fills.
    cuts = [
        cut for cut in grid if not any(first <= cut - size and cut + size <= last for first, last, _ in group)
    ]
    for low, high in pairwise(sorted({start, *cuts, end})):
        yield [
            (max(first, low), min(last, high), note)
            for first, last, note in group
            if first < high and last > low
        ]


def _tuplet(cell: list[Event]) -> Iterator[Sign]:
    count = SHORTEST // gcd(SHORTEST, *(end - start for start, end, _ in cell))
    tuplet = (count, 2 ** (count.bit_length() - 1), cell[0][0]) if count > 1 else None
    for start, end, note in cell:
        yield from _tied(note, start, end - start, tuplet)


def _tied(note: int | None, start: int, ticks: int, tuplet: tuple[int, int, int] | None) -> Iterator[Sign]:
    count, normal, _ = tuplet or (1, 1, 0)
    written = ticks * count // normal
    for left in reversed(range(_MOST_TIED)):
        length = written
        if length not in VALUES:
            length = next((value for value, (_, dots) in VALUES.items() if value < written and dots < 2), 0)
        written -= length
        sounding = ticks if written < SHORTEST or not left else length * normal // count
        yield Sign(note, start, sounding, *VALUES[length or SHORTEST], tuplet)
        start, ticks = start + sounding, ticks - sounding
        if not ticks:
            return


def _at_beats(start: int, end: int, measure: Measure, is_rest: bool) -> Iterator[tuple[int, int]]:
    """Split a length where one sign would hide the beat."""
    beats = measure.beats
    while measure.bar.meter and not _reads_well(start, end, beats, is_rest):
        inside = [beat for beat in beats if start < beat < end]
        whole = [beat for beat in inside if start in beats and _reads_well(start, beat, beats, is_rest)]
        cut = whole[-1] if whole else inside[0]
        if (cut - start) % SHORTEST:
            break
        yield start, cut
        start = cut
    yield start, end


def _reads_well(start: int, end: int, beats: Sequence[int], is_rest: bool) -> bool:
    index = bisect_right(beats, start)
    if index == len(beats) or end <= beats[index]:
        return True
    if end - start not in VALUES:
        return False
    is_compound = (beats[index] - beats[index - 1]) % 27 == 0  # A quarter's ticks have 9 as a factor.
    hides_middle = len(beats) == 5 and beats[0] < start < beats[2] < end
    if start == beats[index - 1]:
        return (end in beats or not (is_compound or is_rest)) and not (hides_middle and is_rest)
    if is_compound or is_rest or hides_middle:
        return False
    return end in beats or (VALUES[end - start][1] == 0 and (start - beats[0]) % ((end - start) // 2) == 0)


def _beam(signs: list[Sign], measure: Measure) -> None:
    def group_of(sign: Sign) -> object:
        if sign.note is None or sign.value >= QUARTER:
            return None
        return sign.tuplet or bisect_right(measure.beats, sign.start)

    for key, group in groupby(signs, group_of):
        if key is not None and len(members := list(group)) > 1:
            for sign in members:
                sign.beam = members[0].start
