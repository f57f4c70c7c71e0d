"""Where a piece's motifs occur: each in notation, and then all on the piece's time line."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.ticker import MaxNLocator

from patstore.export.figures.passages import Excerpt, draw_excerpt, place_of, ranges_of
from patstore.export.figures.sheet import INK, TINT, Sheet
from patstore.music.notes import Song
from patstore.runtime.progress import counted

_INDENT = 4.5
_LEAST_ROW, _LANE = 2.8, 1.1


def motif_map_figure(
    title: str, about: str, voices: Sequence[Song], occurrences: pl.DataFrame, width: float
) -> Sheet:
    """`occurrences` has rows of `motifs`, with the `onset` and `end` of each. `voices` go from the top down."""
    sheet, songs = Sheet(width), {song.song_id: song for song in voices}
    sheet.heading(title, about)
    motifs = occurrences.sort("rank", "onset").partition_by("rank")
    for rows in motifs:
        shown = rows.sort("is_prototype", descending=True, maintain_order=True).row(0, named=True)
        song, marked = songs[shown["song_id"]], (shown["first_note"], shown["last_note"])
        place = ", ".join(filter(None, [place_of(song, *marked), song.voice if len(voices) > 1 else None]))
        kind = shown["kind"].capitalize()
        sheet.paragraph(f"{kind} {shown['rank']}, {counted(rows.height, 'occurrence')}; here {place}")
        if ranges := ranges_of(shown):
            draw_excerpt(sheet, Excerpt(song, ranges), most_lines=1, is_tinted=False)

    end = max(song.notes[-1].onset + song.notes[-1].duration for song in voices)
    left, height = sheet.left + _INDENT, max(_LEAST_ROW, _LANE * len(voices))
    scale, lane = (sheet.right - 2 - left) / end, height / len(voices)
    sheet.y += 1
    for rows in motifs:
        sheet.box(left, sheet.y, end * scale, height, TINT)
        sheet.label(left - 1, sheet.y + height / 2, str(rows["rank"][0]), ha="right", va="center_baseline")
        for row in rows.iter_rows(named=True):
            box = (left + row["onset"] * scale, sheet.y + lane * list(songs).index(row["song_id"]))
            # The white edge keeps two in a row apart.
            fill, edge = ("white", INK) if row["transformation"] else (INK, "white")
            sheet.box(*box, max(0.5, (row["end"] - row["onset"]) * scale), lane, fill, edge)
        sheet.y += height + 0.8
    ticks, unit = _ticks(voices[0], end)
    sheet.axis(
        sheet.y, {left + time * scale: text for time, text in ticks.items()} | {left + end * scale: ""}, unit
    )
    if len(voices) > 1:
        names = ", ".join(song.voice or song.song_id for song in voices)
        sheet.paragraph(f"In each row, from the top: {names}.")
    if kinds := sorted(set(occurrences["transformation"].drop_nulls())):
        sheet.paragraph(f"Open boxes are {' or '.join(kinds)}.")
    return sheet


def _ticks(song: Song, end: float) -> tuple[dict[float, str], str]:
    locator = MaxNLocator(8, steps=[1, 2, 4, 5, 10], integer=True)
    bars = [bar for bar in song.bars if bar.bar is not None]
    if not bars or not song.has_rhythm:
        times = [time for time in locator.tick_values(0, end) if time <= end]
        return {time: f"{time:.0f}" for time in times}, "Quarter notes" if song.has_rhythm else "Note"
    step = np.diff(locator.tick_values(0, len(bars)))[0]
    # A bar's number can repeat, where a repeat sign splits it.
    first = {bar.bar or 0: bar.onset for bar in reversed(bars)}
    return {0: ""} | {
        time: str(bar) for bar, time in first.items() if bar == 1 or (bar and bar % step == 0)
    }, "Bar"
