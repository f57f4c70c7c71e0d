"""What a model takes and what it is made of, as recorded in its file. Light to import."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from patstore.config.recipes import load_recipe
from patstore.config.settings import FeatureSettings, NetworkSettings
from patstore.errors import ModelError, RecipeError
from patstore.features.catalog import CONTENT, PIECE_SET, POSITION
from patstore.learning.encoders.own import identity
from patstore.learning.encoders.widths import PROFILE_WIDTH, SEQUENCE_SHAPE

FORMAT = 2
BUNDLED = "bundled"
BUNDLED_FILE = Path(__file__).with_name("bundled") / "default.safetensors"
Curve = list[tuple[int, float | None, float]]  # Step, training loss, validation loss.


class CatalogRow(NamedTuple):
    name: str
    feature_set: str
    category: str
    version: str
    key_dependent: bool


@dataclass(frozen=True)
class ModelSpec:
    network: NetworkSettings
    measures: list[str]  # Scaled, and read by the networks.
    contents: list[str]  # Hashes, each of which gives the networks a rarity.
    positions: list[str]  # Added to the embedding.
    columns: dict[str, list[str]]  # The same names, by feature set.
    versions: dict[str, str]  # By feature set.
    background_size: int = 0
    mark_count: int = 0  # How many marked motifs its taste was fitted to.
    predates_melody: bool = False  # It was trained, or goes on from a model, of format 1.

    @property
    def width(self) -> int:
        """How many inputs the networks read."""
        return len(self.measures) + len(self.contents)

    @property
    def features(self) -> list[str]:
        return self.measures + self.contents + self.positions

    @property
    def view_width(self) -> int:
        """How many values the encoder reads of a passage's notes."""
        if self.network.reads == "features":
            return 0
        return math.prod(SEQUENCE_SHAPE) if self.network.encoder else PROFILE_WIDTH

    def with_encoder(self, definition: str) -> Self:
        """A file doesn't say where the code of its own encoder is; a recipe does."""
        return (
            replace(self, network=replace(self.network, encoder=definition)) if self.network.encoder else self
        )

    @classmethod
    def choose(
        cls, catalog: Sequence[CatalogRow], settings: FeatureSettings, network: NetworkSettings
    ) -> Self:
        """The spec that a recipe asks for, given the features in a warehouse."""
        rows = [row for row in catalog if row.feature_set in (*settings.sets, *settings.custom)]
        known = {name for row in catalog for name in row[:3]}
        known |= set(load_recipe("default").features.exclude)  # Inherited, whichever sets a recipe builds.
        for name in sorted(set(settings.exclude) - known):
            categories = ", ".join(dict.fromkeys(row.category for row in rows))
            raise RecipeError(
                f"{name!r} can't be excluded: it is no feature or category. There are: {categories}."
            )
        rows = [row for row in rows if not set(row[:3]) & set(settings.exclude)]
        rows = [row for row in rows if not (settings.key_invariant and row.key_dependent)]
        measures = [row.name for row in rows if row.category not in (CONTENT, POSITION)]
        if not measures:
            raise RecipeError("The recipe leaves no features to train on.")
        versions = {row.feature_set: row.version for row in rows}
        return cls(
            network,
            measures,
            contents=[row.name for row in rows if row.category == CONTENT],
            positions=[row.name for row in rows if row.category == POSITION],
            columns={name: [row.name for row in rows if row.feature_set == name] for name in versions},
            versions=versions,
        )

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        predates = {"predates_melody": "reads" not in values["network"]}
        return cls(**{**predates, **values, "network": NetworkSettings(**values["network"])})

    @classmethod
    def of_file(cls, weights: bytes) -> Self:
        with _recorded(weights) as recorded:
            return cls.from_dict(recorded["spec"])

    def file_metadata(self, piece: "PieceSpec | None") -> dict[str, str]:
        own = asdict(self.with_encoder(identity(self.network.encoder)))
        return {"patstore": json.dumps({"format": FORMAT, "spec": own, "piece": piece and asdict(piece)})}


@dataclass(frozen=True)
class PieceSpec:
    """The stored features that a model's classifiers for pieces read."""

    columns: dict[str, list[str]]  # By feature set.
    versions: dict[str, str]
    mark_count: int = 0

    @property
    def features(self) -> list[str]:
        return [name for names in self.columns.values() for name in names]

    @property
    def width(self) -> int:
        return len(self.features)

    @classmethod
    def choose(cls, catalog: Sequence[CatalogRow], settings: FeatureSettings) -> Self:
        rows = [row for row in catalog if row.feature_set in (PIECE_SET.name, *settings.custom)]
        rows = [row for row in rows if not set(row[:3]) & set(settings.exclude)]
        versions = {row.feature_set: row.version for row in rows}
        return cls(
            {name: [row.name for row in rows if row.feature_set == name] for name in versions}, versions
        )

    @classmethod
    def of_file(cls, weights: bytes) -> Self | None:
        """None for a model that leaves pieces to the bundled one."""
        with _recorded(weights) as recorded:
            return cls(**recorded["piece"]) if recorded.get("piece") else None


@contextmanager
def _recorded(weights: bytes) -> Iterator[dict[str, Any]]:
    """From a safetensors header, which is a length and then JSON; the library reads it only from paths."""
    try:
        header = json.loads(weights[8 : 8 + int.from_bytes(weights[:8], "little")])
        recorded = json.loads(header["__metadata__"]["patstore"])
        if recorded["format"] > FORMAT:
            raise ModelError(f"it has format {recorded['format']}, which needs a newer patstore.")
        yield recorded
    except (ValueError, KeyError, TypeError):
        raise ModelError("it is not a patstore model.") from None
