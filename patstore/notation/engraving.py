"""Engraving a melody with Verovio, as a piece of SVG a measure, for the printed figures."""

import re
import threading
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import verovio

from patstore.notation.mei import melody_mei, signature_mei
from patstore.notation.written import Score, Signature

_BARS_AT_ONCE = 48  # Verovio's time grows faster than a line's length.
_OPTIONS = {
    "breaks": "none",
    "header": "none",
    "footer": "none",
    "svgViewBox": True,
    "svgFormatRaw": True,
    "svgRemoveXlink": True,
    "spacingStaff": 4,
    **{f"pageMargin{side}": 0 for side in ("Top", "Bottom", "Left", "Right")},
}
# Level beams still meet their stems when the notes are pulled apart into columns.
_STYLES: dict[str, dict] = {
    "line": {"spacingLinear": 0.34, "spacingNonLinear": 0.45},
    "columns": {"spacingLinear": 0.22, "spacingNonLinear": 0.55, "beamMaxSlope": 0},
}
_ONE_THREAD = threading.Lock()
_DOCUMENT_ID = re.compile(r' id="(\w+)"')
_GLYPH = re.compile(r'<g id="(E[0-9A-F]{3})-\w+"><path [^>]*? d="([^"]*)"')
_HEIGHT = re.compile(r'class="definition-scale"[^>]*viewBox="0 0 \d+ (\d+)"')
_STAFF = re.compile(r'<g class="staff"><path d="M(\d+) (\d+) L(\d+) \d+"[^>]*>(?:<path [^>]*>){4}')
_MEASURE_END = re.compile(r'<g class="systemMilestoneEnd.*', re.DOTALL)
# Each starts with `<`, which Verovio escapes in lyrics, so text is never touched.
_NOTE_ID = re.compile(r'<g id="n(\d+)(?:-\d+)?" class="note"')
_OTHER_IDS = {f"<{tag}": re.compile(f'<{tag} id="[^"]*"') for tag in ("g", "tspan")}
_PLACEHOLDER = re.compile(r'<g class="[^"]*placeholder[^"]*"><ellipse [^>]*></g>')


class Engraved(NamedTuple):
    """A measure, without its staff lines, in the coordinates of its own line."""

    left: int
    width: int
    staff_top: int
    height: int
    svg: str


def engrave(score: Score, glyphs: dict[str, str]) -> list[Engraved]:
    """One result for each of the score's bars. The outlines that they use are added to `glyphs`."""
    engraved: list[Engraved] = []
    for start in range(0, len(score.bars), _BARS_AT_ONCE):
        # A bar either side gives the ties that cross the cut.
        first = max(0, start - 1)
        measures = _render(melody_mei(score, first, start + _BARS_AT_ONCE + 1), glyphs, "columns")
        engraved += measures[start - first :][:_BARS_AT_ONCE]
    return engraved


def engrave_line(
    score: Score, first: int, stop: int, glyphs: dict[str, str], with_meter: bool = True
) -> list[Engraved]:
    """A few bars as a line of their own, which opens with their clef and key."""
    return _render(melody_mei(score, first, stop, with_meter), glyphs, "line")


@cache
def engrave_signature(signature: Signature) -> tuple[Engraved, dict[str, str]]:
    glyphs: dict[str, str] = {}
    return _render(signature_mei(signature), glyphs, "columns")[0], glyphs


def _render(mei: str, glyphs: dict[str, str], style: str) -> list[Engraved]:
    with _ONE_THREAD:
        toolkit = _toolkit(style)
        toolkit.loadData(mei)
        definitions, _, body = toolkit.renderToSVG().partition("</defs>")
    glyphs.update(_GLYPH.findall(definitions))
    height = int(_HEIGHT.findall(body)[0])
    body = _NOTE_ID.sub(lambda match: f'<g data-note="{match[1]}" class="note"', body)
    for tag, with_id in _OTHER_IDS.items():
        body = with_id.sub(tag, body)
    # Glyphs' ids end in their document's, and `glyphs` has one outline of each.
    body = _PLACEHOLDER.sub("", body).replace(f'-{_DOCUMENT_ID.findall(definitions)[0]}"', '"')
    measures = []
    for markup in _MEASURE_END.sub("", body).split('<g class="measure">')[1:]:
        left, top, right = map(int, _STAFF.findall(markup)[0])
        measures.append(Engraved(left, right - left, top, height, "<g>" + _STAFF.sub("<g>", markup)))
    return measures


@cache
def _toolkit(style: str) -> Any:
    # The default path is set only in the thread that imported Verovio.
    verovio.setDefaultResourcePath(str(files("verovio") / "data"))
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(_OPTIONS | _STYLES[style])
    toolkit.setInputFrom("mei")
    return toolkit
