"""Work on families that commits in batches, with the warehouse closed while the workers compute.

Other commands may write meanwhile, so a result is stored only if its family is as it was when the work was planned.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from patstore.errors import WarehouseError
from patstore.runtime.workers import Workers
from patstore.store.bulk import transactions
from patstore.store.connection import Connection, Store
from patstore.store.derived.segments import batches
from patstore.store.staleness import Family, Snapshot

Task = TypeVar("Task")
Result = TypeVar("Result")
Share = tuple[Family, ...]  # The families of one task.

# Sending a task and starting on its frames takes longer than a lone tune does, so small families go together.
_TASK_NOTES, _LEAST_TASKS = 3000, 24
_SURELY_SPREAD_NOTES = 15_000


def start_early(workers: Workers, note_count: int) -> None:
    """If there is work on so many notes to come, have the workers get ready while this process does other things."""
    if note_count >= _SURELY_SPREAD_NOTES:
        workers.prepare("patstore.discovery.task:warm_up")


def shared_out(families: Sequence[Family]) -> list[list[Share]]:
    """The batches that are read at once, each as the shares of its tasks."""
    notes = min(_TASK_NOTES, sum(family.note_count for family in families) // _LEAST_TASKS)
    return [[tuple(share) for share in batches(batch, notes)] for batch in batches(families)]


def families_in(shares: Iterable[Share]) -> list[Family]:
    return [family for share in shares for family in share]


def names_in(shares: Iterable[Share]) -> list[str]:
    return [family.name for family in families_in(shares)]


def unchanged_shares(connection: Connection, snapshot: Snapshot, shares: list[Share]) -> list[Share]:
    """A share's result is stored whole, so one family that changed has the others done again with it."""
    snapshot.unchanged(connection, families_in(shares))
    snapshot.changed.update(families_in(one for one in shares if not snapshot.changed.isdisjoint(one)))
    return [share for share in shares if share[0] not in snapshot.changed]


def computed_batches(
    store: Store,
    snapshot: Snapshot,
    read_tasks: Callable[[Connection, list[Share]], Sequence[Task]],
    function: Callable[[Task], Result],
    workers: Workers,
    *,
    rows: Callable[[Result], int],
    label: str,
    light: bool,
) -> Iterator[dict[Share, Result]]:
    """The results for the snapshot's families, a transaction's worth at a time, less the changed ones.

    `rows` counts what a result adds to the widest table.
    """
    plan = shared_out(snapshot.families)
    sent: deque[Share] = deque()

    def tasks() -> Iterator[Task]:
        for batch in plan:
            with store.read() as connection:
                shares = unchanged_shares(connection, snapshot, batch)
                read = read_tasks(connection, shares) if shares else []
            sent.extend(shares)
            yield from read

    results = workers.map(function, tasks(), total=sum(map(len, plan)), label=label, light=light)
    return transactions(((sent.popleft(), result) for result in results), rows)


def attempts(store: Store) -> Iterator[int]:
    """For planning again after families changed. Leave the loop when none did."""
    yield from range(5)
    raise WarehouseError(
        f"Another command keeps changing the songs in {store.path}. What was done is stored; try again later."
    )
