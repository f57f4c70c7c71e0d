"""Rebuild the bundled model from two corpora: `python -m patstore.stages.train.bundle MTC_ANN BPS_MOTIF`."""

import sys
import tempfile
from pathlib import Path

from patstore.config.recipes import load_recipe
from patstore.demo.essen import corpus_folder
from patstore.errors import InputError, PatstoreError
from patstore.learning.spec import BUNDLED_FILE
from patstore.runtime.workers import Workers
from patstore.stages.ingest.stage import ingest
from patstore.stages.train.stage import train
from patstore.store.connection import Store

# Of music21's corpus. They have no annotations, and give only self-supervised pairs.
_SCORES = ("beethoven", "haydn", "mozart")


def bundle(tunes: str, pieces: str) -> None:
    """The sonatas have a warehouse of their own, so that they can be cross-validated with this encoder."""
    with tempfile.TemporaryDirectory() as folder, Workers() as workers:
        of_tunes, of_pieces = (Store(Path(folder, f"{name}.duckdb")) for name in ("tunes", "pieces"))
        for store, corpus in ((of_tunes, tunes), (of_pieces, pieces)):
            if failures := ingest(store, [corpus], workers=workers).failures:
                raise InputError(str(failures[0]))
        ingest(of_tunes, [corpus_folder() / name for name in _SCORES], family_from="file", workers=workers)
        recipe, start = load_recipe("default"), Path(folder, "tunes.safetensors")
        start.write_bytes(train(of_tunes, recipe, workers).weights)
        BUNDLED_FILE.write_bytes(train(of_pieces, recipe, workers, start=str(start)).weights)
    print(BUNDLED_FILE)


if __name__ == "__main__":
    try:
        bundle(*sys.argv[1:3])
    except PatstoreError as error:
        sys.exit(f"Error: {error}")
