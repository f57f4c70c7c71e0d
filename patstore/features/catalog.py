"""What the catalog records of a feature and of a feature set. Light to import, for `status`."""

from dataclasses import dataclass

from patstore.config.versions import VERSIONS

# Two categories aren't measures, and a model treats them apart.
POSITION = "position"  # Coordinates whose axes are the family's own: only their distances mean anything.
CONTENT = "content"  # Hashes, which a model looks up in its background statistics.


@dataclass(frozen=True)
class Feature:
    name: str
    category: str
    description: str
    key_dependent: bool = False  # Whether its value changes when the song is transposed.
    decimals: int = 4  # Built-in values are stored rounded, which lets DuckDB pack them.


@dataclass(frozen=True)
class FeatureSet:
    name: str
    version: str
    definition: str | None = None  # A user's own: the path of a SQL file, or `file.py:function`.

    @property
    def table(self) -> str:
        return "features" if self.name == "paper" else f"features_{self.name}"

    @property
    def is_sql(self) -> bool:
        return (self.definition or "").lower().endswith(".sql")


BUILT_IN_SETS = {
    name: FeatureSet(name, str(VERSIONS[f"{name} features"])) for name in ("paper", "family", "piece")
}
PIECE_SET = BUILT_IN_SETS["piece"]  # No recipe lists it: it is built for pieces, and for them alone.
