"""Running and storing the work of `build`, a batch of families to a transaction."""

from pathlib import Path

import polars as pl

from patstore.config.settings import Recipe
from patstore.errors import InputError, RecipeError
from patstore.features import custom
from patstore.features.building import CATALOGS, BuildTask, Built, build_families
from patstore.features.catalog import FeatureSet
from patstore.music.frames import by_family, of_families
from patstore.runtime.progress import progress
from patstore.runtime.workers import Workers
from patstore.stages.batches import Share, computed_batches, families_in, names_in, unchanged_shares
from patstore.store.connection import Connection
from patstore.store.derived.features import drop_outdated, ensure_table, unmeasured
from patstore.store.derived.invalidation import drop_discoveries_before, drop_mined, drop_segment_rows
from patstore.store.derived.segments import add_segments, batches, read_notes, read_piece_notes, read_segments
from patstore.store.ledger import BatchedRun, Run
from patstore.store.queries import append
from patstore.store.staleness import (
    Backlog,
    Family,
    Snapshot,
    backlog,
    candidates_signature,
    features_signature,
    record_builds,
)
from patstore.store.users_sql import feature_query

LIGHT_NOTES = 12_000  # Fewer are built sooner than worker processes start.


def build_built_in(
    run: BatchedRun, recipe: Recipe, sets: list[FeatureSet], workers: Workers, ends_run: bool
) -> bool:
    """Mine the candidates, and compute the built-in feature sets. Says whether no family changed meanwhile."""
    with run.store.read() as connection:
        stale = {item.family: item for item in backlog(connection, recipe, sets)}
        work = Snapshot(connection, list(stale))

    def read_tasks(connection: Connection, shares: list[Share]) -> list[BuildTask]:
        names = names_in(shares)
        notes, stored = read_notes(connection, names), read_segments(connection, names)
        pieces = read_piece_notes(
            connection, [one.name for one in families_in(shares) if one.is_piece(recipe)]
        )
        lacking = {one: unmeasured(connection, one, stored) for one in sets}

        def task(share: Share) -> BuildTask:
            own = names_in([share])
            return BuildTask(
                {family.name: family.sets_among(sets, recipe) for family in share},
                {family.name for family in share if stale[family].candidates},
                of_families(notes, own),
                of_families(pieces, own),
                of_families(stored, own),
                {one: of_families(segments, own) for one, segments in lacking.items()},
                recipe,
            )

        return [task(share) for share in shares]

    light = is_light(work.families)
    for built in computed_batches(
        run.store,
        work,
        read_tasks,
        build_families,
        workers,
        rows=_rows,
        label="Building families",
        light=light,
    ):
        with run.batch(is_last=ends_run and work.is_ended_by(families_in(built))) as batch:
            kept = unchanged_shares(batch.connection, work, list(built))
            _store(
                batch, recipe, sets, [stale[one] for one in families_in(kept)], [built[one] for one in kept]
            )
    return not work.changed


def is_light(families: list[Family]) -> bool:
    return sum(family.note_count + 100 for family in families) < LIGHT_NOTES


def _rows(built: Built) -> int:
    return max((values.height for values in built.features.values()), default=0)


def _store(
    run: Run, recipe: Recipe, sets: list[FeatureSet], items: list[Backlog], built: list[Built]
) -> None:
    connection, mined = run.connection, [item.family.name for item in items if item.candidates]
    for feature_set in sets:
        drop_outdated(connection, feature_set)
        ensure_table(connection, feature_set, CATALOGS[feature_set.name])
    drop_mined(connection, recipe.name, mined)
    add_segments(connection, ((result.new_segments, result.features) for result in built))
    if occurrences := [result.mined for result in built if result.mined is not None]:
        rows = pl.concat(occurrences, rechunk=True).with_columns(pipeline=pl.lit(recipe.name))
        append(connection, "mined_occurrences", rows)

    record_builds(connection, run.id, "candidates", recipe.name, candidates_signature(recipe), mined)
    for feature_set in sets:
        names = [item.family.name for item in items if item.family.takes(feature_set, recipe)]
        record_builds(connection, run.id, "features", feature_set.name, feature_set.version, names)


def query_set(
    connection: Connection, feature_set: FeatureSet, only: pl.DataFrame | None = None
) -> pl.DataFrame:
    """The result of a user's SQL set, or its rows for `only` these segments."""
    try:
        return feature_query(connection, custom.source_of(Path(str(feature_set.definition))), only)
    except InputError as error:
        raise RecipeError(f"{feature_set.definition}: {error}") from None


def build_custom(run: BatchedRun, recipe: Recipe, feature_set: FeatureSet, own: list[FeatureSet]) -> bool:
    """Compute one of the user's `own` sets. Says whether no family changed meanwhile.

    Their code runs in this process: a query once, a function once a family.
    """
    definition = str(feature_set.definition)
    with run.store.read() as connection:
        stale = [item.family for item in backlog(connection, recipe, [feature_set]) if item.feature_sets]
        work, signature = Snapshot(connection, stale), features_signature(connection, feature_set)
        if not stale:
            return True
        if feature_set.is_sql:
            queried = query_set(connection, feature_set)
            segments = read_segments(connection, [family.name for family in stale])

    def store(families: list[Family], values: pl.DataFrame | None) -> bool:
        names = [family.name for family in families]
        with run.batch(is_last=feature_set is own[-1] and work.is_ended_by(families)) as batch:
            connection = batch.connection
            work.unchanged(connection, families)
            if work.changed or features_signature(connection, feature_set) != signature:
                return False
            for one in own:  # All, since a column may have moved from one to another.
                drop_outdated(connection, one)
            if values is not None:
                ensure_table(connection, feature_set, custom.describe(values, feature_set))
                drop_segment_rows(connection, feature_set.table, names)
                append(connection, feature_set.table, values)
            if feature_set.is_sql:
                drop_discoveries_before(connection, feature_set.name, signature)
            record_builds(connection, batch.id, "features", feature_set.name, signature, names)
        return True

    if feature_set.is_sql:
        return store(stale, custom.checked(queried, segments, feature_set))
    function = custom.load_function(definition)
    for families in progress(list(batches(stale)), feature_set.name):
        names = [family.name for family in families if family.segment_count]
        with run.store.read() as connection:
            if work.unchanged(connection, families) != families:
                return False
            notes = by_family(read_notes(connection, names).drop("song_key"), names) if names else {}
            spans = by_family(read_segments(connection, names), names) if names else {}
        values = None
        if parts := [custom.checked(function(notes[n], spans[n]), spans[n], feature_set) for n in names]:
            # A column that one family lacks then shows as missing values.
            values = custom.checked(pl.concat(parts, how="diagonal"), pl.concat(spans.values()), feature_set)
        if not store(families, values):
            return False
    return True
