"""`compare`: a family's variants, aligned."""

from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import polars as pl

from patstore.config.versions import VERSIONS
from patstore.errors import InputError
from patstore.grouping.tree import Tree, newick, read_newick, tree_of
from patstore.music.frames import NOTES
from patstore.runtime.progress import log
from patstore.runtime.threads import one_thread
from patstore.runtime.workers import Workers
from patstore.stages.group import complete_families
from patstore.stages.repertoire.formulas import quoted
from patstore.store.connection import Connection, Store
from patstore.store.ledger import now, recorded_run
from patstore.store.repertoire import results, selection
from patstore.store.staleness import stored_families


@dataclass(frozen=True)
class Comparison:
    family: str
    songs: list[str]  # In the order of the tree's leaves, so that like stands by like.
    notes: pl.DataFrame  # The family's rows of `aligned_notes`...
    distances: pl.DataFrame  # ...and of `variant_distances`.
    newick: str
    citation: str

    @property
    def columns(self) -> pl.DataFrame:
        """A row a column, with its consensus and its stability."""
        facts = self.notes.select("column_index", "consensus", "consensus_name", "stability", "coverage")
        return facts.unique(maintain_order=True)

    @property
    def matrix(self) -> np.ndarray:
        """The distances, in the order of `songs`."""
        one, other = (
            self.distances[end].cast(pl.Enum(self.songs)).to_physical() for end in ("song_id", "other_id")
        )
        matrix = np.zeros((len(self.songs), len(self.songs)))
        matrix[one, other] = self.distances["distance"]
        return matrix + matrix.T

    @property
    def tree(self) -> Tree:
        return read_newick(self.newick)


def compare(store: Store, family: str, workers: Workers) -> Comparison:
    """Aligns the family, unless its stored alignment is current."""
    started_at = now()
    with store.read() as connection:
        if stored := _stored(connection, family):
            return stored
        is_known = not results.family_songs(connection, family).is_empty()
    if not is_known:
        complete_families(store, workers)
    with store.read() as connection:
        songs, notes = _variants(connection, family)
        state = selection.songs_state(connection)

    from patstore.discovery.variants.comparison import align_variants, variant_distances

    with one_thread():
        aligned = align_variants(notes)
    song_ids, distances = variant_distances(aligned)
    tree, (one, other) = tree_of(song_ids, distances), np.indices(distances.shape).reshape(2, -1)
    ids = pl.Series(song_ids)
    pairs = pl.DataFrame({"song_id": ids[one], "other_id": ids[other], "distance": distances.ravel()})
    tables = {
        "aligned_notes": aligned,
        "variant_distances": pairs.filter(pl.col("song_id") < pl.col("other_id")),
        "variant_trees": pl.DataFrame({"songs": [tree.songs], "newick": [newick(tree)]}),
    }
    parameters = {
        "family": family,
        "command": f"compare {quoted(family)}",
        "method": VERSIONS["compare"],
        "selection": selection.summary(songs),
    }
    with recorded_run(store, "compare", parameters=parameters, started_at=started_at) as run:
        selection.require_state(run.connection, state)
        results.replace_comparison(run, family, tables)
    return compare(store, family, workers)


def _stored(connection: Connection, family: str) -> Comparison | None:
    if not (run_id := results.comparison_run(connection, family, VERSIONS["compare"])):
        return None
    notes, distances, tree = results.read_comparison(connection, family)
    citation = results.citation_of(connection, run_id)
    return Comparison(family, tree["songs"][0].to_list(), notes, distances, tree["newick"][0], citation)


def _variants(connection: Connection, family: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The song that stands for each of the family's pieces, and their notes."""
    from patstore.discovery.variants.comparison import compared_songs

    members = results.family_songs(connection, family)
    if members.is_empty():
        close = get_close_matches(family, [one.name for one in stored_families(connection)], 1)
        hint = f"Did you mean {close[0]!r}?" if close else "The `families` view lists them."
        raise InputError(f"There is no family {family!r}. {hint}")
    notes = selection.read_notes(connection, members["song_id"], NOTES)
    leads = compared_songs(family, members, notes)
    if leads.height < members.height:
        log.info("A piece with several voices is compared by its highest.")
    songs = selection.described_songs(connection, leads)
    return songs, notes.join(songs.select("song_id", "has_rhythm"), on="song_id", maintain_order="left")
