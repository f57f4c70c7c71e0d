"""A passage's vector depends on its own notes alone, under the built-in encoder or a user's."""

import numpy as np
import polars as pl
import pytest

from patstore import InputError, ModelError, PatstoreError, RecipeError, Warehouse
from patstore.learning.encoders.views import sequences
from patstore.music.passages import Passages
from tests.warehouses import QUICK, contents, recipe

STORED = (
    "select song_id, first_note, last_note, vector as stored from embeddings join segments using (segment_id)"
)
ENCODER = """
from pathlib import Path
from torch import nn

Path(__file__).with_suffix(".ran").touch()

class Mine(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(96, 6)

    def forward(self, steps):
        return self.layer(steps.reshape(len(steps), -1))
"""


def span(song_id, first, last):
    return pl.DataFrame({"song_id": [song_id], "first_note": first, "last_note": last})


def test_embed_gives_the_stored_vectors_and_stores_nothing(built):
    before = contents(built)
    found = built.embed(built.sql(STORED))
    assert found["vector"].to_numpy() == pytest.approx(np.array(found["stored"].to_list()), abs=6e-4)
    assert built.embed(found.clear()).columns == found.columns
    assert contents(built) == before
    with pytest.raises(InputError, match="2 notes or more"):
        built.embed(span(found["song_id"][0], 3, 3))


@pytest.mark.parametrize("size", [2, 7, 150])
def test_a_vector_is_the_same_in_any_key_song_and_warehouse(built, tmp_path, size):
    rng = np.random.default_rng(size)
    pitches, lengths = rng.integers(60, 72, size), rng.choice([1, 2, 3], size)
    names = ["=C", "^C", "=D", "^D", "=E", "=F", "^F", "=G", "^G", "=A", "^A", "=B"]
    typed = built.embed(
        " ".join(f"{names[pitch - 60]}{length}" for pitch, length in zip(pitches, lengths, strict=True))
    )
    durations = np.concatenate([[1 / 3] * 4, lengths[:-1] / 2, [7, 1]])
    notes = pl.DataFrame(
        {
            "pitch": [50, 80, 51, 90, *(pitches + 5), 40],
            "duration": durations,
            "onset": durations.cumsum() - durations,
        }
    )
    other = Warehouse(tmp_path / "other.duckdb", jobs=1)
    other.ingest(notes.with_columns(song_id=pl.lit("a"), meter=pl.lit("6/8")))
    same, shifted = other.embed(span("a", 4, size + 3)), other.embed(span("a", 3, size + 2))
    assert same["vector"].to_numpy() == pytest.approx(typed["vector"].to_numpy(), abs=1e-5)
    assert np.linalg.norm(shifted["vector"].to_numpy() - typed["vector"].to_numpy()) > 0.05


def test_the_nearest_passages_of_the_whole_warehouse(built):
    rows = built.sql(
        "from embeddings join segments using (segment_id) join songs using (song_id) order by segment_id"
    )
    vectors = np.array(rows["vector"].to_list())
    distances, nearest = np.linalg.norm(vectors - vectors[0], axis=1)[1:], "from nearest_embeddings(?, 300{})"
    everywhere = built.sql(nearest.format(", everywhere := true"), [rows["segment_id"][0]])
    assert everywhere["distance"].to_numpy() == pytest.approx(np.sort(distances)[:300], abs=1e-5)
    at_home = np.sort(distances[(rows["family"] == rows["family"][0]).to_numpy()[1:]])[:300]
    assert built.sql(nearest.format(""), [rows["segment_id"][0]])["distance"].to_numpy() == pytest.approx(
        at_home, abs=1e-5
    )
    with built.store.write() as connection:
        connection.execute("update discoveries set reads = 'features'")
    assert built.sql(nearest.format(""), [rows["segment_id"][0]]).height == len(at_home)
    with pytest.raises(PatstoreError, match="mean nothing outside their family"):
        built.sql(nearest.format(", everywhere := true"), [rows["segment_id"][0]])


def test_a_sequence_is_padded_or_thinned():
    short, long = sequences(
        Passages(np.arange(70) * 2, np.full(70, 0.5), np.array([0, 3]), np.array([2, 67]))
    ).reshape(2, 32, 3)
    assert short[:3].tolist() == [[1, 2, -1], [1, 2, -1], [0, 0, 0]]
    assert long.tolist() == [[1, 4, 0]] * 32


@pytest.mark.thorough
def test_a_users_encoder_is_trained_stored_and_used_but_never_run_from_a_warehouse(built, tmp_path):
    (tmp_path / "mine.py").write_text(ENCODER)
    mine = recipe(tmp_path, QUICK + '[network]\nencoder = "mine.py:Mine"')
    assert built.discover(mine)["family"].n_unique() == 6
    newest = built.sql(f"{STORED} where run_id = (select max(run_id) from embeddings) limit 50")
    assert built.embed(newest, mine)["vector"].to_numpy() == pytest.approx(
        np.array(newest["stored"].to_list()), abs=6e-4
    )
    assert len(newest["stored"][0]) == 6
    assert built.embed(newest.clear(), mine).is_empty()

    (tmp_path / "mine.ran").unlink()
    built.report()
    built.mark("significant", motif=built.motifs()["motif_id"][0])
    for work in (built.retrain, lambda: built.embed("C D E")):
        with pytest.raises(ModelError, match=r"never run from a warehouse. Name its recipe"):
            work()
    assert not (tmp_path / "mine.ran").exists()
    built.retrain(mine)

    (tmp_path / "mine.py").write_text(ENCODER.replace("96", "95"))
    with pytest.raises(ModelError, match=r"trained with another .*mine.py:Mine"):
        built.discover(mine)
    with pytest.raises(RecipeError, match=r"mine.py:Mine must be a torch.nn.Module .* RuntimeError"):
        built.train(mine)
