"""Choosing motifs from hundreds of clusters that overlap."""

import numpy as np

from patstore.alignment.statements import apart
from patstore.discovery.piece.clusters import Clusters
from patstore.music.texture.notes import Texture
from patstore.music.texture.paths import closest_in_groups, shared_by_groups, sounds_of

_SUPPORT = 0.5  # The share of its worth that a cluster has only if others are like it.
# A long cluster overlaps some pattern more easily than a short one fits its own, so the classifier overrates it.
_USUAL_NOTES, _BREVITY = 7, 0.2
_NOVELTY = 0.6  # Worth goes with this power of the share of its notes that no listed motif has.
_ALIKE = 0.4  # Clusters whose notes have this F1 are versions of one motif.
_AGREED, _OWN_VOTE = 0.22, 0.1


class Ranking:
    """Offers the clusters one at a time, each at what it is worth after those that were listed."""

    def __init__(self, texture: Texture, clusters: Clusters, worth: np.ndarray) -> None:
        self._texture, self._clusters = texture, clusters
        self._shared = shared_by_groups(sounds_of(texture, clusters.paths), clusters.cluster)
        self._size = size = self._shared.diagonal()
        self._likeness = 2 * self._shared / (size[:, None] + size)
        support = self._likeness**2 @ worth
        self._worth = worth * (1 - _SUPPORT + _SUPPORT * np.sqrt(support / support.max()))
        self._worth *= (_USUAL_NOTES * np.bincount(clusters.cluster) / size) ** _BREVITY
        self._taken, self._is_left = np.zeros(len(worth)), np.ones(len(worth), bool)

    def next(self) -> tuple[int, float]:
        """A cluster that hasn't been offered, and its worth, which is 0 when there is none."""
        left = (self._is_left * self._worth * (1 - self._taken.clip(max=1)) ** _NOVELTY).round(6)
        self._is_left[best := int(left.argmax())] = False
        return best, float(left[best])

    def note_listed(self, cluster: int) -> None:
        self._taken += self._shared[cluster] / self._size

    def occurrences(self, best: int) -> np.ndarray:
        """The rows of the paths that a motif's versions mostly have. One anchor would miss a varied rhythm."""
        votes = self._worth * self._likeness[best] ** 1.5 * (self._likeness[best] > _ALIKE)
        rows = np.flatnonzero(votes[self._clusters.cluster])
        cluster, paths = self._clusters.cluster[rows], self._clusters.paths[rows]
        versions = np.flatnonzero(votes)
        nearest = closest_in_groups(paths, versions.searchsorted(cluster))
        support = (nearest @ votes[versions] / votes.sum() + _OWN_VOTE * (cluster == best)).round(6)
        order = np.argsort(-support, kind="stable")
        kept = order[apart(paths[order], self._texture)]
        return rows[kept[: max(2, np.count_nonzero(support[kept] >= _AGREED))]]
