"""`remove`: drop songs, runs or models, and give the space back."""

from collections.abc import Sequence

import polars as pl

from patstore.errors import InputError, WarehouseError
from patstore.music.frames import SPAN
from patstore.runtime.progress import log
from patstore.store.connection import Connection, Store
from patstore.store.corpus import files
from patstore.store.corpus.note_sets import follow_note_sets
from patstore.store.corpus.songs import delete_songs, song_rows
from patstore.store.derived.abandoned import built_recipes, drop_abandoned_builds, drop_unneeded_segments
from patstore.store.derived.invalidation import drop_replaced_discoveries, drop_runs
from patstore.store.derived.models import trained_models
from patstore.store.derived.segments import batches, read_piece_notes
from patstore.store.ledger import recorded_run, run_stages
from patstore.store.staleness import stored_families

_WITH_RESULTS = ("train", "discover", "evaluate")


def remove(
    store: Store,
    songs: Sequence[str] = (),
    runs: Sequence[int] = (),
    models: Sequence[str] = (),
    old: bool = False,
) -> int:
    """Returns the bytes freed. `old` drops replaced `discover` results, and what abandoned recipes left.

    A song's id, family and annotations return if it is ingested again. A model takes its motifs with it.
    """
    if not (songs or runs or models or old):
        raise InputError("Name what to remove: songs, --run, --model or --old.")
    parameters = {"songs": list(songs), "runs": list(runs), "models": list(models), "old": old}
    with recorded_run(store, "remove", parameters=parameters) as run:
        size = store.path.stat().st_size
        _remove_songs(run.connection, songs)
        _remove_runs(run.connection, runs, models)
        if old:
            _remove_old(run.connection)
    try:
        store.compact()
    except WarehouseError as error:  # It needs room for a copy, and a full disk is why one removes things.
        log.warning("The removal is stored, but the file couldn't be made smaller. %s", error)
    return max(0, size - store.path.stat().st_size)


def _remove_old(connection: Connection) -> None:
    drop_replaced_discoveries(connection)
    drop_abandoned_builds(connection)
    recipes, longest, pieces = built_recipes(connection), {}, []
    for family in stored_families(connection):
        own = recipes.get(family.name, [])
        longest[family.name] = max(
            (one.candidates.max_notes for one in own if not family.is_piece(one)), default=0
        )
        if any(map(family.is_piece, own)):
            pieces.append(family)
    spans = [pl.DataFrame(schema=SPAN)]
    for batch in batches(pieces):
        from patstore.features.building import windows_of  # It loads numba.

        windows = windows_of(read_piece_notes(connection, [family.name for family in batch]))
        spans += [one.candidate_spans() for one in windows.values()]
    drop_unneeded_segments(connection, longest, pl.concat(spans))


def _remove_songs(connection: Connection, song_ids: Sequence[str]) -> None:
    sources = dict(song_rows(connection, ["song_id", "source"]))
    if unknown := [song_id for song_id in song_ids if song_id not in sources]:
        raise InputError(f"There is no song {unknown[0]!r}, so nothing was removed.")
    if song_ids:
        files.forget(connection, [sources[song_id] for song_id in song_ids])
        delete_songs(connection, list(song_ids))
        follow_note_sets(connection, song_ids)


def _remove_runs(connection: Connection, run_ids: Sequence[int], models: Sequence[str]) -> None:
    stages, trained = run_stages(connection), {name: run_id for name, _, run_id in trained_models(connection)}
    if unknown := [name for name in models if name not in trained]:
        raise InputError(f"This warehouse has no model {unknown[0]!r}, so nothing was removed.")
    if others := [run_id for run_id in run_ids if stages.get(run_id) not in _WITH_RESULTS]:
        raise InputError(
            f"Run {others[0]} is no train, discover or evaluate run here, so nothing was removed."
        )
    if run_ids or models:
        drop_runs(connection, [*run_ids, *(trained[name] for name in models)])
