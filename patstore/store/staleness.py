"""What is out of date, by comparing stored signatures with those asked for. Light to import, for `status`."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from patstore.config.settings import GroupingSettings, Recipe
from patstore.config.versions import signature
from patstore.features.catalog import PIECE_SET, FeatureSet
from patstore.store.connection import Connection
from patstore.store.ledger import last_parameters
from patstore.store.queries import script


@dataclass(frozen=True)
class Family:
    name: str
    note_count: int
    is_of_pieces: bool  # It is one piece, or scores rather than tunes.
    segment_count: int

    def is_piece(self, recipe: Recipe) -> bool:
        """Whether the recipe looks for its motifs as those of a piece."""
        return self.is_of_pieces and recipe.candidates.single_pieces

    def takes(self, feature_set: FeatureSet, recipe: Recipe) -> bool:
        """A piece has the piece set in place of the family set, unless a user's own set might read that too."""
        if feature_set.name == "family":
            return not self.is_piece(recipe) or bool(recipe.features.custom)
        return self.is_piece(recipe) or feature_set != PIECE_SET

    def sets_among(self, sets: Sequence[FeatureSet], recipe: Recipe) -> list[FeatureSet]:
        return [one for one in sets if self.takes(one, recipe)]


@dataclass(frozen=True)
class Backlog:
    """What one family lacks."""

    family: Family
    candidates: bool
    feature_sets: list[FeatureSet]


class Snapshot:
    """Families as they were when work on them was planned. `builds` is for work that reads what was built."""

    def __init__(self, connection: Connection, families: list[Family], builds: bool = False) -> None:
        self.families = families
        self.changed: set[Family] = set()
        self._builds = builds
        self._states = self._read(connection, families)

    def unchanged(self, connection: Connection, families: Sequence[Family]) -> list[Family]:
        """Those that are as they were. The others are noted in `changed`, and stay there."""
        states = self._read(connection, families)
        self.changed.update(one for one in families if states.get(one.name) != self._states[one.name])
        return [family for family in families if family not in self.changed]

    def is_ended_by(self, batch: Container[Family]) -> bool:
        return self.families[-1] in batch

    def _read(self, connection: Connection, families: Sequence[Family]) -> dict[str, int]:
        named = {"families": [family.name for family in families], "builds": self._builds}
        return dict(connection.execute(script("family_states"), named).fetchall()) if families else {}


def stored_families(connection: Connection) -> list[Family]:
    """In code-point order, which the folds rely on."""
    return [Family(*row) for row in sorted(connection.execute(script("family_sizes")).fetchall())]


def pending_grouping(connection: Connection, settings: GroupingSettings) -> str | None:
    """The signature that grouping the songs now would have, or None if that needn't be done."""
    songs, ungrouped = connection.execute(script("grouping_state")).fetchall()[0]
    wanted = signature("group", settings, songs)
    is_current = not ungrouped and last_parameters(connection, "group").get("signature") == wanted
    return None if songs is None or is_current else wanted


def has_ungrouped(connection: Connection) -> bool:
    return bool(connection.execute("from songs where family is null limit 1").fetchall())


def unbuilt_notes(connection: Connection) -> int:
    """How many are in songs for which no recipe has been built."""
    query = "select coalesce(sum(note_count), 0) from songs anti join builds using (family)"
    return connection.execute(query).fetchall()[0][0]


def candidates_signature(recipe: Recipe) -> str:
    return signature("build", recipe.candidates, recipe.mining)


def features_signature(connection: Connection, feature_set: FeatureSet) -> str:
    if not feature_set.is_sql:
        return feature_set.version
    # A query can read any song, so any change of songs or families makes all its values stale.
    state = (
        "md5(string_agg(concat_ws(chr(31), song_key, family, title, metadata), chr(30) order by song_key))"
    )
    return signature("build", feature_set.version, connection.table("songs").aggregate(state).fetchall())


def backlog(connection: Connection, recipe: Recipe, sets: list[FeatureSet]) -> list[Backlog]:
    """Features are stale when their version changed or their family has gained segments since."""
    rows = connection.execute("select family, kind, name, signature, segment_count from builds").fetchall()
    built = {row[:3]: row[3:] for row in rows}
    signatures = {feature_set: features_signature(connection, feature_set) for feature_set in sets}
    wanted = candidates_signature(recipe)
    found = []
    for family in stored_families(connection):
        candidates = built.get((family.name, "candidates", recipe.name), ("",))[0] != wanted
        stale = [
            feature_set
            for feature_set, current in signatures.items()
            if family.takes(feature_set, recipe)
            and built.get((family.name, "features", feature_set.name)) != (current, family.segment_count)
        ]
        if candidates or stale:
            found.append(Backlog(family, candidates, stale))
    return found


def undiscovered(connection: Connection, wanted: str, run_id: int | None = None) -> list[Family]:
    """The families whose newest result doesn't have this signature, and that have none from this run."""
    query = """
        select family from discoveries group by family
        having max_by(signature, run_id) = $wanted or bool_or(run_id = $run)
    """
    done = {name for (name,) in connection.execute(query, {"wanted": wanted, "run": run_id}).fetchall()}
    return [family for family in stored_families(connection) if family.name not in done]


def record_builds(
    connection: Connection, run_id: int, kind: str, name: str, built: str, families: list[str]
) -> None:
    """Note that these families' `candidates` or `features` now have the signature `built`."""
    named = {"kind": kind, "name": name, "families": families}
    connection.execute(
        "delete from builds where kind = $kind and name = $name and family in (select unnest($families::varchar[]))",
        named,
    )
    connection.execute(script("record_builds"), {**named, "signature": built, "run": run_id})


def recount_builds(connection: Connection, sets: Mapping[str, list[FeatureSet]]) -> None:
    """Note that each family's values of its `sets` take in the segments that it has gained."""
    pairs = [(family, one.name) for family, own in sets.items() for one in own]
    connection.execute(script("recount_builds"), [[pair[side] for pair in pairs] for side in (0, 1)])


def report_signature(connection: Connection, families: list[str]) -> str:
    """Every write to the warehouse is a run."""
    last_run = connection.execute("select max(run_id), max(finished_at)::varchar from runs").fetchall()
    return signature("report", last_run, sorted(families))
