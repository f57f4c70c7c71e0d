"""`retrain`: fine-tune the model in use on the marks, and rank again. One transaction stores both."""

from patstore.config.settings import Recipe
from patstore.errors import InputError
from patstore.runtime.progress import log
from patstore.runtime.workers import Workers
from patstore.stages.batches import start_early
from patstore.stages.discover.stage import (
    complete_results,
    conclude,
    discover,
    discovery_signature,
    model_for,
    planned,
)
from patstore.stages.train.stage import fitted_to_marks
from patstore.store.connection import Store
from patstore.store.derived.discoveries import in_use, last_retraining
from patstore.store.derived.invalidation import drop_runs
from patstore.store.derived.models import StoredModel, add_model, require_free_name
from patstore.store.ledger import now, recorded_run, run_within
from patstore.store.staleness import stored_families


def retrain(store: Store, recipe: Recipe | None, name: str | None, workers: Workers) -> str:
    with store.read() as connection:
        require_free_name(connection, name)
        recipe, parent_name, top = in_use(connection, recipe)
        start_early(workers, sum(family.note_count for family in stored_families(connection)))

    from patstore.stages.discover.work import found_batches, store_found

    parent = model_for(store, recipe, parent_name, workers)
    started_at = now()
    tuned = StoredModel("tuned", fitted_to_marks(store, recipe, parent))
    with store.read() as connection:
        work = planned(connection, recipe, stored_families(connection))
    ranked = list(found_batches(store, work, recipe, tuned, top, workers))

    with store.write() as connection:
        parameters = recipe.parameters(parent=parent.name)
        with run_within(connection, "train", recipe.name, parameters, started_at) as run:
            model = add_model(run, name, recipe, tuned.weights, parent.name)
        parameters = recipe.parameters(model=model.name, top=top)
        wanted = discovery_signature(recipe, model, top)
        with run_within(connection, "discover", recipe.name, parameters, started_at) as run:
            count = sum(store_found(run, work, found, recipe, model, wanted) for found in ranked)
            run.status = "unfinished" if work.changed else "done"
    log.info("Stored model %s.", model.name)
    conclude(store, recipe, model, [one for one in work.families if one not in work.changed], count, workers)
    if work.changed:
        discover(store, recipe, model.name, top, workers)
    return model.name


def restore_ranking(store: Store, model: str, workers: Workers) -> None:
    """Drop what the newest `retrain` made, if that is this `model`, so that the motifs before it are back."""
    with recorded_run(store, "remove", parameters={"models": [model]}) as run:
        last = last_retraining(run.connection)
        if last is None or last.model != model:
            raise InputError(
                "The motifs have been ranked again since that retraining, so it can't be taken back."
            )
        drop_runs(run.connection, [last.train_run, last.discover_run])
    complete_results(store, None, workers)
