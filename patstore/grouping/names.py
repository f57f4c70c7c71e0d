"""Names for inferred families. One depends only on the family's pieces and on the names already taken."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

_LONGEST_TITLE = 48


def name_families(pieces: pl.DataFrame, given: Iterable[str]) -> pl.DataFrame:
    """The `family` of each `piece_id`, from its `group` and `title`.

    A piece alone keeps its id. A group takes its commonest title, and the first piece that has it:
    `Graf und Nonne (like ballad50_187)`.
    """
    groups: dict[int, list[tuple[str, str]]] = {}
    for group, piece_id, title in pieces.sort("piece_id").select("group", "piece_id", "title").iter_rows():
        groups.setdefault(group, []).append((piece_id, " ".join((title or "").split())))
    taken = set(given)
    named = []
    for members in groups.values():
        name = _name(members)
        while name in taken:
            name += " (inferred)"
        taken.add(name)
        named += [(piece_id, name) for piece_id, _ in members]
    return pl.DataFrame(named, schema={"piece_id": pl.String, "family": pl.String}, orient="row")


def _name(members: list[tuple[str, str]]) -> str:
    if len(members) == 1:
        return members[0][0]
    uses = Counter(title.casefold() for _, title in members if title)
    piece_id, title = max(members, key=lambda member: uses[member[1].casefold()])
    if len(title) > _LONGEST_TITLE:
        title = title[: _LONGEST_TITLE - 1] + "…"
    return f"{title} (like {piece_id})" if title else f"like {piece_id}"
