"""`status`: what is stored, and what is stale. Light to import."""

from dataclasses import dataclass

from patstore.config.settings import Recipe
from patstore.features.custom import feature_sets
from patstore.store.connection import Store
from patstore.store.derived.models import default_model, trained_models
from patstore.store.inspection import status_counts
from patstore.store.staleness import backlog


@dataclass(frozen=True)
class Status:
    counts: dict[str, int]  # What is stored.
    stale: dict[str, int]  # What is waiting, each with the command that settles it.
    model: str | None  # The one that `discover` would use.
    models: list[str]
    last_run: str | None


def status(store: Store, recipe: Recipe) -> Status:
    with store.read() as connection:
        model = default_model(connection, recipe)
        counts = status_counts(connection, recipe.name, model.name if model else "")
        unbuilt = len(backlog(connection, recipe, feature_sets(recipe)))
        models = [f"{name} ({pipeline})" for name, pipeline, _ in trained_models(connection)]
    stale = {
        "songs without a family (run `build`)": counts.pop("ungrouped"),
        "families to build (run `build`)": unbuilt,
        "families without motifs (run `discover`)": counts.pop("undiscovered"),
        "families with another model's motifs (run `discover` for this one's)": counts.pop("by_other_models"),
        "failures (see the table ingest_failures)": counts.pop("failures"),
        "annotations whose notes changed (see the view detached_annotations)": counts.pop("detached"),
    }
    waiting = {name: number for name, number in stale.items() if number}
    return Status(counts, waiting, model.name if model else None, models, counts.pop("last_run"))
