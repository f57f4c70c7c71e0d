"""Songs' notes as they are and as they were."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from patstore.ingest.identity.versions import Version
from patstore.store.connection import Connection
from patstore.store.queries import choose, if_few, script


class Versions:
    """Every state that these songs' notes have had."""

    def __init__(self, connection: Connection, song_ids: Iterable[str]) -> None:
        choose(connection, "song_id", wanted := set(song_ids))
        query = """
            from (from melody_versions where $1::varchar[] is null or list_contains($1, song_id))
            semi join chosen using (song_id)
        """
        frame = connection.sql(query, params=[if_few(wanted)]).pl()
        present = "select song_id, notes_digest from songs semi join chosen using (song_id)"
        self.present: dict[str, str] = dict(connection.execute(present).fetchall())
        ends = np.cumsum(frame["pitches"].list.len().to_numpy(), dtype=np.int64).tolist()
        whole = Version(*(frame[name].explode().to_numpy() for name in ("pitches", "onsets", "durations")))
        self._notes = {
            key: whole.passage(start, end - 1)
            for key, start, end in zip(
                frame.select("song_id", "notes_digest").rows(), [0, *ends], ends, strict=False
            )
        }

    def get(self, song_id: str, digest: str | None) -> Version | None:
        return self._notes.get((song_id, digest))

    def __getitem__(self, key: tuple[str, str]) -> Version:
        return self._notes[key]


def melody_digests(connection: Connection) -> pl.DataFrame:
    """`song_id`, `song_version` and `melody_digest`."""
    return connection.sql(script("melody_digests")).pl()
