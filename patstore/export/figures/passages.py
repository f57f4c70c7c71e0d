"""Passages in their songs: the bars around each, with the passage in black on a tint."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from patstore.export.figures.shapes import SPACE, Sign, draw_sign, draw_staff, signs_of
from patstore.export.figures.sheet import TINT, Sheet, song_label
from patstore.music.notes import Song
from patstore.notation.engraving import engrave_line
from patstore.notation.written import Score, write_down

_MOST_SQUEEZED = 0.85  # A line that is a little too long is drawn smaller, and not broken.
_STEM = 1.3  # How far a note's head and stem reach beyond the head's left edge, in staff spaces.

Range = tuple[int, int]


class Excerpt(NamedTuple):
    song: Song
    marked: list[Range]  # First and last notes.
    is_whole: bool = False  # Whether to show all of the song, and not just the marked bars.
    note: str = ""  # A line above it.
    remark: str = ""  # Follows its place.


def ranges_of(row: dict[str, Any]) -> list[Range]:
    """An occurrence's notes in its melody: its span, unless it has `indexes`, as one in a piece may skip notes."""
    indexes = row.get("indexes", range(row["first_note"], row["last_note"] + 1))
    runs = (
        [index for _, index in run] for _, run in groupby(enumerate(indexes), lambda each: each[1] - each[0])
    )
    return [(run[0], run[-1]) for run in runs]


def passages_figure(title: str, about: str, excerpts: Sequence[Excerpt], width: float) -> Sheet:
    sheet = Sheet(width)
    sheet.heading(title, about)
    for excerpt in excerpts:
        if excerpt.note:
            sheet.y += 1
            sheet.paragraph(excerpt.note, weight="bold")
        song = excerpt.song
        places = place_of(song, excerpt.marked[0][0], excerpt.marked[-1][1])
        place = "".join(
            f", {part}" for part in (song.voice, not excerpt.is_whole and places, excerpt.remark) if part
        )
        sheet.paragraph(song_label(song.song_id, song.title, place, sheet.right - sheet.left))
        draw_excerpt(sheet, excerpt, most_lines=None if excerpt.is_whole else 4)
    return sheet


def place_of(song: Song, first: int, last: int) -> str:
    opening, closing = song.notes[first].bar, song.notes[last].bar
    if opening is None or not song.has_rhythm:
        return f"notes {first}–{last}"
    return f"bar {opening}" if opening == closing else f"bars {opening}–{closing}"


def without_words(song: Song) -> Score:
    return write_down(song._replace(notes=[note._replace(lyric=None) for note in song.notes]))


def draw_excerpt(sheet: Sheet, excerpt: Excerpt, most_lines: int | None, is_tinted: bool = True) -> None:
    """An excerpt of more than `most_lines` is cut short, with an ellipsis."""
    score = without_words(excerpt.song)
    ends = min(first for first, _ in excerpt.marked), max(last for _, last in excerpt.marked)
    held = [
        number
        for number, bar in enumerate(score.bars)
        if excerpt.is_whole or any(sign.note in ends for sign in bar.signs)
    ]
    room = (sheet.right - sheet.left - 3 * bool(most_lines)) / SPACE
    start, end = held[0], held[-1] + 1
    # A bar either side gives the context, where the line has room for it.
    for before, after in ((0, 1), (1, 0)) if is_tinted else ():
        wider = max(0, start - before), min(len(score.bars), end + after)
        if next(_lines(score, *wider, room, 1)) == wider:
            start, end = wider
    for number, (first, stop) in enumerate(_lines(score, start, end, room), 1):
        glyphs: dict[str, str] = {}
        measures = engrave_line(score, first, stop, glyphs, with_meter=number == 1)
        signs = signs_of(measures, glyphs)
        length = max(sign.extent()[1] for sign in signs) + (not score.bars[stop - 1].measure.has_barline)
        space = SPACE * min(1, room / length)
        bar = score.bars[first].measure.bar.bar
        top = _draw_line(sheet, signs, excerpt, length, space, is_tinted, bar if number > 1 else None)
        if number == most_lines and stop < end:
            sheet.label(sheet.left + length * space + 0.5, top + 2.2 * space, "…")
            return


def _lines(
    score: Score, first: int, stop: int, room: float, squeezed: float = _MOST_SQUEEZED
) -> Iterator[Range]:
    """As many bars to a line as fit."""
    while first < stop:
        glyphs: dict[str, str] = {}
        measures = engrave_line(score, first, min(stop, first + int(room / 4)), glyphs)
        ends = np.cumsum([measure.width for measure in measures]) / 180
        is_rest = first + len(ends) == stop and ends[-1] * squeezed <= room
        count = len(ends) if is_rest else max(1, int((ends <= room).sum()))
        yield first, first + count
        first += count


def _draw_line(
    sheet: Sheet,
    signs: list[Sign],
    excerpt: Excerpt,
    length: float,
    space: float,
    is_tinted: bool,
    bar: int | None,
) -> float:
    """Returns the height of its top line."""
    top = sheet.y + (0.5 - min(-1.2, *(sign.extent(1)[0] for sign in signs))) * space
    notes = [sign for sign in signs if sign.note is not None]
    spans = []
    for first, last in _joined(excerpt.marked):
        if own := [sign.extent(part="notehead") for sign in notes if first <= (sign.note or 0) <= last]:
            spans.append((own[0][0] - 0.5, own[-1][0] + _STEM + 0.4))
    for left, right in spans if is_tinted else []:
        sheet.box(sheet.left + left * space, top - space, (right - left) * space, 6 * space, TINT)
    draw_staff(sheet, top, sheet.left + length * space, space)
    for sign in signs:
        left, right = sign.extent()
        if sign.note is not None:
            is_marked = any(first <= sign.note <= last for first, last in excerpt.marked)
        else:
            is_marked = any(left < end and right > start for start, end in spans)
        is_pale = not is_marked and not excerpt.is_whole and sign.kind in ("note", "rest", "loose")
        draw_sign(sheet, sign, sheet.left, top, is_pale, space)
    if bar is not None and excerpt.song.has_rhythm:
        sheet.label(sheet.left + 3.3 * space, top - 1.3 * space, str(bar), 5.5, style="italic")
    sheet.y = top + (max(5.2, *(sign.extent(1)[1] for sign in signs)) + 0.8) * space
    return top


def _joined(marked: list[Range]) -> list[Range]:
    """Ranges that overlap, as one."""
    joined: list[Range] = []
    for first, last in sorted(marked):
        if joined and first <= joined[-1][1]:
            first, last = joined[-1][0], max(last, joined.pop()[1])
        joined.append((first, last))
    return joined
