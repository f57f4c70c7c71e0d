"""The HTML around the data: one template, with the styles, the scripts and the engraver inlined."""

import base64
import gzip
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from string import Template
from typing import Any

from patstore.notation.palette import COLOURS

_HOME = files("patstore.web")
_STYLES = ("page.css", "music.css", "print.css")
# They share one scope, in this order.
_SCRIPTS = (
    "core/dom.js", "core/place.js", "core/drawing.js", "core/source.js", "core/queue.js", "core/motifs.js",
    "music/pieces.js", "music/engraver.js", "music/systems.js", "music/player.js", "music/passage.js",
    "views/marking.js", "views/selection.js", "views/songs.js", "views/map.js", "views/embedding.js",
    "views/variants.js", "views/family.js", "views/filter.js", "views/overview.js", "views/formulas.js",
    "views/search.js", "views/collect.js", "views/moves.js", "views/evaluation.js", "main.js",
)  # fmt: skip
# Of the unpacked script, which the page's policy must name.
ENGRAVER_DIGEST = "15QRnNXqg6PoNYSZRfAonJGsK6xCf0qjEscBCoALRr0="


def packed(data: Any) -> str:
    """As the report holds it. The browser unpacks a part only when it is shown."""
    text = json.dumps(data, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()


def packed_parts(page: str) -> dict[str, str]:
    """What `page_parts` put into a page, by id."""
    return dict(re.findall(r'<script type="application/gzip" id="([^"]+)">([^<]*)', page))


def page_parts(parts: Iterable[tuple[str, str]], stamp: str = "") -> Iterator[str]:
    """The page, a piece at a time, around `packed` parts by their ids. With none, it asks the server for them.

    Users' text is only ever in JSON, which the scripts insert as text.
    """
    script = f'"use strict";\nconst COLOURS = {json.dumps(COLOURS)};\n{_joined(_SCRIPTS)}'
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    head, tail = (_HOME / "templates" / "page.html").read_text("utf-8").split("$parts")
    yield Template(head).substitute(
        stamp=stamp, script_digest=digest, engraver_digest=ENGRAVER_DIGEST, styles=_joined(_STYLES)
    )
    for name, part in parts:
        yield f'<script type="application/gzip" id="{name}">{part}</script>\n'
    engraver = (_HOME / "verovio" / "verovio-toolkit-wasm.js.gz").read_bytes()
    yield Template(tail).substitute(engraver=base64.b64encode(engraver).decode(), script=script)


def _joined(names: Iterable[str]) -> str:
    return "\n".join(_HOME.joinpath("assets", *name.split("/")).read_text("utf-8") for name in names)
