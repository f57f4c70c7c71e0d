import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger

from patstore import InputError, ModelError, PairDataModule, SiameseModule, Warehouse
from patstore.config.recipes import load_recipe
from patstore.learning.model import Model
from patstore.learning.spec import BUNDLED_FILE, ModelSpec
from patstore.learning.training.fitting import fit
from patstore.learning.training.network import SiameseNetwork
from patstore.runtime.workers import Workers
from patstore.stages.build import work as build_work
from patstore.store.derived.features import read_catalog
from tests.learning.rows import example_rows
from tests.warehouses import QUICK, patstore, recipe

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:lightning", "ignore::FutureWarning:lightning")


@pytest.mark.thorough
def test_a_sql_feature_trains_under_a_users_own_trainer(built, tmp_path):
    (tmp_path / "late.sql").write_text("select segment_id, first_note / 50 as lateness from segments")
    mine = recipe(tmp_path, QUICK + '[features.custom]\nlate = "late.sql"')
    answers = []

    class QueryFromAnotherProgram(Callback):
        def on_train_start(self, trainer, module):
            answers.append(patstore("sql", "select count(*) from songs", "--format", "csv", "-w", built.path))

    data = PairDataModule(built, mine, seed=1)
    checkpoints = ModelCheckpoint(monitor="val_loss")
    logger = CSVLogger(tmp_path)
    trainer = Trainer(
        max_epochs=3, logger=logger, callbacks=[checkpoints, QueryFromAnotherProgram()], accelerator="cpu"
    )
    module = SiameseModule.for_data(data)
    trainer.fit(module, data)

    assert answers[0].stdout.split()[-1] == "42"
    losses = pl.read_csv(logger.experiment.metrics_file_path)["train_loss"].drop_nulls()
    assert losses[-1] < losses[0]
    assert built.save_model(module, name="own") == "own"
    assert built.sql("from losses")["step"].to_list() == [25, 50, 75]
    assert "lateness" in built.sql("from models")["features"][0]

    built.save_model(SiameseModule.load_from_checkpoint(checkpoints.best_model_path), mine, name="best")
    assert built.discover(mine)["family"].n_unique() == 6
    assert set(built.sql("from discoveries where pipeline = 'mine'")["model"]) == {"best"}


@pytest.mark.thorough
def test_the_same_seed_gives_the_same_model(built, tmp_path):
    quick, state = recipe(tmp_path, QUICK), torch.random.get_rng_state()
    for seed in (1, 1, 2):
        built.train(quick, seed=seed)
    first, again, other = built.sql("from models order by run_id")["weights"]
    assert first == again != other
    assert torch.equal(state, torch.random.get_rng_state())


def test_training_stops_early_and_keeps_the_best_weights(built, tmp_path):
    text = 'extends = "paper"\n[training]\nepoch_batches = 10\npatience = 2\nlearning_rate = 0.05'
    data = PairDataModule(built, recipe(tmp_path, text))
    weights, curve = fit(data)
    losses = [point[2] for point in curve]
    assert len(losses) == losses.index(min(losses)) + 3
    module = SiameseModule.for_data(data)
    module.network = SiameseNetwork.starting_from(Model.from_bytes(weights), 0).eval()
    assert module.loss(next(iter(data.val_dataloader()))).item() == pytest.approx(min(losses), rel=1e-4)


@pytest.mark.parametrize("base", ["default", "paper"])
def test_the_model_in_use_equals_the_network_that_was_trained(built, tmp_path, base):
    data = PairDataModule(built, recipe(tmp_path, f'extends = "{base}"\n{QUICK}'))
    model = Model.from_bytes(fit(data)[0])
    network = SiameseNetwork.starting_from(model, seed=9).eval().requires_grad_(False)
    _, inputs, placed = example_rows(model, data.training_set)
    np.testing.assert_allclose(placed, network(torch.tensor(inputs)), rtol=1e-3, atol=1e-3)
    if base == "default":
        assert (
            np.ptp(model.classify(inputs) - network.classifiers(torch.tensor(inputs)).mean(dim=1).numpy())
            < 1e-3
        )


def test_going_on_from_a_model_keeps_its_scaling(built, tmp_path):
    built.train(recipe(tmp_path, QUICK), start="bundled")
    (parent, weights), bundled = (
        built.sql("select parent, weights from models").row(0),
        BUNDLED_FILE.read_bytes(),
    )
    assert parent == "bundled" and weights != bundled
    assert np.array_equal(*(Model.from_bytes(one).arrays["mean"] for one in (weights, bundled)))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        (
            "[network]\nhidden = [9]\ndropout = 0.5",
            r"network.hidden is \[9\] where the model has \[192\]; network.dropout",
        ),
        ('[features]\nsets = ["paper"]', "features.sets leaves out"),
        ("[features]\nexclude = []", "recipe features.exclude brings in [^;]*$"),
        ("[features]\nkey_invariant = false", "recipe features.key_invariant brings in [^;]*$"),
        ('[features.custom]\nlate = "late.sql"', "features.custom brings in lateness"),
    ],
)
def test_going_on_from_a_model_names_the_settings_that_conflict(built, tmp_path, changes, named):
    (tmp_path / "late.sql").write_text("select segment_id, first_note / 50 as lateness from segments")
    mine = recipe(tmp_path, QUICK + changes)
    with pytest.raises(ModelError, match=named):
        built.train(mine, start="bundled")
    with pytest.raises(ModelError, match=named):
        PairDataModule(built, mine, start="bundled")
    assert built.sql("from models").is_empty()


def test_the_data_module_builds_on_the_warehouses_workers(built, monkeypatch):
    def refuse(_):
        raise InputError("processes were started")

    monkeypatch.setattr(build_work, "LIGHT_NOTES", 0)
    monkeypatch.setattr(Workers, "_processes", refuse)
    monkeypatch.setattr(Workers, "_cluster", lambda _: pytest.fail("the cluster was asked"))
    with pytest.raises(InputError, match="processes were started"):
        PairDataModule(built.path, "paper")
    with pytest.raises(pytest.fail.Exception, match="the cluster was asked"):
        PairDataModule(Warehouse(built.path, scheduler="a stand-in"), "paper")
    assert PairDataModule(built, "paper").training_set.pattern_count


@pytest.mark.parametrize("hook", ["setup", "on_train_epoch_start"])
def test_ctrl_c_in_training_is_a_keyboard_interrupt(built, monkeypatch, hook):
    handler = signal.getsignal(signal.SIGINT)
    monkeypatch.setattr(SiameseModule, hook, lambda *_, **__: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(KeyboardInterrupt):
        built.train()
    assert signal.getsignal(signal.SIGINT) is handler
    assert built.sql("from runs where stage = 'train'").is_empty()


def test_sigterm_in_training_is_no_success(built, monkeypatch):
    monkeypatch.setattr(SiameseModule, "on_train_epoch_start", lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit) as stop:
        built.train()
    assert stop.value.code == 143


@pytest.mark.thorough
def test_ctrl_c_in_training_ends_the_command_quietly(built):
    script = """
import signal, patstore.cli.main
patstore.SiameseModule.on_train_epoch_start = lambda _: signal.raise_signal(signal.SIGINT)
patstore.cli.main.main()
"""
    line = [sys.executable, "-c", script, "train", "--from", "bundled", "-w", built.path]
    result = subprocess.run(line, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout, result.stderr.strip()) == (130, "", "")
    assert built.sql("from models").is_empty()


def test_the_bundled_model_is_small_and_is_the_default_recipes(built):
    default, spec = load_recipe("default"), ModelSpec.of_file(BUNDLED_FILE.read_bytes())
    with built.store.read() as connection:
        wanted = ModelSpec.choose(read_catalog(connection), default.features, default.network)
    assert (spec.features, spec.versions, spec.network) == (wanted.features, wanted.versions, wanted.network)
    assert BUNDLED_FILE.stat().st_size < 2_000_000


def test_models_that_do_not_fit_are_refused(built, tmp_path):
    with pytest.raises(ModelError, match="needs the feature set family"):
        built.discover("paper", model="bundled")
    with pytest.raises(ModelError, match="no model 'other'"):
        built.discover(model="other")
    with pytest.raises(ModelError, match="already a model"):
        built.train(name="bundled")
    for damaged, message in ((b"text", "not a patstore model"), (BUNDLED_FILE.read_bytes()[:-99], "damaged")):
        (tmp_path / "model.safetensors").write_bytes(damaged)
        with pytest.raises(ModelError, match=message):
            built.discover(model=str(tmp_path / "model.safetensors"))
    assert Warehouse(built.path).motifs()["family"].n_unique() == 6


def test_a_gpu_is_used_or_its_absence_explained(built, tmp_path):
    quick = recipe(tmp_path, QUICK)
    if torch.cuda.is_available():
        built.train(quick, accelerator="cuda")
        assert torch.cuda.max_memory_allocated() > 0
    else:
        with pytest.raises(InputError, match="no 'cuda' accelerator"):
            built.train(quick, accelerator="cuda")
