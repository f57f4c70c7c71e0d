"""What the page knows about one family. These are pure functions, so any worker can run them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from patstore.errors import InputError
from patstore.grouping.tree import Tree, tree_of
from patstore.music.frames import NOTES, SPAN
from patstore.runtime.threads import one_thread
from patstore.store.shown.findings import Findings
from patstore.store.shown.music import Music
from patstore.web.pieces import piece_data
from patstore.web.projection import project


def notation_data(music: Music, family: str) -> list[dict[str, Any]]:
    versions = music.versions(family)
    return [
        piece_data(piece) | {"family": family, "versions": [versions[song.song_id] for song in piece.songs]}
        for piece in music.pieces(family)
    ]


def findings_data(findings: Findings, family: str) -> dict[str, Any]:
    return {"motifs": findings.motifs(family), "model": findings.model(family)}


def plot_data(findings: Findings, family: str) -> list[list]:
    """Each point's passage and place."""
    frame = findings.frame("vectors", family)
    if frame.height < 3:
        return []
    vectors = frame["vector"].explode().to_numpy().reshape(frame.height, -1).astype(np.float64)
    points = project(vectors, frame["is_occurrence"].to_numpy()).tolist()
    return [
        [*passage, *point] for passage, point in zip(frame.select(*SPAN).iter_rows(), points, strict=True)
    ]


def variants_data(music: Music, family: str) -> dict[str, Any]:
    """What `compare` gives, or the `refusal` of a family that is past its limits."""
    from patstore.discovery.variants.comparison import align_variants, compared_songs, variant_distances

    notes = music.frame("notes", family).select(*NOTES)
    try:
        songs = compared_songs(family, music.frame("songs", family), notes)
    except InputError as error:
        return {"refusal": str(error)}
    with one_thread():
        aligned = align_variants(
            notes.join(songs.select("song_id", "has_rhythm"), on="song_id", maintain_order="left")
        )
    tree = tree_of(*variant_distances(aligned))
    columns = aligned.unique("column_index").sort("column_index")
    rows = (
        aligned.sort("note_index")
        .group_by("song_id")
        .agg(pl.col("transposition").first(), columns="column_index", names="note_name", pitches="pitch")
    )
    return {
        "songs": sorted(rows.to_dicts(), key=lambda row: tree.songs.index(row["song_id"])),
        "columns": columns.select("consensus", "consensus_name", pl.col("stability").round(3)).to_dicts(),
        "joins": list(_joins(tree)),
    }


def _joins(tree: Tree) -> Iterator[tuple[int, int, float]]:
    """The first leaves of each fork's two branches, and its height. A fork comes after those within it."""
    forks, waiting = [], [(tree, 0)]
    while waiting:
        part, first = waiting.pop()
        if part.branches:
            one, other = part.branches
            forks.append((first, first + len(one.songs), round(part.height, 4)))
            waiting += [(one, first), (other, first + len(one.songs))]
    return reversed(forks)
