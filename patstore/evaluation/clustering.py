"""The scores of the clustering protocol, as in Table 1 of de Reuse and Fujinaga (ISMIR 2019)."""

import numpy as np
from sklearn.metrics import homogeneity_completeness_v_measure

TRIVIAL = -1


def clustering_scores(truth: np.ndarray, clusters: np.ndarray) -> dict[str, float]:
    """Compare each point's cluster with its annotated pattern.

    The trivial points (-1 in `truth`) are one class. Noise (-1 in `clusters`) is one cluster, also in the
    count and the median size. A score over no points is 0.
    """
    truth, clusters = np.asarray(truth), np.asarray(clusters)
    significant = truth != TRIVIAL
    patterns = len(np.unique(truth[significant]))
    _, sizes = np.unique(clusters, return_counts=True)
    scores = {
        "cluster_ratio": len(sizes) / patterns if patterns else 0.0,
        "median_cluster_size": float(np.median(sizes)) if len(sizes) else 0.0,
    }
    for subset, chosen in (("all", np.ones_like(significant)), ("significant", significant)):
        values = (
            homogeneity_completeness_v_measure(truth[chosen], clusters[chosen]) if chosen.any() else (0, 0, 0)
        )
        for name, value in zip(("homogeneity", "completeness", "v_measure"), values, strict=True):
            scores[f"{name}_{subset}"] = float(value)
    return scores
