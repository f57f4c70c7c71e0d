"""`train`: a Lightning run on the warehouse's annotations. No connection is held while it runs."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from patstore.config.settings import Recipe
from patstore.errors import InputError, ModelError
from patstore.learning.conflicts import conflicts
from patstore.learning.spec import BUNDLED
from patstore.runtime.progress import counted, log
from patstore.runtime.workers import Workers
from patstore.stages.build.stage import build
from patstore.store.connection import Connection, Store
from patstore.store.derived.features import read_catalog
from patstore.store.derived.models import (
    StoredModel,
    add_losses,
    add_model,
    named_model,
    require_free_name,
    require_match,
    require_versions,
)
from patstore.store.derived.segments import marked_motifs, with_features
from patstore.store.ledger import now, recorded_run
from patstore.store.staleness import stored_families

if TYPE_CHECKING:
    from patstore.learning.training.module import SiameseModule

_FEW_PATTERNS = 20


def train(
    store: Store,
    recipe: Recipe,
    workers: Workers,
    *,
    name: str | None = None,
    start: str | None = None,
    seed: int = 0,
    accelerator: str = "cpu",
) -> StoredModel:
    """Train on the annotations from tables, then fit the taste to the marks. Either may be missing."""
    from patstore.stages.train.course import read_course, run_course
    from patstore.stages.train.training_set import (
        annotations_or_marks,
        piece_annotations,
        trainable_annotations,
    )

    started_at = now()
    require_seed(seed)
    with store.read() as connection:
        require_free_name(connection, name)
        parent = named_model(connection, start) if start else None
    build(store, recipe, workers)
    with store.read() as connection:
        is_marked = not marked_motifs(connection)[0].is_empty()
        of_tunes, of_pieces = (
            trainable_annotations(connection, recipe).height,
            piece_annotations(connection, recipe),
        )
        if parent and (of_tunes or not of_pieces):
            require_start(connection, parent, recipe)
        elif parent:
            require_match(connection, parent, recipe)
        elif is_marked and not of_pieces and annotations_or_marks(connection, recipe).is_empty():
            parent = named_model(connection, BUNDLED)  # All the marks are on pieces.
    if parent and parent.spec.network.significance_width and is_marked and not (of_tunes or of_pieces):
        weights = fitted_to_marks(store, recipe, parent)
        return save_model(store, recipe, weights, name=name, parent=parent.name, started_at=started_at)
    with store.read() as connection:
        course = read_course(connection, recipe, seed, start=parent)

    if not parent and course.tunes and (patterns := course.tunes.pattern_count) < _FEW_PATTERNS:
        log.warning(
            "%d patterns are few to train on from scratch, and the newest model is the one that gets used. "
            "Compare it with `discover --model bundled`; marks and `retrain` need far fewer examples.",
            patterns,
        )
    if course.pieces:
        going_on = ", going on from the bundled model" * (course.leans_on_bundled and not parent)
        log.info("Training on the patterns of %s%s.", counted(len(course.pieces), "piece"), going_on)
    weights, curve = run_course(course, accelerator)
    if is_marked and (trained := StoredModel("trained", weights)).spec.network.significance_width:
        weights = fitted_to_marks(store, recipe, trained)
    return save_model(
        store, recipe, weights, name=name, parent=start, seed=seed, curve=curve, started_at=started_at
    )


def fitted_to_marks(store: Store, recipe: Recipe, stored: StoredModel) -> bytes:
    """The model's file, with its tastes in tunes and in pieces fitted to the marks. It needs no Lightning."""
    import polars as pl

    from patstore.learning.model import Model
    from patstore.learning.pieces import PieceModel, commonest_figures
    from patstore.learning.taste import with_taste
    from patstore.runtime.threads import one_thread

    if not stored.spec.network.significance_width:
        raise ModelError(
            f"Model {stored.name} learns no significance, so marks can't tune it. Use the default recipe."
        )
    with store.read() as connection:
        rows = marked_motifs(connection)
        is_piece = pl.col("family").is_in(
            [one.name for one in stored_families(connection) if one.is_piece(recipe)]
        )
        of_tunes = [with_features(connection, each.filter(~is_piece), stored.spec.columns) for each in rows]
        of_pieces = [each.filter(is_piece) for each in rows]
        if has_piece_marks := of_pieces[0].height > 0:
            of_pieces = [
                commonest_figures(with_features(connection, each, stored.piece_spec.columns))
                for each in of_pieces
            ]
    if rows[0].is_empty() and not stored.has_taste:
        raise ModelError(
            "There are no marks to learn from. Mark some motifs as significant or trivial first; "
            "removing an occurrence only hides it."
        )
    with one_thread():
        model = with_taste(Model.from_bytes(stored.weights), *of_tunes)
        if has_piece_marks or model.piece:
            model = with_taste(PieceModel.of(model), *of_pieces).put_in(model)
    return model.to_bytes()


def save_model(
    store: Store,
    recipe: Recipe,
    weights: bytes,
    *,
    name: str | None,
    parent: str | None = None,
    seed: int | None = None,
    curve: Sequence[tuple[int, float | None, float]] = (),
    started_at: datetime | None = None,
) -> StoredModel:
    parameters = recipe.parameters(parent=parent)
    with recorded_run(
        store, "train", pipeline=recipe.name, parameters=parameters, seed=seed, started_at=started_at
    ) as run:
        model = add_model(run, name, recipe, weights, parent)
        add_losses(run, None, curve)
    log.info("Stored model %s.", model.name)
    return model


def save_module(
    store: Store, module: "SiameseModule", recipe: Recipe | None, name: str | None
) -> StoredModel:
    """Store what a user's own Trainer made. A module loaded from a checkpoint no longer knows its recipe."""
    from patstore.learning.training.saving import model_file

    weights, data = model_file(module), module.data
    recipe = recipe or getattr(data, "recipe", None)
    if recipe is None:
        raise InputError(
            "This module doesn't know its recipe. Pass the one that it was trained for as `pipeline`."
        )
    with store.read() as connection:
        found = conflicts(module.network.spec, recipe, read_catalog(connection))
    if found:
        raise ModelError(
            f"This module wasn't made for the {recipe.name} recipe, in which {'; '.join(found)}. "
            "Pass the one that it was trained for as `pipeline`."
        )
    parent, seed = getattr(data, "parent", None), getattr(data, "seed", None)
    return save_model(store, recipe, weights, name=name, parent=parent, seed=seed, curve=module.curve)


def require_start(connection: Connection, model: StoredModel, recipe: Recipe) -> None:
    """Going on from a model keeps its network and features, so the recipe can't ask for others."""
    model.require_runnable()
    require_versions(connection, model)
    if found := conflicts(model.spec, recipe, read_catalog(connection)):
        raise ModelError(
            f"Going on from model {model.name} keeps its network and features, but in the {recipe.name} recipe "
            f"{'; '.join(found)}. Change those settings to the model's, or train from scratch."
        )


def require_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError(f"A seed is a whole number from 0 to {2**31 - 1}, not {seed}.")
