"""`export figure`: a stored result, drawn for print."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from patstore.errors import InputError
from patstore.export.figures.motif_map import motif_map_figure
from patstore.export.figures.passages import Excerpt, passages_figure, ranges_of
from patstore.export.figures.sheet import Sheet
from patstore.export.figures.tree import tree_figure
from patstore.export.figures.variants import variants_figure
from patstore.grouping.tree import Tree
from patstore.runtime.progress import counted, log
from patstore.runtime.workers import Workers
from patstore.stages.discover.stage import complete_results
from patstore.stages.repertoire.compare import Comparison, compare
from patstore.store.connection import Connection, Store
from patstore.store.repertoire import drawn
from patstore.store.repertoire.results import citation_of

COLUMN = 84.0  # Millimetres.
_WIDTHS = (50, 400)
_ACCIDENTALS = str.maketrans("#b", "♯♭")
_PAGE = 230.0  # The height that stacked variants keep within, unless more are asked for.
_SHOWN, _MOST_SHOWN, _MOST_NOTES = 6, 100, 10_000


@dataclass(frozen=True)
class Subject:
    """What to draw: one of the first five."""

    motif: int | None = None
    formula: int | None = None
    piece: str | None = None
    variants: str | None = None
    tree: str | None = None
    songs: tuple[str, ...] = ()  # Just these songs. Those of a motif or a formula are drawn whole.
    top: int | None = None  # How many occurrences, motifs or variants.
    width: float | None = None

    def __post_init__(self) -> None:
        if (
            sum(one is not None for one in (self.motif, self.formula, self.piece, self.variants, self.tree))
            != 1
        ):
            raise InputError(
                "A figure shows one thing: give --motif, --formula, --piece, --variants or --tree."
            )
        if self.songs and (self.piece or self.tree or self.top):
            raise InputError(
                "--song goes with --motif, --formula or --variants, and takes the place of --top."
            )
        if self.top is not None and (self.tree or not 1 <= self.top <= _MOST_SHOWN):
            raise InputError(f"--top is from 1 to {_MOST_SHOWN}, and a tree takes none.")
        if self.width is not None and not _WIDTHS[0] <= self.width <= _WIDTHS[1]:
            raise InputError(
                f"--width is in millimetres, from {_WIDTHS[0]} to {_WIDTHS[1]}, not {self.width:g}."
            )


def draw_figure(store: Store, subject: Subject, form: str, workers: Workers) -> bytes:
    """As svg, pdf or png."""
    width = subject.width or COLUMN
    if (family := subject.variants if subject.tree is None else subject.tree) is not None:
        found = compare(store, family, workers)
        with store.read() as connection:
            sheet, citation = _family(connection, found, subject, width), found.citation
    else:
        if subject.piece is not None:
            with store.read() as connection:
                drawn.voices_of(connection, subject.piece)  # A wrong name is refused before any discovery.
            complete_results(store, None, workers)
        draw = _formula if subject.formula is not None else _motif if subject.motif is not None else _piece
        with store.read() as connection:
            sheet, run_id = draw(connection, subject, width)
            citation = citation_of(connection, run_id)
    if citation:
        log.info("To cite: %s", citation)
    return sheet.to_bytes(form, citation)


def _formula(connection: Connection, subject: Subject, width: float) -> tuple[Sheet, int]:
    row, occurrences, variants = drawn.formula_rows(connection, subject.formula or 0)
    songs, share, group = counted(row["song_count"], "song"), f"{row['share_inside']:.1%}", row["group_name"]
    if group is None:
        expected = f"{row['share_expected']:.1%}" if row["share_expected"] >= 0.001 else "under 0.1%"
        about = f"In {songs}. With each family counted once, that is {share}, where chance gives {expected}."
    else:
        q_value = "<0.001" if row["q_value"] < 0.001 else f"={row['q_value']:.3f}"
        about = (
            f"In {songs} of the group “{group}”. With each family counted once, that is {share}, against "
            f"{row['share_outside']:.1%} of the others. Odds ratio {row['odds_ratio']:.1f} "
            f"(95% interval {row['odds_low']:.1f}–{row['odds_high']:.1f}), q{q_value}."
        )
    if not subject.songs:
        occurrences = occurrences.filter(pl.col("song_group").eq_missing(group))
        occurrences = _in_turns(_in_turns(occurrences, "song_id"), "family")
    excerpts = _excerpts(connection, occurrences, subject)
    if not subject.songs:
        about += " The examples are drawn at random." * (len(excerpts) < occurrences.height)
        for variant, excerpt in zip(variants.to_dicts(), _excerpts(connection, variants, None), strict=True):
            note = f"Variant, counted apart: {_named(variant)}, in {counted(variant['song_count'], 'song')}"
            excerpts.append(excerpt._replace(note=note))
    return passages_figure(_named(row), about, excerpts, width), row["run_id"]


def _named(row: dict) -> str:
    definition = row["definition"].replace("-", "−")
    return definition if row["name"] == row["definition"] else f"{_with_signs(row['name'])} ({definition})"


def _with_signs(name: str) -> str:
    return re.sub(r"(?<!\S)[A-G](#+|b+)(?!\S)", lambda note: note[0].translate(_ACCIDENTALS), name)


def _motif(connection: Connection, subject: Subject, width: float) -> tuple[Sheet, int | None]:
    rows = drawn.motif_rows(connection, subject.motif or 0)
    row = rows.row(0, named=True)
    excerpts = _excerpts(
        connection, _in_turns(rows.filter(pl.col("indexes").list.len() > 0), "song_id"), subject
    )
    about = f"{row['family']}: {counted(rows.height, 'occurrence')}"
    about += f" in {row['song_count']} of {row['family_size']} songs" * (row["piece_count"] > 1)
    about += (
        "." if subject.songs or len(excerpts) == rows.height else f", of which {len(excerpts)} are shown."
    )
    title = f"{row['kind'].capitalize()} {row['rank']}: {_with_signs(row['name'])}"
    return passages_figure(title, about, excerpts, width), row["run_id"]


def _in_turns(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Every song or family has a turn before any has a second."""
    return rows.sort(pl.int_range(pl.len()).over(column), maintain_order=True)


def _excerpts(connection: Connection, rows: pl.DataFrame, subject: Subject | None) -> list[Excerpt]:
    """The first rows, or all those in the songs that were named. Without a subject, every row."""
    if subject and subject.songs:
        _require_among(subject.songs, rows["song_id"].to_list(), "has no occurrence of it")
        songs = drawn.read_songs(connection, subject.songs)
        _require_drawable(sum(len(song.notes) for song in songs))
        return [
            Excerpt(
                song,
                [each for row in rows.filter(song_id=song.song_id).to_dicts() for each in ranges_of(row)],
                is_whole=True,
            )
            for song in songs
        ]
    rows = rows.head(subject.top or _SHOWN) if subject else rows
    return [
        Excerpt(
            song,
            ranges_of(row),
            remark=", ".join(filter(None, [row.get("transformation"), row.get("is_partial") and "in part"])),
        )
        for song, row in zip(
            drawn.read_songs(connection, rows["song_id"].to_list()), rows.to_dicts(), strict=True
        )
    ]


def _piece(connection: Connection, subject: Subject, width: float) -> tuple[Sheet, int | None]:
    piece = subject.piece or ""
    voices, rows = (
        drawn.read_songs(connection, drawn.voices_of(connection, piece)),
        drawn.piece_rows(connection, piece),
    )
    if rows.is_empty():
        raise InputError(f"No motif occurs in {piece!r}, so it has no map.")
    ranks = rows["rank"].unique().sort()
    shown = ranks.head(subject.top or _SHOWN)
    about = (
        f"{piece}: "
        + (f"the first {len(shown)} of " * (len(shown) < len(ranks)))
        + counted(len(ranks), "motif")
    )
    rows = rows.filter(pl.col("rank") <= shown[-1])
    return motif_map_figure(voices[0].title or piece, f"{about}.", voices, rows, width), rows["run_id"].max()  # type: ignore[return-value]


def _family(connection: Connection, found: Comparison, subject: Subject, width: float) -> Sheet:
    tree = found.tree
    if subject.tree is not None:
        titles = {song.song_id: song.title for song in drawn.read_songs(connection, found.songs)}
        return tree_figure(found.family, tree, titles, width)
    _require_among(subject.songs, found.songs, f"is none of the compared variants of {found.family!r}")
    count = min(subject.top or _SHOWN, len(found.songs))
    while True:
        songs = drawn.read_songs(connection, subject.songs or _representatives(found, tree, count))
        _require_drawable(sum(len(song.notes) for song in songs))
        sheet = variants_figure(found.family, songs, found.notes, width)
        if subject.songs or subject.top or sheet.y <= _PAGE or count <= 2:
            return sheet
        count = max(2, min(count - 1, round((count + 2) * _PAGE / sheet.y) - 2))


def _representatives(found: Comparison, tree: Tree, count: int) -> list[str]:
    """The most central song of each of the tree's `count` main branches."""
    branches, matrix = [tree], found.matrix
    while len(branches) < count:
        at = max(range(len(branches)), key=lambda at: (branches[at].height, len(branches[at].songs)))
        branches[at : at + 1] = branches[at].branches
    places = [[found.songs.index(song) for song in branch.songs] for branch in branches]
    return [found.songs[own[matrix[np.ix_(own, own)].sum(axis=1).argmin()]] for own in places]


def _require_among(songs: tuple[str, ...], known: list[str], fault: str) -> None:
    if unknown := [song for song in songs if song not in known]:
        raise InputError(f"Song {unknown[0]!r} {fault}. Try {', '.join(known[:3])}.")


def _require_drawable(notes: int) -> None:
    if notes > _MOST_NOTES:
        raise InputError(
            f"That figure would have {notes:,} notes, and the limit is {_MOST_NOTES:,}. Show fewer songs."
        )
