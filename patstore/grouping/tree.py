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


def read_newick(text: str) -> Tree:
    """Undo `newick`. Building the tree again could settle ties in another way."""
    trees: list[Tree] = []
    lengths: list[float] = []
    for token in re.findall(r"'(?:[^']|'')*'|:?[A-Za-z0-9.-]+|\)", text):
        if token == ")":
            one, other = trees[-2:]
            trees[-2:] = [Tree(other.height + 2 * lengths[-1], one.songs + other.songs, (one, other))]
        elif token.startswith(":"):
            lengths.append(float(token[1:]))
        else:
            trees.append(Tree(0, [token[1:-1].replace("''", "'") if token.startswith("'") else token]))
    return trees[0]
