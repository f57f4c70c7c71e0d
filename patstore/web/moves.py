"""What a retraining did to the lists of motifs."""

from typing import Any

import polars as pl

from patstore.music.frames import SPAN


def moves_between(before: pl.DataFrame, now: pl.DataFrame) -> list[dict[str, Any]]:
    """From two states of `motifs`: a row a motif that came, went or has another rank, by family and new rank.

    Two motifs are one when most occurrences of each are the other's, as for a verdict.
    """
    earlier, later = _motifs(before), _motifs(now)
    pairs = (
        now.select("family", "motif_id", "segment_id")
        .join(before.select("family", "segment_id", earlier_id="motif_id"), on=["family", "segment_id"])
        .group_by("motif_id", "earlier_id")
        .len("shared")
        .join(later.select("motif_id", "size"), on="motif_id")
        .join(earlier.select(earlier_id="motif_id", earlier_size="size", was="rank"), on="earlier_id")
        .with_columns(share=pl.col("shared") / pl.max_horizontal("size", "earlier_size"))
        .filter(pl.col("share") > 0.5)
        .sort("share", "motif_id", "earlier_id", descending=True)
        .unique("motif_id", keep="first", maintain_order=True)
        .unique("earlier_id", keep="first")
    )
    listed = later.join(pairs.select("motif_id", "was"), on="motif_id", how="left")
    gone = earlier.join(pairs, left_on="motif_id", right_on="earlier_id", how="anti").rename({"rank": "was"})
    moves = pl.concat([listed.filter(pl.col("rank").ne_missing(pl.col("was"))), gone], how="diagonal")
    return moves.sort("family", "rank", "was", nulls_last=True).to_dicts()


def _motifs(occurrences: pl.DataFrame) -> pl.DataFrame:
    sized = occurrences.with_columns(size=pl.len().over("motif_id"))
    return sized.filter("is_prototype").select("family", "motif_id", "rank", "name", "verdict", "size", *SPAN)
