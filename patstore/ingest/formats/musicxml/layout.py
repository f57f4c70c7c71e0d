"""Putting the parts' measures on one timeline."""

from collections.abc import Sequence
from itertools import pairwise

from patstore.ingest.formats.musicxml.measures import PartReader, WrittenMeasure
from patstore.ingest.limits import check_bar_count
from patstore.ingest.score.bars import check_bars_in_all, shared_lengths
from patstore.ingest.score.parts import Measure, Part, exact
from patstore.music.meter import meter_of
from patstore.music.notes import EPSILON

# A bar has its meter's length if it misses that by under a sixteenth note, and by no value that is written.
_ROUNDING, _SHORTEST = 0.25, 48

Row = list[WrittenMeasure]  # One part's measures.


def laid_out(readers: Sequence[PartReader]) -> list[Part]:
    """The measures that belong together start together, and last as long as the longest of them."""
    rows, total = [], 0
    for reader in readers:
        rows.append(_with_all_rest_bars(reader.measures))
        check_bars_in_all(total := total + len(rows[-1]))
    if _are_barred_apart(rows):
        lengths = [_lengths([row]) for row in rows]
    else:
        rows = _with_skipped_measures(rows)
        lengths = [_lengths(rows)] * len(rows)
    return [_part(*each) for each in zip(readers, rows, lengths, strict=True)]


def _with_all_rest_bars(row: Row) -> Row:
    """A rest of several bars should have a measure for each, but some programs write only the first."""
    whole: Row = []
    for written, following in pairwise(row):
        whole.append(written)
        first, bars = written.measure.number or 0, written.rest_bars
        if bars > 1 and following.measure.number == first + bars:
            check_bar_count(len(whole) + bars)
            written.measure.bar_rest = written.measure.length = 0.0
            whole += [_empty(written, number) for number in range(first + 1, first + bars)]
    return whole + row[-1:]


def _are_barred_apart(rows: list[Row]) -> bool:
    """Whether the parts fill the same time with different numbers of bars, as under two meters at once."""
    if len({len(row) for row in rows}) < 2:
        return False
    return len({round(sum(_lengths([row])), 3) for row in rows}) == 1


def _with_skipped_measures(rows: list[Row]) -> list[Row]:
    """Measures belong together by their order, unless their numbers show that a part leaves some out."""
    labels = {tuple(written.label for written in row) for row in rows if row}
    if len(labels) < 2:
        return rows
    longest = max((row for row in rows if row), key=len)
    order = [(written.label, written.measure.number) for written in longest]
    if all(_count_up(each) for each in labels):
        if len({len(each) for each in labels}) == 1 and len({each[-1] for each in labels}) > 1:
            return rows
        order = sorted(
            {(label, int(label)) for each in labels for label in each}, key=lambda each: each[1] or 0
        )
    check_bars_in_all(len(rows) * len(order))
    filled = []
    for row in rows:
        whole, taken = [], 0
        for label, number in order:
            if taken < len(row):
                is_there = row[taken].label == label
                whole.append(row[taken] if is_there else _empty(row[max(0, taken - 1)], number))
                taken += is_there
        if taken < len(row):
            return rows
        filled.append(whole)
    return filled


def _count_up(labels: Sequence[str]) -> bool:
    are_numbers = all(label.isdecimal() and len(label) < 10 for label in labels)
    return are_numbers and all(int(one) < int(other) for one, other in pairwise(labels))


def _empty(like: WrittenMeasure, number: int | None) -> WrittenMeasure:
    old = like.measure
    return WrittenMeasure(Measure(0.0, 0.0, number, old.meter, old.key_sharps, old.mode), str(number))


def _lengths(rows: list[Row]) -> list[float]:
    """A bar that is empty in every part lasts as long as its meter."""
    lengths = shared_lengths([[written.measure for written in row] for row in rows])
    longest = max(rows, key=len) if rows else []
    for index, written in enumerate(longest):
        full = meter_of(written.measure.meter).length if written.measure.meter else 4.0
        excess = lengths[index] - full
        is_odd = abs(excess * _SHORTEST - round(excess * _SHORTEST)) > EPSILON
        is_full = not lengths[index] or (is_odd and abs(excess) < _ROUNDING)
        lengths[index] = full if is_full else exact(lengths[index])
    return lengths


def _part(reader: PartReader, row: Row, lengths: list[float]) -> Part:
    part = Part(reader.name)
    has_numbers = any(written.measure.number for written in row)
    start = 0.0
    for written, length in zip(row, lengths, strict=False):
        measure = written.measure
        if measure.length < length - EPSILON:
            _hold_tied_notes(written, length)
        measure.onset, measure.length = start, length
        if not has_numbers:
            measure.number = None
        if written.starts_repeat and part.measures and measure.meter:
            part.measures[-1].ends_section |= length < meter_of(measure.meter).length
        part.measures.append(measure)
        for voice, events in written.voices.items():
            for event in events:
                event.onset = exact(start + event.onset)
            part.voices[voice] += events
        for tempo in written.tempos:
            part.tempos.append(tempo._replace(onset=start + min(tempo.onset, length)))
        for clef in written.clefs:
            part.clefs.append(clef._replace(onset=start + min(clef.onset, length)))
        start = exact(start + length)
    staves = [event.staff for events in part.voices.values() for event in events]
    part.staves = max([reader.attributes.staves, *staves])
    return part


def _hold_tied_notes(written: WrittenMeasure, length: float) -> None:
    """Where a part leaves its measure short, a note that is tied over the barline lasts until it."""
    for event in (event for events in written.voices.values() for event in events):
        is_last = event.onset + event.duration > written.measure.length - EPSILON
        if is_last and event.tie in ("start", "continue"):
            event.duration = exact(length - event.onset)
