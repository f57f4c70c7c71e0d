"""A song's times as whole ticks, cut into the measures that will be written."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from math import ceil

from patstore.music.meter import meter_of
from patstore.music.notes import EPSILON, Bar, Note, Song

QUARTER = 2**6 * 3**2 * 5 * 7  # Ticks.
SHORTEST = QUARTER // 64  # Every time outside a tuplet is a multiple of this.
_DIVISIONS = (16, 12, 5, 7, 32, 24, 10, 9, 14, 20)  # Of a quarter note, the likeliest first.
_TOLERANCE = 0.003  # Quarter notes: a MIDI tick, or a decimal cut short.
_LEAST_EXACT = 0.9  # With fewer onsets on a division than this, the song was played, not typed.
_CHORD_SPREAD, _OVERHANG = 0.06, 0.2  # Quarter notes by which a played chord is spread, and a note held on.
_MOST_OVERFULL = 64  # Times its meter's length. A longer bar's beats aren't counted out.
_UNBARRED_STRETCH, _UNBARRED_NOTES = 3 * QUARTER, 6

Span = tuple[int, int]


@dataclass(frozen=True)
class Measure:
    """A bar or, where there are none, a stretch between two places at which a line may break."""

    start: int
    end: int
    bar: Bar
    beats: tuple[int, ...]  # Where each of the meter's groups starts, and where the last one ends.
    has_barline: bool = True


def note_spans(notes: Sequence[Note]) -> tuple[list[Span], bool]:
    """Each note's start and end, never empty or overlapping, and whether the rhythm had to be rounded."""
    onsets = [_exact(note.onset) for note in notes]
    is_played = _is_played(onsets)
    starts: list[int] = []
    for note, onset in zip(notes, onsets, strict=True):
        earliest = starts[-1] + 1 if starts else 0
        if is_played or onset is None or onset < earliest:
            nearest = (round(note.onset * parts) * QUARTER // parts for parts in (4, 8, 16))
            onset = next((time for time in nearest if time >= earliest), _up_to(earliest, QUARTER // 32))
        starts.append(onset)
    spans = [
        (start, stop if _is_legato(note, after.onset, is_played) else min(_end(note, start, is_played), stop))
        for (note, after), (start, stop) in zip(pairwise(notes), pairwise(starts), strict=True)
    ]
    return [*spans, (starts[-1], _end(notes[-1], starts[-1], is_played))], None in onsets


def chord_spans(notes: Sequence[Note]) -> tuple[list[Span], bool]:
    """The same for a voice whose notes may be struck together, or be held under later ones."""
    attacks: list[Note] = []
    places = []
    for note in notes:
        spread = _CHORD_SPREAD if note.spelling is None else EPSILON
        if not attacks or note.onset - attacks[-1].onset > spread:
            attacks.append(note)
        places.append(len(attacks) - 1)
    line, is_rounded = note_spans(attacks)
    is_played = is_rounded and _is_played([_exact(attack.onset) for attack in attacks])
    onsets, spans = [attack.onset for attack in attacks], []
    for note, place in zip(notes, places, strict=True):
        start = line[place][0]
        after = bisect_left(
            onsets, note.onset + note.duration - _OVERHANG * is_played - _TOLERANCE, place + 1
        )
        is_legato = after < len(onsets) and _is_legato(note, onsets[after], is_played)
        end = line[after][0] if is_legato else _end(note, start, is_played)
        spans.append((start, min(end, line[after][0]) if after < len(onsets) else end))
    return spans, is_rounded


def measures_of(song: Song, spans: Sequence[Span]) -> list[Measure]:
    """`spans` are those of the song's notes, in the order of their starts."""
    if not song.has_rhythm:
        return list(_unmeasured(song.notes, spans))
    bars = song.bars or [Bar(None, spans[0][0] // QUARTER, 0)]
    edges = [min(_tick(bars[0].onset), spans[0][0]), *(_tick(bar.onset) for bar in bars[1:])]
    edges.append(max(_tick(bars[-1].onset + bars[-1].length), *(end for _, end in spans)))
    starts = [start for start, _ in spans]
    measures: list[Measure] = []
    for bar, (start, end) in zip(bars, pairwise(accumulate(edges, max)), strict=True):
        if start == end:
            continue
        rows = slice(bisect_left(starts, start), bisect_left(starts, end))
        groups = _groups(bar.meter)
        if not groups or end - start > _MOST_OVERFULL * sum(groups):
            beats = _guessed_beats(spans[rows], start, end)
        else:
            missing = sum(groups) - (end - start)
            is_pickup = missing > 0 and _is_pickup(song.notes[rows], bar, is_first=not measures)
            first = start - missing * is_pickup
            beats = tuple(accumulate(groups * ceil((end - first) / sum(groups)), initial=first))
        whole = Measure(start, end, bar, beats)
        is_endless = end - start > 2 * (sum(groups) or _UNBARRED_STRETCH)
        measures += _stretches(whole, starts[rows]) if is_endless else [whole]
    return measures


@lru_cache(maxsize=256)
def _groups(meter: str | None) -> tuple[int, ...]:
    return tuple(int(length * QUARTER) for length in meter_of(meter).groups) if meter else ()


def _is_played(exact_onsets: list[int | None]) -> bool:
    return len(exact_onsets) - exact_onsets.count(None) < _LEAST_EXACT * len(exact_onsets)


def _end(note: Note, start: int, is_played: bool) -> int:
    stop = note.onset + note.duration
    end = None if is_played else _exact(stop)
    if end is None or end <= start or (note.spelling is None and end % (QUARTER // 24)):
        return _up_to(max(start + 1, round((stop - 0.05) * QUARTER)), QUARTER // 4)
    return end


def _is_legato(note: Note, next_onset: float, is_played: bool) -> bool:
    """MIDI notes are released a little early, which is no rest."""
    if note.spelling is not None:
        return False
    return next_onset - note.onset - note.duration < max(0.24, (0.5 if is_played else 0.15) * note.duration)


@lru_cache(maxsize=4096)
def _exact(time: float) -> int | None:
    for parts in _DIVISIONS:
        if abs(time - round(time * parts) / parts) < _TOLERANCE:
            return round(time * parts) * QUARTER // parts
    return None


def _tick(time: float) -> int:
    exact = _exact(time)
    return round(time * 4) * QUARTER // 4 if exact is None else exact


def _up_to(time: int, step: int) -> int:
    return -(-time // step) * step


def _is_pickup(notes: Sequence[Note], bar: Bar, is_first: bool) -> bool:
    """Whether a short bar is the end of a bar: its notes have later beats than their place in it gives."""
    for note in notes:
        # A note played just before the barline is written here, but has the beat of the bar before.
        if bar.meter and note.beat is not None and note.onset > bar.onset - EPSILON:
            return note.beat > meter_of(bar.meter).beat_at(note.onset - bar.onset + 0.01)
    return is_first


def _guessed_beats(spans: Sequence[Span], start: int, end: int) -> tuple[int, ...]:
    """A pulse for beaming: the one on which most of the sounding time begins."""
    best = (0.0, QUARTER, start % QUARTER)
    for pulse in (QUARTER, QUARTER * 3 // 2):
        weights: Counter[int] = Counter()
        for onset, stop in spans:
            if onset % (QUARTER // 4) == 0:
                weights[onset % pulse] += min(stop - onset, pulse)
        for phase, weight in weights.most_common(1):
            best = max(best, (weight * (1.0 if pulse == QUARTER else 1.05), pulse, phase))
    _, pulse, phase = best
    # Only beats near notes are listed, so that a very long silence costs nothing.
    near = {
        (time - phase) // pulse + step for span in [*spans, (start, end)] for time in span for step in (0, 1)
    }
    return tuple(phase + number * pulse for number in sorted(near))


def _unmeasured(notes: Sequence[Note], spans: Sequence[Span]) -> Iterator[Measure]:
    """Each phrase in a few stretches, with no barline between them."""
    for _, phrase in groupby(range(len(notes)), lambda index: notes[index].phrase):
        rows = list(phrase)
        count = ceil(len(rows) / _UNBARRED_NOTES)
        for first, stop in pairwise(len(rows) * part // count for part in range(count + 1)):
            start, end = spans[rows[first]][0], spans[rows[stop - 1]][1]
            yield Measure(start, end, Bar(None, 0, 0), (start, end), has_barline=False)


def _stretches(whole: Measure, starts: Sequence[int]) -> Iterator[Measure]:
    """Cut before notes, so that no tie is needed, and on a beat where there is one."""
    cuts, beats = [whole.start], set(whole.beats)
    count = 0
    for time in starts:
        fullness = max((time - cuts[-1]) / _UNBARRED_STRETCH, count / _UNBARRED_NOTES)
        if fullness >= (1 if time in beats else 3 if time % (QUARTER // 4) == 0 else 8):
            cuts.append(time)
            count = 0
        count += 1
    for start, end in pairwise([*cuts, whole.end]):
        own = whole.beats[max(0, bisect_right(whole.beats, start) - 1) : bisect_left(whole.beats, end) + 1]
        yield replace(whole, start=start, end=end, beats=own, has_barline=end == whole.end)
