"""Running and storing the work of `discover`, a batch of families at a time."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from patstore.config.settings import Recipe
from patstore.discovery.task import Discovered, DiscoveryTask, discover_family
from patstore.music.frames import SPAN
from patstore.runtime.workers import Workers
from patstore.stages.batches import computed_batches
from patstore.store.connection import Connection, Store
from patstore.store.derived.models import StoredModel
from patstore.store.derived.segments import (
    add_segments,
    batches,
    by_family,
    read_candidates,
    read_notes,
    read_piece_features,
    read_pieces,
    with_features,
)
from patstore.store.ledger import Run, next_ids
from patstore.store.queries import append
from patstore.store.staleness import Family, Snapshot

LIGHT_NOTES = 15_000  # Fewer are done sooner than worker processes start.
_LABEL = "Finding motifs"


def find_motifs(
    connection: Connection,
    families: list[Family],
    recipe: Recipe,
    model: StoredModel,
    top: int | None,
    workers: Workers,
) -> Iterator[Discovered]:
    """Each family's motifs in turn. `evaluate` scores exactly these."""
    tasks = (
        task for batch in batches(families) for task in _read_tasks(recipe, model, top, connection, batch)
    )
    return workers.map(discover_family, tasks, total=len(families), label=_LABEL, light=_is_light(families))


def found_batches(
    store: Store, work: Snapshot, recipe: Recipe, model: StoredModel, top: int | None, workers: Workers
) -> Iterator[dict[Family, Discovered]]:
    """The same motifs, with the warehouse closed while they are found."""
    read_tasks, light = partial(_read_tasks, recipe, model, top), _is_light(work.families)
    return computed_batches(
        store, work, read_tasks, discover_family, workers, rows=_rows, label=_LABEL, light=light
    )


def _read_tasks(
    recipe: Recipe, model: StoredModel, top: int | None, connection: Connection, families: list[Family]
) -> list[DiscoveryTask]:
    names = [family.name for family in families]
    notes = by_family(read_notes(connection, names), names)
    pieces = read_pieces(connection, [family.name for family in families if family.is_piece(recipe)])
    candidates: dict[str, pl.DataFrame] = {}
    if tunes := [name for name in names if name not in pieces]:
        candidates |= by_family(
            with_features(connection, read_candidates(connection, tunes, recipe), model.spec.columns), tunes
        )
    if pieces:
        candidates |= read_piece_features(connection, list(pieces), model.piece_spec)
    return [
        DiscoveryTask(notes[name], pieces.get(name), candidates[name], model.weights, recipe, top)
        for name in names
    ]


def _rows(found: Discovered) -> int:
    return 0 if found.embeddings is None else found.embeddings.height


def _is_light(families: list[Family]) -> bool:
    return sum(family.note_count + 100 for family in families) < LIGHT_NOTES


def store_found(
    run: Run,
    work: Snapshot,
    found: dict[Family, Discovered],
    recipe: Recipe,
    model: StoredModel,
    signature: str,
) -> int:
    """Store the motifs of the families that haven't changed since, and return how many."""
    if not (families := work.unchanged(run.connection, list(found))):
        return 0
    of_pieces, of_tunes = list(model.piece_spec.versions), list(model.spec.versions)
    sets = [of_pieces if family.is_piece(recipe) else of_tunes for family in families]
    rows = pl.DataFrame(
        {
            "family": [family.name for family in families],
            "feature_sets": sets,
            "shares_little": [found[family].shares_little for family in families],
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
    return _store(run, {family.name: found[family] for family in families})


def _store(run: Run, found: dict[str, Discovered]) -> int:
    if embeddings := [result.embeddings for result in found.values() if result.embeddings is not None]:
        append(
            run.connection, "embeddings", pl.concat(embeddings).sort("segment_id").with_columns(run_id=run.id)
        )
    with_motifs = {family: result for family, result in found.items() if result.facts is not None}
    if not with_motifs:
        return 0
    facts, motifs = (
        pl.concat(
            getattr(result, part).with_columns(family=pl.lit(name), run_id=run.id)
            for name, result in with_motifs.items()
        )
        for part in ("facts", "motifs")
    )
    facts = facts.with_columns(motif_id=pl.Series(next_ids(run.connection, "motif_ids", facts.height)))
    append(run.connection, "motif_facts", facts)
    members = motifs.join(
        facts.select("family", "rank", cluster_id="motif_id"), on=["family", "rank"], maintain_order="left"
    )
    append(
        run.connection,
        "clusters",
        members.select(
            "run_id",
            "cluster_id",
            "segment_id",
            "distance",
            "is_prototype",
            "transformation",
            "transposition",
            "note_ids",
        ),
    )

    # Most of a piece's occurrences, and a long figure's exact repeats, weren't candidates.
    add_segments(run.connection, motifs.select("segment_id", *SPAN).unique())
    return facts.height
