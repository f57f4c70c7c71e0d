"""Motifs as text: a tune family's by their spread, and a piece's by where they are heard."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from patstore.cli.printing import printable, table_lines
from patstore.runtime.progress import counted

if TYPE_CHECKING:
    import polars as pl

    from patstore.api import Warehouse

_MOST_FAMILIES, _MOST_RETURNS, _MOST_INSTRUMENTS = 30, 5, 2
Row = dict[str, Any]


def print_motifs(warehouse: "Warehouse", motifs: "pl.DataFrame") -> None:
    """A block a family, the largest families first if there are too many to show."""
    largest = motifs.sort("family_size", descending=True, maintain_order=True)["family"].unique(
        maintain_order=True
    )
    shown = largest[:_MOST_FAMILIES]
    places = warehouse.motif_places(set(shown))
    for (family,), rows in motifs.filter(motifs["family"].is_in(shown.implode())).group_by(
        "family", maintain_order=True
    ):
        if places is not None and (own := places.filter(family=family)).height:
            rows = own.select(
                "occurrence_id", "piece_id", "instruments", "first_bar", "first_beat", "onset"
            ).join(rows, on="occurrence_id", maintain_order="left")
            listed = [
                _of_piece(each.to_dicts(), own["piece_count"][0] > 1)
                for each in rows.sort("rank", maintain_order=True).partition_by("rank")
            ]
        else:
            listed = [_of_tunes(each.row(0, named=True), each.height) for each in rows.partition_by("rank")]
        columns = [name for name in listed[0] if name != "marked" or motifs["verdict"].is_not_null().any()]
        lines = table_lines(columns, [[row[name] for name in columns] for row in listed])
        print(printable(str(family)), *(f"  {line}" for line in lines), "", sep="\n")
    if len(largest) > _MOST_FAMILIES:
        print(
            f"These are the largest of {counted(len(largest), 'family', 'families')}. The `motifs` view has them all."
        )
    elif not len(largest):
        print("No motifs were found.")


def _of_tunes(motif: Row, times: int) -> Row:
    share = motif["share_elsewhere"]
    return {
        "rank": motif["rank"],
        "motif": motif["motif_id"],
        "score": _decimal(motif["score"]),
        "notes": motif["name"],
        "times": times,
        "songs": f"{motif['song_count']} of {motif['family_size']}",
        "cohesion": _decimal(motif["cohesion"]),
        "elsewhere": "" if share is None else "rare" if share < 0.01 else f"{share:.0%}",
        "in the phrase": motif["phrase_position"],
        "marked": motif["verdict"],
    }


def _of_piece(occurrences: list[Row], is_shared: bool) -> Row:
    """`occurrences` are in order of time. `is_shared` says that the family has several pieces."""
    motif, *returns = occurrences
    forms = Counter(row["transformation"] for row in occurrences if row["transformation"])
    if is_shared:
        counts = Counter(row["piece_id"] for row in returns)
        later = [f"{count} in {piece}" for piece, count in counts.items()]
    else:
        later = list(dict.fromkeys(_bar(row) for row in returns))
    return {
        "rank": motif["rank"],
        "motif": motif["motif_id"],
        "kind": motif["kind"],
        "score": _decimal(motif["score"]),
        "notes": motif["name"],
        "times": str(len(occurrences)) + "".join(f", {count} {form}" for form, count in forms.items()),
        "cohesion": _decimal(motif["cohesion"]),
        "first heard": f"{motif['piece_id']}, " * is_shared + _cited(motif),
        "returns": (not is_shared and bool(later)) * ("at " if motif["first_bar"] is None else "bar ")
        + ", ".join(later[:_MOST_RETURNS])
        + " …" * (len(later) > _MOST_RETURNS),
        "marked": motif["verdict"],
    }


def _cited(row: Row) -> str:
    """Such as `Viola, bar 12, beat 2.5`."""
    instruments = (row["instruments"] or "").split(" + ")
    who = " + ".join(instruments[:_MOST_INSTRUMENTS]) + " …" * (len(instruments) > _MOST_INSTRUMENTS)
    beat = "" if row["first_beat"] is None else f", beat {row['first_beat']:.3g}"
    return (
        f"{who}, " * bool(who and row["kind"] != "section")
        + ("onset " if row["first_bar"] is None else "bar ")
        + _bar(row)
        + beat
    )


def _bar(row: Row) -> str:
    return f"{row['onset']:g}" if row["first_bar"] is None else str(row["first_bar"])


def _decimal(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"
