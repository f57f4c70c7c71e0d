"""Running and storing the work of `discover`, a batch of families at a time."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from patstore.config.settings import Recipe
from patstore.discovery.task import Discovered, DiscoveryTask, discover_families
from patstore.features.catalog import FeatureSet
from patstore.features.custom import feature_sets
from patstore.music.frames import by_family, of_families
from patstore.runtime.workers import Workers
from patstore.stages.batches import (
    Share,
    computed_batches,
    families_in,
    names_in,
    shared_out,
    unchanged_shares,
)
from patstore.store.connection import Connection, Store
from patstore.store.derived.models import StoredModel
from patstore.store.derived.segments import (
    add_segments,
    read_candidates,
    read_notes,
    read_piece_features,
    read_piece_notes,
    with_features,
)
from patstore.store.ledger import Run, next_ids
from patstore.store.queries import append
from patstore.store.staleness import Family, Snapshot, recount_builds

LIGHT_NOTES = 15_000  # Fewer, in tune families, are done sooner than worker processes start.
_PIECE_COST = 3  # A note of a piece takes so many times as long.
_LABEL = "Finding motifs"
_NO_SEGMENTS = pl.DataFrame(schema={"family": pl.String, "segment_id": pl.Int64})


def find_motifs(
    connection: Connection,
    families: list[Family],
    recipe: Recipe,
    model: StoredModel,
    top: int | None,
    workers: Workers,
) -> Iterator[pl.DataFrame]:
    """Each family's motifs in turn. `evaluate` scores exactly these."""
    plan = shared_out(families)
    shares = [share for batch in plan for share in batch]
    tasks = (task for batch in plan for task in _read_tasks(recipe, model, top, [], connection, batch))
    results = workers.map(
        discover_families, tasks, total=len(shares), label=_LABEL, light=_is_light(families, recipe)
    )
    for share, found in zip(shares, results, strict=True):
        yield from by_family(found.motifs, names_in([share])).values()


def found_batches(
    store: Store, work: Snapshot, recipe: Recipe, model: StoredModel, top: int | None, workers: Workers
) -> Iterator[dict[Share, Discovered]]:
    """The same motifs, with the warehouse closed while they are found."""
    read_tasks, light = (
        partial(_read_tasks, recipe, model, top, _built_in(recipe)),
        _is_light(work.families, recipe),
    )
    return computed_batches(
        store, work, read_tasks, discover_families, workers, rows=_rows, label=_LABEL, light=light
    )


def _built_in(recipe: Recipe) -> list[FeatureSet]:
    return [one for one in feature_sets(recipe) if not one.definition]


def _read_tasks(
    recipe: Recipe,
    model: StoredModel,
    top: int | None,
    sets: list[FeatureSet],
    connection: Connection,
    shares: list[Share],
) -> list[DiscoveryTask]:
    families, candidates, piece_segments = families_in(shares), _NO_SEGMENTS, _NO_SEGMENTS
    if tunes := [family.name for family in families if not family.is_piece(recipe)]:
        candidates = with_features(connection, read_candidates(connection, tunes, recipe), model.spec.columns)
    if pieces := [family.name for family in families if family.is_piece(recipe)]:
        piece_segments = read_piece_features(connection, pieces, model.piece_spec)
    notes, piece_notes = read_notes(connection, names_in(shares)), read_piece_notes(connection, pieces)

    def task(share: Share) -> DiscoveryTask:
        own = names_in([share])
        return DiscoveryTask(
            {family.name: family.sets_among(sets, recipe) for family in share},
            of_families(notes, own),
            of_families(piece_notes, own),
            of_families(piece_segments, own),
            of_families(candidates, own),
            model.weights,
            recipe,
            top,
        )

    return [task(share) for share in shares]


def _rows(found: Discovered) -> int:
    return 0 if found.embeddings is None else found.embeddings.height


def _is_light(families: list[Family], recipe: Recipe) -> bool:
    notes = sum((_PIECE_COST if one.is_piece(recipe) else 1) * one.note_count + 100 for one in families)
    return notes < LIGHT_NOTES


def store_found(
    run: Run,
    work: Snapshot,
    found: dict[Share, Discovered],
    recipe: Recipe,
    model: StoredModel,
    signature: str,
) -> int:
    """Store the motifs of the families that haven't changed since, and return how many."""
    if not (shares := unchanged_shares(run.connection, work, list(found))):
        return 0
    families, results = families_in(shares), [found[share] for share in shares]
    sharing_little = {name for result in results for name in result.sharing_little}
    of_pieces, of_tunes = list(model.piece_spec.versions), list(model.spec.versions)
    rows = pl.DataFrame(
        {
            "family": [family.name for family in families],
            "feature_sets": [of_pieces if family.is_piece(recipe) else of_tunes for family in families],
            "shares_little": [family.name in sharing_little for family in families],
        },
        {"family": pl.String, "feature_sets": pl.List(pl.String), "shares_little": pl.Boolean},
    )
    labels = {
        "run_id": run.id,
        "pipeline": recipe.name,
        "model": model.name,
        "signature": signature,
        "reads": model.spec.network.reads,
    }
    append(run.connection, "discoveries", rows.with_columns(**{k: pl.lit(v) for k, v in labels.items()}))
    if embeddings := [result.embeddings for result in results if result.embeddings is not None]:
        append(
            run.connection, "embeddings", pl.concat(embeddings).sort("segment_id").with_columns(run_id=run.id)
        )
    if any(result.new_segments.height for result in results):
        add_segments(run.connection, ((result.new_segments, result.features) for result in results))
        sets = _built_in(recipe)
        recount_builds(run.connection, {family.name: family.sets_among(sets, recipe) for family in families})
    return _store_motifs(run, results)


def _store_motifs(run: Run, results: list[Discovered]) -> int:
    facts = pl.concat(result.facts for result in results).with_columns(run_id=run.id)
    ids = pl.Series(next_ids(run.connection, "motif_ids", facts.height), dtype=pl.Int64)
    facts = facts.with_columns(motif_id=ids)
    append(run.connection, "motif_facts", facts)
    members = pl.concat(result.motifs for result in results).join(
        facts.select("family", "rank", "run_id", cluster_id="motif_id"),
        on=["family", "rank"],
        maintain_order="left",
    )
    columns = ("segment_id", "distance", "is_prototype", "transformation", "transposition", "note_ids")
    append(run.connection, "clusters", members.select("run_id", "cluster_id", *columns))
    return facts.height
