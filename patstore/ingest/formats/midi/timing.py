"""Ticks as quarter notes, and the bars that a sequence's signatures imply."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise
from operator import itemgetter

from patstore.errors import InputError
from patstore.ingest.formats.midi.tracks import KEY, METER, TEMPO, Track
from patstore.ingest.limits import check_bar_count
from patstore.ingest.score.parts import Measure, exact
from patstore.music.meter import meter_of
from patstore.music.notes import EPSILON, Tempo

_DEFAULT_TEMPO = 500_000  # Microseconds in a quarter note.

Clock = Callable[[int, int], float]  # The quarter notes from one tick to another.


def clock_of(division: int, tracks: list[Track]) -> Clock:
    if division > 0:
        return lambda start, end: (end - start) / division
    # SMPTE ticks are parts of a second, so the tempo says how many make a quarter note.
    frames, per_frame = -(division >> 8), division & 255
    if frames not in (24, 25, 29, 30) or not per_frame:
        raise InputError("the MIDI header gives no usable length for a tick")
    microseconds = 1e6 / (per_frame * (30_000 / 1001 if frames == 29 else frames))
    stretches = [(0, 0.0, _DEFAULT_TEMPO)]

    def quarters(tick: int) -> float:
        start, onset, tempo = stretches[bisect_right(stretches, tick, key=itemgetter(0)) - 1]
        return onset + (tick - start) * microseconds / tempo

    for tick, tempo in _quarter_lengths(tracks):
        stretches.append((tick, quarters(tick), tempo))
    return lambda start, end: exact(quarters(end) - quarters(start))


def tempos_of(tracks: list[Track], clock: Clock) -> list[Tempo]:
    return [Tempo(clock(0, tick), 60e6 / length) for tick, length in _quarter_lengths(tracks)]


def measures_of(tracks: list[Track], clock: Clock, last_tick: int) -> list[Measure]:
    """A sequence that states no signature has no bars."""
    changes = {
        clock(0, tick): f"{sign[0]}/{2 ** min(sign[1], 16)}" for tick, sign in _merged(tracks, METER, 2)
    }
    signatures = [
        (tick, int.from_bytes(sign[:1], signed=True), sign[1]) for tick, sign in _merged(tracks, KEY, 2)
    ]
    keys = [(clock(0, tick), sharps, is_minor) for tick, sharps, is_minor in signatures if abs(sharps) <= 7]
    if not changes and not keys:
        return []
    measures: list[Measure] = []
    for start, stop in pairwise([*sorted({0.0, *changes}), clock(0, last_tick)]):
        meter = changes.get(start)
        length = meter_of(meter).length if meter else stop - start
        check_bar_count(len(measures) + (stop - start) / max(length, EPSILON))
        while start < stop - EPSILON:
            measures.append(Measure(start, min(length, stop - start), meter=meter))
            start += length
    # Notation programs export a pickup as one bar in a shorter meter.
    opening = [measure.meter for measure in measures[:2] if measure.meter]
    if len(opening) == 2 and meter_of(opening[0]).length < meter_of(opening[1]).length:
        measures[0].meter = opening[1]
    for measure in measures:
        if index := bisect_right(keys, measure.onset + EPSILON, key=itemgetter(0)):
            _, measure.key_sharps, is_minor = keys[index - 1]
            measure.mode = "minor" if is_minor else "major"
    return measures


def _quarter_lengths(tracks: list[Track]) -> list[tuple[int, int]]:
    """The microseconds in a quarter note, from each tick that states them."""
    stated = ((tick, int.from_bytes(content[:3])) for tick, content in _merged(tracks, TEMPO, 3))
    return [(tick, length) for tick, length in stated if length]


def _merged(tracks: list[Track], kind: int, least_size: int) -> list[tuple[int, bytes]]:
    events = (event for track in tracks for event in track.meta.get(kind, ()) if len(event[1]) >= least_size)
    return sorted(events, key=itemgetter(0))
