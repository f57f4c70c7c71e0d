"""`formulas`: the figures that the selected songs share, or that tell their groups apart."""

import shlex
from dataclasses import asdict

import polars as pl

from patstore.config.versions import VERSIONS
from patstore.discovery.formulas.listing import FEWEST_FAMILIES, MOST_Q, Listing, list_formulas
from patstore.discovery.formulas.question import Question
from patstore.errors import InputError
from patstore.music.melodies import COMPARED_COLUMNS
from patstore.runtime.progress import counted, log
from patstore.runtime.threads import one_thread
from patstore.runtime.workers import Workers
from patstore.stages.group import complete_families
from patstore.store.connection import Connection, Store
from patstore.store.ledger import last_parameters, now, recorded_run
from patstore.store.repertoire import results, selection

MAX_NOTES = 5_000_000  # In a selection. Each takes about 500 bytes.
_GROUPS_NAMED = 8


def formulas(store: Store, question: Question, workers: Workers) -> pl.DataFrame:
    """Replaces the stored formulas, and returns the new ones."""
    started_at = now()
    with store.read() as connection:
        _chosen(connection, question, quiet=True)  # A faulty selection is refused before any grouping.
    complete_families(store, workers)
    with store.read() as connection:
        songs, state = _chosen(connection, question), selection.songs_state(connection)
        notes = selection.read_notes(connection, songs["song_id"], [*COMPARED_COLUMNS, "degree", "note_name"])
        grouping = last_parameters(connection, "group")
    if question.at != "anywhere":
        unmarked = songs.height - notes.filter(pl.col("phrase") > 0)["song_id"].n_unique()
        if unmarked:
            log.info(
                "Songs with no phrase marks, which have just one %s each: %s.", question.at, f"{unmarked:,}"
            )
    with one_thread():
        listing = list_formulas(notes, songs, question)

    parameters = asdict(question) | {
        "command": _command(question),
        "method": VERSIONS["formulas"],
        "selection": selection.summary(songs),
        "grouping": grouping,
        "figures_searched": listing.searched,
        "groups_tested": listing.groups,
    }
    with recorded_run(store, "formulas", parameters=parameters, started_at=started_at) as run:
        selection.require_state(run.connection, state)
        results.replace_formulas(run, listing, songs)
    _report(listing, songs, question)
    with store.read() as connection:
        log.info("To cite: %s", results.citation_of(connection, run.id))
        return results.read_formulas(connection)


def _chosen(connection: Connection, question: Question, quiet: bool = False) -> pl.DataFrame:
    songs = selection.described_songs(
        connection, selection.matching_songs(connection, question.where, question.by)
    )
    if songs.is_empty():
        raise InputError(
            f"No song meets --where {question.where!r}. Text is compared letter for letter; `ilike` ignores case."
            if question.where
            else "There are no songs. Add some with `patstore ingest FILES`."
        )
    needs = {f"a value of {question.by}": pl.col("group_name").str.strip_chars() != ""} if question.by else {}
    needs |= {"a rhythm": pl.col("has_rhythm")} if "rhythm" in question.count else {}
    for need, has_it in needs.items():
        before, songs = songs.height, songs.filter(has_it)
        if songs.is_empty():
            raise InputError(f"None of the selected songs has {need}.")
        if songs.height < before and not quiet:
            log.info("Left out, for lack of %s: %s.", need, counted(before - songs.height, "song"))
    if question.by and songs["group_name"].n_unique() < 2:
        raise InputError(
            f"Every selected song has {songs['group_name'][0]!r} for {question.by}, so there are no groups to compare."
        )
    if (total := songs["note_count"].cast(pl.Int64).sum()) > MAX_NOTES:
        raise InputError(
            f"These songs have {total:,} notes, and the limit is {MAX_NOTES:,}. Choose with --where."
        )
    return songs


def _command(question: Question) -> str:
    options = [("where", question.where), ("by", question.by), ("at", question.at)]
    options += [("count", kind) for kind in question.count]
    options += [("min-notes", str(question.min_notes)), ("top", str(question.top))]
    return " ".join(["formulas", *(f"--{name} {quoted(value)}" for name, value in options if value)])


def quoted(argument: str) -> str:
    """For a shell. SQL's single quotes read better inside double ones."""
    return f'"{argument}"' if "'" in argument and not set('"$`\\!') & set(argument) else shlex.quote(argument)


def _report(listing: Listing, songs: pl.DataFrame, question: Question) -> None:
    def size(some: pl.DataFrame) -> str:
        return f"{counted(some.height, 'song')} of {counted(some['family'].n_unique(), 'family', 'families')}"

    def named(groups: list[str]) -> str:
        more = len(groups) - _GROUPS_NAMED
        return "; ".join(groups[:_GROUPS_NAMED]) + f"; and {more:,} more" * (more > 0)

    log.info("Searched %s in %s.", counted(listing.searched, "recurring figure"), size(songs))
    if not question.by:
        return
    names = songs["group_name"].unique().sort()
    log.info(
        "Groups: %s.", named([f"{name} ({size(songs.filter(group_name=name))})" for name in listing.groups])
    )
    if small := names.filter(~names.is_in(listing.groups)).to_list():
        log.warning("Not tested, having under %d families: %s.", FEWEST_FAMILIES, named(small))
    if len(alike := names.filter(names.str.to_lowercase().is_duplicated())):
        log.warning(
            'These groups differ only in case, and --by "lower(…)" joins them: %s.', named(alike.to_list())
        )
    marked = {row["group_name"] for row in listing.formulas}
    if marked and (unmarked := [name for name in listing.groups if name not in marked]):
        log.info("No figure marks these at q < %s: %s.", MOST_Q, named(unmarked))
