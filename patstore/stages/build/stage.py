"""`build`: families for songs without one, then candidates and features for what is new or stale."""

from patstore.config.settings import Recipe
from patstore.errors import InputError
from patstore.features.custom import feature_sets
from patstore.runtime.progress import counted, log
from patstore.runtime.workers import Workers
from patstore.stages.batches import attempts, start_early
from patstore.stages.group import group_songs
from patstore.store.connection import Store
from patstore.store.ledger import BatchedRun
from patstore.store.staleness import Family, backlog, unbuilt_notes

MAX_FAMILY_NOTES = 100_000  # Mining takes time as the square of this, and features 10 kB of memory a note.
MAX_PIECE_NOTES = 400_000  # In their melodies.


def build(store: Store, recipe: Recipe, workers: Workers, quiet: bool = False) -> list[str]:
    """Returns the families that it worked on."""
    sets = feature_sets(recipe)
    built_in, own = ([one for one in sets if bool(one.definition) == is_own] for is_own in (False, True))
    built: dict[str, None] = {}
    for _ in attempts(store):
        group_songs(
            store,
            recipe.grouping,
            workers,
            before=lambda connection: start_early(workers, unbuilt_notes(connection)),
        )
        with store.read() as connection:
            stale = [item.family for item in backlog(connection, recipe, sets)]
        if not stale:
            break
        require_buildable(stale, recipe)
        built |= dict.fromkeys(family.name for family in stale)

        from patstore.stages.build.work import build_built_in, build_custom

        run = BatchedRun(store, "build", recipe.name, recipe.parameters())
        is_complete = build_built_in(run, recipe, built_in, workers, ends_run=not own) and all(
            build_custom(run, recipe, feature_set, own) for feature_set in own
        )
        run.finish()
        if is_complete:
            break
    if built and not quiet:
        log.info("Built %s for the %s recipe.", counted(len(built), "family", "families"), recipe.name)
    return list(built)


def require_buildable(families: list[Family], recipe: Recipe) -> None:
    for family in families:
        if family.note_count > MAX_PIECE_NOTES and family.is_piece(recipe):
            raise InputError(
                f"Family {family.name!r} has {family.note_count:,} notes, and the limit for pieces is "
                f"{MAX_PIECE_NOTES:,}. Give each movement a file and a family of its own, as --family-from file does."
            )
        if family.note_count > MAX_FAMILY_NOTES and not family.is_piece(recipe):
            raise InputError(
                f"Family {family.name!r} has {family.note_count:,} notes, and the limit is {MAX_FAMILY_NOTES:,}. "
                "A family is the variants of one tune. Ingest these files with --family-from none to have them grouped."
            )
