"""Writing files for the user: whole or not at all, and never over the warehouse or a file that it read."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from patstore.errors import InputError
from patstore.store.connection import Store

_SOURCES = """
    select source from songs
    union select source from annotations
    union select unnest(parameters ->> '$.tables[*]') from runs where stage = 'ingest'
"""


def output_path(store: Store, output: str | Path) -> Path:
    path = Path(output).expanduser().absolute()
    require_writable(store, [path])
    return path


def require_writable(store: Store, paths: Sequence[Path]) -> None:
    sources = {row[0] for row in store.rows(_SOURCES)}
    for path in filter(Path.exists, paths):
        if not path.is_file():
            raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
        if path.samefile(store.path):
            raise InputError(f"{path} is the warehouse itself. Give another name to write to.")
        if not sources.isdisjoint((path.as_posix(), path.resolve().as_posix())):
            raise InputError(
                f"{path} is one of the scores or tables that were read. Give another place to write to."
            )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the path's place when the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".patstore-") as folder:
        draft = Path(folder, "draft")
        yield draft
        draft.replace(path)
