import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    folder = os.environ.get("PATSTORE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the real corpora: set PATSTORE_DATA to their folder")
    return Path(folder).resolve()
