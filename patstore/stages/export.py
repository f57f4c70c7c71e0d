"""`export`: motifs, annotations, training data or any table, as files for other programs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from patstore.config.settings import Recipe
from patstore.errors import InputError
from patstore.export.motifs import mirex_lines, write_csv, write_json
from patstore.export.musicxml import piece_musicxml
from patstore.music.notes import Song
from patstore.runtime.progress import progress
from patstore.runtime.workers import Workers
from patstore.stages.discover.stage import complete_results
from patstore.store import display
from patstore.store.connection import Store
from patstore.store.outputs import exporting
from patstore.store.shown.music import Music

_FORMATS = {
    "motifs": ("csv", "json", "mirex", "musicxml", "parquet"),
    "annotations": ("csv", "parquet"),
    "training": ("parquet",),
    "figure": ("svg", "pdf", "png"),
    "tree": ("newick",),
}
_FILE_A_PIECE = {"mirex": ".txt", "musicxml": ".musicxml"}
_SUFFIXES = {"txt": "mirex", "xml": "musicxml", "nwk": "newick", "tre": "newick"}


def export(
    store: Store,
    what: str,
    output: str | Path,
    form: str | None,
    families: Sequence[str],
    recipe: Recipe | None,
    workers: Workers,
    force: bool = False,
    folds: int = 5,
    drawn: Mapping[str, Any] | None = None,
) -> list[Path]:
    """Returns the files written. `form` defaults to what the name of `output` says.

    `drawn` has those fields of a figure's `Subject` that were given.
    """
    with store.read() as connection:
        what, relations = what.lower(), [*display.relation_names(connection), *_FORMATS]
    if what not in relations:
        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(what, relations, 1))
        raise InputError(
            f"There is no {what!r} to export. Name motifs, annotations, training, figure, tree or a table.{hint}"
        )
    form = _format(what, Path(output), form)
    path = Path(output).expanduser().absolute()
    if drawn and what != "figure":
        raise InputError(f"Only `export figure` takes {', '.join(drawn)}.")
    if what in ("figure", "tree"):
        with exporting(store, [path], force) as (draft,):
            draft.write_bytes(_figure_or_tree(store, form, families, drawn or {}, workers))
        return [path]
    if what == "training":
        from patstore.stages.export_training import write_training

        with exporting(store, [path], force) as (draft,):
            write_training(store, draft, families, folds, recipe, workers)
        return [path]
    if families and (what not in _FORMATS or form == "parquet"):
        raise InputError("Parquet holds a whole table, so it takes no --family.")
    if what == "motifs":
        complete_results(store, recipe, workers)
    if form == "parquet":
        with exporting(store, [path], force) as (draft,), store.read() as connection:
            display.write_parquet(connection, what, draft)
        return [path]

    with store.read() as connection:
        display.require_families(connection, families)
        frame = display.exported_rows(connection, what)
        frame = display.with_their_notes(connection, frame) if form == "csv" else frame
    frame = frame.filter(pl.col("family").is_in(list(families))) if families else frame
    if form in _FILE_A_PIECE:
        return _export_pieces(store, frame, families, path, form, force)
    # The byte order mark tells spreadsheets that the text is UTF-8.
    encoding, write = ("utf-8-sig", write_csv) if form == "csv" else ("utf-8", write_json)
    with exporting(store, [path], force) as (draft,), draft.open("w", encoding=encoding, newline="") as file:
        write(frame, file)
    return [path]


def _figure_or_tree(
    store: Store, form: str, families: Sequence[str], drawn: Mapping[str, Any], workers: Workers
) -> bytes:
    if form == "newick":
        from patstore.stages.repertoire.compare import compare

        if len(families) != 1:
            raise InputError("A tree is one family's: name it with --family.")
        return f"{compare(store, families[0], workers).newick}\n".encode()
    from patstore.stages.repertoire.figures import Subject, draw_figure

    if families:
        raise InputError("To draw a family, name it with --variants or --tree.")
    return draw_figure(store, Subject(**drawn), form, workers)


def _format(what: str, output: Path, form: str | None) -> str:
    allowed = _FORMATS.get(what, ("parquet",))
    suffix = output.suffix.lower().lstrip(".")
    chosen = form.lower() if form else _SUFFIXES.get(suffix, suffix) or (len(allowed) == 1 and allowed[0])
    if chosen not in allowed:
        other = "" if what in _FORMATS else " For CSV or JSON, use `patstore sql`."
        raise InputError(
            f"{what} can be exported as {', '.join(allowed)}: end the name so, or give --format.{other}"
        )
    return str(chosen)


def _export_pieces(
    store: Store, occurrences: pl.DataFrame, families: Sequence[str], output: Path, form: str, force: bool
) -> list[Path]:
    """A file a piece in the folder `output`, which may instead name the file of an only piece."""
    with store.read() as connection:
        pieces = [row for row in display.pieces_of_families(connection) if not families or row[0] in families]
        music = Music.read(connection, "family", {family for family, _ in pieces})
        coloured = display.occurrence_notes(connection) if form == "musicxml" else {}
    if output.suffix.lower() in (_FILE_A_PIECE[form], ".xml") and not output.is_dir():
        if len(pieces) > 1:
            raise InputError(
                f"There are {len(pieces):,} pieces, and each needs a file. Name a folder instead."
            )
        paths = [output]
    else:
        paths = [output / f"{name}{_FILE_A_PIECE[form]}" for name in _file_names([row[1] for row in pieces])]
    if not pieces:
        return []
    by_piece = occurrences.partition_by("piece_id", as_dict=True)
    whole = (piece for family in music.families for piece in music.pieces(family))
    with exporting(store, paths, force) as drafts:
        draft_of = dict(zip((piece_id for _, piece_id in pieces), drafts, strict=True))
        for piece in progress(whole, "Exporting", len(pieces)):
            if form == "mirex":
                content = _mirex(piece.songs, by_piece.get((piece.piece_id,), occurrences.clear()))
            else:
                content = piece_musicxml(piece, coloured.get(piece.piece_id, []))
            draft_of[piece.piece_id].write_bytes(content)
    return paths


def _mirex(voices: list[Song], occurrences: pl.DataFrame) -> bytes:
    notes = {song.song_id: song.notes for song in voices}
    return "".join(mirex_lines(occurrences.sort("rank", "onset", "song_id", "first_note"), notes)).encode()


def _file_names(piece_ids: Sequence[str]) -> Iterator[str]:
    """An id can hold anything, and some file systems ignore case."""
    taken: set[str] = set()
    for piece_id in piece_ids:
        safe = re.sub(r'[\x00-\x1f<>:"/\\|?*]|^\.', "_", piece_id).encode()[:200].decode(errors="ignore")
        options = (safe if number == 1 else f"{safe}-{number}" for number in count(1))
        name = next(option for option in options if option.casefold() not in taken)
        taken.add(name.casefold())
        yield name
