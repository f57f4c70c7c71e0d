"""A tree of songs from the distances between them, by average linkage (UPGMA)."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Tree(NamedTuple):
    height: float  # The mean distance between the songs of its two branches. 0 for a song.
    songs: list[str]  # In the order of its leaves.
    branches: tuple["Tree", ...] = ()


def tree_of(songs: Sequence[str], distances: np.ndarray) -> Tree:
    """From a square matrix. Ties go by the order of the songs."""
    from scipy.cluster.hierarchy import linkage

    trees = [Tree(0, [song]) for song in songs]
    for one, other, height, _ in linkage(distances[np.triu_indices(len(songs), 1)], "average").tolist():
        branches = sorted((trees[int(one)], trees[int(other)]), key=lambda tree: -len(tree.songs))
        trees.append(Tree(height, branches[0].songs + branches[1].songs, tuple(branches)))
    return trees[-1]


def newick(tree: Tree) -> str:
    """Each branch has half the height, so that the path between two songs is as long as their clusters are apart."""

    def written(part: Tree) -> str:
        if not part.branches:
            # Unquoted, an underscore would be read as a space.
            name = part.songs[0]
            return name if re.fullmatch(r"[A-Za-z0-9.-]+", name) else "'" + name.replace("'", "''") + "'"
        one, other = part.branches
        lengths = [f"{(part.height - branch.height) / 2:.6f}" for branch in part.branches]
        return f"({written(one)}:{lengths[0]},{written(other)}:{lengths[1]})"

    return written(tree) + ";"
