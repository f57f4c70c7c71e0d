"""The commands that take files to motifs."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from patstore.cli import options
from patstore.cli.motifs import print_motifs
from patstore.cli.options import opened
from patstore.cli.printing import print_scores, printable
from patstore.runtime.progress import log

if TYPE_CHECKING:
    from patstore.api import RunResult, Warehouse

commands = Typer()


class Protocol(StrEnum):
    discovery = "discovery"
    clustering = "clustering"


@commands.command(epilog="Example: patstore run my-tunes/")
def run(
    paths: options.Paths = None,
    families: options.Families = None,
    family_from: options.FamiliesFrom = None,
    annotations: options.Annotations = None,
    metadata: options.Metadata = None,
    pipeline: options.Pipeline = "default",
    train: Annotated[bool, Option("--train", help="Train a model on the annotations first.")] = False,
    top: options.Top = None,
    warehouse: options.WarehousePath = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Go from files to motifs and a report, redoing only what has changed."""
    target = opened(warehouse, jobs, scheduler)
    result = target.run(
        *paths or [],
        families=families or None,
        family_from=family_from and family_from.value,
        annotations=annotations or None,
        metadata=metadata or None,
        pipeline=pipeline,
        train=train,
        top=top,
    )
    _finish(target, result)


@commands.command(epilog="Example: patstore demo")
def demo(
    train: Annotated[bool, Option("--train", help="Train a model too, on synthetic tunes.")] = False,
    warehouse: Annotated[
        Path | None,
        Option("--warehouse", "-w", help="Default: warehouse/demo.duckdb, or warehouse/demo-train.duckdb."),
    ] = None,
) -> None:
    """Do the whole job on real folk songs, with nothing to download, in a warehouse of its own."""
    target = opened(warehouse or Path("warehouse", "demo-train.duckdb" if train else "demo.duckdb"))
    log.info("The demo's warehouse is %s. Give it to other commands with -w.", target.path)
    _finish(target, target.demo(train))


@commands.command(epilog="Example: patstore ingest my-tunes/ --families families.csv")
def ingest(
    paths: options.Paths = None,
    families: options.Families = None,
    family_from: options.FamiliesFrom = None,
    annotations: options.Annotations = None,
    metadata: options.Metadata = None,
    warehouse: options.WarehousePath = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Read kern, ABC, MusicXML, MIDI, MEI, note lists or Volpiano, with families, annotations and metadata."""
    result = opened(warehouse, jobs, scheduler).ingest(
        *paths or [],
        families=families,
        family_from=family_from and family_from.value,
        annotations=annotations,
        metadata=metadata,
    )
    print(*map(printable, result.lines()), sep="\n")
    for line in result.failure_lines():
        log.error("%s", line)
    raise Exit(int(not result.ok))


@commands.command(epilog="Example: patstore build --pipeline paper")
def build(
    pipeline: options.Pipeline = "default",
    warehouse: options.WarehousePath = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Mine patterns and compute features for what is new or stale."""
    if not opened(warehouse, jobs, scheduler).build(pipeline):
        log.info("Everything is built.")


@commands.command(epilog="Example: patstore train --name mine --seed 1")
def train(
    pipeline: options.Pipeline = "default",
    name: Annotated[
        str | None, Option(help="The new model's name. Default: the recipe's and the run's.")
    ] = None,
    start: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Fine-tune this model, such as bundled.")
    ] = None,
    seed: options.Seed = 0,
    accelerator: options.Accelerator = "cpu",
    warehouse: options.WarehousePath = None,
) -> None:
    """Train a model on the warehouse's annotations, and print its name."""
    print(opened(warehouse).train(pipeline, name=name, start=start, seed=seed, accelerator=accelerator))


@commands.command(epilog="Example: patstore discover --top 10")
def discover(
    pipeline: options.Pipeline = "default",
    model: Annotated[
        str | None, Option(help="A name or a file. Default: the newest trained for the recipe, else bundled.")
    ] = None,
    top: options.Top = None,
    min_notes: Annotated[int | None, Option(help="Leave out motifs with fewer notes.")] = None,
    warehouse: options.WarehousePath = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Embed, cluster and rank each family's candidates, and print the motifs."""
    target = opened(warehouse, jobs, scheduler)
    print_motifs(target, target.discover(pipeline, model=model, top=top, min_notes=min_notes))


@commands.command(epilog="Example: patstore evaluate --pipeline paper --exclude contour")
def evaluate(
    pipeline: options.Pipeline = "default",
    protocol: Annotated[
        Protocol | None, Option(case_sensitive=False, help="Default: the recipe's own.")
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="CATEGORY", help="Train without this category, set or feature. Repeatable."),
    ] = None,
    folds: Annotated[int, Option(help="How many folds the families are dealt into.")] = 5,
    seed: options.Seed = 0,
    model: Annotated[str | None, Option(help="Score this model as it is, with no training.")] = None,
    motifs: Annotated[
        Path | None, Option(metavar="FILE", help="Score another tool's motifs instead.")
    ] = None,
    test_warehouse: Annotated[
        Path | None, Option(help="Test on this warehouse's versions of the held-out families.")
    ] = None,
    accelerator: options.Accelerator = "cpu",
    warehouse: options.WarehousePath = None,
    jobs: options.Jobs = None,
) -> None:
    """Cross-validate by family against the annotations; print the table and store it."""
    result = opened(warehouse, jobs).evaluate(
        pipeline,
        protocol=protocol and protocol.value,
        exclude=exclude or (),
        folds=folds,
        seed=seed,
        model=model,
        motifs=motifs,
        test_warehouse=test_warehouse,
        accelerator=accelerator,
    )
    over = "families" if result.protocol == "discovery" else "folds"
    size = result.scores["sample_size"][0]
    log.info(
        "Run %d, %s protocol: mean ± standard error over %d %s.", result.run_id, result.protocol, size, over
    )
    print_scores(result.scores)
    if result.plot:
        log.info("The k-distance plot is %s", result.plot)


def _finish(target: "Warehouse", result: "RunResult") -> None:
    print_motifs(target, result.motifs)
    print(f"Report: {result.report}")
    if result.ingested and not result.ingested.ok:
        log.error("Not everything was read: the table ingest_failures says what and why.")
        raise Exit(1)
