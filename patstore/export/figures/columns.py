"""A song's staff, with its notes moved into the columns of an alignment. Lengths are staff spaces."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.path import Path

from patstore.export.figures.passages import without_words
from patstore.export.figures.shapes import Sign, signs_of
from patstore.music.notes import Song
from patstore.notation.engraving import engrave, engrave_signature

_GAP = 0.8  # Between two signs...
_TIE = 1.0  # ...and more where a tie must show.
_STRETCHED = ("beam", "tie", "tupletBracket")

Placed = list[tuple[Sign, float]]  # Each with how far it moves to the right.


@dataclass
class _Cell:
    """A note and what follows it in its bar, and the signs that lead up to it from a barline."""

    lead: list[Sign] = field(default_factory=list)
    body: list[Sign] = field(default_factory=list)

    @property
    def overhang(self) -> float:
        """Of an accidental, to the left of the head."""
        return self.body[0].extent(part="notehead")[0] - self.body[0].extent()[0]


class ColumnStaff:
    """`columns` has each note's. A `bare` staff shows only the heads."""

    def __init__(self, song: Song, columns: Sequence[int], is_bare: bool = False) -> None:
        self.song, self.score, self._is_bare = song, without_words(song), is_bare
        self.note_in = {column: note for note, column in enumerate(columns)}
        self._engrave()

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
        return 1 if opens_phrase else 0.5 * bool(self._cells[note].lead)

    def reach(self, column: int) -> tuple[float, float]:
        """The room that a column needs here, before and after the left edge of the note's head."""
        if column not in self.note_in:
            return 0, 0
        cell = self._cells[self.note_in[column]]
        return _width(cell.lead) + cell.overhang, _width(cell.body) - cell.overhang

    def break_beams(self, starts: Sequence[int]) -> None:
        """At the columns that start lines."""
        lines = [bisect_right(starts, column) for column in self.note_in]
        beamed = [sign for bar in self.score.bars for sign in bar.signs if sign.beam is not None]
        parts = [(sign.beam, lines[sign.note or 0]) for sign in beamed]
        sizes, numbers = Counter(parts), {part: number for number, part in enumerate(parts)}
        for sign, part in zip(beamed, parts, strict=True):
            sign.beam = numbers[part] if sizes[part] > 1 else None
        self._engrave()

    def line(self, heads: dict[int, float], edge: float) -> Placed:
        """The signs of one line, from its notes' places. A last barline stands at the `edge`."""
        placed: Placed = []
        for note, head in heads.items():
            cell = self._cells[note]
            lead = [sign for sign in cell.lead if placed or sign.kind != "barLine"]
            x = head - cell.overhang - _width(lead)
            for sign in lead + cell.body:
                x += _TIE * (sign.note is not None and sign is not cell.body[0])
                placed.append((sign, x - sign.extent()[0]))
                x += _width([sign])
        # A barline before the next line's first note ends this one.
        for following in self._cells[max(heads) + 1 :][:1]:
            placed += [(sign, 0) for sign in following.lead[:1] if sign.kind == "barLine"]
        if placed[-1][0].kind == "barLine":
            placed[-1] = (placed[-1][0], edge - placed[-1][0].extent()[1])
        return placed + self._following(placed) + [(sign, 0) for sign in self.opening(min(heads))]

    def _engrave(self) -> None:
        glyphs: dict[str, str] = {}
        signs = signs_of(engrave(self.score, glyphs), glyphs)
        if self._is_bare:
            notes = (sign for sign in signs if sign.note is not None or sign.kind == "loose")
            signs = [
                sign._replace(shapes=[one for one in sign.shapes if one.part != "stem"]) for sign in notes
            ]
        self._loose = [sign for sign in signs if sign.kind == "loose"]
        cells: list[_Cell] = []
        waiting: list[Sign] = []
        for sign in (sign for sign in signs if sign.kind != "loose"):
            if sign.note is None:
                waiting.append(sign)
                continue
            if sign.note < len(cells):  # Tied on.
                cells[-1].body += [*waiting, sign]
            elif cells:
                cut = next((at for at, one in enumerate(waiting) if one.kind == "barLine"), len(waiting))
                cells[-1].body += waiting[:cut]
                cells.append(_Cell(waiting[cut:], [sign]))
            else:
                cells.append(_Cell([one for one in waiting if one.kind not in ("clef", "keySig")], [sign]))
            waiting = []
        cells[-1].body += waiting
        self._cells = cells

    def _following(self, placed: Placed) -> Placed:
        """Beams, ties and brackets stretch between the signs that moved. The rest go with the nearest."""
        ends = np.array([sign.extent(part=None if sign.note is None else "notehead") for sign, _ in placed])
        shifts = np.array([shift for _, shift in placed])
        moved = []
        for sign in self._loose:
            (shape,), middle = sign.shapes, sum(sign.extent()) / 2
            if not ends[0, 0] - 0.5 <= middle <= ends[-1, 1] + 0.5:
                continue
            if shape.part in _STRETCHED:
                x, y = np.asarray(shape.path.vertices).T
                x = x + np.interp(x, ends.ravel(), shifts.repeat(2))
                shape = shape._replace(path=Path(np.column_stack([x, y]), shape.path.codes))
                moved.append((sign._replace(shapes=[shape]), 0.0))
            else:
                moved.append((sign, shifts[np.abs(ends.mean(axis=1) - middle).argmin()]))
        return moved


def _width(signs: Sequence[Sign]) -> float:
    ties = max(0, sum(sign.note is not None for sign in signs) - 1)
    return sum(right - left + _GAP for left, right in (sign.extent() for sign in signs)) + _TIE * ties
