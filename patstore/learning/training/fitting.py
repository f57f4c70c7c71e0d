"""patstore's own Lightning run: seeded, stopped early, with the best weights kept and nothing left on disk."""

import logging
import math
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import MisconfigurationException, SIGTERMException
from torch.utils.data import DataLoader

from patstore.errors import InputError, ModelError
from patstore.learning.spec import Curve
from patstore.learning.training.datamodule import PairBatches
from patstore.learning.training.module import SiameseModule
from patstore.runtime.progress import progress


def fit(data: PairBatches, accelerator: str = "cpu", show_progress: bool = True) -> tuple[bytes, Curve]:
    """The model file with the lowest validation loss, and the loss curve."""
    best = _KeepBest(progress(None, "Training", data.settings.max_epochs) if show_progress else None)
    module, stopping = (
        SiameseModule.for_data(data),
        EarlyStopping("val_loss", patience=data.settings.patience),
    )
    run_trainer(module, data, data.seed, accelerator, data.settings.max_epochs, [stopping, best])
    if best.weights is None:
        raise ModelError("Training diverged. Lower the recipe's learning_rate.")
    return best.weights, module.curve


def run_trainer(
    module: LightningModule,
    data: PairBatches | DataLoader,
    seed: int,
    accelerator: str,
    epochs: int,
    callbacks: list[Callback],
) -> None:
    with _quiet_lightning(), _one_torch_thread(), torch.random.fork_rng(devices=[]):
        trainer = _trainer(accelerator, epochs, callbacks)
        torch.manual_seed(seed)
        with _ordinary_signals():
            trainer.fit(module, data)


def _trainer(accelerator: str, epochs: int, callbacks: list[Callback]) -> Trainer:
    try:
        return Trainer(
            accelerator=accelerator,
            devices=1,
            max_epochs=epochs,
            callbacks=callbacks,
            plugins=[LightningEnvironment()],  # One process, even inside a cluster's job.
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
    except (MisconfigurationException, ValueError):
        raise InputError(
            f"PyTorch finds no {accelerator!r} accelerator here. Leave out --accelerator."
        ) from None


class _KeepBest(Callback):
    def __init__(self, bar: Any) -> None:
        self.weights: bytes | None = None
        self._lowest = math.inf
        self._bar = bar

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        loss = module.curve[-1][2]
        if loss < self._lowest:
            self._lowest, self.weights = loss, module.network.to_model().to_bytes()
        if self._bar is not None:
            self._bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
            self._bar.update()

    def on_fit_end(self, trainer: Trainer, module: Any) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def _ordinary_signals() -> Iterator[None]:
    """Lightning answers Ctrl-C with `SystemExit(1)`, and SIGTERM with an exit that looks like success."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SIGTERMException:
        raise SystemExit(128 + signal.SIGTERM) from None
    except SystemExit as stop:
        if not isinstance(stop.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, handler)  # Interrupted during its set-up, it leaves Ctrl-C ignored.
        raise KeyboardInterrupt from None


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """A seed then gives the same model on any number of cores, and a network this small gains little from more."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    """Its tips about loggers and data-loading workers aren't the user's to act on."""
    loggers = [logging.getLogger(name) for name in ("lightning.pytorch", "lightning.fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
