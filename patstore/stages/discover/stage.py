"""`discover`: embed, cluster and rank each family whose newest result isn't the one asked for."""

from dataclasses import replace

from patstore.config.settings import MIN_NOTES, Recipe
from patstore.config.versions import signature
from patstore.errors import InputError
from patstore.features.custom import feature_sets
from patstore.learning.spec import BUNDLED
from patstore.runtime.progress import counted, log
from patstore.runtime.workers import Workers
from patstore.stages.batches import attempts, families_in
from patstore.stages.build.stage import build
from patstore.stages.folds import annotated_families
from patstore.store.connection import Connection, Store
from patstore.store.derived.discoveries import has_all_motifs, in_use, sharing_little
from patstore.store.derived.models import StoredModel, default_model, named_model, require_match
from patstore.store.inspection import has_songs
from patstore.store.ledger import BatchedRun, was_stopped
from patstore.store.staleness import Family, Snapshot, backlog, stored_families, undiscovered

_NAMED = 3
_MOST_NOTES = 100_000


def discover(
    store: Store, recipe: Recipe, model_name: str | None, top: int | None, workers: Workers
) -> list[str]:
    """Returns the families that it worked on."""
    if top is not None and top < 1:
        raise InputError(f"--top must be at least 1, not {top}.")
    model = model_for(store, recipe, model_name, workers)
    wanted = discovery_signature(recipe, model, top)
    run = BatchedRun(store, "discover", recipe.name, recipe.parameters(model=model.name, top=top))
    done: dict[str, Family] = {}
    count = 0
    for _ in attempts(store):
        with store.read() as connection:
            if not (families := undiscovered(connection, wanted, run.id)):
                break
            work = planned(connection, recipe, families)

        from patstore.stages.discover.work import found_batches, store_found

        for found in found_batches(store, work, recipe, model, top, workers):
            with run.batch(is_last=work.is_ended_by(families_in(found)) and not work.changed) as batch:
                named_model(batch.connection, model.name)  # It may have been removed meanwhile.
                count += store_found(batch, work, found, recipe, model, wanted)
        done |= {family.name: family for family in families if family not in work.changed}
        if not work.changed:
            break
        build(store, recipe, workers)
    run.finish()
    if not done:
        log.info("The motifs are up to date (model %s).", model.name)
        return []
    conclude(store, recipe, model, list(done.values()), count, workers)
    return list(done)


def with_min_notes(recipe: Recipe, min_notes: int | None) -> Recipe:
    if min_notes is None:
        return recipe
    if not MIN_NOTES <= min_notes <= _MOST_NOTES:
        raise InputError(f"--min-notes must be from {MIN_NOTES} to {_MOST_NOTES:,}, not {min_notes}.")
    if min_notes > (longest := recipe.candidates.max_notes) > 0:
        log.warning(
            "Past %d notes, a tune family's only candidates are repeats that are exact and frequent, so most longer "
            "motifs will be missed. A recipe's candidates.max_notes can be up to 32.",
            longest,
        )
    return replace(recipe, discovery=replace(recipe.discovery, min_notes=min_notes))


def discovery_signature(recipe: Recipe, model: StoredModel, top: int | None) -> str:
    return signature("discover", recipe.name, model.name, model.digest, recipe.discovery, recipe.pieces, top)


def planned(connection: Connection, recipe: Recipe, families: list[Family]) -> Snapshot:
    """A family that is no longer built has changed since `build`, just now."""
    work = Snapshot(connection, families, builds=True)
    unbuilt = {item.family for item in backlog(connection, recipe, feature_sets(recipe))}
    work.changed |= unbuilt.intersection(families)
    return work


def conclude(
    store: Store, recipe: Recipe, model: StoredModel, families: list[Family], count: int, workers: Workers
) -> None:
    where = counted(len(families), "family", "families")
    log.info("Found %s in %s (model %s).", counted(count, "motif"), where, model.name)
    with store.read() as connection:
        unlike = sorted(sharing_little(connection) & {family.name for family in families})
    if unlike:
        more = f" and {len(unlike) - _NAMED:,} more" * (len(unlike) > _NAMED)
        log.warning(
            "The songs share little in %s%s, so only long figures that several have are listed. If they aren't "
            "variants of one tune, `ingest --family-from none` has them grouped.",
            ", ".join(map(repr, unlike[:_NAMED])),
            more,
        )
    if recipe.features.custom:  # Occurrences that weren't candidates need the user's own features too.
        build(store, recipe, workers, quiet=True)


def complete_results(store: Store, recipe: Recipe | None, workers: Workers) -> None:
    """Find motifs for the families that have none, or that a stopped `discover` didn't reach, with the model in use.

    A given `recipe` is also applied to the families whose motifs came from another.
    """
    with store.read() as connection:
        if recipe is None and has_all_motifs(connection) and not was_stopped(connection, "discover"):
            return
        used = in_use(connection, recipe)
    discover(store, *used, workers)


def model_for(store: Store, recipe: Recipe, name: str | None, workers: Workers) -> StoredModel:
    """The named or current model, with the warehouse built for it. A recipe that has none trains one."""
    with store.read() as connection:
        if not has_songs(connection):
            raise InputError(f"{store.path} has no songs. Add some with `patstore ingest FILES`.")
        model = named_model(connection, name) if name else default_model(connection, recipe)
    build(store, recipe, workers)
    if model is None:
        with store.read() as connection:
            only_pieces = all(family.is_piece(recipe) for family in stored_families(connection))
            if only_pieces and not annotated_families(connection):
                return named_model(connection, BUNDLED)  # There is nothing to train another on.
        from patstore.stages.train.stage import train

        log.info("The %s recipe has no model yet, so one is trained.", recipe.name)
        model = train(store, recipe, workers)
    with store.read() as connection:
        require_match(connection, model, recipe)
    return model
