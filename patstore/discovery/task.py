"""The work that `discover` does for some families, as a pure function that any worker can run."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from patstore.config.settings import Recipe
from patstore.discovery.facts import motif_facts, with_occurrence_facts
from patstore.discovery.family.motifs import DECIMALS, family_motifs
from patstore.features.building import measure, new_segments, windows_of
from patstore.features.catalog import FeatureSet
from patstore.learning.model import Model
from patstore.learning.pieces import melody_encoder
from patstore.mining.figures import Windows
from patstore.music.frames import MOTIFS, by_family, segment_ids, with_segment_ids
from patstore.music.passages import Passages
from patstore.music.texture.classes import classes_of
from patstore.runtime.threads import one_thread

_OF_OCCURRENCES = ("kind", "transformation", "transposition", "note_ids")


@dataclass(frozen=True)
class DiscoveryTask:
    """Each frame has a `family` column."""

    sets: dict[str, list[FeatureSet]]  # For each family, the built-in sets that its new segments need.
    notes: pl.DataFrame  # With `song_key`.
    piece_notes: pl.DataFrame  # Of the families that are pieces...
    piece_segments: pl.DataFrame  # ...and all their segments, with their features.
    candidates: pl.DataFrame  # Of the other families, with their features.
    weights: bytes
    recipe: Recipe
    top: int | None


@dataclass(frozen=True)
class Discovered:
    motifs: pl.DataFrame  # `family`, the columns of `MOTIFS` and `_OF_OCCURRENCES`, and `segment_id`.
    facts: pl.DataFrame  # A row a motif.
    embeddings: pl.DataFrame | None
    sharing_little: set[str]
    # Most of a piece's occurrences, and a long figure's exact repeats, weren't candidates.
    new_segments: pl.DataFrame
    features: dict[FeatureSet, pl.DataFrame]


class _Found(NamedTuple):
    motifs: pl.DataFrame
    embeddings: pl.DataFrame | None
    shares_little: bool


def warm_up() -> None:
    """For a worker that has no task yet. The first compiled function that it calls takes longest to load."""
    classes_of(np.zeros(0, np.int64))


def discover_families(task: DiscoveryTask) -> Discovered:
    model, windows = Model.from_bytes(task.weights, task.recipe.network.encoder), windows_of(task.piece_notes)
    notes = by_family(task.notes, list(task.sets))
    found = {
        name: _in_tunes(notes[name], candidates, model, task)
        for name, candidates in by_family(
            task.candidates, [name for name in notes if name not in windows]
        ).items()
    }
    with one_thread():
        for name, segments in by_family(task.piece_segments, list(windows)).items():
            found[name] = _in_piece(notes[name], windows[name], segments, model, task)

    parts = [found[name].motifs for name in notes]
    families = pl.Series("family", list(notes)).gather(
        np.repeat(range(len(parts)), [len(one) for one in parts])
    )
    motifs = with_segment_ids(pl.concat(parts, how="diagonal").with_columns(families), task.notes)
    embeddings = [one.embeddings for one in found.values() if one.embeddings is not None]
    stored = pl.concat([task.candidates["segment_id"], task.piece_segments["segment_id"]])
    new = new_segments(motifs, task.notes, stored)
    wanted = {one: new for own in task.sets.values() for one in own}
    return Discovered(
        motifs.select("family", *MOTIFS, *_OF_OCCURRENCES, "segment_id"),
        motif_facts(task.notes, motifs),
        pl.concat(embeddings) if embeddings else None,
        {name for name, one in found.items() if one.shares_little},
        new.drop("family"),
        measure(wanted, task.sets, task.notes, windows),
    )


def _in_tunes(notes: pl.DataFrame, candidates: pl.DataFrame, model: Model, task: DiscoveryTask) -> _Found:
    if candidates.is_empty():
        return _Found(with_occurrence_facts(notes, pl.DataFrame(schema=MOTIFS)), None, False)
    found = family_motifs(notes, candidates, model, task.recipe.discovery, task.top)
    return _Found(with_occurrence_facts(notes, found.motifs), found.embeddings, found.shares_little)


def _in_piece(
    notes: pl.DataFrame, windows: Windows, segments: pl.DataFrame, model: Model, task: DiscoveryTask
) -> _Found:
    # Not at the top, so that tune families alone don't wait for them.
    from patstore.discovery.piece.motifs import piece_patterns
    from patstore.discovery.piece.rows import pattern_rows

    patterns = piece_patterns(windows, windows.of_candidates(segments), model, task.recipe, task.top)
    motifs, embeddings = pattern_rows(windows.lines, patterns, melody_encoder(model)), None
    if model.spec.view_width and patterns:
        ids, rows = np.unique(segment_ids(motifs, notes), return_index=True)
        vectors = model.embed(Passages.of(notes, motifs)[rows]).round(DECIMALS)
        embeddings = pl.DataFrame({"segment_id": ids, "vector": vectors})
    is_several = windows.lines.texture.piece[-1] > 0
    return _Found(motifs, embeddings, is_several and all(pattern.kind == "section" for pattern in patterns))
