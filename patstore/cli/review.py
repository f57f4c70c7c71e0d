"""The commands that show the motifs, take the user's marks, and hand results on."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from patstore.cli import options
from patstore.cli.options import opened
from patstore.cli.printing import printable
from patstore.cli.warehouse import parse_passage
from patstore.runtime.progress import counted, log

commands = Typer()


class Action(StrEnum):
    significant = "significant"
    trivial = "trivial"
    remove = "remove"
    add = "add"
    new = "new"
    accept = "accept"
    reject = "reject"


class ExportFormat(StrEnum):
    csv = "csv"
    json = "json"
    mirex = "mirex"
    musicxml = "musicxml"
    parquet = "parquet"
    newick = "newick"
    svg = "svg"
    pdf = "pdf"
    png = "png"


StoredPipeline = Annotated[
    str | None, Option("--pipeline", help="A recipe's name or path. Default: that of the stored motifs.")
]
ChosenFamilies = Annotated[list[str] | None, Option("--family", help="Only this family. Repeatable.")]
Annotator = Annotated[str | None, Option(help="Whose marks these are.")]
Force = Annotated[
    bool, Option("--force", help="Also replace a file that patstore didn't write, or was edited.")
]


@commands.command(epilog="Example: patstore report -o motifs.html")
def report(
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: NAME-report.html, beside the warehouse.")
    ] = None,
    families: ChosenFamilies = None,
    pipeline: StoredPipeline = None,
    force: Force = False,
    warehouse: options.WarehousePath = None,
    jobs: options.Jobs = None,
) -> None:
    """Write the motifs, in notation and with sound, as one HTML file, and print its path."""
    print(opened(warehouse, jobs).report(output, families=families or (), pipeline=pipeline, force=force))


@commands.command(epilog="Example: patstore serve --port 8000")
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    annotator: Annotator = None,
    pipeline: StoredPipeline = None,
    warehouse: options.WarehousePath = None,
) -> None:
    """Browse, search, mark and retrain in a browser, on this computer only."""
    opened(warehouse).serve(port, pipeline=pipeline, annotator=annotator)


@commands.command(epilog="Example: patstore mark remove --motif 12 --passage tune:4-9")
def mark(
    action: Annotated[
        Action,
        Argument(
            case_sensitive=False,
            help="Judge a motif significant or trivial, remove or add an occurrence, make a new pattern, "
            "or accept or reject a passage as kin of one.",
        ),
    ],
    motif: Annotated[int | None, Option(help="A motif_id.")] = None,
    passage: Annotated[str | None, Option(metavar="SONG:FIRST-LAST", help="Notes of a song, from 0.")] = None,
    name: Annotated[
        str | None, Option(help="The new pattern's name, or a marked pattern in place of --motif.")
    ] = None,
    family: Annotated[str | None, Option(help="The named pattern's family, if several have it.")] = None,
    annotator: Annotator = None,
    warehouse: options.WarehousePath = None,
) -> None:
    """Record your judgement of a motif or a passage, for `retrain` to learn from."""
    span = parse_passage(passage) if passage else None
    made = opened(warehouse).mark(
        action.value, motif=motif, passage=span, name=name, family=family, annotator=annotator
    )
    print(printable(f"Mark {made.mark_id}: {made.description}."))


@commands.command(epilog="Example: patstore undo")
def undo(
    mark_id: Annotated[int | None, Argument(help="Default: the last mark.")] = None,
    warehouse: options.WarehousePath = None,
) -> None:
    """Take back a mark."""
    undone = opened(warehouse).undo(mark_id)
    print(printable(f"Undid mark {undone.mark_id}: {undone.description}."))


@commands.command(epilog="Example: patstore retrain --name my-taste")
def retrain(
    name: Annotated[
        str | None, Option(help="The new model's name. Default: the recipe's and the run's.")
    ] = None,
    pipeline: StoredPipeline = None,
    warehouse: options.WarehousePath = None,
) -> None:
    """Fine-tune the current model on your marks, rank again, and print the new model's name."""
    print(printable(opened(warehouse).retrain(pipeline, name=name)))


@commands.command(epilog="Example: patstore export motifs motifs.csv")
def export(
    what: Annotated[str, Argument(help="motifs, annotations, training, figure, tree, or any table or view.")],
    output: Annotated[Path, Argument(help="The file to write; a folder for mirex and musicxml.")],
    form: Annotated[
        ExportFormat | None,
        Option("--format", case_sensitive=False, help="Default: what the file's name ends in."),
    ] = None,
    families: ChosenFamilies = None,
    pipeline: StoredPipeline = None,
    folds: Annotated[int, Option(help="For training: how many folds, as in evaluate.")] = 5,
    motif: Annotated[int | None, Option(help="For a figure: draw this motif_id's occurrences.")] = None,
    formula: Annotated[int | None, Option(help="For a figure: draw this formula_id.")] = None,
    piece: Annotated[str | None, Option(help="For a figure: map this piece_id's motifs.")] = None,
    variants: Annotated[
        str | None, Option(metavar="FAMILY", help="For a figure: stack its variants.")
    ] = None,
    tree: Annotated[str | None, Option(metavar="FAMILY", help="For a figure: draw its tree.")] = None,
    songs: Annotated[
        list[str] | None, Option("--song", help="For a figure: just this song, whole. Repeatable.")
    ] = None,
    top: Annotated[
        int | None, Option(help="For a figure: how many examples, motifs or variants. Default: up to 6.")
    ] = None,
    width: Annotated[float | None, Option(help="For a figure: millimetres. Default: 84, a column.")] = None,
    force: Force = False,
    warehouse: options.WarehousePath = None,
) -> None:
    """Write motifs, annotations, training data, a tree or a table for other programs, or draw a figure."""
    written = opened(warehouse).export(
        what,
        output,
        format=form and form.value,
        families=families or (),
        pipeline=pipeline,
        force=force,
        folds=folds,
        motif=motif,
        formula=formula,
        piece=piece,
        variants=variants,
        tree=tree,
        songs=songs or (),
        top=top,
        width=width,
    )
    log.info("Wrote %s to %s", counted(len(written), "file"), output)
