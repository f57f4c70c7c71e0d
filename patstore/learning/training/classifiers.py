"""Training one of the classifiers for pieces, with Lightning.

Each member is shown all but a share of the pieces. The next stage is then taught from what a member makes of
pieces that it hasn't seen, which is as unsure as it will be in use.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.utils.data import DataLoader

from patstore.learning.model import scaling_of
from patstore.learning.pieces import Classifier
from patstore.learning.training.fitting import run_trainer
from patstore.learning.training.network import dropout

_MEMBERS = 8
_HIDDEN, _RATE, _DECAY, _WARM_UP = 48, 0.004, 0.05, 30
_GOING_ON = 0.25  # The share of the steps, and of the rate, when it starts from trained weights.


class Examples(NamedTuple):
    values: np.ndarray
    targets: np.ndarray  # From 0 to 1, a column an output.
    weights: np.ndarray


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    dropout: float  # On the inputs.
    sparsity: float = 0.0  # Lasso penalty on their weights.


def fit_classifier(
    pieces: list[Examples], schedule: Schedule, start: Classifier | None, seed: int, accelerator: str
) -> Classifier:
    """Member m isn't shown the pieces whose place is m modulo the number of members, if that leaves it any."""
    values, targets, weights = (np.concatenate(each) for each in zip(*pieces, strict=True))
    share, rng = _GOING_ON if start else 1, np.random.default_rng(seed)
    start = start or _untrained(values, np.average(targets, 0, weights), rng)
    members = len(start.bias)
    withheld = np.repeat(np.arange(len(pieces)) % members, [len(piece.values) for piece in pieces])
    chances = weights * ((withheld != np.arange(members)[:, None]) | (len(set(withheld)) < 2))
    size = (round(share * schedule.steps), schedule.batch_size)
    rows: Any = torch.from_numpy(
        np.stack([rng.choice(len(values), size, p=p / p.sum()) for p in chances], axis=1)
    )
    scores, labels = torch.from_numpy(start.scaled(values)), torch.from_numpy(targets.astype(np.float32))
    batches = DataLoader(rows, batch_size=None, collate_fn=lambda batch: (scores[batch], labels[batch]))
    module = _Members(start, schedule, len(rows), share * _RATE)
    run_trainer(module, batches, seed, accelerator, 1, [])
    return Classifier(*start[:2], *(part.detach().cpu().numpy() for part in module.parts))


def _untrained(values: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> Classifier:
    shares, width = shares.clip(1e-3, 1 - 1e-3), values.shape[1]
    return Classifier(
        **scaling_of(values),
        hidden_weight=rng.normal(0, 0.6 / width**0.5, (_MEMBERS, width, _HIDDEN)),
        hidden_bias=np.zeros((_MEMBERS, 1, _HIDDEN)),
        weight=rng.normal(0, 0.6 / _HIDDEN**0.5, (_MEMBERS, _HIDDEN, len(shares))),
        bias=np.tile(np.log(shares / (1 - shares)), (_MEMBERS, 1, 1)),
    )


def with_inputs(classifier: Classifier, known: np.ndarray, values: np.ndarray) -> Classifier:
    """For other inputs. `known` has each one's column in the classifier, or -1 for a new one, which starts silent."""
    fresh = scaling_of(values)
    scaling = {
        name: np.where(known < 0, new, getattr(classifier, name)[known]) for name, new in fresh.items()
    }
    return classifier._replace(
        **scaling, hidden_weight=classifier.hidden_weight[:, known] * (known >= 0)[:, None]
    )


class _Members(LightningModule):
    def __init__(self, start: Classifier, schedule: Schedule, steps: int, rate: float) -> None:
        super().__init__()
        self.parts = nn.ParameterList(torch.tensor(array, dtype=torch.float32) for array in start[2:])
        self.schedule, self.steps, self.rate = schedule, steps, rate

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        hidden_weight, hidden_bias, weight, bias = self.parts
        hidden = torch.baddbmm(
            hidden_bias, dropout(batch[0], self.schedule.dropout, True), hidden_weight
        ).relu()
        loss = nn.functional.binary_cross_entropy_with_logits(torch.baddbmm(bias, hidden, weight), batch[1])
        return loss + self.schedule.sparsity * hidden_weight.abs().sum() / len(bias)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        parts = list(self.parts)
        groups = [{"params": parts[::2], "weight_decay": _DECAY}, {"params": parts[1::2], "weight_decay": 0}]
        optimizer = torch.optim.AdamW(groups, self.rate, fused=self.device.type in ("cpu", "cuda"))
        rates = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min(1, (step + 1) / _WARM_UP, 2 * (1 - step / self.steps))
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": rates, "interval": "step"}}
