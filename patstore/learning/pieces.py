"""The part of a model that serves pieces: a classifier for each stage, and a taste of its own. It runs on NumPy."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from patstore.errors import ModelError
from patstore.learning.model import WIDEST_SCORE, Model
from patstore.learning.spec import BUNDLED_FILE, PieceSpec
from patstore.learning.taste import taste_of
from patstore.learning.weights import PIECE, Arrays, replacing, under
from patstore.music.frames import columns_of

_ROWS_AT_ONCE = 2048


class Classifier(NamedTuple):
    """Networks of one hidden layer, the *members*, whose log-odds are averaged. The weights' first axis is theirs."""

    mean: np.ndarray
    inverse_deviation: np.ndarray
    hidden_weight: np.ndarray
    hidden_bias: np.ndarray
    weight: np.ndarray
    bias: np.ndarray

    def scaled(self, values: np.ndarray, columns: slice = slice(None)) -> np.ndarray:
        if values.shape[1] != len(self.mean[columns]):
            raise ModelError("This model's classifiers for pieces read other measures. Train it again.")
        scores = (values - self.mean[columns]) * self.inverse_deviation[columns]
        return scores.clip(-WIDEST_SCORE, WIDEST_SCORE).astype(np.float32, copy=False)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """A column an output."""
        parts = (values[start : start + _ROWS_AT_ONCE] for start in range(0, len(values) or 1, _ROWS_AT_ONCE))
        return np.concatenate([self._log_odds(rows) for rows in parts]).round(4)

    def _log_odds(self, values: np.ndarray) -> np.ndarray:
        hidden = self.scaled(values) @ self.hidden_weight
        hidden += self.hidden_bias
        return (np.maximum(hidden, 0, out=hidden) @ self.weight + self.bias).mean(axis=0)

    def member(self, number: int) -> "Classifier":
        return Classifier(*self[:2], *(array[[number % len(array)]] for array in self[2:]))


@dataclass(frozen=True)
class PieceModel:
    """The classifier of figures reads the spec's features first. A taste reads them alone, as rows of `inputs`."""

    spec: PieceSpec
    arrays: Arrays

    @classmethod
    def of(cls, model: Model) -> Self:
        """The model's own, or else the bundled one's."""
        model = model if model.piece else bundled()
        assert model.piece
        return cls(model.piece, under(model.arrays, PIECE))

    def put_in(self, model: Model) -> Model:
        return replace(model, arrays=replacing(model.arrays, PIECE, self.arrays), piece=self.spec)

    def __getitem__(self, stage: str) -> Classifier:
        return Classifier(**under(self.arrays, f"{stage}."))

    def with_classifier(self, stage: str, classifier: Classifier) -> Self:
        return replace(self, arrays=replacing(self.arrays, f"{stage}.", classifier._asdict()))

    def with_taste(self, **taste: np.ndarray) -> Self:
        spec = replace(self.spec, mark_count=len(taste.get("centres", ())))
        return replace(self, spec=spec, arrays=replacing(self.arrays, "taste.", taste))

    def unscaled(self, features: pl.DataFrame) -> np.ndarray:
        return columns_of(features, self.spec.features)

    def inputs(self, features: pl.DataFrame) -> np.ndarray:
        return self["figures"].scaled(self.unscaled(features), slice(self.spec.width))

    def classify(self, inputs: np.ndarray) -> np.ndarray:
        """The significance of figures whose notes have ordinary roles."""
        figures = self["figures"]
        unscaled = figures._replace(mean=0 * figures.mean, inverse_deviation=np.ones_like(figures.mean))
        return unscaled(np.pad(inputs, ((0, 0), (0, len(figures.mean) - self.spec.width))))[:, 0]

    def taste(self, inputs: np.ndarray) -> np.ndarray:
        return taste_of(under(self.arrays, "taste."), inputs)


def commonest_figures(motifs: pl.DataFrame) -> pl.DataFrame:
    """Each `motif`'s row of its commonest figure, for a taste. Its loose variants would make it resemble everything."""
    alike = motifs.select("motif", count=pl.len().over(pl.struct(pl.exclude("segment_id"))))
    commonest = motifs.filter(
        alike.select(pl.col("count") == pl.col("count").max().over("motif")).to_series()
    )
    return commonest.unique("motif", keep="first", maintain_order=True)


def melody_encoder(model: Model) -> Model:
    """The model, unless its encoder reads features."""
    return model if model.spec.view_width else bundled()


@cache
def bundled() -> Model:
    return Model.from_bytes(BUNDLED_FILE.read_bytes())
