"""What the server's routes share: the warehouse, and the checking of a request."""

import hashlib
import threading
from dataclasses import dataclass, field
from typing import Any

from flask import request

from patstore.config.settings import Recipe
from patstore.errors import InputError
from patstore.runtime.workers import Workers
from patstore.store.connection import Store
from patstore.store.corpus.marks import Passage


@dataclass
class Session:
    store: Store
    workers: Workers
    recipe: Recipe | None = None
    annotator: str | None = None
    one_writer: threading.Lock = field(default_factory=threading.Lock)

    @property
    def warehouse_id(self) -> str:
        """An old page's marks must not land in another warehouse that is now served at its address."""
        return hashlib.sha256(bytes(self.store.path.resolve())).hexdigest()[:16]


def arguments(**kinds: type) -> dict[str, Any]:
    """The request's JSON object. No other site's form can send that type."""
    return checked(request.get_json(), **kinds)


def checked(body: object, **kinds: type) -> dict[str, Any]:
    if not isinstance(body, dict):
        raise InputError("The request must be a JSON object.")
    given = {name: value for name, value in body.items() if value is not None}
    for name, value in given.items():
        if type(value) is not kinds.get(name):
            raise InputError(f"The request's {name!r} is unknown or of the wrong type.")
    return given | {"passage": passage_of(given["passage"])} if "passage" in given else given


def passage_of(parts: object) -> Passage:
    if not isinstance(parts, list) or [type(part) for part in parts] != [str, int, int]:
        raise InputError("A passage is [song_id, first_note, last_note].")
    return tuple(parts)


def texts(values: Any) -> list[str]:
    if any(type(value) is not str for value in values):
        raise InputError("The request has something else where it needs text.")
    return list(values)
