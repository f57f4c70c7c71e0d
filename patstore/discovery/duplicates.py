"""What the listed motifs of families and of pieces keep to: all their exact repeats, and no figure cut in two ways."""

import numpy as np

# Notes. Shorter figures recur everywhere by chance, and analysts mark them only in their place.
COMPLETE_FROM = 5
_MOST_NOTES = 0.8  # Of the larger motif's notes.
_MOST_SHARED = 0.5  # Of the smaller motif's occurrences.
MOST_NESTED = 0.75  # Of both motifs' occurrences.


def is_same(shared: np.ndarray, sizes: np.ndarray, other_sizes: np.ndarray, note_share: float) -> bool:
    """From the notes that each two occurrences share, and the share of the larger motif's notes that both have."""
    if note_share > _MOST_NOTES:  # As an ostinato's are, at any length.
        return True
    if len(sizes) > len(other_sizes):
        shared, sizes, other_sizes = shared.T, other_sizes, sizes
    both = sizes[:, None], other_sizes
    is_nearly_equal, is_nested = 3 * shared > 2 * np.maximum(*both), shared == np.minimum(*both)
    # A part of a motif is listed apart only if it has a life of its own.
    nested_share = min(is_nested.any(axis=0).mean(), is_nested.any(axis=1).mean())
    return bool(is_nearly_equal.any(axis=1).mean() > _MOST_SHARED or nested_share > MOST_NESTED)
