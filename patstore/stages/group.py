"""Store each song's nearest songs, and infer a family for every piece that was given none."""

from collections.abc import Callable
from dataclasses import asdict

from patstore.config.settings import GroupingSettings
from patstore.config.versions import signature
from patstore.errors import WarehouseError
from patstore.runtime.progress import log
from patstore.runtime.workers import Workers
from patstore.store.connection import Connection, Store
from patstore.store.derived.discoveries import in_use
from patstore.store.ledger import now, recorded_run
from patstore.store.staleness import has_ungrouped, pending_grouping

_FEW_BATCHES = 3  # So many are aligned sooner than processes start.


def complete_families(store: Store, workers: Workers) -> None:
    """Group the songs, as the recipe in use would, only if one still has no family."""
    with store.read() as connection:
        if not has_ungrouped(connection):
            return
        settings = in_use(connection, None).recipe.grouping
    group_songs(store, settings, workers)


def group_songs(
    store: Store,
    settings: GroupingSettings,
    workers: Workers,
    before: Callable[[Connection], None] | None = None,
) -> None:
    """Do nothing, not even `before`, when the songs, given families and settings are those of the last grouping."""
    started_at = now()
    with store.read() as connection:
        if not (wanted := pending_grouping(connection, settings)):
            return
        if before:
            before(connection)
        from patstore.store.corpus.songs import given_families, read_melodies, store_grouping
        from patstore.store.derived.alignments import read_alignments, store_alignments

        aligned_as = signature("group", settings.max_notes)
        songs, notes = given_families(connection), read_melodies(connection, settings.max_notes)
        known = read_alignments(connection, aligned_as)

    from patstore.grouping.aligner import RememberingAligner
    from patstore.grouping.families import infer_families

    align = RememberingAligner(
        lambda function, batches, total: workers.map(
            function, batches, total=total, label="Comparing songs", light=total <= _FEW_BATCHES
        ),
        songs,
        known,
    )
    neighbours, inferred = infer_families(notes, songs, settings, align)
    parameters = {**asdict(settings), "signature": wanted}
    with recorded_run(store, "group", parameters=parameters, started_at=started_at) as run:
        if pending_grouping(run.connection, settings) not in (wanted, None):
            raise WarehouseError(f"The songs in {store.path} changed while they were grouped. Try again.")
        store_grouping(run.connection, neighbours, inferred)
        store_alignments(run.connection, aligned_as, align.fresh)
    sizes = inferred.join(songs, on="song_id").unique("piece_id")["family"].unique_counts().to_list()
    if sum(sizes) > 1:
        alone = sizes.count(1)
        log.info(f"Pieces with no family: {sum(sizes)}. Groups found: {len(sizes) - alone}. Alone: {alone}.")
