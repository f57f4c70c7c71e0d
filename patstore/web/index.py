"""What the page needs before any family is opened."""

from collections.abc import Sequence
from pathlib import Path

from patstore.store.connection import Connection
from patstore.store.display import require_families
from patstore.store.shown.index import (
    Row,
    listed_families,
    listed_songs,
    measured_runs,
    read_state,
    source_name,
)


def index_data(connection: Connection, path: Path, chosen: Sequence[str] = ()) -> Row:
    """Of all families, or of the `chosen` ones."""
    require_families(connection, chosen)
    families = [one for one in listed_families(connection) if not chosen or one["family"] in chosen]
    return {
        # A warehouse with the default name says nothing of its songs, so they are named by where they came from.
        "name": source_name(connection) if path.stem == "patstore" else path.stem,
        "families": families,
        "songs": listed_songs(connection, [one["family"] for one in families]),
        "runs": measured_runs(connection),
        **read_state(connection, chosen),
    }
