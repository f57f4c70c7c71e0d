"""Growing a candidate motif around each of a family's most significant segments."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from patstore.config.settings import DiscoverySettings
from patstore.discovery.family.distances import quick_distances
from patstore.music.occurrences import without_overlaps

# In a large family the anchors come from a sample of songs, or they would all be of one or two motifs.
_ANCHOR_NOTES = 1500
_ORDINARY_LOG_ODDS = -2.5  # The significance of a typical occurrence...
_OCCURRENCES_PER_NOTE = 0.1  # ...in a family that is annotated this densely.


@dataclass(frozen=True)
class Pool:
    """The segments to cluster, most significant first. Their ends count notes through the whole family."""

    first: np.ndarray
    last: np.ndarray
    song: np.ndarray
    melody: np.ndarray  # No columns, for an encoder that reads features.
    context: np.ndarray
    significance: np.ndarray


def grow_clusters(
    pool: Pool, song_sizes: np.ndarray, metric: str, settings: DiscoverySettings
) -> tuple[list[np.ndarray], np.ndarray]:
    """Distinct clusters of two or more pool rows that don't overlap, and the belief in each.

    Every anchor votes for its cluster with its own probability. The vote counts most when the cluster reaches
    every song, once.
    """
    note_count = int(song_sizes.sum())
    stride = -(-note_count // _ANCHOR_NOTES)
    anchor_count = settings.anchors_per_note * min(song_sizes[::stride].sum(), _ANCHOR_NOTES)
    anchors = np.flatnonzero(pool.song % stride == 0)[: max(1, round(anchor_count))]

    probability = expit(pool.significance)
    # Only differences count within a family, so an unfamiliar repertoire gets clusters as large as any.
    level = np.log(probability.sum() / (_OCCURRENCES_PER_NOTE * note_count) + 1e-30) + _ORDINARY_LOG_ODDS
    reach = settings.radius + settings.significance_pull * (pool.significance - level)
    ends = list(zip(pool.first.tolist(), pool.last.tolist(), strict=True))

    beliefs: dict[tuple[int, ...], float] = {}
    for anchor, distance in zip(anchors, _from_centres(pool, anchors, reach, metric), strict=True):
        slack = reach - distance
        slack[anchor] = np.inf
        near = np.flatnonzero(slack > 0)
        rows = near[np.argsort(-slack[near], kind="stable")].tolist()
        members = [rows[place] for place in without_overlaps(map(ends.__getitem__, rows), note_count)]
        if len(members) > 1:
            songs = len(set(pool.song[members].tolist()))
            weight = songs / len(song_sizes) * songs / len(members)
            cluster = tuple(sorted(members))
            beliefs[cluster] = beliefs.get(cluster, 0.0) + float(probability[anchor]) * weight
    return [np.array(cluster) for cluster in beliefs], np.array(list(beliefs.values()))


def _from_centres(pool: Pool, anchors: np.ndarray, reach: np.ndarray, metric: str) -> np.ndarray:
    """Each segment's distance from each anchor, whose melody is first moved to the mean of those within reach.

    An anchor may be an odd variant of its motif, and the mean is the motif itself.
    """
    vectors = np.hstack([pool.melody, pool.context])
    distances = quick_distances(vectors[anchors], vectors, metric)
    if not pool.melody.shape[1]:
        return distances
    means = (
        (distances < reach) * expit(pool.significance).astype(np.float32)
    ) @ pool.melody + 1e-9 * pool.melody[anchors]
    means *= np.linalg.norm(pool.melody[anchors], axis=1, keepdims=True) / (
        np.linalg.norm(means, axis=1, keepdims=True) + 1e-30
    )
    return quick_distances(np.hstack([means, pool.context[anchors]]), vectors, metric)
