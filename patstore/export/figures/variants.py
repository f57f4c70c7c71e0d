"""Variants one above the other, as in an edition, under their consensus and each place's stability."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from patstore.export.figures.columns import ColumnStaff
from patstore.export.figures.shapes import draw_sign, draw_staff
from patstore.export.figures.sheet import PALE, TINT, Sheet, song_label
from patstore.music.notes import Bar, Note, Song
from patstore.music.pitch import FIFTHS, guess_key, key_of, pitch_of

_SPACE = 1.05  # Millimetres. The staves are many, so they are smaller.
_BARS = 4.5  # The height of a bar of full stability.
_LEAST_INDENT = 6.0  # Staff spaces, for the bars' scale.


def variants_figure(family: str, songs: Sequence[Song], aligned: pl.DataFrame, width: float) -> Sheet:
    """`aligned` is the whole family's rows of `aligned_notes`, of which `songs` may be some."""
    rows = [aligned.filter(song_id=song.song_id).sort("note_index") for song in songs]
    variants = [_in_common_key(song, own) for song, own in zip(songs, rows, strict=True)]
    facts = aligned.unique("column_index").sort("column_index")
    agreed = facts.drop_nulls("consensus").with_columns(pitch="consensus", transposition=0)
    staves, rows = [_consensus(agreed, variants), *variants], [agreed, *rows]
    stability = dict(facts.select("column_index", "stability").rows())
    columns = sorted({column for staff in staves for column in staff.note_in})
    reach = np.array([[staff.reach(column) for staff in staves] for column in columns]).max(axis=1)

    sheet, count = Sheet(width), aligned["song_id"].n_unique()
    shown = f"{count} variants" if len(songs) == count else f"{len(songs)} of {count} variants"
    sheet.heading(
        family,
        f"{shown}, in one key. Grey bars give the share of all {count} that agree on a pitch. "
        "Shaded notes depart from the consensus.",
    )
    # A later line may have a longer signature.
    sharps = max(abs(bar.signature.sharps) for staff in staves for bar in staff.score.bars)
    indent = max(_LEAST_INDENT, 5 + 1.15 * sharps)
    room = (sheet.right - sheet.left) / _SPACE - indent
    openings = np.mean([[staff.opens_at(column) for column in columns] for staff in variants], axis=0)
    breaks = _breaks(reach.sum(axis=1), openings, room)
    for staff in variants:
        staff.break_beams([columns[start] for start in breaks[:-1]])
    for start, stop in pairwise(breaks):
        own = reach[start:stop] * room / reach[start:stop].sum()
        heads = dict(zip(columns[start:stop], indent + np.cumsum(own.sum(axis=1)) - own[:, 1], strict=True))
        _draw_stability(sheet, {x: stability[column] for column, x in heads.items()}, indent)
        for staff, notes in zip(staves, rows, strict=True):
            _draw_line(sheet, staff, notes, heads)
        sheet.y += 2
    return sheet


def _in_common_key(song: Song, rows: pl.DataFrame) -> ColumnStaff:
    """Its signature moves as its notes' names do."""
    notes = [
        note._replace(pitch=pitch, note_name=name, spelling=note.spelling and name)
        for note, pitch, name in zip(song.notes, rows["pitch"], rows["note_name"], strict=True)
    ]
    old, new = (pitch_of(note.note_name, note.pitch) for note in (song.notes[0], notes[0]))
    fifths = FIFTHS.index(new.step) - FIFTHS.index(old.step) + 7 * (new.alter - old.alter)
    guessed = guess_key(song.notes, song.bars)
    bars = [bar._replace(key_sharps=key_of(bar, guessed) + fifths) for bar in song.bars]
    return ColumnStaff(song._replace(notes=notes, bars=bars), rows["column_index"].to_list())


def _consensus(agreed: pl.DataFrame, variants: list[ColumnStaff]) -> ColumnStaff:
    """Each note is engraved as a bar, so that no accidental is taken for granted."""
    sharps = Counter(staff.score.bars[0].signature.sharps for staff in variants).most_common(1)[0][0]
    rows = enumerate(agreed.select("consensus", "consensus_name").rows())
    notes = [Note(time, 1, pitch, name, note_name=name) for time, (pitch, name) in rows]
    bars = [Bar(None, note.onset, 1, key_sharps=sharps) for note in notes]
    return ColumnStaff(
        Song("Consensus", None, None, notes, bars), agreed["column_index"].to_list(), is_bare=True
    )


def _breaks(widths: np.ndarray, openings: np.ndarray, room: float) -> list[int]:
    """The columns at which lines start, and then their number: few lines, evenly filled, that start well."""
    ends = np.append(0, np.cumsum(widths))
    best: list[tuple[float, list[int]]] = [(0, [0])]
    for stop in range(1, len(ends)):
        fills = (ends[stop] - ends[:stop]) / room
        starts = np.flatnonzero(fills <= max(1, fills[-1]))
        costs = [best[start][0] + 2 + 2 * (1 - fills[start]) ** 2 - openings[start] for start in starts]
        best.append((min(costs), [*best[starts[np.argmin(costs)]][1], stop]))
    return best[-1][1]


def _draw_stability(sheet: Sheet, shares: dict[float, float], indent: float) -> None:
    left, floor = sheet.left + (indent - 0.5) * _SPACE, sheet.y + 1 + _BARS
    for y, text in ((floor - _BARS, "100%"), (floor, "0")):
        sheet.rule([left, sheet.right], [y, y], 0.08, PALE)
        sheet.label(left - 0.3, y, text, 5, ha="right", va="center_baseline")
    for x, share in shares.items():
        sheet.box(sheet.left + x * _SPACE, floor - _BARS * share, 1.25 * _SPACE, _BARS * share, PALE)
    sheet.y = floor + 0.8


def _draw_line(sheet: Sheet, staff: ColumnStaff, rows: pl.DataFrame, columns: dict[int, float]) -> None:
    heads = {staff.note_in[column]: x for column, x in columns.items() if column in staff.note_in}
    if not heads:
        return
    song, room, is_first = staff.song, sheet.right - sheet.left, 0 in heads
    bar, moved = song.notes[min(heads)].bar, rows["transposition"][0]
    place = f", transposed {moved:+}".replace("-", "−") * bool(moved and is_first)
    place += f", bar {bar}" * bool(bar is not None and song.has_rhythm and (bar or not is_first))
    sheet.paragraph(song_label(song.song_id, song.title if is_first else None, place, room), 6)

    placed = staff.line(heads, room / _SPACE)
    top = sheet.y - min(sign.extent(1)[0] for sign, _ in placed) * _SPACE
    for note, x in heads.items():
        if rows["pitch"][note] != rows["consensus"][note]:
            sheet.box(sheet.left + (x - 0.4) * _SPACE, top - 0.8 * _SPACE, 2.05 * _SPACE, 5.6 * _SPACE, TINT)
    draw_staff(sheet, top, sheet.right, _SPACE)
    for sign, shift in placed:
        draw_sign(sheet, sign, sheet.left + shift * _SPACE, top, space=_SPACE)
    sheet.y = top + max(sign.extent(1)[1] for sign, _ in placed) * _SPACE
