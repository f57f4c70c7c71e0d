"""What a report holds: all that the server would send for its views, packed a family at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from patstore.config.versions import signature
from patstore.runtime.garbage import collection_paused
from patstore.runtime.progress import counted, log
from patstore.runtime.workers import Workers
from patstore.store.connection import Connection
from patstore.store.shown.findings import Findings
from patstore.store.shown.index import Row, family_states, listed_formulas
from patstore.store.shown.music import Music
from patstore.web.family import findings_data, notation_data, plot_data, variants_data
from patstore.web.index import index_data
from patstore.web.page import packed, packed_parts

MOST_ALIGNED_NOTES = 50_000  # Aligning costs more than all the rest, so only the largest families have it.
_LIGHT_NOTES = 25_000  # Fewer are written down sooner than worker processes start.
_BATCH_NOTES = 10_000


@dataclass(frozen=True)
class Contents:
    index: Row
    formulas: Row
    kept: Mapping[str, str]  # The packed families of an earlier report, by their signatures.
    music: Music  # This and the next are of the other families.
    findings: Findings

    def parts(self, workers: Workers) -> Iterator[tuple[str, str]]:
        """Each with its id in the page."""
        yield "index", packed(self.index)
        yield "formulas", packed(self.formulas)
        fresh = [family for family in self.index["families"] if family["part"] not in self.kept]
        batches = list(_batches(fresh))
        tasks = (
            (batch, self.music.only(names), self.findings.only(names))
            for batch in batches
            for names in [[family["family"] for family in batch]]
        )
        light = sum(family["note_count"] for family in fresh) < _LIGHT_NOTES
        done = workers.map(
            _packed_families, tasks, total=len(batches), label="Writing the report", light=light
        )
        written = chain.from_iterable(done)
        for family in self.index["families"]:
            yield family["part"], self.kept.get(family["part"]) or next(written)
        next(written, None)  # Ends the progress bar.


def read_contents(connection: Connection, path: Path, chosen: Sequence[str], earlier: str = "") -> Contents:
    """The families that haven't changed are taken from the text of an `earlier` report."""
    index, states, kept = (
        index_data(connection, path, chosen),
        family_states(connection),
        packed_parts(earlier),
    )
    _ration_alignments(index["families"])
    for family in index["families"]:
        family["part"] = signature("report", family["family"], states[family["family"]], family["aligned"])
    fresh = [family["family"] for family in index["families"] if family["part"] not in kept]
    formulas = listed_formulas(connection, [family["family"] for family in index["families"]])
    return Contents(
        index, formulas, kept, Music.read(connection, "family", fresh), Findings.read(connection, fresh)
    )


def _ration_alignments(families: list[Row]) -> None:
    spent = left_out = 0
    for family in families:
        family["aligned"] = family["piece_count"] > 1 and spent < MOST_ALIGNED_NOTES
        left_out += family["piece_count"] > 1 and not family["aligned"]
        spent += family["note_count"]
    if left_out:
        log.info(
            "The report doesn't stack the variants of %s. `serve` or `report --family` stacks any.",
            counted(left_out, "smaller family", "smaller families"),
        )


def _batches(families: list[Row]) -> Iterator[list[Row]]:
    batch, notes = [], 0
    for family in families:
        batch.append(family)
        if (notes := notes + family["note_count"]) >= _BATCH_NOTES:
            yield batch
            batch, notes = [], 0
    if batch:
        yield batch


@collection_paused()
def _packed_families(task: tuple[list[Row], Music, Findings]) -> list[str]:
    families, music, findings = task
    return [
        packed(
            {
                **findings_data(findings, name),
                "pieces": notation_data(music, name),
                "points": plot_data(findings, name),
                "variants": variants_data(music, name) if is_aligned else None,
            }
        )
        for name, is_aligned in ((family["family"], family["aligned"]) for family in families)
    ]
