"""Families' motifs with their marks, and the vectors for their plots."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import polars as pl

from patstore.store.connection import Connection
from patstore.store.corpus.marks import mark_rows
from patstore.store.queries import if_few, script
from patstore.store.shown.rows import FamilyRows

Row = dict[str, Any]
_FACTS = ("motif_id", "rank", "score", "name", "kind", "share_elsewhere", "phrase_position", "cohesion")
_BACKGROUND_POINTS = 300  # Of a family's embedding, besides its motifs.
_MARKS = dict.fromkeys(
    ("family", "pattern", "annotator", "label", "role", "song_id"), pl.String
) | dict.fromkeys(("first_note", "last_note"), pl.Int32)


class Findings(FamilyRows):
    @classmethod
    def read(cls, connection: Connection, families: Sequence[str], plots: bool = True) -> Self:
        motifs = connection.sql(script("shown_motifs"), params=[if_few(families)]).pl()
        marks = [row for row in mark_rows(connection) if row.is_verdict and row.attached]
        if any(row.found.note_set for row in marks):
            motifs = _with_marked_notes(connection, motifs)
        rows = [
            (row.family, row.pattern, row.annotator or "", row.label, row.role, *row.place[:3])
            for row in marks
        ]
        frames = {
            "motifs": motifs,
            "marks": pl.DataFrame(rows, _MARKS, orient="row").sort("family", maintain_order=True),
            "models": connection.sql("select family, model from newest_discoveries").pl(),
        }
        if plots:
            frames["vectors"] = connection.sql(
                script("plotted_embeddings"), params=[if_few(families), _BACKGROUND_POINTS]
            ).pl()
        return cls(frames)

    def model(self, family: str) -> str | None:
        return next((row[1] for row in self.rows("models", family)), None)

    def motifs(self, family: str) -> list[Row]:
        """An occurrence's `origin` is the model, or a mark that `added` it, or a verdict that `kept` it."""
        verdicts: dict[str, dict[str, str]] = defaultdict(dict)
        roles = {}
        for _, pattern, annotator, label, role, *span in self.rows("marks", family):
            verdicts[pattern][annotator], roles[pattern, *span] = label, role
        found: dict[int, Row] = {}
        for row in self.frame("motifs", family).iter_rows(named=True):
            pattern, passage = row["marked_as"], (row["song_id"], row["first_note"], row["last_note"])
            role = roles.get((pattern, *passage))
            if row["motif_id"] not in found:
                marks = {
                    "pattern": pattern,
                    "verdicts": verdicts.get(pattern, {}),
                    "is_named": role == "named",
                }
                found[row["motif_id"]] = {name: row[name] for name in _FACTS} | marks | {"occurrences": []}
            facts = {
                "passage": passage,
                "notes": row["note_ids"],
                "origin": ("kept" if role == "found" else "added") if row["is_added"] else None,
                "distance": None if row["is_added"] else round(row["distance"], 3),
                "prototype": row["is_prototype"] or None,
                "transformation": row["transformation"],
            }
            found[row["motif_id"]]["occurrences"].append(
                {key: fact for key, fact in facts.items() if fact is not None}
            )
        return list(found.values())


def _with_marked_notes(connection: Connection, motifs: pl.DataFrame) -> pl.DataFrame:
    """An occurrence in a piece that is listed only by a mark has the notes that were marked."""
    added = motifs.filter("is_added")["occurrence_id"].to_list()
    if not added:
        return motifs
    query = """
        select occurrence_id, list(note_id order by note_id) as note_ids
        from motif_notes where occurrence_id in (select unnest(?)) group by all
    """
    return motifs.update(connection.sql(query, params=[added]).pl(), on="occurrence_id")
