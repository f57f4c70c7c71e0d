"""A family's annotations, ready to score answers against."""

import polars as pl

from patstore.evaluation.mirex import discovery_scores
from patstore.ingest.identity.note_sets import PieceNotes


class Truth:
    """A tune family's are spans. With a piece's `notes` they are `note_ids`, and a point is an onset and a pitch."""

    def __init__(self, annotated: pl.DataFrame, notes: pl.DataFrame | None) -> None:
        point = pl.struct("piece_id", "onset", "pitch").rank("dense")
        self._notes = None if notes is None else notes.with_columns(points=point)
        self.annotated = self.as_points(annotated)

    def scores(self, patterns: pl.DataFrame) -> dict[str, float]:
        return discovery_scores(self.annotated, self.as_points(patterns))

    def as_points(self, occurrences: pl.DataFrame) -> pl.DataFrame:
        """An occurrence is its `note_ids` if it has any, and else its span."""
        if (notes := self._notes) is None:
            return occurrences
        rows = occurrences.with_row_index("row")
        if "piece_id" not in rows.columns:
            rows = rows.join(notes.select("song_id", "piece_id").unique(), on="song_id")
        is_set = pl.col("note_ids").is_not_null() if "note_ids" in rows.columns else pl.lit(False)
        found = [rows.select("row", "pattern").clear().with_columns(notes["points"].clear())]
        for own, keys, numbers in (
            (rows.filter(is_set), ["piece_id", "note_id"], pl.col("note_ids")),
            (
                rows.filter(~is_set),
                ["song_id", "note_index"],
                pl.int_ranges("first_note", pl.col("last_note") + 1, dtype=pl.Int32),
            ),
        ):
            if own.height:
                own = own.select("row", "pattern", keys[0], numbers.alias(keys[1])).explode(
                    keys[1], empty_as_null=False
                )
                found.append(own.join(notes, on=keys).select("row", "pattern", "points"))
        return pl.concat(found).group_by("row", "pattern").agg("points").sort("row")

    def pieces_by_song(self) -> dict[str, PieceNotes]:
        """Its pieces that are more than one plain melody, under each of their songs."""
        found: dict[str, PieceNotes] = {}
        for notes in [] if self._notes is None else self._notes.partition_by("piece_id"):
            if notes["song_id"].n_unique() > 1 or notes["note_index"].has_nulls():
                found |= dict.fromkeys(notes["song_id"].unique(), PieceNotes(notes))
        return found
