"""The server's routes that change the warehouse: marks, retraining and a search for formulas."""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any

from flask import Blueprint, request

from patstore.discovery.formulas.question import Question
from patstore.errors import WarehouseError
from patstore.stages.review import marks
from patstore.stages.review.retrain import restore_ranking, retrain
from patstore.store.schema import identifier, literal
from patstore.web.requests import Session, arguments, checked, passage_of, texts

Answer = dict[str, Any]


def change_routes(session: Session) -> Blueprint:
    routes, store = Blueprint("changes", __name__), session.store
    answers: dict[str, Answer] = {}

    def change(work: Callable[[], Answer]) -> Callable[[], Answer]:
        """One at a time, and each only once: a page that is reloaded sends again what it heard no answer to."""

        @routes.post(f"/{work.__name__}")
        @wraps(work)
        def once() -> Answer:
            if request.args.get("warehouse", session.warehouse_id) != session.warehouse_id:
                raise WarehouseError(
                    "Another warehouse is now served at this address. Serve the earlier one again."
                )
            with session.one_writer:
                if not (token := request.args.get("token")):
                    return work()
                if token not in answers:
                    answers[token] = work()
                return answers[token]

        return once

    @change
    def mark() -> Answer:
        given = arguments(action=str, motif=dict, passage=list, name=str, family=str, versions=dict)
        texts(given.get("versions", {}).values())
        if "motif" in given:
            seen = checked(given["motif"], name=str, pattern=str, passages=list)
            passages = [*map(passage_of, seen.get("passages") or [None])]
            given["motif"] = marks.Seen(seen.get("name", ""), seen.get("pattern"), passages)
        return asdict(marks.mark(store, given.pop("action", ""), annotator=session.annotator, **given))

    @change
    def undo() -> Answer:
        return asdict(marks.undo(store, **arguments(mark_id=int)))

    @change
    def tune() -> Answer:
        arguments()
        return {"model": retrain(store, session.recipe, None, session.workers)}

    @change
    def restore() -> Answer:
        restore_ranking(store, arguments(model=str).get("model", ""), session.workers)
        return {}

    @change
    def count() -> Answer:
        from patstore.stages.repertoire.formulas import formulas

        given: Answer = {"where": {}, "by": None, "at": "anywhere", "count": "intervals", "min_notes": 4}
        given |= arguments(where=dict, by=str, at=str, count=str, min_notes=int)
        return {"count": formulas(store, _question(**given), session.workers).height}

    return routes


def _question(where: dict[str, str], by: str | None, at: str, count: str, min_notes: int) -> Question:
    """The page names columns and values, and writes no SQL."""
    texts(where.values())
    condition = " and ".join(f"{_column(name)}::varchar = {literal(value)}" for name, value in where.items())
    return Question(condition or None, by and _column(by), at, (count,), min_notes, top=20)


def _column(name: str) -> str:
    return (
        name
        if name in ("origin", "genre", "meter", "mode", "composer", "tonic", "family")
        else identifier(name)
    )
