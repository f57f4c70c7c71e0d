"""Real commands are killed, interrupted and starved of disk, and then run again."""

import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest

from patstore import Warehouse
from tests.warehouses import QUICK, broken_checks, command_line, contents, patstore, recipe

# The command, which says when each transaction begins and dawdles in it, so that signals land among its writes.
ANNOUNCING = """
import contextlib, time
from patstore.cli.main import main
from patstore.store.connection import Store

transaction = Store._transaction

@contextlib.contextmanager
def announced(store):
    with transaction(store) as connection:
        print("writing", flush=True)
        yield connection
        time.sleep(0.05)

Store._transaction = announced
main()
"""


def interrupted(arguments, transaction, delay, how):
    line = [sys.executable, "-c", ANNOUNCING, *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        for _ in range(transaction):
            process.stdout.readline()
        time.sleep(delay)
        process.send_signal(how)
        assert "Traceback" not in process.communicate()[1]
    return process.returncode


def test_every_stage_resumes_to_the_uninterrupted_result(corpus, tmp_path):
    rng, quick = random.Random(0), recipe(tmp_path, QUICK)
    tables = {"families": corpus / "families.csv", "annotations": corpus / "annotations.csv"}
    song = min(path.stem for path in (corpus / "scores").iterdir())
    # The command, the same in Python, and for each attempt: which of its transactions to stop, and within how long.
    stages = [
        (
            [
                "ingest",
                corpus / "scores",
                *(part for name, path in tables.items() for part in (f"--{name}", path)),
            ],
            lambda target: target.ingest(corpus / "scores", **tables),
            [(1, 0.1), (2, 0.1)],
        ),
        (["build", "--pipeline", quick], lambda target: target.build(quick), [(1, 0.05), (2, 2)]),
        (
            ["train", "--pipeline", quick, "--name", "kept"],
            lambda target: target.status().models or target.train(quick, name="kept"),
            [(1, 0.04)],
        ),
        (["discover", "--pipeline", quick], lambda target: target.discover(quick), [(1, 1.5)]),
        (
            ["evaluate", "--motifs", tables["annotations"]],
            lambda target: target.evaluate(motifs=tables["annotations"]),
            [(1, 0.05)],
        ),
        (
            ["remove", song],
            lambda target: target.status().counts["songs"] == 41 or target.remove(song),
            [(1, 0.4)],
        ),
    ]
    calm, troubled = (Warehouse(tmp_path / f"{name}.duckdb", jobs=1) for name in ("calm", "troubled"))
    stopped = 0
    for arguments, in_python, attempts in stages:
        for transaction, longest in attempts:
            how = rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT])
            stopped += bool(
                interrupted([*arguments, "-w", troubled.path], transaction, rng.uniform(0, longest), how)
            )
            assert not troubled.path.exists() or broken_checks(troubled) == []
        in_python(calm)
        in_python(troubled)
        assert contents(troubled) == contents(calm)
    assert stopped >= 4


@pytest.mark.parametrize("spare_bytes", [0, 300_000])
def test_a_full_disk_leaves_a_sound_warehouse(built, tmp_path, spare_bytes):
    built.remove(built.sql("from songs")["song_id"][0])
    whole = Warehouse(shutil.copy(built.path, tmp_path / "whole.duckdb"), jobs=1)
    whole.build("paper")
    before = contents(built)
    result = subprocess.run(
        command_line("build", "--pipeline", "paper", "-w", built.path),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (spare_bytes, spare_bytes)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert "Traceback" not in result.stderr
    assert contents(built) == (before if result.returncode else contents(whole))
    assert result.returncode or spare_bytes
    assert broken_checks(built) == []
    assert patstore("build", "--pipeline", "paper", "-w", built.path).returncode == 0
    assert contents(built) == contents(whole)
