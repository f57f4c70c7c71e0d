"""A trained model in use: scaling, background statistics, embedding, significance and taste.

It runs on NumPy, because importing PyTorch takes longer than finding the motifs of a whole collection.
`network.py` has the trainable form, whose state dictionary these arrays are.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from patstore.errors import ModelError
from patstore.learning.background import Background
from patstore.learning.encoders.own import TrainedEncoder
from patstore.learning.spec import ModelSpec, PieceSpec
from patstore.learning.taste import taste_of
from patstore.learning.weights import NORM_PARTS, read_weights, replacing, under, write_weights
from patstore.music.passages import Passages

BATCH_NORM_EPSILON = 1e-5
WIDEST_SCORE = 4.0
_RAREST_SHARE = 0.01
# Significance is trained with a quarter of its examples significant, and about 1.2% of all candidates are.
_PRIOR_SHIFT = -3.3
_ROWS_AT_ONCE = 1024  # Their hidden layers then stay in the cache.


@dataclass(frozen=True)
class Model:
    """Its methods take rows of `inputs`: the scaled measures and rarities, then the positions."""

    spec: ModelSpec
    arrays: dict[str, np.ndarray]
    piece: PieceSpec | None = None  # `pieces.py` runs that part.

    @classmethod
    def from_bytes(cls, weights: bytes, encoder: str = "") -> Self:
        """A model with a user's own encoder can embed only if given the recipe's `encoder`."""
        spec, arrays = read_weights(weights)
        return cls(spec.with_encoder(encoder) if encoder else spec, arrays, PieceSpec.of_file(weights))

    def to_bytes(self) -> bytes:
        return write_weights(self.spec, self.arrays, self.piece)

    @property
    def background(self) -> Background:
        return Background(self.arrays["background_keys"], self.arrays["background_shares"])

    def with_scaling(self, unscaled: np.ndarray) -> Self:
        return replace(self, arrays=self.arrays | scaling_of(unscaled[:, : self.spec.width]))

    def with_taste(self, **taste: np.ndarray) -> Self:
        """`slopes`, `intercept`, and by marked motif `centres`, `spreads` and `nudges`; or nothing, for none."""
        spec = replace(self.spec, mark_count=len(taste.get("centres", ())))
        return replace(self, spec=spec, arrays=replacing(self.arrays, "taste.", taste))

    def unscaled(self, features: pl.DataFrame, background: Background) -> np.ndarray:
        rarities = [
            pl.Series(name, -np.log(background.share_of(number, features[name].to_numpy()) + _RAREST_SHARE))
            for number, name in enumerate(self.spec.contents)
        ]
        return features.with_columns(rarities)[self.spec.features].to_numpy(order="c", writable=True)

    def scale(self, unscaled: np.ndarray) -> np.ndarray:
        """In place."""
        if self.spec.network.standardise:
            scores = unscaled[:, : self.spec.width]
            scores -= self.arrays["mean"]
            scores *= self.arrays["inverse_deviation"]
            scores.clip(-WIDEST_SCORE, WIDEST_SCORE, out=scores)
        return unscaled

    def inputs(self, features: pl.DataFrame) -> np.ndarray:
        return self.scale(self.unscaled(features, self.background))

    def embed(self, passages: Passages, inputs: np.ndarray | None = None) -> np.ndarray:
        """The vectors that are stored. Only an encoder that reads features needs `inputs`, and adds the positions."""
        if not self.spec.view_width:
            assert inputs is not None
            return np.hstack([self._layers(inputs[:, : self.spec.width]), self.positions(inputs)])
        encode: Callable[[np.ndarray], np.ndarray] = self._layers
        if definition := self.spec.network.encoder:
            encode = TrainedEncoder(definition, under(self.arrays, "encoder."))
        chunks = (
            passages[start : start + _ROWS_AT_ONCE] for start in range(0, len(passages) or 1, _ROWS_AT_ONCE)
        )
        vectors = np.concatenate([encode(view_of(self.spec, chunk)) for chunk in chunks])
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

    def positions(self, inputs: np.ndarray) -> np.ndarray:
        return self.spec.network.position_weight * inputs[:, self.spec.width :]

    def spaces(self, vectors: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What clustering compares: the melodies, and their context in the family."""
        if not self.spec.view_width:
            return vectors[:, :0], vectors
        return self.spec.network.melody_weight * vectors, self.positions(inputs)

    def classify(self, inputs: np.ndarray) -> np.ndarray:
        """The log-odds that an analyst would mark exactly this segment."""
        if not self.spec.network.significance_width:
            raise ModelError("This model learns no significance, so it serves only recipes that use DBSCAN.")
        weights = self.arrays["classifiers.weight"]
        sums = [
            np.maximum(self._linear("classifiers.hidden", rows[:, : self.spec.width]), 0) @ weights.ravel()
            for rows in np.split(inputs, range(_ROWS_AT_ONCE, len(inputs), _ROWS_AT_ONCE))
        ]
        return np.concatenate(sums) / len(weights) + self.arrays["classifiers.bias"].mean() + _PRIOR_SHIFT

    def taste(self, inputs: np.ndarray) -> np.ndarray:
        """What the user's marks add to those log-odds. `taste.py` fits it."""
        return taste_of(under(self.arrays, "taste."), inputs[:, : self.spec.width])

    def significance(self, inputs: np.ndarray) -> np.ndarray:
        return self.classify(inputs) + self.taste(inputs)

    def _layers(self, values: np.ndarray) -> np.ndarray:
        settings = self.spec.network
        for layer in range(len(settings.hidden)):
            values = np.maximum(self._linear(f"linears.{layer}", values), 0)
            if settings.batch_norm:
                mean, variance, weight, bias = (self.arrays[f"norms.{layer}.{part}"] for part in NORM_PARTS)
                values = (values - mean) * (weight / np.sqrt(variance + BATCH_NORM_EPSILON)) + bias
        return self._linear(f"linears.{len(settings.hidden)}", values)

    def _linear(self, name: str, values: np.ndarray) -> np.ndarray:
        return values @ self.arrays[f"{name}.weight"].T + self.arrays[f"{name}.bias"]


def scaling_of(values: np.ndarray) -> dict[str, np.ndarray]:
    mean, deviation = values.mean(axis=0, dtype=np.float64), values.std(axis=0, dtype=np.float64)
    # Nothing was learned about a feature that never varied, so it stays silent.
    scaling = {"mean": mean, "inverse_deviation": (deviation > 1e-9) / (deviation + 1e-9)}
    return {name: array.astype(np.float32) for name, array in scaling.items()}


def view_of(spec: ModelSpec, passages: Passages) -> np.ndarray:
    """What the encoder reads of the passages' notes."""
    if not spec.view_width:
        return np.zeros((len(passages), 0), np.float32)
    from patstore.learning.encoders import views  # Not at the top, since it loads numba.

    return (views.sequences if spec.network.encoder else views.profiles)(passages)
