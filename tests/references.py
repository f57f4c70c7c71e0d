"""Parts of the docs that are generated from the product."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]


def assert_fresh(page, name, text):
    """The page must hold `text` between `<!-- name -->` and `<!-- end of name -->`."""
    path, start, end = ROOT / page, f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    written = path.read_text(encoding="utf-8")
    fresh = written[: written.index(start)] + start + text + written[written.index(end) :]
    if os.environ.get("PATSTORE_UPDATE_DOCS"):
        path.write_text(fresh, encoding="utf-8")
    assert path.read_text(encoding="utf-8") == fresh, "rerun with PATSTORE_UPDATE_DOCS=1 to rewrite the page"


def table(headings, rows):
    cells = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in cells)
