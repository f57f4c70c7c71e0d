"""A figure of a fixed width, drawn from the top down in millimetres, that ends as tall as what is on it."""

import io
import logging
import warnings
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path

from patstore.notation.written import xml_text
from patstore.runtime.progress import log

# These differ in lightness, so nothing is lost in greyscale.
INK, PALE, TINT = "#000000", "#808080", "#cfdcea"
SMALL, LARGE = 6.5, 8.0  # Points.
POINT = 25.4 / 72
MARGIN = 0.6
_LEADING = 1.3
_DPI, _MOST_PIXELS = 600, 60e6
_FONT = "DejaVu Sans"  # It comes with Matplotlib, so a figure is the same everywhere.
# Text stays text, and the same figure has the same bytes.
_SETTINGS: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "patstore"}


class Sheet:
    def __init__(self, width: float) -> None:
        self.left, self.right, self.y = MARGIN, width - MARGIN, MARGIN
        self._figure = Figure()
        self._axes = self._figure.add_axes((0, 0, 1, 1))
        self._axes.set_axis_off()
        self._letters: set[str] = set()

    def label(self, x: float, y: float, text: str, size: float = SMALL, **style: Any) -> None:
        """`y` is its baseline, unless `va` says otherwise."""
        text = xml_text(text)
        self._letters.update(text)
        self._axes.text(x, y, text, size=size, family=[_FONT, "sans-serif"], parse_math=False, **style)

    def paragraph(self, text: str, size: float = SMALL, weight: str = "normal") -> None:
        lines = [""]
        for word in text.split():
            if lines[-1] and text_width(f"{lines[-1]} {word}", size, weight) > self.right - self.left:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".lstrip()
        for line in lines:
            shown = fitted(line, self.right - self.left, size, weight)
            self.label(self.left, self.y + size * POINT, shown, size, weight=weight)
            self.y += size * POINT * _LEADING

    def heading(self, title: str, about: str) -> None:
        self.paragraph(title, LARGE, "bold")
        self.paragraph(about)
        self.y += 1.5

    def rule(self, xs: Sequence[float], ys: Sequence[float], width: float = 0.15, colour: str = INK) -> None:
        style: Any = {"solid_capstyle": "butt", "solid_joinstyle": "miter", "snap": False}
        self._axes.add_artist(Line2D(xs, ys, linewidth=width / POINT, color=colour, zorder=2, **style))

    def axis(self, y: float, ticks: dict[float, str], title: str) -> None:
        self.rule([min(ticks), max(ticks)], [y, y])
        for x, text in ticks.items():
            self.rule([x, x], [y, y + 0.8 * bool(text)])
            self.label(x, y + 3.2, text, ha="center")
        self.label((min(ticks) + max(ticks)) / 2, y + 6.2, title, ha="center")
        self.y = y + 7.2

    def box(self, x: float, y: float, width: float, height: float, fill: str, edge: str = "none") -> None:
        self._axes.add_artist(Rectangle((x, y), width, height, fc=fill, ec=edge, linewidth=0.5, snap=False))

    def ink(self, paths: Iterable[Path], colour: str = INK, stroke: float = 0) -> None:
        """Filled, or else stroked at this width."""
        style = (
            {"fc": "none", "ec": colour, "linewidth": stroke / POINT} if stroke else {"fc": colour, "lw": 0}
        )
        for path in paths:
            self._axes.add_artist(PathPatch(path, zorder=3, snap=False, **style))

    def to_bytes(self, form: str, citation: str) -> bytes:
        """As svg, pdf or png, with the citation in the file's description."""
        width, height = self.right + MARGIN, self.y + MARGIN
        self._figure.set_size_inches(width / 25.4, height / 25.4)
        self._axes.set(xlim=(0, width), ylim=(height, 0))
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}[form]
        metadata = {"Subject" if form == "pdf" else "Description": xml_text(citation), **undated}
        known = get_font(findfont(_FONT)).get_charmap()
        if form != "svg" and (
            missing := sorted(letter for letter in self._letters if ord(letter) not in known)
        ):
            log.warning(
                "The font lacks some letters, such as %s. An SVG file leaves them to its viewer.", missing[0]
            )
        logging.getLogger("fontTools").setLevel(logging.ERROR)
        file, dpi = io.BytesIO(), min(_DPI, int(25.4 * (_MOST_PIXELS / width / height) ** 0.5))
        with rc_context(_SETTINGS), warnings.catch_warnings(action="ignore", category=UserWarning):
            self._figure.savefig(file, format=form, dpi=dpi, metadata=metadata, facecolor="white")
        return file.getvalue()


def text_width(text: str, size: float = SMALL, weight: str = "normal") -> float:
    return size * POINT * sum(_advance(letter, weight) for letter in text)


def fitted(text: str, room: float, size: float = SMALL, weight: str = "normal") -> str:
    """Cut short where it is too wide."""
    if text_width(text, size, weight) <= room:
        return text
    room -= text_width("…", size, weight)
    for count, letter in enumerate(text):
        room -= text_width(letter, size, weight)
        if room < 0:
            return text[:count].rstrip() + "…"
    return text


def song_label(song_id: str, title: str | None, place: str, room: float) -> str:
    """The id and the place are what a reader needs to find it, so the title gives way."""
    ending = f" ({song_id}){place}"
    spare = room - text_width(ending)
    if title and title != song_id and spare > text_width("Title…"):
        return fitted(title, spare) + ending
    return fitted(song_id, room - text_width(place)) + place


@cache
def _advance(letter: str, weight: str) -> float:
    """In ems. A letter that the font lacks is likely a square one."""
    font = get_font(findfont(FontProperties(family=_FONT, weight=weight)))
    if not font.get_char_index(ord(letter)):
        return 1
    font.set_size(72, 72)
    return font.load_char(ord(letter)).linearHoriAdvance / 65536 / 72
