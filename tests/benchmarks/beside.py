"""Real collections, timed beside the checkout whose interpreter `PATSTORE_OTHER_PYTHON` names, if it names one.

The two take turns, so that a change in the machine's load reaches both. Each works in a folder of its own.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np

from patstore import Warehouse
from patstore.demo.essen import corpus_folder
from tests.benchmarks.clicks import clicks
from tests.benchmarks.measure import Usage, best_of, row, usage_of

ESSEN = corpus_folder() / "essenFolksong"
TURNS = 3
NEW_TUNE = "X:1\nT:One more\nM:4/4\nL:1/8\nK:G\n" + "GABc d2B2 | cBAG A2D2 | GABc d2g2 | fedc B2G2 | " * 2
MARKS = """
import sys
from patstore import Warehouse
warehouse = Warehouse(sys.argv[1])
motifs = warehouse.motifs().sort("rank", "family")["motif_id"].unique(maintain_order=True)
for number, motif in enumerate(motifs[:20]):
    warehouse.mark("trivial" if number % 3 else "significant", motif=motif)
"""
AT = ("-w", "warehouse.duckdb")


class Checkouts:
    def __init__(self, folder):
        other = os.environ.get("PATSTORE_OTHER_PYTHON")
        # Resolving an interpreter's link would leave its environment.
        pythons = [sys.executable, *([Path(other).absolute()] if other else [])]
        # In the project's own folder, `-m` would give both interpreters this checkout's package.
        self.places = [(python, folder / f"checkout {number}") for number, python in enumerate(pythons)]
        self.clear()

    def clear(self):
        for _, folder in self.places:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()

    def python(self, *arguments):
        """Each one's usage. Status 1 says that some tune couldn't be read."""
        return [usage_of([python, *arguments], folder, statuses=(0, 1)) for python, folder in self.places]

    def patstore(self, *arguments):
        return self.python("-m", "patstore", *arguments, *AT)

    def afresh(self, *arguments):
        self.clear()
        return self.patstore(*arguments)

    def warm_up(self):
        """So that neither pays for compiling."""
        tunes = re.split(r"(?m)^(?=X:)", (ESSEN / "ballad10.abc").read_text("latin-1"))
        book = self.places[0][1].parent / "warm.abc"
        book.write_text("".join(tunes[:60]) + NEW_TUNE, "latin-1")
        self.afresh("run", book)
        self.clear()


def ratio_row(work, *turns):
    own, *others = (Usage(*each) for each in np.median(turns, axis=0))
    note = f"{own.memory / 1e9:.2f} GB"
    for other in others:
        note += (
            f"; {other.wall / own.wall:.2f} times as fast as the other's {other.wall:.2f} s and "
            f"{other.memory / 1e9:.2f} GB; {other.cpu / own.cpu:.2f} in CPU time"
        )
    row(work + f", median of {len(turns)}" * (len(turns) > 1), own.wall, note)


def beside(data, folder):
    """The small corpora, and `retrain`."""
    both = Checkouts(folder)
    both.warm_up()
    for corpus in ("jkupdd", "mtc-ann-midi", "mtc-ann"):
        ratio_row(
            f"`run` on {corpus}", *(both.afresh("run", (data / corpus).resolve()) for _ in range(TURNS))
        )
    both.python("-c", MARKS, AT[1])
    ratio_row("`retrain` on 20 marks, with ranking", *(both.patstore("retrain") for _ in range(TURNS)))


def essen(data, folder):
    both = Checkouts(folder)
    both.warm_up()
    ratio_row("`run` on Essen, files to report", both.patstore("run", ESSEN))
    ratio_row("Its report", both.patstore("report", "-o", "again.html"))
    (folder / "new.abc").write_text(NEW_TUNE)
    ratio_row("One more tune, then `run`", both.patstore("run", ESSEN, folder / "new.abc"))
    ratio_row("`run` again, nothing changed", both.patstore("run", ESSEN, folder / "new.abc"))
    warehouse = Warehouse(both.places[0][1] / AT[1])
    from_python(warehouse)
    clicks(warehouse)


def from_python(warehouse):
    passages = warehouse.sql(
        "select song_id, first_note, last_note from segments order by hash(segment_id) limit 200000"
    )
    seconds = best_of(lambda: warehouse.embed(passages))
    row(f"`embed` of {passages.height:,} passages", seconds, f"{passages.height / seconds:,.0f} passages/s")
    passage = warehouse.sql("select song_id, first_note, last_note from motifs order by all limit 1").row(0)
    row("`search` for a passage, from Python", best_of(lambda: warehouse.search(passage=passage)))
    nearest = "from nearest_embeddings((select min(segment_id) from embeddings), 10)"
    row("`nearest_embeddings` in SQL, from Python", best_of(lambda: warehouse.sql(nearest)))


def sonatas(data, folder):
    both = Checkouts(folder)
    both.warm_up()
    ratio_row("`run` on the 24 sonatas", both.patstore("run", (data / "bps-motif").resolve()))
