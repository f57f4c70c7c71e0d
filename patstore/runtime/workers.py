"""Per-file and per-family work: on local processes or on a Dask cluster, behind one interface.

Tasks are pure functions of their arguments. Only the parent process touches the warehouse.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, Self, TypeVar

from patstore.errors import InputError, PatstoreError
from patstore.runtime.garbage import collect_less_often
from patstore.runtime.progress import progress

Task = TypeVar("Task")
Result = TypeVar("Result")

# Each process is one unit of parallelism, so its libraries don't start threads of their own.
_ONE_THREAD = dict.fromkeys(
    ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"),
    "1",
)
# loky restarts a worker that grows, and importing PyTorch alone would look like a leak.
_ENVIRONMENT = {**_ONE_THREAD, "LOKY_MAX_MEMORY_LEAK_SIZE": "1e11"}
_MOST_DEFAULT_JOBS = 8  # Each holds a few hundred megabytes, and the one writer can't keep up with more.
_TASKS_AHEAD_PER_WORKER = 2
_CONNECT_SECONDS = 10


class Workers:
    """`jobs` local processes (default: one a core), or the Dask cluster at `scheduler`. Started on first use."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        self._jobs = jobs
        self._scheduler = scheduler
        self._client: Any = None

    def map(
        self,
        function: Callable[[Task], Result],
        tasks: Iterable[Task],
        *,
        total: int,
        label: str,
        light: bool = False,
    ) -> Iterator[Result]:
        """Results in the tasks' order. Tasks are drawn only a little ahead, which bounds memory.

        `light` says that all the work together costs less than starting processes, so it runs here.
        """
        here = total == 0 or (self._scheduler is None and (light or total == 1 or self._jobs == 1))
        results = map(function, tasks) if here else self._spread(function, tasks)
        return iter(progress(results, label, total))

    def prepare(self, function: str) -> None:
        """Have the local processes start and call `module:function`, while this one is busy with something else."""
        if self._scheduler is None and self._jobs != 1:
            executor, width = self._processes()
            for _ in range(width):
                executor.submit(_call, function)

    def close(self) -> None:
        if self._client is not None:
            self._client.close()
            self._client = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _spread(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        pending: deque[Future[Result]] = deque()
        try:
            executor, width = self._cluster() if self._scheduler else self._processes()
            for task in tasks:
                pending.append(executor.submit(function, task))
                if len(pending) > _TASKS_AHEAD_PER_WORKER * width:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except Exception as error:
            if (failure := _explained(error)) is None:
                raise
            raise PatstoreError(
                f"{failure} What was stored before is kept; run the command again."
            ) from error
        finally:
            for future in pending:
                future.cancel()

    def _processes(self) -> tuple[Executor, int]:
        # Unlike multiprocessing's spawn, loky doesn't run the user's script again in each process.
        import loky

        jobs = self._jobs or min(loky.cpu_count(), _MOST_DEFAULT_JOBS)
        return loky.get_reusable_executor(
            jobs, timeout=30, env=_ENVIRONMENT, initializer=_start_worker, initargs=(os.getpid(),)
        ), jobs

    def _cluster(self) -> tuple[Executor, int]:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask: install patstore with its `dask` extra.") from None
        if self._client is None:
            try:
                self._client = Client(self._scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
                self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            except (OSError, ValueError) as error:
                raise InputError(
                    f"No Dask scheduler with workers answers at {self._scheduler}: {error}"
                ) from None
        return self._client.get_executor(pure=False), max(1, sum(self._client.nthreads().values()))


def _explained(error: Exception) -> str | None:
    """For a failure of the workers, not of a task. Dask's errors go by name, because it may not be installed."""
    name = type(error).__name__
    if isinstance(error, BrokenExecutor) or name == "KilledWorker":
        return (
            "A worker process died, perhaps for lack of memory. "
            "Fewer --jobs, on `ingest`, `build` or `discover`, need less."
        )
    if isinstance(error, CancelledError) or name in ("ClosedClientError", "CommClosedError"):
        return "The work was cancelled, as happens when a Dask scheduler stops or restarts."
    return None


def _call(function: str) -> None:
    resolve_name(function)()


def _start_worker(parent_id: int) -> None:
    collect_less_often()
    _follow_parent(parent_id)


def _follow_parent(parent_id: int) -> None:
    """Leave Ctrl-C to the parent, and exit when it is killed, which on Windows `os.getppid` doesn't show."""
    import signal
    import threading
    import time

    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
