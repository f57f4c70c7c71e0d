"""Reading families' notes, segments and features, a batch of families at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import polars as pl

from patstore.config.settings import MIN_NOTES, Recipe
from patstore.features.catalog import PIECE_SET, FeatureSet
from patstore.learning.spec import PieceSpec
from patstore.music.frames import NOTES, by_family
from patstore.music.pitch import pitch_of
from patstore.store.connection import Connection
from patstore.store.derived.features import absent_from, stored_columns
from patstore.store.queries import append, script
from patstore.store.schema import identifier
from patstore.store.staleness import Family

_BATCH_NOTES = 20_000  # About 200 MB of features.
_RANGE_ROWS = 500_000
_PLAIN_NAME = pl.lit(pl.Series([pitch_of(None, midi).name for midi in range(60, 72)])).gather(
    pl.col("pitch") % 12
)
_SONGS = "(select * from songs where family in (select unnest($families)))"


def batches(families: Sequence[Family], most_notes: int = _BATCH_NOTES) -> Iterator[list[Family]]:
    batch: list[Family] = []
    notes = 0
    for family in families:
        if batch and notes + family.note_count > most_notes:
            yield batch
            batch, notes = [], 0
        batch.append(family)
        notes += family.note_count
    if batch:
        yield batch


def read_notes(connection: Connection, families: Sequence[str]) -> pl.DataFrame:
    """`family`, `song_key` and the columns of `NOTES`, with the songs in name order."""
    query = f"select family, song_key, has_rhythm, notes.* from notes join {_SONGS} using (song_id)"
    notes = connection.sql(query, params={"families": families}).pl()
    return notes.select("family", "song_key", "has_rhythm", *NOTES).sort("song_id", "note_index")


def read_piece_notes(connection: Connection, families: Sequence[str]) -> pl.DataFrame:
    """The families' rows of `piece_notes`, with `family` and a `note_name` for each."""
    if not families:
        return pl.DataFrame(schema={"family": pl.String})
    notes = _of_pieces(connection, families, "notes_of_pieces")
    return notes.with_columns(pl.col("note_name").fill_null(_PLAIN_NAME))


def read_pieces(connection: Connection, families: Sequence[str]) -> dict[str, pl.DataFrame]:
    return by_family(read_piece_notes(connection, families), families)


def read_annotated_notes(connection: Connection, families: Sequence[str]) -> dict[str, pl.DataFrame]:
    """Each family's significant occurrences from tables: a row has a `pattern`, a `piece_id` and `note_ids`."""
    return by_family(_of_pieces(connection, families, "annotated_sets"), families) if families else {}


def _of_pieces(connection: Connection, families: Sequence[str], query: str) -> pl.DataFrame:
    """The views number the notes of a piece, and are spared the other pieces only by a literal condition."""
    pieces = connection.execute(
        f"select list(distinct piece_id) from {_SONGS}", {"families": families}
    ).fetchall()[0][0]
    return connection.sql(script(query), params={"pieces": pieces or []}).pl()


def read_segments(connection: Connection, families: Sequence[str]) -> pl.DataFrame:
    """`family`, `segment_id` and a span, for every stored segment."""
    query = f"select family, segments.* from segments join {_SONGS} on song_key = song_key_of(segment_id)"
    return _in_name_order(connection, query, families=families)


def read_mined(connection: Connection, families: Sequence[str], pipeline: str) -> pl.DataFrame:
    """`family`, `pattern`, `segment_id` and a span, a row an occurrence."""
    query = """
        select family, pattern, segments.*
        from mined_occurrences join segments using (segment_id)
        where pipeline = $pipeline and family in (select unnest($families))
    """
    return _in_name_order(connection, query, "pattern", families=families, pipeline=pipeline)


def read_candidates(connection: Connection, families: Sequence[str], recipe: Recipe) -> pl.DataFrame:
    """The segments that the recipe's rules give, and none that is stored only because it is annotated."""
    query = """
        select segment_id from mined_occurrences
        where pipeline = $pipeline and family in (select unnest($families))
    """
    mined = connection.sql(query, params={"families": families, "pipeline": recipe.name}).pl()["segment_id"]
    size = pl.col("last_note") - pl.col("first_note") + 1
    is_short = size.is_between(MIN_NOTES, recipe.candidates.max_notes)
    return read_segments(connection, families).filter(is_short | pl.col("segment_id").is_in(mined.implode()))


def read_annotated(connection: Connection, families: Sequence[str], marks: bool = False) -> pl.DataFrame:
    """The significant annotations, with the columns of `read_mined`: those from tables, or else the marks."""
    query = """
        select distinct family, pattern, segment_id, song_id, first_note, last_note
        from attached_annotations
        where label = 'significant' and (mark_id is not null) = $marks and family in (select unnest($families))
    """
    return _in_name_order(connection, query, "pattern", families=families, marks=marks)


def with_features(
    connection: Connection, segments: pl.DataFrame, columns: Mapping[str, Sequence[str]]
) -> pl.DataFrame:
    """Add the named columns of each feature set. Only these segments' rows are read."""
    ids = segments.select(pl.col("segment_id").unique())
    connection.register("wanted", ids.to_arrow())
    for name, features in columns.items():
        table = identifier(FeatureSet(name, "").table)
        # A family's rows lie together, but for those that `discover` added. Ranges of row ids skip the rest.
        ranges = connection.execute(
            f"select min(rowid), max(rowid) from {table} semi join wanted using (segment_id) "
            f"group by rowid // {_RANGE_ROWS} order by 1"
        ).fetchall()
        selected = ", ".join(map(identifier, ["segment_id", *features]))
        query = (
            f"select {selected} from {table} semi join wanted using (segment_id) where rowid between ? and ?"
        )
        values = pl.concat(connection.sql(query, params=list(ends)).pl() for ends in ranges or [(0, -1)])
        segments = segments.join(values, on="segment_id", maintain_order="left")
    return segments


def read_piece_features(connection: Connection, families: Sequence[str], spec: PieceSpec) -> pl.DataFrame:
    """All their segments, with the whole piece set and whatever else the spec reads."""
    columns = spec.columns | stored_columns(connection, [PIECE_SET.name])
    return with_features(connection, read_segments(connection, families), columns)


def marked_motifs(connection: Connection) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The segments of the motifs that have a verdict, and those of the leading ones that have none."""
    return connection.sql(script("marked_motifs")).pl(), connection.sql(script("unmarked_motifs")).pl()


def add_segments(
    connection: Connection, parts: Iterable[tuple[pl.DataFrame, Mapping[FeatureSet, pl.DataFrame]]]
) -> None:
    """Store new segments and values of features, less any that another command has stored meanwhile."""
    tables = defaultdict(list)
    for segments, features in parts:
        tables["segments"].append(segments)
        for feature_set, values in features.items():
            tables[feature_set.table].append(values)
    for table, frames in tables.items():
        append(connection, table, absent_from(connection, table, pl.concat(frames, rechunk=True)))


def _in_name_order(connection: Connection, query: str, *then: str, **parameters: object) -> pl.DataFrame:
    """Ids depend on the order of ingest, and results mustn't."""
    return connection.sql(query, params=parameters).pl().sort("song_id", "first_note", "last_note", *then)
