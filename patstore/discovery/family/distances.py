"""Distances between vectors. SciPy's are loaded only for other metrics than the Euclidean, since that is slow."""

import numpy as np


def exact_distances(some: np.ndarray, vectors: np.ndarray, metric: str) -> np.ndarray:
    """A row for each of `some`. Equal vectors get equal distances."""
    if metric == "euclidean":
        precise = vectors.astype(np.float64)
        return np.array([np.sqrt(np.square(precise - one).sum(axis=1)) for one in some])
    from scipy.spatial.distance import cdist

    return cdist(some, vectors, metric)


def quick_distances(some: np.ndarray, vectors: np.ndarray, metric: str) -> np.ndarray:
    """The same, to the precision of a matrix product."""
    if metric != "euclidean":
        return exact_distances(some, vectors, metric)
    distances = some @ (-2 * vectors.T)
    distances += (vectors**2).sum(axis=1)
    distances += (some**2).sum(axis=1)[:, None]
    return np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
