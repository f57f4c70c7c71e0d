"""A small warehouse with motifs, and a server on it, for the tests of reports, marks and exports."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from patstore import Warehouse
from patstore.demo.synthetic import generate, write_corpus

FAMILY, OTHER_FAMILY = "synthetic_0001", "synthetic_0002"
MARKUP = '</script><img src=x onerror="window.ran=1"> $title & <b>bold</b>'
ROUND = f"""X:1
T:{MARKUP}
M:4/4
L:1/8
K:Eb
B, | E2 (3FGA B2 c2- | c2 =A2 B4 | G2 z2 F2 D2 |
w: <b>la</b> one two-three four five
E2 (3FGA B2 c2- | c2 =A2 B4 | [M:3/4] [K:A] ^^c2 e2 a2 | A6 |]
"""
_BUILT = []


@pytest.fixture(name="warehouse")
def warehouse_fixture(tmp_path, tmp_path_factory):
    """A copy of its own: two synthetic families, and the single piece `round`, whose title is markup."""
    if not _BUILT:
        folder = tmp_path_factory.mktemp("reviewed")
        write_corpus(generate(2, 6, seed=1), folder)
        (folder / "scores" / "round.abc").write_text(ROUND)
        with (folder / "families.csv").open("a") as table:
            table.write("round,=round\n")
        built = Warehouse(folder / "tunes.duckdb", jobs=1)
        built.ingest(folder / "scores", families=folder / "families.csv")
        built.discover(top=4)
        _BUILT.append(built.path)
    return Warehouse(shutil.copy(_BUILT[0], tmp_path), jobs=1)


def occurrences(warehouse, family=FAMILY, rank=1):
    """A motif's id and its passages, the prototype first."""
    query = "from motifs where family = ? and rank = ? order by is_prototype desc, song_id, first_note"
    rows = warehouse.sql(query, [family, rank])
    return rows["motif_id"][0], rows.select("song_id", "first_note", "last_note").rows()


def command(warehouse, *arguments):
    line = [sys.executable, "-m", "patstore", *map(str, arguments), "-w", str(warehouse.path)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


@contextmanager
def served(warehouse, port=0):
    """The address of a real `patstore serve`, which must then stop cleanly at Ctrl-C."""
    line = [sys.executable, "-m", "patstore", "serve", "--port", str(port), "-w", str(warehouse.path)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
        finally:
            process.kill()
