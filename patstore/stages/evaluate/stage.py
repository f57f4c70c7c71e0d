"""`evaluate`: cross-validate a recipe by family, or score one model or another tool's motifs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from patstore.config.recipes import load_recipe
from patstore.config.settings import Recipe
from patstore.errors import InputError, ModelError
from patstore.learning.spec import BUNDLED, Curve
from patstore.runtime.progress import log
from patstore.runtime.workers import Workers
from patstore.stages.build.stage import build
from patstore.stages.discover.stage import model_for
from patstore.stages.evaluate import protocols
from patstore.stages.folds import annotated_families, deal_folds, require_folds
from patstore.stages.group import group_songs
from patstore.stages.train.course import Course, read_course, run_course
from patstore.stages.train.stage import require_seed
from patstore.stages.train.training_set import piece_annotations
from patstore.store.connection import Store
from patstore.store.derived.models import StoredModel, add_losses, read_scores
from patstore.store.ledger import now, recorded_run
from patstore.store.outputs import free_path, replacing
from patstore.store.queries import append
from patstore.store.staleness import Family


@dataclass(frozen=True)
class Trial:
    """What to evaluate, beside the recipe."""

    protocol: str | None  # The recipe's own by default.
    exclude: Sequence[str]
    folds: int
    seed: int
    model: str | None
    motifs: str | Path | None
    test_warehouse: str | Path | None  # Has other versions of the same families' songs, to test on.
    accelerator: str


@dataclass(frozen=True)
class Evaluation:
    run_id: int
    protocol: str
    scores: pl.DataFrame  # method, setting, metric, mean, standard_error, sample_size.
    plot: Path | None  # The k-distance curves, in the clustering protocol.


def evaluate(store: Store, recipe: Recipe, trial: Trial, workers: Workers) -> Evaluation:
    started_at = now()
    protocol = _checked_protocol(recipe, trial)
    recipe = replace(
        recipe, features=replace(recipe.features, exclude=[*recipe.features.exclude, *trial.exclude])
    )
    miner = recipe
    if recipe.evaluation.mined_by == "paper":
        miner = replace(load_recipe("paper"), grouping=recipe.grouping)
    tested = Store(trial.test_warehouse) if trial.test_warehouse else store
    group_songs(tested, recipe.grouping, workers)
    families = _annotated_families(tested)
    if protocol == "clustering" and (pieces := [one.name for one in families if one.is_piece(recipe)]):
        raise InputError(
            f"The clustering protocol compares a tune family's segments, and {pieces[0]!r} is a piece. "
            "The paper's recipe treats it as a family: add --pipeline paper."
        )
    folds = deal_folds(families, trial.folds)
    curves: list[Curve] = []
    k_distances = pl.DataFrame()
    if trial.motifs:
        metrics = protocols.score_file(tested, folds, Path(trial.motifs))
    else:
        if protocol == "clustering":
            build(tested, miner, workers)
        build(tested, recipe, workers)
        models, curves = _fold_models(store, recipe, trial, folds, protocol, workers)
        if protocol == "discovery":
            metrics = protocols.score_discovery(tested, recipe, miner, folds, models, workers)
        else:
            metrics, k_distances = protocols.score_clustering(tested, recipe, miner, folds, models)

    parameters = recipe.parameters(**vars(replace(trial, protocol=protocol)))
    with recorded_run(
        store, "evaluate", pipeline=recipe.name, parameters=parameters, seed=trial.seed, started_at=started_at
    ) as run:
        for table, frame in (("metrics", metrics), ("k_distances", k_distances)):
            if frame.height:
                append(run.connection, table, frame.with_columns(run_id=run.id))
        for fold, curve in enumerate(curves):
            add_losses(run, fold, curve)
        scores = read_scores(run.connection, run.id)
    return Evaluation(run.id, protocol, scores, _plot(store, run.id, k_distances))


def _checked_protocol(recipe: Recipe, trial: Trial) -> str:
    require_seed(trial.seed)
    if trial.protocol not in (None, "discovery", "clustering"):
        raise InputError(f"The protocol is discovery or clustering, not {trial.protocol!r}.")
    require_folds(trial.folds)
    if sum(map(bool, (trial.model, trial.motifs, trial.exclude))) > 1:
        raise InputError(
            "Give only one of --model, --motifs and --exclude: features are excluded by training afresh."
        )
    if trial.motifs and trial.protocol == "clustering":
        raise InputError("Another tool's motifs are scored in the discovery protocol only.")
    return "discovery" if trial.motifs else trial.protocol or recipe.evaluation.protocol


def _annotated_families(store: Store) -> list[Family]:
    with store.read() as connection:
        families = annotated_families(connection)
    if not families:
        raise ModelError("Evaluating needs annotations. Add them with `patstore ingest --annotations FILE`.")
    return families


def _fold_models(
    store: Store, recipe: Recipe, trial: Trial, folds: list[list[Family]], protocol: str, workers: Workers
) -> tuple[list[StoredModel], list[Curve]]:
    """For each fold, a model that has seen none of its families, unless one was named."""
    name = trial.model
    if (
        not name
        and protocol == "discovery"
        and all(family.is_piece(recipe) for fold in folds for family in fold)
    ):
        with store.read() as connection:
            usable = piece_annotations(connection, recipe).keys()
        if any(usable <= {family.name for family in fold} for fold in folds):
            name = BUNDLED  # A fold would leave nothing to train on.
    if name:
        log.info("Model %s is scored as it is. On families that it was trained on, that flatters.", name)
        return [model_for(store, recipe, name, workers)] * len(folds), []
    if len(folds) < 2:
        raise ModelError(
            "Cross-validation needs annotations in at least two families. `--model` scores one as it is."
        )
    build(store, recipe, workers)
    everyone = {family.name for family in _annotated_families(store)}
    if strangers := sorted({family.name for fold in folds for family in fold} - everyone):
        raise InputError(
            f"Family {strangers[0]!r} of the test warehouse isn't annotated in this one, so it can't be held out. "
            "Give both the same families, or score a model there with --model."
        )

    leaning = []

    def courses() -> Iterator[Course]:
        for number, fold in enumerate(folds):
            others = everyone - {family.name for family in fold}
            pieces = [protocol == "discovery" and family.is_piece(recipe) for family in fold]
            try:
                with store.read() as connection:
                    course = read_course(connection, recipe, trial.seed, others, needs_tunes=not all(pieces))
            except ModelError as error:
                raise ModelError(f"Too little is left when fold {number} is held out. {error}") from None
            leaning.append(any(pieces) and course.leans_on_bundled)
            yield course if any(pieces) else replace(course, pieces=[])

    fit = partial(run_course, accelerator=trial.accelerator, show_progress=False)
    light = trial.accelerator != "cpu"
    fitted = list(workers.map(fit, courses(), total=len(folds), label="Training folds", light=light))
    if any(leaning):
        log.info(
            "The pieces have few patterns, so training went on from the bundled model, which has seen BPS-Motif."
        )
    return [StoredModel("fold", weights) for weights, _ in fitted], [curve for _, curve in fitted]


def _plot(store: Store, run_id: int, k_distances: pl.DataFrame) -> Path | None:
    if k_distances.is_empty():
        return None
    from patstore.evaluation.k_distance_plot import draw_k_distances

    path = free_path(store.path.with_name(f"{store.path.stem}-k-distances-{run_id}.png"))
    with replacing(store, [path]) as (draft,):
        draw_k_distances(k_distances, draft)
    return path
