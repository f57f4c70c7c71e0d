"""What the catalog records of a feature and of a feature set. Light to import, for `status`."""

from dataclasses import dataclass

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


# Raise a version whenever a value changes: families are then rebuilt, and older models refused.
BUILT_IN_SETS = {
    "paper": FeatureSet("paper", "1"),
    "family": FeatureSet("family", "1"),
}
