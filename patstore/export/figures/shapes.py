"""Verovio's engraving as outlines that Matplotlib can draw in any format.

Lengths are staff spaces, and heights count down from the top line.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from patstore.export.figures.sheet import INK, PALE, Sheet
from patstore.notation.engraving import Engraved

SPACE = 1.25  # Millimetres between two staff lines: a staff of 5 mm, as in a book's examples.
_UNITS = 180  # Verovio's, in a staff space.
_NUMBER = re.compile(r"-?[\d.]+")
_CODES = {"moveTo": Path.MOVETO, "lineTo": Path.LINETO, "curveTo": Path.CURVE4, "qCurveTo": Path.CURVE3}
_SIGNS = {"note", "rest", "mRest", "barLine", "clef", "keySig", "meterSig", "meterSigGrp"}


class Shape(NamedTuple):
    path: Path
    stroke: float  # Its line's width, or 0 if it is filled.
    part: str  # Verovio's class, such as notehead, stem, beam or tie.


class Sign(NamedTuple):
    """Shapes that move together. Beams, ties and the like are of the kind `loose`, a shape each."""

    kind: str
    note: int | None
    shapes: list[Shape]

    def extent(self, axis: int = 0, part: str | None = None) -> tuple[float, float]:
        ends = np.vstack([one.path.vertices for one in self.shapes if part in (None, one.part)])[:, axis]
        return ends.min(), ends.max()


def signs_of(measures: Iterable[Engraved], glyphs: dict[str, str]) -> list[Sign]:
    """The measures end to end, from left to right."""
    signs: list[Sign] = []
    x = 0
    for measure in measures:
        place = Affine2D().translate(x - measure.left, -measure.staff_top).scale(1 / _UNITS)
        signs += _signs(ElementTree.fromstring(measure.svg), "", glyphs, place)
        x += measure.width
    return sorted((sign for sign in signs if sign.shapes), key=lambda sign: sum(sign.extent()))


def draw_staff(sheet: Sheet, top: float, right: float, space: float = SPACE) -> None:
    for line in range(5):
        sheet.rule([sheet.left, right], [top + line * space] * 2, 0.08 * space)


def draw_sign(
    sheet: Sheet, sign: Sign, x: float, top: float, is_pale: bool = False, space: float = SPACE
) -> None:
    """`x` is where the sign's own 0 falls."""
    place = Affine2D().scale(space).translate(x, top)
    for shape in sign.shapes:
        sheet.ink([shape.path.transformed(place)], PALE if is_pale else INK, shape.stroke * space)


def _signs(element: Any, part: str, glyphs: dict[str, str], place: Affine2D) -> Iterator[Sign]:
    part = element.get("class", part).partition(" ")[0]
    if part in _SIGNS:
        note = element.get("data-note")
        yield Sign(part, note and int(note), list(_shapes(element, part, glyphs, place)))
    elif len(element):
        for child in element:
            yield from _signs(child, part, glyphs, place)
    else:
        yield Sign("loose", None, list(_shapes(element, part, glyphs, place)))


def _shapes(element: Any, part: str, glyphs: dict[str, str], place: Affine2D) -> Iterator[Shape]:
    part, get = element.get("class", part).partition(" ")[0], element.get
    for child in element:
        yield from _shapes(child, part, glyphs, place)
    stroke = 0.0
    if element.tag == "use":
        x, y, wide, high = map(float, _NUMBER.findall(get("transform")))
        path = _glyph(glyphs[get("href")[1:]]).transformed(Affine2D().scale(wide, -high).translate(x, y))
    elif element.tag == "path":
        path = _outline(get("d"))
        stroke = float(get("stroke-width", 0)) * (len(path) == 2)
    elif element.tag in ("polygon", "polyline"):
        path = Path(np.array(_NUMBER.findall(get("points")), float).reshape(-1, 2))
        stroke = float(get("stroke-width", 0)) * (element.tag == "polyline")
    elif element.tag == "ellipse":
        path = Path.circle((float(get("cx")), float(get("cy"))), float(get("rx")))
    else:
        return
    yield Shape(path.transformed(place), stroke / _UNITS, part)


def _outline(text: str) -> Path:
    pen = RecordingPen()
    parse_path(text, pen)
    steps = [(point, _CODES[verb]) for verb, points in pen.value for point in points]
    return Path([point for point, _ in steps], [code for _, code in steps])


_glyph = cache(_outline)
