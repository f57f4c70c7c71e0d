"""The trainable network: a siamese embedding and an ensemble of classifiers for significance."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn

from patstore.errors import ModelError
from patstore.learning.encoders.own import new_encoder
from patstore.learning.encoders.widths import SEQUENCE_SHAPE
from patstore.learning.model import BATCH_NORM_EPSILON, Model
from patstore.learning.spec import ModelSpec


class SiameseNetwork(nn.Module):
    """Takes rows of `Model.inputs` and then of `view_of`. Its buffers carry the rest through checkpoints."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.spec, settings = spec, spec.network
        self.register_buffer("mean", torch.zeros(spec.width))
        self.register_buffer("inverse_deviation", torch.ones(spec.width))
        self.register_buffer("background_keys", torch.zeros(spec.background_size, dtype=torch.int64))
        self.register_buffer("background_shares", torch.zeros(spec.background_size))
        self.encoder = new_encoder(settings.encoder) if settings.encoder else None
        widths = (
            [] if settings.encoder else [spec.view_width or spec.width, *settings.hidden, settings.dimensions]
        )
        self.linears = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise(widths))
        norm = nn.BatchNorm1d if settings.batch_norm else nn.Identity
        self.norms = nn.ModuleList(norm(width, eps=BATCH_NORM_EPSILON) for width in widths[1:-1])
        self.classifiers = _Ensemble(spec) if settings.significance_width else None

    @classmethod
    def starting_from(cls, model: Model, seed: int) -> Self:
        """With whatever weights the model has, and seeded ones for the rest. A taste is left behind."""
        with seeded(seed):
            network = cls(model.with_taste().spec)
        load_weights(network, model)
        return network

    def to_model(self) -> Model:
        """In single precision, whatever the network's own."""
        arrays = {
            name: (tensor.cpu().float() if tensor.is_floating_point() else tensor.cpu()).numpy().copy()
            for name, tensor in self.state_dict().items()
        }
        return Model(self.spec, arrays)

    def forward(self, inputs: Tensor) -> Tensor:
        """The space in which pairs are compared: the embedding, and then the positions."""
        settings, width, features = self.spec.network, self.spec.width, len(self.spec.features)
        if self.spec.view_width:
            learned = settings.melody_weight * self.encode(inputs[:, features:])
        else:
            learned = self._layers(inputs[:, :width])
        return torch.cat([learned, settings.position_weight * inputs[:, width:features]], dim=1)

    def encode(self, views: Tensor) -> Tensor:
        """Passages' vectors, of length 1."""
        vectors = (
            self._layers(views) if self.encoder is None else self.encoder(views.unflatten(1, SEQUENCE_SHAPE))
        )
        return nn.functional.normalize(vectors)

    def _layers(self, values: Tensor) -> Tensor:
        for linear, norm in zip(self.linears, self.norms, strict=False):
            values = dropout(norm(linear(values).relu_()), self.spec.network.dropout, self.training)
        return self.linears[-1](values)

    def distance(self, left: Tensor, right: Tensor) -> Tensor:
        return torch.linalg.vector_norm(left - right, 1 if self.spec.network.distance == "l1" else 2, dim=1)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Buffers change device but not precision: rounded, they would scale features unlike the batches."""
        buffers = dict(self.named_buffers(recurse=False))
        super()._apply(fn, recurse)
        for name, buffer in buffers.items():
            if (moved := self.get_buffer(name)).dtype != buffer.dtype:
                setattr(self, name, buffer.to(moved.device))
        return self


def load_weights(network: nn.Module, model: Model) -> None:
    """Give the network whatever arrays the model has for it."""
    tensors = {name: torch.tensor(array) for name, array in model.arrays.items()}
    for name, own in network.state_dict().items():
        if name in tensors and tensors[name].shape != own.shape:
            raise ModelError(
                f"the model's {name} has the shape {tuple(tensors[name].shape)}, and its network needs "
                f"{tuple(own.shape)}."
            )
    network.load_state_dict(tensors, strict=False)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For drawing first weights. The user's own generators, a GPU's among them, are left as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class _Ensemble(nn.Module):
    """Networks of one hidden layer each, side by side in one matrix product. Gives a column of logits each."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        members, hidden = spec.network.significance_members, spec.network.significance_width
        self.dropout = spec.network.significance_dropout
        self.hidden = nn.Linear(spec.width, members * hidden)
        self.weight = nn.Parameter(torch.randn(members, hidden) * 0.5 / hidden**0.5)
        self.bias = nn.Parameter(torch.zeros(members))

    def forward(self, inputs: Tensor) -> Tensor:
        values = dropout(inputs[:, : self.hidden.in_features], self.dropout, self.training)
        return self.hidden(values).relu_() @ torch.block_diag(*self.weight).T + self.bias


def dropout(values: Tensor, share: float, training: bool) -> Tensor:
    """On a CPU, `nn.Dropout` spends longer drawing its mask than this network spends on its products."""
    if not (training and share):
        return values
    return values * torch.rand_like(values).ge_(share).div_(1 - share)
