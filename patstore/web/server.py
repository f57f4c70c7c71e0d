"""`serve`: the report's page on live data, with search, marking and retraining."""

import errno
import logging
import socket
import threading
from importlib import import_module
from typing import Any

from flask import Flask, Response, abort, request
from waitress import create_server
from werkzeug.exceptions import HTTPException

from patstore.config.settings import Recipe
from patstore.errors import InputError, PatstoreError, WarehouseError
from patstore.runtime.progress import log
from patstore.runtime.workers import Workers
from patstore.stages.discover.stage import complete_results
from patstore.store.connection import Store
from patstore.web.changes import change_routes
from patstore.web.page import page_parts
from patstore.web.readings import reading_routes
from patstore.web.requests import Session

LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 20_000_000  # A mark lists its passages, and a motif can have tens of thousands.
_THREADS = 8  # Some wait for a retraining, or for another program's lock.
_ANSWER_SECONDS = 0.25  # Windows takes seconds to refuse a connection.
_SLOW_IMPORTS = (
    "patstore.ingest.formats.abc.tunes",
    "patstore.stages.discover.work",
    "patstore.learning.taste",
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(
    store: Store,
    port: int,
    recipe: Recipe | None,
    annotator: str | None,
    workers: Workers,
) -> None:
    """Print the address, and answer there until Ctrl-C."""
    if not 0 <= port <= 65535:
        raise InputError(f"A port is a number from 0 to 65535, not {port}.")
    complete_results(store, recipe, workers)
    warming = threading.Thread(target=lambda: list(map(import_module, _SLOW_IMPORTS)), daemon=True)
    app = create_app(Session(store, workers, recipe, annotator))
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # One page asks for much at once.
    try:
        _require_unanswered(port)
        server: Any = create_server(
            app, host=LOOPBACK, port=port, threads=_THREADS, max_request_body_size=_LARGEST_REQUEST
        )
    except OSError as error:
        raise InputError(
            f"Port {port} can't be used: {error.strerror}. Choose another with --port."
        ) from None
    warming.start()
    print(f"http://{LOOPBACK}:{server.effective_port}/", flush=True)
    log.info("Open that address in a browser. Ctrl-C stops the server.")
    try:
        server.run()
    finally:
        server.close()


def _require_unanswered(port: int) -> None:
    """waitress binds with SO_REUSEADDR, which on Windows and macOS can succeed on another server's port."""
    with socket.socket() as caller:
        caller.settimeout(_ANSWER_SECONDS)
        if port and caller.connect_ex((LOOPBACK, port)) == 0:
            raise OSError(errno.EADDRINUSE, "Address already in use")


def create_app(session: Session) -> Flask:
    """Each request opens the warehouse only briefly, so other programs can use it in between."""
    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.before_request(_refuse_strangers)
    app.after_request(_with_headers)
    # A page keeps its marks and tries again when it is told 503.
    app.register_error_handler(WarehouseError, lambda error: ({"error": error.on_page}, 503))
    app.register_error_handler(PatstoreError, lambda error: ({"error": error.on_page}, 400))
    app.register_error_handler(HTTPException, lambda error: ({"error": error.description}, error.code))
    app.add_url_rule("/", "page", lambda: "".join(page_parts([])))
    for routes in (reading_routes, change_routes):
        app.register_blueprint(routes(session), url_prefix="/api")
    return app


def _refuse_strangers() -> None:
    """Another site's page can reach loopback too, by its own name or from its own origin."""
    host = request.headers.get("Host", "").lower()
    if host.partition(":")[0] not in (LOOPBACK, "localhost"):
        abort(403, f"This server answers only as {LOOPBACK} or localhost.")
    is_foreign = request.headers.get("Origin", f"http://{host}") != f"http://{host}"
    is_link = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
    if is_foreign or (
        request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and not is_link
    ):
        abort(403, "This server answers only its own page.")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
