"""The commands that study a repertoire: its formulas, and the variants of a tune."""

import shutil
from collections import defaultdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from patstore.cli import options
from patstore.cli.options import Format, opened
from patstore.cli.printing import print_rows, printable, table_lines
from patstore.runtime.progress import log

if TYPE_CHECKING:
    import polars as pl

    from patstore.stages.repertoire.compare import Comparison

commands = Typer()


class Place(StrEnum):
    anywhere = "anywhere"
    opening = "opening"
    cadence = "cadence"


class Counted(StrEnum):
    intervals = "intervals"
    degrees = "degrees"
    rhythm = "rhythm"


@commands.command(epilog="Example: patstore formulas --where \"mode = 'minor'\" --at cadence")
def formulas(
    where: options.Where = None,
    by: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Find what marks each value of this column of song_info, or of an expression.",
        ),
    ] = None,
    top: Annotated[int, Option(help="How many formulas to list, for each group.")] = 20,
    at: Annotated[
        Place, Option(case_sensitive=False, help="Keep to each phrase's opening or its cadence.")
    ] = Place.anywhere,
    count: Annotated[
        list[Counted] | None,
        Option(
            case_sensitive=False,
            help="Count by intervals (the default), degrees or rhythm. Repeat it for both.",
        ),
    ] = None,
    min_notes: Annotated[int, Option(help="The fewest notes in a figure, from 3 to 12.")] = 4,
    form: options.OutputFormat = Format.table,
    warehouse: options.WarehousePath = None,
    jobs: options.Jobs = None,
) -> None:
    """List the figures that the selected songs share, or that tell their groups apart."""
    from patstore.store.repertoire.results import read_formula_variants

    target, kinds = opened(warehouse, jobs), [kind.value for kind in count or [Counted.intervals]]
    found = target.formulas(where, by=by, top=top, at=at.value, count=kinds, min_notes=min_notes)
    if form != Format.table:
        print_rows(found.columns, found.iter_rows(), form)
    elif found.is_empty():
        print(
            "No figure tells these groups apart, at q < 0.05."
            if by
            else "No figure recurs in these songs more than chance would have it."
        )
    else:
        with target.store.read() as connection:
            _print_formulas(found, read_formula_variants(connection))


@commands.command(epilog='Example: patstore compare "Graf und Nonne"')
def compare(
    family: Annotated[str, Argument(help="A family's name, as the view families has it.")],
    form: options.OutputFormat = Format.table,
    warehouse: options.WarehousePath = None,
    jobs: options.Jobs = None,
) -> None:
    """Align a family's variants, and give their consensus, each place's stability and their tree."""
    found = opened(warehouse, jobs).compare(family)
    if form == Format.table:
        _print_comparison(found)
    else:
        print_rows(found.notes.columns, found.notes.iter_rows(), form)
    log.info("To cite: %s", found.citation)


def _print_formulas(found: "pl.DataFrame", variants: "pl.DataFrame") -> None:
    """A block a group, with each formula's variants under it."""
    under = defaultdict(list)
    for row in variants.iter_rows(named=True):
        under[row["formula_id"], row["group_name"]].append(_counts(row, "  or "))
    for (group,), own in found.group_by("group_name", maintain_order=True):
        rows = []
        for row in own.iter_rows(named=True):
            rows.append({"rank": row["rank"], "formula": row["formula_id"], **_counts(row), **_shares(row)})
            rows += under[row["formula_id"], group]
        columns = [name for name, value in rows[0].items() if value is not None]
        lines = table_lines(columns, [[row.get(name) for name in columns] for row in rows])
        print(*lines if group is None else [printable(group), *(f"  {line}" for line in lines), ""], sep="\n")


def _counts(row: dict[str, Any], lead: str = "") -> dict[str, Any]:
    others = {name: row[name] for name in ("definition", "degrees") if row[name] != row["name"]}
    return {"name": lead + row["name"], **others, "songs": row["song_count"], "families": row["family_count"]}


def _shares(row: dict[str, Any]) -> dict[str, str]:
    if row["q_value"] is None:
        expected = f"{row['share_expected']:.1%}" if row["share_expected"] >= 0.001 else "<0.1%"
        return {"share": f"{row['share_inside']:6.1%}", "by chance": f"{expected:>6}"}
    return {
        "inside": f"{row['share_inside']:6.1%}",
        "outside": f"{row['share_outside']:6.1%}",
        "odds ratio (95%)": f"{row['odds_ratio']:.1f} ({row['odds_low']:.1f}-{row['odds_high']:.1f})",
        "q": f"{row['q_value']:.2g}" if row["q_value"] > 1e-300 else "<1e-300",
    }


def _print_comparison(found: "Comparison") -> None:
    """The variants one above the other, in blocks as wide as the terminal."""
    facts = found.columns
    rows: dict[tuple[str, ...], list[str]] = {
        ("column", ""): [str(column) if column % 5 == 0 else "" for column in facts["column_index"]],
        ("stability %", ""): [f"{100 * share:.0f}" for share in facts["stability"]],
        ("consensus", ""): facts["consensus_name"].fill_null("-").to_list(),
    }
    by_song = found.notes.partition_by("song_id", as_dict=True)
    for song in found.songs:
        own, cells = by_song[song,], ["-"] * facts.height
        for column, name, pitch, consensus in own["column_index", "note_name", "pitch", "consensus"].rows():
            cells[column] = "." if pitch == consensus else name
        moved = own["transposition"][0]
        rows[song, f" ({moved:+})" * bool(moved), ""] = cells
    labels = [printable("".join(key)) for key in rows]
    margin, width = max(map(len, labels)), max(len(cell) for cells in rows.values() for cell in cells) + 1
    across = max(10, (shutil.get_terminal_size((120, 24)).columns - margin - 2) // width)
    print(printable(f"{found.family}: {len(found.songs)} variants in {facts.height} columns."))
    print("A dot agrees with the consensus, a dash is no note, and (+2) is a transposition in semitones.\n")
    for start in range(0, facts.height, across):
        for label, cells in zip(labels, rows.values(), strict=True):
            print(
                f"{label:{margin}}  {''.join(cell.ljust(width) for cell in cells[start : start + across])}".rstrip()
            )
        print()
    listed = []
    for song, row in zip(found.songs, found.matrix.tolist(), strict=True):
        apart, nearest = min(pair for pair in zip(row, found.songs, strict=True) if pair[1] != song)
        listed.append((song, f"{sum(row) / (len(row) - 1):.2f}", nearest, f"{apart:.2f}"))
    print_rows(["song", "mean distance", "nearest", "distance"], listed)
    print(f"\n{printable(found.newick)}")
