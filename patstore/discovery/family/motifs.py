"""A family's motifs from its candidates: embed, cluster, rank."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from patstore.config.settings import DiscoverySettings
from patstore.discovery.family import kinship
from patstore.discovery.family.admission import Admission, Motif
from patstore.discovery.family.distances import exact_distances
from patstore.discovery.family.growing import Pool, grow_clusters
from patstore.discovery.family.selection import overlaps, select
from patstore.learning.model import Model
from patstore.music.frames import MOTIFS, with_segment_ids
from patstore.music.key import in_common_key
from patstore.music.melodies import positions, song_bounds
from patstore.music.passages import Passages
from patstore.runtime.threads import one_thread

DECIMALS = 3  # Vectors are clustered as they are stored: rounded, which lets DuckDB pack them.
_MEDOID_AMONG = 500
_RARITY_BY = "intervals_key"
_TELLING_NOTES, _TELLING_COHESION = 9, 0.9  # What a figure needs among songs that share little.


@dataclass(frozen=True)
class FamilyMotifs:
    motifs: pl.DataFrame  # With `share_elsewhere`.
    embeddings: pl.DataFrame  # The `vector` of each `segment_id` that was clustered.
    shares_little: bool


def family_motifs(
    notes: pl.DataFrame, candidates: pl.DataFrame, model: Model, settings: DiscoverySettings, top: int | None
) -> FamilyMotifs:
    """`candidates` has `segment_id`, a span and the model's features."""
    # Ties are broken by content, so that names and file order don't matter.
    notes = in_common_key(notes)
    passages = Passages.of(notes, candidates)
    song_of_note = positions(song_bounds(notes))[0]
    shares_little = settings.method == "grow" and kinship.shares_little(notes)
    if shares_little:
        least, cohesion = (
            max(settings.min_notes, _TELLING_NOTES),
            max(settings.min_cohesion, _TELLING_COHESION),
        )
        settings = replace(settings, min_notes=least, min_cohesion=cohesion)
    order = np.lexsort((passages.last, passages.first))
    order = order[(passages.last - passages.first + 1)[order] >= settings.min_notes]
    metric = model.spec.network.metric

    with one_thread():
        inputs = model.inputs(candidates[order])
        if settings.method == "grow":
            significance = model.significance(inputs).round(4)
            kept = np.argsort(-significance, kind="stable")[
                : int(np.ceil(settings.pool_share * len(passages)))
            ]
            order, inputs, significance = order[kept], inputs[kept], significance[kept]
        candidates, passages = candidates[order], passages[order]
        vectors = model.embed(passages, inputs)
        if not len(order):
            ranked = []
        elif settings.method == "grow":
            vectors = vectors.round(DECIMALS)
            song = song_of_note[passages.first]
            pool = Pool(passages.first, passages.last, song, *model.spaces(vectors, inputs), significance)
            admission = Admission(notes, passages, settings.min_cohesion)
            ranked = _grown(
                pool, np.bincount(song_of_note), metric, settings, top, admission, 1 + shares_little
            )
        else:
            ranked = _dense(
                passages, np.hstack(model.spaces(vectors, inputs)), song_of_note, metric, settings
            )[:top]

    motifs = _as_frame(ranked, notes, candidates, vectors, model)
    embeddings = pl.DataFrame({"segment_id": candidates["segment_id"], "vector": vectors})
    if model.spec.view_width:  # An exact repeat has the same vector, whether or not it was clustered.
        repeats = embeddings[motifs["member"]].with_columns(with_segment_ids(motifs, notes)["segment_id"])
        embeddings = pl.concat([embeddings, repeats]).unique("segment_id", keep="first", maintain_order=True)
    return FamilyMotifs(motifs.drop("member"), embeddings, shares_little)


def _grown(
    pool: Pool,
    song_sizes: np.ndarray,
    metric: str,
    settings: DiscoverySettings,
    top: int | None,
    admission: Admission,
    least_songs: int,
) -> list[tuple[Motif, float]]:
    clusters, beliefs = grow_clusters(pool, song_sizes, metric, settings)
    if not clusters:
        return []
    overlap = overlaps([pool.first[rows] for rows in clusters], [pool.last[rows] for rows in clusters])
    motifs: dict[int, Motif] = {}

    def admit(cluster: int) -> bool:
        if len(set(pool.song[clusters[cluster]])) >= least_songs and (
            motif := admission.admit(clusters[cluster])
        ):
            motifs[cluster] = motif
        return cluster in motifs

    return [(motifs[cluster], score) for cluster, score in select(overlap, beliefs, settings, top, admit)]


def _dense(
    passages: Passages,
    vectors: np.ndarray,
    song_of_note: np.ndarray,
    metric: str,
    settings: DiscoverySettings,
) -> list[tuple[Motif, float]]:
    from patstore.discovery.family.density import DensityClusterer, by_reach

    labels = DensityClusterer(vectors, metric, settings.min_points).labels(settings.eps_percent)
    return [
        (Motif(passages.first[rows], passages.last[rows], rows), songs / (song_of_note[-1] + 1))
        for rows, songs in by_reach(labels, song_of_note[passages.first])
    ]


def _as_frame(
    ranked: list[tuple[Motif, float]],
    notes: pl.DataFrame,
    candidates: pl.DataFrame,
    vectors: np.ndarray,
    model: Model,
) -> pl.DataFrame:
    """The prototype is the medoid: the occurrence that is nearest to all the others."""
    shares = np.full(candidates.height, np.nan)
    if _RARITY_BY in model.spec.contents:
        shares = model.background.share_of(
            model.spec.contents.index(_RARITY_BY), candidates[_RARITY_BY].to_numpy()
        )
    song_ids, indexes = notes["song_id"].to_list(), notes["note_index"].to_list()
    found = []
    for rank, (motif, score) in enumerate(ranked, 1):
        rows = motif.member
        distances = exact_distances(vectors[rows[:_MEDOID_AMONG]], vectors[rows], model.spec.network.metric)
        medoid = int(distances.sum(axis=1).argmin())
        found += [
            (
                rank,
                score,
                song_ids[first],
                indexes[first],
                indexes[last],
                distances[medoid, at],
                at == medoid,
                shares[rows[medoid]],
                row,
            )
            for at, (first, last, row) in enumerate(zip(motif.first, motif.last, rows, strict=True))
        ]
    schema = MOTIFS | pl.Schema({"share_elsewhere": pl.Float64, "member": pl.Int64})
    return pl.DataFrame(found, schema, orient="row").with_columns(pl.col("share_elsewhere").fill_nan(None))
