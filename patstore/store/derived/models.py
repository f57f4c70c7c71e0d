"""Finding and storing models, with their losses and scores. Light to import: a model here is its file's bytes."""

import hashlib
import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from patstore.config.recipes import load_recipe, recorded_recipe
from patstore.config.settings import FeatureSettings, NetworkSettings, Recipe
from patstore.errors import ModelError
from patstore.features.catalog import PIECE_SET
from patstore.learning.conflicts import as_served_by
from patstore.learning.encoders.own import identity, require_file
from patstore.learning.spec import BUNDLED, BUNDLED_FILE, ModelSpec, PieceSpec
from patstore.store.connection import Connection
from patstore.store.ledger import Run
from patstore.store.queries import script

if TYPE_CHECKING:
    import polars as pl

_LARGEST_FILE = 200_000_000


@dataclass(frozen=True)
class StoredModel:
    name: str
    weights: bytes
    is_file: bool = False  # Given by its path, and so not in the warehouse.

    @cached_property
    def spec(self) -> ModelSpec:
        try:
            return ModelSpec.of_file(self.weights)
        except ModelError as error:
            raise self._unusable(error) from None

    @cached_property
    def piece_spec(self) -> PieceSpec:
        """Its own, or else that of the bundled model, which then serves its pieces."""
        spec = PieceSpec.of_file(self.weights) or PieceSpec.of_file(BUNDLED_FILE.read_bytes())
        assert spec
        return spec

    @property
    def has_taste(self) -> bool:
        return bool(self.spec.mark_count or self.piece_spec.mark_count)

    @property
    def versions(self) -> dict[str, str]:
        """Of the feature sets that it was trained on."""
        own = self.spec.versions
        return own | (piece.versions if (piece := PieceSpec.of_file(self.weights)) else {})

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.weights).hexdigest()

    def require_runnable(self) -> None:
        from patstore.learning.weights import read_weights

        try:
            read_weights(self.weights)
        except ModelError as error:
            raise self._unusable(error) from None

    def _unusable(self, reason: ModelError) -> ModelError:
        if self.is_file:
            fix = "Name another, and drop it from the warehouse that it came from with `patstore remove --model`."
        else:
            fix = f"Drop it with `patstore remove --model {shlex.quote(self.name)}`."
        return ModelError(f"Model {self.name} can't be used: {reason} {fix}")


def trained_models(connection: Connection) -> list[tuple[str, str, int]]:
    """Each one's name, recipe and run, the oldest first."""
    return connection.execute("select name, pipeline, run_id from models order by run_id").fetchall()


def is_tuned(connection: Connection) -> bool:
    """Whether any family's motifs were ranked to a taste, which retraining without marks would forget."""
    query = "select name, weights from models where name in (select model from newest_discoveries)"
    return any(StoredModel(*row).has_taste for row in connection.execute(query).fetchall())


def named_model(connection: Connection, name: str) -> StoredModel:
    """A model of this warehouse, the bundled one, or a safetensors file."""
    if name == BUNDLED:
        return StoredModel(BUNDLED, BUNDLED_FILE.read_bytes())
    if rows := connection.execute("select name, weights from models where name = ?", [name]).fetchall():
        return StoredModel(*rows[0])
    if (path := Path(name)).is_file() and path.stat().st_size < _LARGEST_FILE:
        return StoredModel(name, path.read_bytes(), is_file=True)
    names = [row[0] for row in trained_models(connection)]
    raise ModelError(f"There is no model {name!r}. There are: {', '.join([BUNDLED, *names])}.")


def default_model(connection: Connection, recipe: Recipe) -> StoredModel | None:
    """The newest trained here for the recipe as it now reads, else the bundled one if that fits it."""
    query = """
        select name, parameters from models join runs using (run_id, pipeline)
        where pipeline = ? order by run_id desc
    """
    trained = connection.execute(query, [recipe.name]).fetchall()
    recipes = {name: recorded_recipe(json.loads(parameters)["recipe"]) for name, parameters in trained}
    for name, trained_for in (recipes | {BUNDLED: load_recipe("default")}).items():
        if _form(trained_for.features) == _form(recipe.features):
            model = named_model(connection, name)
            if _serves(model, trained_for.network, recipe.network):
                return model
    return None


def _serves(model: StoredModel, trained_for: NetworkSettings, wanted: NetworkSettings) -> bool:
    with suppress(ModelError):  # Whatever uses a damaged model says so.
        if model.spec.predates_melody:
            trained_for, wanted = model.spec.network, as_served_by(model.spec, wanted)
    own, other = (replace(each, encoder=each.encoder.rpartition(":")[2]) for each in (trained_for, wanted))
    return own == other


def _form(features: FeatureSettings) -> FeatureSettings:
    """Wherever the recipe's files lie."""
    return replace(features, custom=dict.fromkeys(features.custom, ""))


def require_match(connection: Connection, model: StoredModel, recipe: Recipe) -> None:
    """Refuse a model that can't run, or not on the features that the recipe builds and the warehouse has."""
    model.require_runnable()
    require_encoder(model, recipe)
    for name in model.versions:
        if name not in (PIECE_SET.name, *recipe.features.sets, *recipe.features.custom):
            raise ModelError(
                f"Model {model.name} needs the feature set {name}, which the {recipe.name} recipe doesn't build. "
                "Name the model's own recipe with --pipeline."
            )
    require_versions(connection, model)


def require_encoder(model: StoredModel, recipe: Recipe) -> None:
    """A user's own encoder must be in the recipe, as it was when the model was trained."""
    if own := model.spec.network.encoder:
        require_file(recipe.network.encoder or own)
        if identity(recipe.network.encoder) != own:
            raise ModelError(
                f"Model {model.name} was trained with another {recipe.network.encoder}. "
                "Train again with `patstore train`."
            )


def require_versions(connection: Connection, model: StoredModel) -> None:
    stored = dict(connection.execute("select distinct feature_set, version from feature_catalog").fetchall())
    for name, version in model.versions.items():
        if stored.get(name, version) != version:
            raise ModelError(
                f"Model {model.name} was trained on version {version} of the feature set {name}, and the "
                f"warehouse has version {stored[name]}. Train again with `patstore train`."
            )


def require_free_name(connection: Connection, name: str | None) -> None:
    if name is not None and not name.strip():
        raise ModelError("A model's name can't be empty.")
    if name == BUNDLED or connection.execute("from models where name = ?", [name]).fetchall():
        raise ModelError(
            f"There is already a model {name!r}. Choose another name, or `patstore remove --model` it first."
        )


def add_model(run: Run, name: str | None, recipe: Recipe, weights: bytes, parent: str | None) -> StoredModel:
    from patstore.learning.weights import read_weights

    try:
        read_weights(weights)
    except ModelError as error:
        raise ModelError(f"The model can't run, so it wasn't stored: {error}") from None
    model = StoredModel(f"{recipe.name}-{run.id}" if name is None else name, weights)
    require_free_name(run.connection, model.name)
    require_match(run.connection, model, recipe)
    row = [model.name, run.id, recipe.name, parent, model.spec.features, weights]
    run.connection.execute("insert into models values (?, ?, ?, ?, ?, ?)", row)
    return model


def add_losses(run: Run, fold: int | None, curve: Sequence[tuple[int, float | None, float]]) -> None:
    if curve:
        columns = [list(column) for column in zip(*curve, strict=True)]
        query = "insert into losses select ?, ?, unnest(?), unnest(?::double[]), unnest(?)"
        run.connection.execute(query, [run.id, fold, *columns])


def read_scores(connection: Connection, run_id: int) -> "pl.DataFrame":
    return connection.sql(script("scores"), params=[run_id]).pl()
