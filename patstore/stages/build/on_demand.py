"""`features`: any passages' values, read where they are stored and current, and else computed as `build` does."""

import re
from functools import partial
from pathlib import Path

import polars as pl

from patstore.config.settings import Recipe
from patstore.errors import InputError, RecipeError
from patstore.features import custom
from patstore.features.building import CATALOGS, compute, windows_of
from patstore.features.catalog import BUILT_IN_SETS, CONTENT, PIECE_SET, FeatureSet
from patstore.mining.candidates import find_candidates
from patstore.mining.figures import Windows
from patstore.music.frames import SPAN, by_family, of_families, with_segment_ids
from patstore.music.texture.lines import Lines
from patstore.runtime.progress import log
from patstore.runtime.workers import Workers
from patstore.stages.batches import names_in, shared_out
from patstore.stages.build.stage import build, require_buildable
from patstore.stages.build.work import is_light, query_set
from patstore.stages.group import group_songs
from patstore.stages.passages import checked_passages
from patstore.store.connection import Connection, Store
from patstore.store.corpus.songs import song_rows
from patstore.store.derived.features import require_distinct, stored_columns
from patstore.store.derived.on_demand import (
    as_if_stored,
    described_passages,
    mined_families,
    read_song_notes,
    scratch_copy,
)
from patstore.store.derived.segments import (
    read_notes,
    read_piece_notes,
    read_pieces,
    read_segments,
    with_features,
)
from patstore.store.staleness import Family, backlog, pending_grouping, stored_families

_SEGMENT = ("segment_id", *SPAN)
_READS_PATTERNS = re.compile(r"\b(mined_occurrences|occurrences|patterns)\b", re.IGNORECASE)


def features(store: Store, frame: pl.DataFrame, recipe: Recipe, workers: Workers) -> pl.DataFrame:
    """The frame, with every column of the recipe's sets. What must be grouped or built first is done in a copy."""
    sets = custom.feature_sets(recipe)
    with store.read() as connection:
        spans = checked_passages(connection, frame)
        if spans.is_empty() and recipe.features.custom:
            # Only running a user's set tells its columns.
            songs = song_rows(connection, ["song_id", "note_count"])[:1]
            spans = pl.DataFrame([(song, 0, min(1, size - 1)) for song, size in songs], SPAN, orient="row")
        request = _Request(connection, spans, recipe, sets, workers)
        must_build = request.lacks_tables()
        if not (must_build or request.lacks_families()):
            return _beside(frame, request.values())
    log.info(
        "Working in a temporary copy, since the warehouse isn't built for the %s recipe. "
        "After `build`, this is quicker.",
        recipe.name,
    )
    with scratch_copy(store) as copy:
        if must_build:
            build(copy, recipe, workers, quiet=True)
        else:
            group_songs(copy, recipe.grouping, workers)
        with copy.read() as connection:
            spans = checked_passages(connection, spans)  # Another command may have changed the songs.
            return _beside(frame, _Request(connection, spans, recipe, sets, workers).values())


class _Request:
    def __init__(
        self,
        connection: Connection,
        spans: pl.DataFrame,
        recipe: Recipe,
        sets: list[FeatureSet],
        workers: Workers,
    ) -> None:
        self.connection, self.spans, self.recipe, self.sets = connection, spans, recipe, sets
        self.workers = workers
        self.passages = described_passages(connection, spans)
        self.families = {family.name: family for family in stored_families(connection)}
        self.backlog = backlog(connection, recipe, sets)
        pieces = [name for name, family in self.families.items() if family.is_piece(recipe)]
        self.in_pieces = self.passages.filter(pl.col("family").is_in(pieces))
        self.unmined = self.families.keys() - mined_families(connection, recipe)
        self.found: dict[FeatureSet, pl.DataFrame] = {}

    def lacks_families(self) -> bool:
        """Whether values depend on a family that grouping has yet to give, or might change."""
        if self.sets == [BUILT_IN_SETS["paper"]] or self.passages["family_is_given"].all():
            return False
        return bool(pending_grouping(self.connection, self.recipe.grouping))

    def lacks_tables(self) -> bool:
        """Whether a user's query would miss rows: it can read any that `build` stores before it."""
        queries = [one for one in self.sets if one.is_sql]
        if not queries or self.passages.is_empty():
            return False
        earlier = set(self.sets[: self.sets.index(queries[-1])])
        # Patterns are stored under the recipe's own name.
        reads_patterns = any(
            _READS_PATTERNS.search(custom.source_of(Path(str(q.definition)))) for q in queries
        )
        return bool(
            self.unmined
            or any(
                earlier & set(item.feature_sets) or (item.candidates and reads_patterns)
                for item in self.backlog
            )
            or pending_grouping(self.connection, self.recipe.grouping)
        )

    def values(self) -> pl.DataFrame:
        """The features, row for row with the spans."""
        if self.spans.is_empty():
            catalog = [
                feature for one in self.sets if one != PIECE_SET for feature in CATALOGS.get(one.name, [])
            ]
            return pl.DataFrame(
                schema={f.name: pl.Int32 if f.category == CONTENT else pl.Float32 for f in catalog}
            )
        for one in self.sets:
            if (passages := self.in_pieces if one == PIECE_SET else self.passages).height:
                self.found[one] = self._of_set(one, passages)
        require_distinct((one.name, name) for one, found in self.found.items() for name in found.columns[1:])
        rows = self.spans.join(self.passages, on=list(SPAN), maintain_order="left").select("segment_id")
        for found in self.found.values():
            rows = rows.join(found, on="segment_id", how="left", maintain_order="left")
        return rows.drop("segment_id")

    def _of_set(self, feature_set: FeatureSet, passages: pl.DataFrame) -> pl.DataFrame:
        stale = {item.family.name for item in self.backlog if feature_set in item.feature_sets}
        stale |= {
            name for name, family in self.families.items() if not family.takes(feature_set, self.recipe)
        }
        current = self.families.keys() - stale - (self.unmined if feature_set.definition else set())
        is_ready = pl.col("is_stored") & pl.col("family").is_in(list(current)).fill_null(False)
        ready, missing = passages.filter(is_ready), passages.filter(~is_ready)
        parts = []
        if ready.height:
            columns = stored_columns(self.connection, [feature_set.name])
            parts.append(with_features(self.connection, ready.select("segment_id"), columns))
        if missing.height and not feature_set.definition:
            parts += self._built_in(feature_set, missing)
        elif missing.height:
            parts += (self._queried if feature_set.is_sql else self._called)(feature_set, missing)
        if any(part.columns != parts[0].columns for part in parts):
            raise RecipeError(f"{feature_set.definition}: it must give the same columns for every family.")
        return pl.concat(parts, how="vertical_relaxed")

    def _built_in(self, feature_set: FeatureSet, passages: pl.DataFrame) -> list[pl.DataFrame]:
        if feature_set.name == "paper":  # It reads only a passage's own song.
            notes = read_song_notes(self.connection, passages["song_id"].unique())
            return [compute(feature_set, notes, passages.select(_SEGMENT), {})]
        families = [self.families[name] for name in sorted(passages["family"].unique())]
        require_buildable(families, self.recipe)
        shares = [share for batch in shared_out(families) for share in batch]
        names = names_in(shares)
        frames = (
            read_notes(self.connection, names),
            passages.select("family", *_SEGMENT),
            read_piece_notes(self.connection, names if feature_set == PIECE_SET else []),
        )
        tasks = ([of_families(frame, names_in([share])) for frame in frames] for share in shares)
        return list(
            self.workers.map(
                partial(_compute, feature_set),
                tasks,
                total=len(shares),
                label="Features",
                light=is_light(families),
            )
        )

    def _called(self, feature_set: FeatureSet, passages: pl.DataFrame) -> list[pl.DataFrame]:
        """A function may compare segments, so it gets all that `build` gives it, and then the others too."""
        function, tasks = custom.load_function(str(feature_set.definition)), self._by_family(passages)
        names = [family.name for family in tasks]
        stored = by_family(read_segments(self.connection, names), names)
        parts = []
        for family, (notes, asked) in tasks.items():
            usual = stored[family.name]
            if family.name in self.unmined:
                if family.is_piece(self.recipe):
                    spans = Windows(
                        Lines(read_pieces(self.connection, [family.name])[family.name])
                    ).candidate_spans()
                else:
                    _, spans = find_candidates(notes, self.recipe.candidates, self.recipe.mining)
                usual = pl.concat([usual, with_segment_ids(spans, notes).select(_SEGMENT)])
            is_usual = pl.col("segment_id").is_in(usual["segment_id"].implode())
            for wanted in filter(len, (asked.filter(is_usual), asked.filter(~is_usual))):
                segments = pl.concat([usual, wanted]).unique().sort(*SPAN)
                parts.append(custom.checked(function(notes.drop("song_key"), segments), wanted, feature_set))
        return parts

    def _queried(self, feature_set: FeatureSet, passages: pl.DataFrame) -> list[pl.DataFrame]:
        """As `_called`: passages that aren't stored have no say in the values of those that are."""
        parts = []
        for wanted in passages.partition_by("is_stored"):
            new = wanted.filter(~pl.col("is_stored")).select(_SEGMENT)
            rows = {
                one.table: found.join(new, on="segment_id", how="semi") for one, found in self.found.items()
            }
            with as_if_stored(self.connection, {"segments": new, **rows} if new.height else {}):
                values = query_set(self.connection, feature_set, wanted)
            parts.append(custom.checked(values, wanted, feature_set))
        return parts

    def _by_family(self, passages: pl.DataFrame) -> dict[Family, tuple[pl.DataFrame, pl.DataFrame]]:
        """Each family's notes, and its share of the passages."""
        names = sorted(passages["family"].unique())
        require_buildable([self.families[name] for name in names], self.recipe)
        notes = by_family(read_notes(self.connection, names), names)
        asked = by_family(passages.select("family", *_SEGMENT), names)
        return {self.families[name]: (notes[name], asked[name]) for name in names}


def _compute(feature_set: FeatureSet, task: list[pl.DataFrame]) -> pl.DataFrame:
    notes, segments, piece_notes = task
    return compute(feature_set, notes, segments, windows_of(piece_notes))


def _beside(frame: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """A column with a feature's name stays if it has the feature's values, as the `note_count` of `motifs` has."""
    values = values.head(frame.height)
    shared = [name for name in frame.columns if name in values.columns]
    for name in shared:
        if not frame[name].cast(values[name].dtype, strict=False).equals(values[name]):
            raise InputError(
                f"The passages have a column {name!r}, and so do the features, with other values. Rename or drop yours."
            )
    return frame.hstack(values.drop(shared))
