"""The model: feature scaling, background statistics, a siamese embedding and a significance score."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np
import polars as pl
import safetensors.torch
import torch
from safetensors import SafetensorError
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.nn import functional

from patstore.errors import ModelError
from patstore.learning.background import Background
from patstore.learning.spec import ModelSpec

_WIDEST_SCORE = 4.0  # Standard scores are clipped: polynomial coefficients have very long tails.
_RAREST_SHARE = 0.01
# Significance is trained with a quarter of its examples significant, and about 1.2% of all candidates are.
_PRIOR_SHIFT = -3.3
# In mean squared standard scores: how far past a marked motif's own spread its likeness reaches, and fades.
_LIKENESS_MARGIN, _LIKENESS_EDGE = 0.2, 0.05
_ROWS_AT_ONCE = 1024  # Their hidden layers then stay in the cache.


class MotifModel(nn.Module):
    """Takes rows of `inputs`: the scaled measures and rarities, then the positions."""

    mean: Tensor
    inverse_deviation: Tensor
    background_keys: Tensor
    background_shares: Tensor

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.spec, settings = spec, spec.network
        self.width = width = len(spec.measures) + len(spec.contents)
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("inverse_deviation", torch.ones(width))
        self.register_buffer("background_keys", torch.zeros(spec.background_size, dtype=torch.int64))
        self.register_buffer("background_shares", torch.zeros(spec.background_size))
        self.taste = Taste(width, spec.mark_count)

        layers: list[nn.Module] = []
        for size, following in zip([width, *settings.hidden], settings.hidden, strict=False):
            layers += [nn.Linear(size, following), nn.ReLU()]
            layers += [nn.BatchNorm1d(following)] if settings.batch_norm else []
            layers += [nn.Dropout(settings.dropout)]
        self.embedder = nn.Sequential(*layers, nn.Linear([width, *settings.hidden][-1], settings.dimensions))
        self.judges = _Ensemble(width, spec) if settings.significance_width else None

    def forward(self, inputs: Tensor) -> Tensor:
        """The embedding."""
        learned = self.embedder(inputs[:, : self.width])
        return torch.cat([learned, self.spec.network.position_weight * inputs[:, self.width :]], dim=1)

    def distance(self, left: Tensor, right: Tensor) -> Tensor:
        return torch.linalg.vector_norm(left - right, 1 if self.spec.network.distance == "l1" else 2, dim=1)

    def member_logits(self, inputs: Tensor) -> Tensor:
        """Each significance network's answer, a column each."""
        if self.judges is None:
            raise ModelError(
                "This model has no significance network, so it serves only recipes that use DBSCAN."
            )
        return self.judges(inputs[:, : self.width])

    @property
    def background(self) -> Background:
        return Background(self.background_keys.cpu().numpy(), self.background_shares.cpu().numpy())

    def unscaled(self, features: pl.DataFrame, background: Background) -> np.ndarray:
        rarities = [
            pl.Series(name, -np.log(background.share_of(number, features[name].to_numpy()) + _RAREST_SHARE))
            for number, name in enumerate(self.spec.contents)
        ]
        return features.with_columns(rarities).select(self.spec.features).cast(pl.Float32).to_numpy(order="c")

    def fit_scaling(self, unscaled: np.ndarray) -> None:
        if not self.spec.network.standardise:
            return
        values = unscaled[:, : self.width].astype(np.float64)
        deviation = values.std(axis=0)
        self.mean.copy_(torch.from_numpy(values.mean(axis=0)))
        # Nothing was learned about a feature that never varied, so it stays silent.
        self.inverse_deviation.copy_(torch.from_numpy((deviation > 1e-9) / (deviation + 1e-9)))

    def scaled(self, unscaled: np.ndarray) -> Tensor:
        inputs = torch.tensor(unscaled)
        scores = inputs[:, : self.width].sub_(self.mean.cpu()).mul_(self.inverse_deviation.cpu())
        if self.spec.network.standardise:
            scores.clamp_(-_WIDEST_SCORE, _WIDEST_SCORE)
        return inputs

    def inputs(self, features: pl.DataFrame) -> Tensor:
        return self.scaled(self.unscaled(features, self.background))

    @torch.inference_mode()
    def embed(self, inputs: Tensor) -> np.ndarray:
        return torch.cat([self(rows) for rows in inputs.split(_ROWS_AT_ONCE)]).numpy()

    @torch.inference_mode()
    def significance(self, inputs: Tensor) -> np.ndarray:
        """The log-odds that an analyst would mark exactly this segment."""
        parts = [
            self.member_logits(rows).mean(dim=1) + self.taste(rows) for rows in inputs.split(_ROWS_AT_ONCE)
        ]
        return (torch.cat(parts) + _PRIOR_SHIFT).numpy()

    def to_bytes(self) -> bytes:
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        return safetensors.torch.save(tensors, self.spec.file_metadata())

    @classmethod
    def from_bytes(cls, weights: bytes) -> Self:
        with torch.random.fork_rng(devices=[]):
            model = cls(ModelSpec.of_file(weights))
        try:
            model.load_state_dict(safetensors.torch.load(weights))
        except (SafetensorError, RuntimeError) as error:
            raise ModelError(f"The model's weights are damaged: {error}") from None
        return model.eval()


class Taste(nn.Module):
    """What a user's marks add to the significance. `learning/taste.py` fits it; with no marks it adds 0."""

    slopes: Tensor
    intercept: Tensor
    centres: Tensor
    spreads: Tensor
    nudges: Tensor

    def __init__(self, width: int, mark_count: int) -> None:
        super().__init__()
        shapes = {"slopes": [width], "intercept": [], "centres": [mark_count, width]}
        for name, shape in (shapes | {"spreads": [mark_count], "nudges": [mark_count]}).items():
            self.register_buffer(name, torch.zeros(shape))

    def forward(self, inputs: Tensor) -> Tensor:
        if not len(self.centres):
            return inputs.new_zeros(len(inputs))
        inputs = inputs[:, : len(self.slopes)]
        liking = functional.logsigmoid(inputs @ self.slopes + self.intercept) - functional.logsigmoid(
            self.intercept
        )
        apart = torch.cdist(inputs, self.centres).square() / len(self.slopes)
        likeness, nearest = torch.sigmoid((self.spreads + _LIKENESS_MARGIN - apart) / _LIKENESS_EDGE).max(
            dim=1
        )
        return liking + likeness * self.nudges[nearest]


class _Ensemble(nn.Module):
    """Networks of one hidden layer each, side by side in one matrix product."""

    def __init__(self, width: int, spec: ModelSpec) -> None:
        super().__init__()
        members, hidden = spec.network.significance_members, spec.network.significance_width
        self.dropout = nn.Dropout(spec.network.significance_dropout)
        self.hidden = nn.Linear(width, members * hidden)
        self.weight = nn.Parameter(torch.randn(members, hidden) * 0.5 / hidden**0.5)
        self.bias = nn.Parameter(torch.zeros(members))

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.hidden(self.dropout(inputs)).relu_()
        return hidden @ torch.block_diag(*self.weight).T + self.bias


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then come out the same on any number of cores, and matrices this small gain little from more."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)
