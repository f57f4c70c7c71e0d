"""The facts that explain a motif: its name, its cohesion, its spread over the family and its place in the phrase."""

import numpy as np
import polars as pl

from patstore.alignment.edits import cohesion
from patstore.music.frames import note_rows
from patstore.music.melodies import lay_out
from patstore.music.passages import Passages, transposition
from patstore.music.phrases import phrase_bounds, with_guesses
from patstore.music.pitch import passage_name

_PLACES = pl.Series(["middle", "opening", "ending", "whole phrase"])


def with_occurrence_facts(notes: pl.DataFrame, motifs: pl.DataFrame) -> pl.DataFrame:
    """For a tune family's motifs, which are spans: what a piece's patterns bring with them."""
    passages, rank, is_prototype = (
        Passages.of(notes, motifs),
        motifs["rank"].to_numpy(),
        motifs["is_prototype"].to_numpy(),
    )
    rows = [
        slice(first, last + 1)
        for first, last in zip(passages.first.tolist(), passages.last.tolist(), strict=True)
    ]
    prototypes = {rank[at]: rows[at] for at in np.flatnonzero(is_prototype)}
    names = {each: passage_name(notes["note_name"][own].to_list()) for each, own in prototypes.items()}
    cohesions = {each: cohesion(passages[rank == each]) for each in prototypes}
    shifts = [
        transposition(passages.pitch[prototypes[each]], passages.pitch[own])
        for each, own in zip(rank, rows, strict=True)
    ]
    return motifs.with_columns(
        kind=pl.lit("motif"),
        name=pl.Series([names[each] for each in rank], dtype=pl.String),
        cohesion=pl.Series([cohesions[each] for each in rank], dtype=pl.Float32),
        transformation=pl.lit(None, pl.String),
        transposition=pl.Series(shifts, dtype=pl.Int32),
        note_ids=pl.lit(None, pl.List(pl.Int32)),
    )


def motif_facts(notes: pl.DataFrame, motifs: pl.DataFrame) -> pl.DataFrame:
    """A row a motif: the columns of the `motif_facts` table but its ids. Both frames have `family`."""
    first, last = note_rows(notes, motifs)
    bounds = phrase_bounds(lay_out(with_guesses(notes)))
    sizes = notes.group_by("family").agg(family_size=pl.col("song_id").n_unique())
    if "share_elsewhere" not in motifs.columns:
        motifs = motifs.with_columns(share_elsewhere=pl.lit(None, pl.Float64))
    return (
        motifs.with_columns(opens=np.isin(first, bounds), ends=np.isin(last + 1, bounds))
        .group_by("family", "rank", maintain_order=True)
        .agg(
            pl.col("score", "share_elsewhere", "kind", "name", "cohesion").first(),
            song_count=pl.col("song_id").n_unique(),
            place=(pl.col("opens").mean() > 0.5).cast(pl.Int32) + 2 * (pl.col("ends").mean() > 0.5),
        )
        .join(sizes, on="family", maintain_order="left")
        .with_columns(phrase_position=pl.lit(_PLACES).gather("place"))
        .drop("place")
    )
