"""The Python API: one object, with a method for each command. Each imports only the stage that it runs."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from patstore.config.recipes import load_recipe
from patstore.config.settings import Recipe
from patstore.runtime.progress import log
from patstore.runtime.workers import Workers
from patstore.store.connection import Store
from patstore.store.derived.discoveries import read_motifs, read_places
from patstore.store.staleness import stored_families
from patstore.store.users_sql import query_frame

if TYPE_CHECKING:
    import polars as pl

    from patstore.learning.training.module import SiameseModule
    from patstore.stages.evaluate.stage import Evaluation
    from patstore.stages.ingest.inputs import Source, Tables
    from patstore.stages.ingest.result import IngestResult
    from patstore.stages.repertoire.compare import Comparison
    from patstore.stages.status import Status
    from patstore.store.corpus.marks import Mark
    from patstore.store.inspection import Check

DEFAULT_PATH = "warehouse/patstore.duckdb"
Pipeline = str | Path | Recipe


@dataclass(frozen=True)
class RunResult:
    ingested: IngestResult | None
    motifs: pl.DataFrame
    report: Path


class Warehouse:
    """A patstore warehouse: `path`, else `$PATSTORE_WAREHOUSE`, else `warehouse/patstore.duckdb`.

    It holds no connection, and `ingest` makes the file. Heavy work runs on `jobs` local processes, or on the
    Dask cluster at `scheduler`. A method runs whichever earlier stages are stale. `pipeline` is `default`,
    `paper` or the path of a TOML recipe.
    """

    def __init__(
        self, path: str | Path | None = None, *, jobs: int | None = None, scheduler: str | None = None
    ) -> None:
        self.store = Store(path or os.environ.get("PATSTORE_WAREHOUSE") or DEFAULT_PATH)
        self.workers = Workers(jobs, scheduler)

    @property
    def path(self) -> Path:
        return self.store.path

    def __repr__(self) -> str:
        return f"Warehouse({str(self.path)!r})"

    def ingest(
        self,
        *sources: Source,
        families: Tables = None,
        family_from: str | None = None,
        annotations: Tables = None,
        metadata: Tables = None,
    ) -> IngestResult:
        """Read files, folders, archives, music21 streams or frames of notes. Bad files are listed in the result."""
        from patstore.stages.ingest.stage import ingest

        with self.workers as workers:
            return ingest(
                self.store,
                sources,
                families=families,
                family_from=family_from,
                annotations=annotations,
                metadata=metadata,
                workers=workers,
            )

    def build(self, pipeline: Pipeline = "default") -> list[str]:
        """Mine patterns and compute features for what is new or stale. Returns the families that it built."""
        from patstore.stages.build.stage import build

        with self.workers as workers:
            return build(self.store, load_recipe(pipeline), workers)

    def features(self, passages: pl.DataFrame, pipeline: Pipeline = "default") -> pl.DataFrame:
        """Any frame of `song_id`, `first_note` and `last_note`, with the recipe's features. Stores nothing."""
        from patstore.stages.build.on_demand import features

        with self.workers as workers:
            return features(self.store, passages, load_recipe(pipeline), workers)

    def train(
        self,
        pipeline: Pipeline = "default",
        *,
        name: str | None = None,
        start: str | None = None,
        seed: int = 0,
        accelerator: str = "cpu",
    ) -> str:
        """Train on the annotations, from scratch or from the model `start`. Returns the new model's name."""
        from patstore.stages.train.stage import train

        with self.workers as workers:
            recipe = load_recipe(pipeline)
            return train(
                self.store, recipe, workers, name=name, start=start, seed=seed, accelerator=accelerator
            ).name

    def save_model(
        self, module: SiameseModule, pipeline: Pipeline | None = None, *, name: str | None = None
    ) -> str:
        """Store a module that your own `Trainer` trained, for its data's recipe. Returns the model's name."""
        from patstore.stages.train.stage import save_module

        return save_module(self.store, module, _given(pipeline), name).name

    def discover(
        self,
        pipeline: Pipeline = "default",
        *,
        model: str | None = None,
        top: int | None = None,
        min_notes: int | None = None,
    ) -> pl.DataFrame:
        """Embed, cluster and rank, leaving out motifs of under `min_notes` notes. Returns `motifs()`."""
        from patstore.stages.discover.stage import discover, with_min_notes

        with self.workers as workers:
            discover(self.store, with_min_notes(load_recipe(pipeline), min_notes), model, top, workers)
        return self.motifs()

    def embed(
        self, passages: pl.DataFrame | str, pipeline: Pipeline | None = None, *, model: str | None = None
    ) -> pl.DataFrame:
        """Add `vector` to a frame of `song_id`, `first_note` and `last_note`, or give that of a typed melody.

        That is ABC or note names, as for `search`. It is the model in use, unless another is named.
        """
        from patstore.stages.embed import embed

        return embed(self.store, passages, _given(pipeline), model)

    def run(
        self,
        *sources: Source,
        families: Tables = None,
        family_from: str | None = None,
        annotations: Tables = None,
        metadata: Tables = None,
        pipeline: Pipeline = "default",
        train: bool = False,
        top: int | None = None,
    ) -> RunResult:
        """Ingest, build, discover and write the report."""
        load_recipe(pipeline)  # A faulty recipe is refused before any work.
        ingested = None
        if sources or any(value is not None for value in (families, family_from, annotations, metadata)):
            ingested = self.ingest(
                *sources,
                families=families,
                family_from=family_from,
                annotations=annotations,
                metadata=metadata,
            )
            for line in ingested.lines():
                log.info("%s", line)
            for line in ingested.failure_lines():
                log.error("%s", line)
        if train:
            self.train(pipeline)
        return RunResult(ingested, self.discover(pipeline, top=top), self.report())

    def demo(self, train: bool = False) -> RunResult:
        """The whole job on Essen folk songs or, with `train`, on synthetic ones."""
        from patstore.stages.demo import write_demo

        scores, tables = write_demo(self.store, train)
        return self.run(scores, train=train, **tables)

    def evaluate(
        self,
        pipeline: Pipeline = "default",
        *,
        protocol: str | None = None,
        exclude: Sequence[str] = (),
        folds: int = 5,
        seed: int = 0,
        model: str | None = None,
        motifs: str | Path | None = None,
        test_warehouse: str | Path | None = None,
        accelerator: str = "cpu",
    ) -> Evaluation:
        """Cross-validate by family, or score a `model` or another tool's `motifs`, and store the scores."""
        from patstore.stages.evaluate.stage import Trial, evaluate

        trial = Trial(protocol, exclude, folds, seed, model, motifs, test_warehouse, accelerator)
        with self.workers as workers:
            return evaluate(self.store, load_recipe(pipeline), trial, workers)

    def search(
        self,
        melody: str | None = None,
        *,
        passage: tuple[str, int, int] | None = None,
        motif: int | None = None,
        rhythm: bool = False,
        top: int = 10,
        where: str | None = None,
        inverted: bool = False,
    ) -> pl.DataFrame:
        """The passages closest to a typed melody, a (song_id, first_note, last_note) or a motif.

        A melody is ABC, note names or a motif's name, and a message says how it was read.
        `where` is SQL about `song_info`. With `inverted`, inversions and retrogrades are found too.
        """
        from patstore.stages.search import search

        return search(
            self.store,
            melody=melody,
            passage=passage,
            motif=motif,
            rhythm=rhythm,
            top=top,
            where=where,
            inverted=inverted,
        )

    def formulas(
        self,
        where: str | None = None,
        *,
        by: str | None = None,
        top: int = 20,
        at: str = "anywhere",
        count: str | Sequence[str] = "intervals",
        min_notes: int = 4,
    ) -> pl.DataFrame:
        """The figures that the songs `where` share, or that mark each group `by`. Both are SQL about `song_info`.

        `at` can be `opening` or `cadence`. `count` is one or more of `intervals`, `degrees` and `rhythm`.
        """
        from patstore.discovery.formulas.question import Question
        from patstore.stages.repertoire.formulas import formulas

        kinds = (count,) if isinstance(count, str) else tuple(dict.fromkeys(count))
        with self.workers as workers:
            return formulas(self.store, Question(where, by, at, kinds, min_notes, top), workers)

    def compare(self, family: str) -> Comparison:
        """Align a family's variants. The result has their `notes`, `columns`, `distances` and `newick`."""
        from patstore.stages.repertoire.compare import compare

        with self.workers as workers:
            return compare(self.store, family, workers)

    def report(
        self,
        output: str | Path | None = None,
        *,
        families: Sequence[str] = (),
        pipeline: Pipeline | None = None,
        force: bool = False,
    ) -> Path:
        """Write the stored motifs as one HTML file, by default beside the warehouse. Returns its path."""
        from patstore.stages.discover.stage import complete_results
        from patstore.web.report import report

        with self.workers as workers:
            complete_results(self.store, _given(pipeline), workers)
            return report(self.store, output, families, workers, force)

    def serve(
        self, port: int = 8765, *, pipeline: Pipeline | None = None, annotator: str | None = None
    ) -> None:
        """Serve the report's views on loopback, with search, marking and retraining, until Ctrl-C."""
        from patstore.web.server import serve

        with self.workers as workers:
            serve(self.store, port, _given(pipeline), annotator, workers)

    def mark(
        self,
        action: str,
        *,
        motif: int | None = None,
        passage: tuple[str, int, int] | None = None,
        name: str | None = None,
        family: str | None = None,
        annotator: str | None = None,
    ) -> Mark:
        """Record a judgement: `significant` or `trivial` for a `motif`; `remove`, `add` or `new` for a `passage`.

        A passage is (song_id, first_note, last_note). `name` is a new pattern's, or stands for one marked earlier.
        `accept` and `reject` say whether a passage of any family is kin of the pattern `name`.
        """
        from patstore.stages.review.marks import mark

        return mark(
            self.store, action, motif=motif, passage=passage, name=name, family=family, annotator=annotator
        )

    def undo(self, mark_id: int | None = None) -> Mark:
        """Take back the last mark, or the one with this id. Returns it."""
        from patstore.stages.review.marks import undo

        return undo(self.store, mark_id)

    def retrain(self, pipeline: Pipeline | None = None, *, name: str | None = None) -> str:
        """Fine-tune the model in use on the marks, and rank again. Returns the new model's name."""
        from patstore.stages.review.retrain import retrain

        with self.workers as workers:
            return retrain(self.store, _given(pipeline), name, workers)

    def export(
        self,
        what: str,
        output: str | Path,
        *,
        format: str | None = None,
        families: Sequence[str] = (),
        pipeline: Pipeline | None = None,
        force: bool = False,
        folds: int = 5,
        motif: int | None = None,
        formula: int | None = None,
        piece: str | None = None,
        variants: str | None = None,
        tree: str | None = None,
        songs: str | Sequence[str] = (),
        top: int | None = None,
        width: float | None = None,
    ) -> list[Path]:
        """Write `motifs`, `annotations`, `training` (in `folds`), a `figure`, a `tree` or a table. Returns the files.

        The formats are csv, json, mirex, musicxml, parquet and newick, and svg, pdf and png for a figure. That shows
        a `motif`, a `formula`, a `piece`, or a family's `variants` or `tree`, `width` millimetres wide.
        """
        from patstore.stages.export import export

        chosen = (songs,) if isinstance(songs, str) else tuple(songs)
        subject = {"motif": motif, "formula": formula, "piece": piece, "variants": variants, "tree": tree}
        options = subject | {"songs": chosen or None, "top": top, "width": width}
        drawn = {name: value for name, value in options.items() if value is not None}
        with self.workers as workers:
            return export(
                self.store, what, output, format, families, _given(pipeline), workers, force, folds, drawn
            )

    def motifs(self) -> pl.DataFrame:
        """The `motifs` view: a row an occurrence, by family and rank."""
        with self.store.read() as connection:
            return read_motifs(connection)

    def motif_places(self, families: Collection[str]) -> pl.DataFrame | None:
        """The `motif_places` view, in order of time, for those of the families that are pieces. None if none is."""
        with self.store.read() as connection:
            pieces = [
                one.name for one in stored_families(connection) if one.is_of_pieces and one.name in families
            ]
            return read_places(connection, pieces) if pieces else None

    def sql(self, query: str, parameters: Sequence[Any] | dict[str, Any] = ()) -> pl.DataFrame:
        """Run one read-only query."""
        return query_frame(self.store, query, parameters)

    def status(self, pipeline: Pipeline = "default") -> Status:
        """What is stored, and what is stale for a recipe."""
        from patstore.stages.status import status

        return status(self.store, load_recipe(pipeline))

    def check(self) -> list[Check]:
        """Run the SQL data checks. A sound warehouse has no `violations`."""
        from patstore.store.inspection import check

        return check(self.store)

    def remove(
        self, *songs: str, runs: Sequence[int] = (), models: Sequence[str] = (), old: bool = False
    ) -> int:
        """Drop songs, runs, models or, with `old`, replaced results and abandoned builds. Returns the bytes freed."""
        from patstore.stages.remove import remove

        return remove(self.store, songs, runs, models, old)


def _given(pipeline: Pipeline | None) -> Recipe | None:
    return None if pipeline is None else load_recipe(pipeline)
