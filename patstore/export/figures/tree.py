"""A family's songs as a dendrogram."""

from collections.abc import Mapping

from matplotlib.ticker import MaxNLocator

from patstore.export.figures.sheet import Sheet, song_label, text_width
from patstore.grouping.tree import Tree

_ROW = 3.3
_MOST_LABEL = 0.6  # Of the width.


def tree_figure(family: str, tree: Tree, titles: Mapping[str, str | None], width: float) -> Sheet:
    sheet = Sheet(width)
    sheet.heading(family, f"{len(tree.songs)} variants, joined by average linkage.")
    # A title that all share tells none apart.
    titles = titles if len(set(titles.values())) > 1 else {}
    labels = [song_label(song, titles.get(song), "", _MOST_LABEL * width) for song in tree.songs]
    leaves, top = sheet.right - max(map(text_width, labels)) - 1, sheet.y
    ticks = [
        tick
        for tick in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, max(tree.height, 0.05))
        if tick <= 1.001
    ]
    scale = (leaves - sheet.left - 3) / ticks[-1]
    rows = {song: top + _ROW * (place + 0.5) for place, song in enumerate(tree.songs)}
    for song, label in zip(tree.songs, labels, strict=True):
        sheet.label(leaves + 1, rows[song], label, va="center_baseline")

    def draw(part: Tree) -> tuple[float, float]:
        x = leaves - part.height * scale
        if not part.branches:
            return x, rows[part.songs[0]]
        (one_x, one_y), (other_x, other_y) = draw(part.branches[0]), draw(part.branches[1])
        sheet.rule([one_x, x, x, other_x], [one_y, one_y, other_y, other_y], 0.25)
        return x, (one_y + other_y) / 2

    draw(tree)
    axis = top + _ROW * len(rows) + 1
    sheet.axis(axis, {leaves - tick * scale: f"{tick:.2g}" for tick in ticks}, "Share of notes that differ")
    return sheet
