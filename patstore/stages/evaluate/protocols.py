"""Scoring the test folds. Their annotations reach only the scorer and, in clustering, the choice of points."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from patstore.config.settings import Recipe
from patstore.errors import InputError
from patstore.evaluation.truth import Truth
from patstore.music.frames import SPAN, by_family
from patstore.runtime.progress import progress
from patstore.runtime.workers import Workers
from patstore.stages.discover.work import find_motifs
from patstore.stages.train.training_set import trivial_occurrences
from patstore.store.connection import Connection, Store
from patstore.store.corpus.songs import notes_and_bars, song_rows
from patstore.store.derived.models import StoredModel
from patstore.store.derived.segments import (
    read_annotated,
    read_annotated_notes,
    read_notes,
    read_pieces,
    with_features,
)
from patstore.store.staleness import Family

_METRICS = pl.Schema(
    {
        "method": pl.String,
        "setting": pl.String,
        "fold": pl.Int32,
        "family": pl.String,
        "metric": pl.String,
        "value": pl.Float64,
    }
)
# Corpora of pieces annotate some kinds only.
_KINDS = {"themes": ["theme"], "themes+motifs": ["theme", "motif"], "sections+themes": ["section", "theme"]}
_Scored = tuple[str, str, int, str | None, dict[str, float]]


def score_discovery(
    store: Store,
    recipe: Recipe,
    miner: Recipe,
    folds: list[list[Family]],
    models: list[StoredModel],
    workers: Workers,
) -> pl.DataFrame:
    from patstore.evaluation.baselines import discovery_baselines
    from patstore.mining.candidates import mine

    setting = f"eps{recipe.discovery.eps_percent:g}" if recipe.discovery.method == "dbscan" else "default"
    scored: list[_Scored] = []
    for fold, (families, model) in enumerate(zip(progress(folds, "Scoring folds"), models, strict=True)):
        names = [family.name for family in families]
        with store.read() as connection:
            found = list(find_motifs(connection, families, recipe, model, None, workers))
            notes = by_family(read_notes(connection, names), names)
            truths = _truths(connection, families)
        for family, result in zip(families, found, strict=True):
            name, motifs = family.name, result.rename({"rank": "pattern"})
            answers = [("embedding", setting, motifs)]
            if family.is_piece(recipe):
                answers += [
                    ("embedding", label, motifs.filter(pl.col("kind").is_in(kinds)))
                    for label, kinds in _KINDS.items()
                ]
            mined = mine(notes[name], miner.candidates, miner.mining)
            answers += discovery_baselines(notes[name], mined, miner.discovery)
            scored += [
                (method, variant, fold, name, truths[name].scores(patterns))
                for method, variant, patterns in answers
            ]
    return _metrics(scored)


def score_clustering(
    store: Store, recipe: Recipe, miner: Recipe, folds: list[list[Family]], models: list[StoredModel]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The metrics and the k-distance curves."""
    from patstore.evaluation.clustering import TRIVIAL
    from patstore.evaluation.clustering_protocol import score_fold
    from patstore.learning.model import Model
    from patstore.music.key import in_common_key

    scored: list[_Scored] = []
    curves = []
    for fold, (families, model) in enumerate(zip(progress(folds, "Scoring folds"), models, strict=True)):
        names = [family.name for family in families]
        with store.read() as connection:
            annotated = read_annotated(connection, names)
            trivial = trivial_occurrences(connection, miner.name, annotated).with_columns(truth=TRIVIAL)
            significant = annotated.with_columns(
                truth=pl.struct("family", "pattern").rank("dense").cast(pl.Int32)
            )
            points = pl.concat(
                side.select("family", "segment_id", *SPAN, "truth") for side in (significant, trivial)
            )
            points = with_features(connection, points, model.spec.columns)
            notes = pl.concat(map(in_common_key, by_family(read_notes(connection, names), names).values()))
        scores, curve = score_fold(
            notes, points, Model.from_bytes(model.weights, recipe.network.encoder), recipe.discovery
        )
        scored += [(method, setting, fold, None, values) for method, setting, values in scores]
        curves += [curve.with_columns(fold=fold)] if curve.height else []
    return _metrics(scored), pl.concat(curves) if curves else pl.DataFrame()


def score_file(store: Store, folds: list[list[Family]], path: Path) -> pl.DataFrame:
    """A family that the file doesn't mention scores 0."""
    from patstore.evaluation.other_tools import read_motifs

    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    names = [family.name for families in folds for family in families]
    with store.read() as connection:
        songs = pl.DataFrame(
            song_rows(connection, ["song_id", "family"]), ["song_id", "family"], orient="row"
        )
        truths = _truths(connection, [family for families in folds for family in families])
        scores = {song: piece for truth in truths.values() for song, piece in truth.pieces_by_song().items()}
        motifs = read_motifs(path, *notes_and_bars(connection, songs["song_id"]), scores)
        found = by_family(motifs.join(songs, on="song_id"), names)
    return _metrics(
        ("file", path.name, fold, family.name, truths[family.name].scores(found[family.name]))
        for fold, families in enumerate(folds)
        for family in families
    )


def _truths(connection: Connection, families: list[Family]) -> dict[str, Truth]:
    names, pieces = [one.name for one in families], [one.name for one in families if one.is_of_pieces]
    annotated = by_family(read_annotated(connection, names), names) | read_annotated_notes(connection, pieces)
    notes = read_pieces(connection, pieces)
    return {name: Truth(annotated[name], notes.get(name)) for name in names}


def _metrics(scored: Iterable[_Scored]) -> pl.DataFrame:
    rows = [(*labels, metric, value) for *labels, scores in scored for metric, value in scores.items()]
    return pl.DataFrame(rows, _METRICS, orient="row")
