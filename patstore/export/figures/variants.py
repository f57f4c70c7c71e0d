"""Variants one above the other, as in an edition, under their consensus and each place's stability."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl
from matplotlib.path import Path

from patstore.export.figures.passages import without_words
from patstore.export.figures.shapes import Sign, draw_sign, draw_staff, signs_of
from patstore.export.figures.sheet import PALE, TINT, Sheet, song_label
from patstore.music.notes import Bar, Note, Song
from patstore.music.pitch import FIFTHS, guess_key, key_of, pitch_of
from patstore.notation.engraving import engrave, engrave_signature

_SPACE = 1.05  # Millimetres. The staves are many, so they are smaller.
_GAP = 0.75  # Between two signs, in staff spaces.
_TIE = 1.0  # More, where a tie must show.
_BARS = 4.5  # The height of a bar of full stability.
_STRETCHED = ("tie", "tupletBracket")


@dataclass
class _Cell:
    """A note, with the signs that lead up to it from a barline and those that follow it."""

    lead: list[Sign] = field(default_factory=list)
    body: list[Sign] = field(default_factory=list)


class _Staff:
    def __init__(self, song: Song, columns: Sequence[int], differs: Sequence[bool], shift: int = 0) -> None:
        self.song, self.shift, self.score = song, shift, without_words(song)
        self.note_in = {column: note for note, column in enumerate(columns)}
        self.differs = differs
        for bar in self.score.bars:  # The columns pull notes apart, so they get flags, as in vocal music.
            for written in bar.signs:
                written.beam = None
        glyphs: dict[str, str] = {}
        signs = signs_of(engrave(self.score, glyphs), glyphs)
        self.loose = [sign for sign in signs if sign.kind == "loose"]
        self.cells: list[_Cell] = []
        waiting: list[Sign] = []
        for sign in (sign for sign in signs if sign.kind != "loose"):
            if sign.note is None:
                waiting.append(sign)
            elif sign.note < len(self.cells):  # Tied on.
                self.cells[-1].body += [*waiting, sign]
                waiting = []
            elif self.cells:
                cut = next((at for at, one in enumerate(waiting) if one.kind == "barLine"), len(waiting))
                self.cells[-1].body += waiting[:cut]
                self.cells.append(_Cell(waiting[cut:], [sign]))
                waiting = []
            else:
                self.cells.append(
                    _Cell([one for one in waiting if one.kind not in ("clef", "keySig")], [sign])
                )
                waiting = []
        self.cells[-1].body += waiting

    def opening(self, note: int) -> list[Sign]:
        """The clef and key in force at a note."""
        bar = next(bar for bar in self.score.bars if any(sign.note == note for sign in bar.signs))
        measure, glyphs = engrave_signature(bar.signature._replace(meter=None))
        return signs_of([measure], glyphs)

    def opens_at(self, column: int) -> float:
        """How good a place to start a line: best at a phrase, and then at a bar."""
        if not (note := self.note_in.get(column)):
            return 0
        opens_phrase = self.song.notes[note].phrase != self.song.notes[note - 1].phrase
        return 1 if opens_phrase else 0.5 * bool(self.cells[note].lead)

    def reach(self, column: int) -> tuple[float, float]:
        """The room that a column needs here, before and after the left edge of the note's head."""
        if column not in self.note_in:
            return 0, 0
        cell = self.cells[self.note_in[column]]
        accidental = cell.body[0].extent(part="notehead")[0] - cell.body[0].extent()[0]
        return _width(cell.lead) + accidental, _width(cell.body) - accidental


def variants_figure(family: str, songs: Sequence[Song], aligned: pl.DataFrame, width: float) -> Sheet:
    """`aligned` is the whole family's rows of `aligned_notes`, of which `songs` may be some."""
    staves = [_variant(song, aligned.filter(song_id=song.song_id).sort("note_index")) for song in songs]
    facts = aligned.unique("column_index").sort("column_index")
    consensus = _consensus(facts.drop_nulls("consensus"), staves)
    stability = dict(facts.select("column_index", "stability").rows())
    staves.insert(0, consensus)
    columns = sorted({column for staff in staves for column in staff.note_in})
    reach = np.array([[staff.reach(column) for staff in staves] for column in columns]).max(axis=1)

    sheet, count = Sheet(width), aligned["song_id"].n_unique()
    shown = f"{count} variants" if len(songs) == count else f"{len(songs)} of {count} variants"
    sheet.heading(
        family,
        f"{shown}, in one key. The grey bars give the share of all {count} that agree on a pitch, from 0 to 100%. "
        "Shaded notes depart from the consensus.",
    )
    indent = max(staff.opening(0)[-1].extent()[1] for staff in staves) + 1.5
    room = (sheet.right - sheet.left) / _SPACE - indent
    openings = np.mean([[staff.opens_at(column) for column in columns] for staff in staves[1:]], axis=0)
    for start, stop in pairwise(_breaks(reach.sum(axis=1), openings, room)):
        own = reach[start:stop] * room / reach[start:stop].sum()
        heads = dict(zip(columns[start:stop], indent + np.cumsum(own.sum(axis=1)) - own[:, 1], strict=True))
        sheet.y += 1
        for share, text in ((1, "100%"), (0, "0")):
            y = sheet.y + _BARS * (1 - share)
            sheet.rule([sheet.left + (indent - 0.5) * _SPACE, sheet.right], [y, y], 0.08, PALE)
            sheet.label(sheet.left + (indent - 0.8) * _SPACE, y, text, 5, ha="right", va="center_baseline")
        for column, x in heads.items():
            height = _BARS * stability[column]
            sheet.box(sheet.left + x * _SPACE, sheet.y + _BARS - height, 1.25 * _SPACE, height, PALE)
        sheet.y += _BARS + 0.8
        for staff in staves:
            _draw(sheet, staff, heads)
        sheet.y += 2
    return sheet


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


def _variant(song: Song, rows: pl.DataFrame) -> _Staff:
    """In the common key, with a signature that moves as its notes' names do."""
    named = zip(song.notes, rows["pitch"], rows["note_name"], strict=True)
    notes = [
        note._replace(pitch=pitch, note_name=name, spelling=note.spelling and name)
        for note, pitch, name in named
    ]
    old, new = (pitch_of(note.note_name, note.pitch) for note in (song.notes[0], notes[0]))
    fifths = FIFTHS.index(new.step) - FIFTHS.index(old.step) + 7 * (new.alter - old.alter)
    guessed = guess_key(song.notes, song.bars)
    bars = [bar._replace(key_sharps=key_of(bar, guessed) + fifths) for bar in song.bars]
    differs = rows["pitch"].ne_missing(rows["consensus"]).to_list()
    moved = song._replace(notes=notes, bars=bars)
    return _Staff(moved, rows["column_index"].to_list(), differs, rows["transposition"][0])


def _consensus(facts: pl.DataFrame, staves: list[_Staff]) -> _Staff:
    """Bare heads. Each is engraved as a bar, so that no accidental is taken for granted."""
    sharps = Counter(staff.score.bars[0].signature.sharps for staff in staves).most_common(1)[0][0]
    rows = enumerate(facts.select("consensus", "consensus_name").rows())
    notes = [Note(time, 1, pitch, name, note_name=name) for time, (pitch, name) in rows]
    bars = [Bar(None, note.onset, 1, key_sharps=sharps) for note in notes]
    staff = _Staff(
        Song("Consensus", None, None, notes, bars), facts["column_index"].to_list(), [False] * len(notes)
    )
    for cell in staff.cells:
        heads = [shape for shape in cell.body[0].shapes if shape.part != "stem"]
        cell.lead, cell.body = [], [cell.body[0]._replace(shapes=heads)]
    return staff


def _width(signs: Sequence[Sign]) -> float:
    ties = max(0, sum(sign.note is not None for sign in signs) - 1)
    return sum(right - left + _GAP for left, right in (sign.extent() for sign in signs)) + _TIE * ties


def _draw(sheet: Sheet, staff: _Staff, heads: dict[int, float]) -> None:
    """One line of a staff. `heads` gives each of the system's columns its place, in staff spaces."""
    notes = {staff.note_in[column]: x for column, x in heads.items() if column in staff.note_in}
    if not notes:
        return
    placed: list[tuple[Sign, float]] = []  # Each with how far it moves.
    for note, head in notes.items():
        cell = staff.cells[note]
        # A barline before a line's first note ends the line before.
        lead = [sign for sign in cell.lead if note != min(notes) or sign.kind != "barLine"]
        x = head - cell.body[0].extent(part="notehead")[0] + cell.body[0].extent()[0] - _width(lead)
        for sign in lead + cell.body:
            x += _TIE * (sign.note is not None and sign is not cell.body[0])
            placed.append((sign, x - sign.extent()[0]))
            x += _width([sign])
    edge, following = (sheet.right - sheet.left) / _SPACE, staff.cells[max(notes) + 1 :]
    if following and following[0].lead and following[0].lead[0].kind == "barLine":
        placed.append((following[0].lead[0], 0))
    if placed[-1][0].kind == "barLine":
        placed[-1] = (placed[-1][0], edge - placed[-1][0].extent()[1])
    placed += _loose(staff.loose, placed) + [(sign, 0) for sign in staff.opening(min(notes))]

    song, bar = staff.song, staff.song.notes[min(notes)].bar
    place = f", bar {bar}" * bool(bar and song.has_rhythm)
    place += f", transposed {staff.shift:+}".replace("-", "−") * bool(staff.shift and not min(notes))
    sheet.paragraph(song_label(song.song_id, None if min(notes) else song.title, place, edge * _SPACE), 6)
    top = sheet.y - min(sign.extent(1)[0] for sign, _ in placed) * _SPACE - 0.2
    for note, head in notes.items():
        if staff.differs[note]:
            sheet.box(
                sheet.left + (head - 0.4) * _SPACE, top - 0.8 * _SPACE, 2.05 * _SPACE, 5.6 * _SPACE, TINT
            )
    draw_staff(sheet, top, sheet.right, _SPACE)
    for sign, shift in placed:
        draw_sign(sheet, sign, sheet.left + shift * _SPACE, top, space=_SPACE)
    sheet.y = top + max(sign.extent(1)[1] for sign, _ in placed) * _SPACE


def _loose(loose: list[Sign], placed: list[tuple[Sign, float]]) -> list[tuple[Sign, float]]:
    """Ties and brackets stretch between the signs that moved. The rest go with the nearest note or rest."""
    anchors = [
        (sign.extent(part="notehead" if sign.note is not None else None), shift) for sign, shift in placed
    ]
    knots = np.array([(end, end + shift) for ends, shift in anchors for end in ends])
    middles = knots[:, 0].reshape(-1, 2).mean(axis=1)
    moved = []
    for sign in loose:
        (shape,), middle = sign.shapes, sum(sign.extent()) / 2
        if not knots[0, 0] - 0.5 <= middle <= knots[-1, 0] + 0.5:
            continue
        if shape.part in _STRETCHED:
            x, y = np.asarray(shape.path.vertices).T
            path = Path(np.column_stack([np.interp(x, *knots.T), y]), shape.path.codes)
            moved.append((sign._replace(shapes=[shape._replace(path=path)]), 0.0))
        else:
            moved.append((sign, placed[np.abs(middles - middle).argmin()][1]))
    return moved
