import os
import shutil
from pathlib import Path

import pytest

from patstore import Warehouse
from patstore.demo.synthetic import generate, write_corpus
from patstore.runtime.garbage import collect_less_often
from tests.warehouses import ingested

collect_less_often()


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    folder = os.environ.get("PATSTORE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the real corpora: set PATSTORE_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def _no_default_warehouse(monkeypatch):
    monkeypatch.delenv("PATSTORE_WAREHOUSE", raising=False)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A folder of synthetic songs: `scores/`, `families.csv` and `annotations.csv`."""
    folder = tmp_path_factory.mktemp("corpus")
    write_corpus(generate(families=6, songs_per_family=7, seed=3), folder)
    return folder


@pytest.fixture(scope="session")
def _built(corpus, tmp_path_factory):
    warehouse = ingested(corpus, tmp_path_factory.mktemp("built"))
    warehouse.discover()
    return warehouse.path


@pytest.fixture
def built(_built, tmp_path):
    """A test's own copy of the corpus's warehouse, with the bundled model's motifs."""
    return Warehouse(shutil.copy(_built, tmp_path / "built.duckdb"), jobs=1)


def pytest_collection_modifyitems(items):
    """The slow files go first, so that no worker is left alone with one at the end."""
    items.sort(
        key=lambda item: {"web": 0, "tests": 1, "stages": 2, "review": 3}.get(item.path.parent.name, 4)
    )
