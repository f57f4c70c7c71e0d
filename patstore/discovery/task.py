"""The work that `discover` does for one family, as a pure function that any worker can run."""

from dataclasses import dataclass

import polars as pl

from patstore.config.settings import Recipe
from patstore.discovery.facts import motif_facts, with_occurrence_facts
from patstore.discovery.family.motifs import DECIMALS, family_motifs
from patstore.discovery.piece.motifs import piece_patterns
from patstore.discovery.piece.rows import pattern_rows
from patstore.learning.model import Model
from patstore.learning.pieces import melody_encoder
from patstore.mining.figures import Windows
from patstore.music.frames import MOTIFS, with_segment_ids
from patstore.music.passages import Passages
from patstore.music.texture.lines import Lines
from patstore.runtime.threads import one_thread

_OF_OCCURRENCES = ("kind", "transformation", "transposition", "note_ids")


@dataclass(frozen=True)
class DiscoveryTask:
    notes: pl.DataFrame  # With `song_key`.
    piece_notes: pl.DataFrame | None  # None for a family of tunes.
    candidates: pl.DataFrame  # With their features. A piece has all its segments here.
    weights: bytes
    recipe: Recipe
    top: int | None


@dataclass(frozen=True)
class Discovered:
    motifs: pl.DataFrame  # The columns of `MOTIFS` and `_OF_OCCURRENCES`, and `segment_id`.
    facts: pl.DataFrame | None  # A row a motif.
    embeddings: pl.DataFrame | None
    shares_little: bool


def discover_family(task: DiscoveryTask) -> Discovered:
    motifs, embeddings, shares_little = pl.DataFrame(schema=MOTIFS), None, False
    model = Model.from_bytes(task.weights, task.recipe.network.encoder)
    if task.piece_notes is not None:
        with one_thread():
            windows = Windows(Lines(task.piece_notes))
            features = windows.of_candidates(task.candidates)
            patterns = piece_patterns(windows, features, model, task.recipe, task.top)
            motifs = pattern_rows(windows.lines, patterns, melody_encoder(model))
            is_several = task.piece_notes["piece_id"].n_unique() > 1
            shares_little = is_several and all(pattern.kind == "section" for pattern in patterns)
            if model.spec.view_width and patterns:
                segments = with_segment_ids(motifs, task.notes).unique("segment_id")
                vectors = model.embed(Passages.of(task.notes, segments)).round(DECIMALS)
                embeddings = pl.DataFrame({"segment_id": segments["segment_id"], "vector": vectors})
    elif task.candidates.height:
        found = family_motifs(task.notes, task.candidates, model, task.recipe.discovery, task.top)
        motifs, embeddings, shares_little = found.motifs, found.embeddings, found.shares_little
    if task.piece_notes is None:
        motifs = with_occurrence_facts(task.notes, motifs)
    facts = motif_facts(task.notes, motifs) if motifs.height else None
    return Discovered(
        with_segment_ids(motifs.select(*MOTIFS, *_OF_OCCURRENCES), task.notes),
        facts,
        embeddings,
        shares_little,
    )
