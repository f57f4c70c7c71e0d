"""The server's routes that only read: what a report would hold, and search and figures."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from flask import Blueprint, Response, request

from patstore.errors import InputError
from patstore.music.notes import WholePiece
from patstore.stages.discover.stage import complete_results
from patstore.stages.search import readings, search
from patstore.store.derived.discoveries import last_retraining
from patstore.store.display import require_families
from patstore.store.repertoire.selection import songs_state
from patstore.store.shown.findings import Findings
from patstore.store.shown.index import Row, listed_formulas, moves_by, read_state
from patstore.store.shown.music import Music
from patstore.store.staleness import stored_families
from patstore.text import plain
from patstore.web.family import findings_data, notation_data, plot_data, variants_data
from patstore.web.index import index_data
from patstore.web.pieces import piece_data
from patstore.web.requests import Session, arguments, texts

_MOST_HITS = 600
_MEDIA = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}


def reading_routes(session: Session) -> Blueprint:
    routes, store = Blueprint("readings", __name__), session.store

    @lru_cache(maxsize=1)
    def state_of(_files: tuple) -> Row:
        with store.read() as connection:
            return read_state(connection) | {"warehouse": session.warehouse_id}

    @routes.get("/watch")
    def watch() -> Row:
        """Pages ask often, so this opens the warehouse only when its files have changed."""
        stamps = []
        for path in (store.path, store.log_path):
            with suppress(OSError):
                stamps.append((path.stat().st_mtime_ns, path.stat().st_size))
        return state_of(tuple(stamps))

    @routes.get("/state")
    def state() -> Row:
        return state_of.__wrapped__(())

    @routes.get("/index")
    def index() -> Row:
        if session.one_writer.acquire(blocking=False):  # A page needn't wait for another's retraining.
            try:
                complete_results(store, None, session.workers)
            finally:
                session.one_writer.release()
        with store.read() as connection:
            own = {"annotator": plain(session.annotator or ""), "warehouse": session.warehouse_id}
            return index_data(connection, store.path) | own

    @routes.get("/family")
    def family() -> Row:
        """Without its notation if the page has that of the same songs."""
        name = request.args["name"]
        with store.read() as connection:
            require_families(connection, [name])
            findings, songs_run = Findings.read(connection, [name], plots=False), songs_state(connection)
            is_known = request.args.get("songs_run") == str(songs_run)
            music = None if is_known else Music.read(connection, "family", [name])
        return findings_data(findings, name) | {
            "songs_run": songs_run,
            "pieces": music and notation_data(music, name),
        }

    @routes.get("/points")
    def points() -> list:
        with store.read() as connection:
            findings = Findings.read(connection, [request.args["name"]])
        return plot_data(findings, request.args["name"])

    @routes.get("/variants")
    def variants() -> Row:
        with store.read() as connection:
            require_families(connection, [request.args["name"]])
            music = Music.read(connection, "family", [request.args["name"]])
        return variants_data(music, request.args["name"])

    @routes.post("/motifs")
    def motifs() -> list[list[Row]]:
        names = texts(arguments(families=list).get("families", []))
        with store.read() as connection:
            findings = Findings.read(connection, names, plots=False)
        return [findings.motifs(name) for name in names]

    @routes.post("/pieces")
    def pieces() -> list[Row]:
        with store.read() as connection:
            music = Music.read(connection, "song_id", texts(arguments(songs=list).get("songs", [])))
        return [piece for name in music.families for piece in notation_data(music, name)]

    @routes.get("/formulas")
    def formulas() -> Row:
        with store.read() as connection:
            return listed_formulas(connection, [family.name for family in stored_families(connection)])

    @routes.get("/moves")
    def moves() -> list[Row]:
        with session.one_writer, store.write() as connection:
            return moves_by(connection, retraining) if (retraining := last_retraining(connection)) else []

    @routes.post("/search")
    def find() -> list[Row]:
        """Hits for each reading of a typed melody, or for a passage."""
        given = arguments(melody=str, passage=list, rhythm=bool, inverted=bool, top=int)
        given["top"] = min(given.get("top", 24), _MOST_HITS)
        if "melody" not in given:
            return [{"hits": search(store, **given).to_dicts()}]
        read = readings(store, given.pop("melody"))
        return [
            {
                **{name: getattr(reading, name) for name in ("how", "spelled", "text")},
                "piece": piece_data(WholePiece("query", [reading.song], [], {}, [], [])),
                "hits": search(store, melody=reading, **given).to_dicts(),
            }
            for reading in read
            if reading is read[0] or reading.song.has_rhythm or not given.get("rhythm")
        ]

    @routes.post("/figure")
    def figure() -> Response:
        from patstore.stages.repertoire.figures import Subject, draw_figure

        given: dict[str, Any] = arguments(form=str, motif=int, formula=int, piece=str, variants=str, tree=str)
        if (form := given.pop("form", None)) not in _MEDIA:
            raise InputError(f"A figure is one of {', '.join(_MEDIA)}.")
        with session.one_writer:
            return Response(
                draw_figure(store, Subject(**given), form, session.workers), mimetype=_MEDIA[form]
            )

    return routes
