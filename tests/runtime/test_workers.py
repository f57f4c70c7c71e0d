import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from unittest.mock import patch

import psutil
import pytest

from patstore import InputError, PatstoreError
from patstore.runtime import workers
from patstore.runtime.workers import Workers
from patstore.stages.build import work as build_writes
from patstore.stages.discover import work as discover_writes
from tests.warehouses import contents, ingested


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def test_local_processes_give_the_same_warehouse(built, corpus, tmp_path, monkeypatch):
    for stage in (build_writes, discover_writes):
        monkeypatch.setattr(stage, "LIGHT_NOTES", 0)
    spread = ingested(corpus, tmp_path, jobs=2)
    with patch.object(Workers, "_spread", autospec=True, side_effect=Workers._spread) as sent:
        spread.discover()
    assert sent.call_count == 2  # By `build` and by `discover`.
    assert contents(spread) == contents(built)


def test_results_come_in_order_and_tasks_are_drawn_lazily():
    drawn = []
    results = Workers(2).map(abs, (drawn.append(n) or -n for n in range(100)), total=100, label="")
    assert next(results) == 0 and len(drawn) < 10
    assert list(results) == list(range(1, 100))


def test_a_dead_process_is_explained():
    with pytest.raises(PatstoreError, match="worker process died"):
        list(Workers(2).map(os._exit, [1, 1], total=2, label=""))


def test_a_worker_that_grows_is_not_restarted():
    def limit(_):
        from loky import process_executor

        return process_executor._MAX_MEMORY_LEAK_SIZE

    assert min(Workers(2).map(limit, [1, 2], total=2, label="")) > 10**10


# As on Windows, the workers' `os.getppid` goes on naming a parent that has died.
STEADY_PARENT_ID = "import os; parent = os.getppid(); os.getppid = lambda: parent"
BUSY_PARENT = """
import os, time
from patstore.runtime.workers import Workers

def work(_):
    print(os.getpid(), flush=True)
    time.sleep(600)

list(Workers(2).map(work, [1, 2], total=2, label=""))
"""


def test_workers_exit_when_their_parent_is_killed(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(STEADY_PARENT_ID)
    options = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
        "env": {**os.environ, "PYTHONPATH": str(tmp_path)},
    }
    with subprocess.Popen([sys.executable, "-c", BUSY_PARENT], **options) as parent:
        started = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
        try:
            parent.communicate(timeout=60)  # The pipe ends once no worker holds it.
        except subprocess.TimeoutExpired:
            for worker in started:
                worker.kill()
            raise


def test_a_scheduler_that_stops_is_explained():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster,
        Workers(scheduler=cluster.scheduler_address) as remote,
    ):
        results = remote.map(time.sleep, [0.05] * 1000, total=1000, label="")
        next(results)
        cluster.close()
        with pytest.raises(PatstoreError, match="cancelled, as happens when a Dask scheduler stops"):
            list(results)


@pytest.mark.thorough
@pytest.mark.parametrize("task", ["build_families", "discover_families"])
def test_a_dask_cluster_gives_the_same_warehouse_though_a_worker_is_killed(built, corpus, tmp_path, task):
    """With tune families, a lone tune and a score in two voices, through to formulas."""
    distributed = pytest.importorskip("distributed")
    tune, below = "CDEC EFG2 | cBAG FED2 | CDEC EFG2 | A2F2 D2C2 | " * 2, "z8 | G,A,B,G, B,CD2 | " * 4
    above = "g2c2 a3g | e4 B2d2 | g2c2 a3g | f2b2 c4 | " * 2
    (tmp_path / "pieces.abc").write_text(f"X:1\nK:C\n{tune}\n\nX:2\nK:Cm\nV:1\n{above}\nV:2\n{below}\n")
    built.ingest(tmp_path / "pieces.abc")
    built.discover()
    formulas = built.formulas()
    address = free_address()
    with ExitStack() as stack:

        def start(*arguments):
            line = [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            process = stack.enter_context(subprocess.Popen(line, stderr=subprocess.DEVNULL, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        start("scheduler", "--host", address)
        options = ["--nthreads", "1", "--no-nanny", "--host", "127.0.0.1"]
        doomed, _ = (start("worker", address, *options, "--name", name) for name in ("doomed", "other"))
        client = stack.enter_context(distributed.Client(address, timeout=60))
        client.wait_for_workers(2, timeout=60)
        remote = ingested(corpus, tmp_path, scheduler=address)
        remote.ingest(tmp_path / "pieces.abc")
        finished = threading.Event()

        def kill_it_at_work():
            (worker,) = [
                at for at, info in client.scheduler_info()["workers"].items() if info["name"] == "doomed"
            ]
            while not finished.wait(0.01):
                if any(str(key).startswith(task) for key in client.processing()[worker]):
                    return doomed.kill()
            return None

        killer = threading.Thread(target=kill_it_at_work)
        killer.start()
        try:
            remote.discover()
        finally:
            finished.set()
            killer.join()
        assert doomed.poll() == -9
        assert (
            remote.formulas()
            .drop("formula_id", "run_id", strict=False)
            .equals(formulas.drop("formula_id", "run_id", strict=False))
        )
    assert built.sql("from clusters where note_ids is not null").height
    assert contents(remote) == contents(built)


def test_a_missing_scheduler_is_explained(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="No Dask scheduler"):
        list(Workers(scheduler=free_address()).map(abs, [1], total=1, label=""))
