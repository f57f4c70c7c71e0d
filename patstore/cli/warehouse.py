"""The commands that look into the warehouse, and tidy it."""

import re
import sys
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from patstore.cli import options
from patstore.cli.options import Format, opened
from patstore.cli.printing import print_rows, printable
from patstore.errors import InputError
from patstore.runtime.progress import counted, log
from patstore.text import decode

commands = Typer()


@commands.command(epilog='Example: patstore sql "select family, count(*) from songs group by all"')
def sql(
    query: Annotated[str, Argument(help="One query, or - to read it from standard input.")],
    form: options.OutputFormat = Format.table,
    warehouse: options.WarehousePath = None,
) -> None:
    """Run a read-only query."""
    from patstore.store.users_sql import query_rows

    if query == "-":
        query = decode(sys.stdin.buffer.read())
    with query_rows(opened(warehouse).store, query) as (columns, rows):
        print_rows(columns, rows, form)


@commands.command(epilog='Example: patstore search "G A B2 c"')
def search(
    melody: Annotated[
        str | None,
        Argument(
            help="Notes in ABC, where c is above C and a digit is a length; note names, such as F# G A; "
            "or a motif's name. Begin with names: or motif: to say which."
        ),
    ] = None,
    passage: Annotated[
        str | None, Option(metavar="SONG:FIRST-LAST", help="Notes of a stored song, from 0.")
    ] = None,
    motif: Annotated[int | None, Option(help="A motif_id.")] = None,
    rhythm: Annotated[bool, Option("--rhythm", help="Compare the rhythm alone.")] = False,
    inverted: Annotated[bool, Option("--inverted", help="Find it upside down and backwards too.")] = False,
    where: options.Where = None,
    top: Annotated[int, Option(min=1, help="How many passages to return.")] = 10,
    form: options.OutputFormat = Format.table,
    warehouse: options.WarehousePath = None,
) -> None:
    """Find the passages closest to a melody, a stored passage or a motif, in any key."""
    span = parse_passage(passage) if passage else None
    hits = opened(warehouse).search(
        melody, passage=span, motif=motif, rhythm=rhythm, top=top, where=where, inverted=inverted
    )
    if form == Format.table:
        hits = hits.drop("voice").insert_column(2, hits["voice"])
        hits = hits.drop(name for name in ("voice", "bar", "beat") if hits[name].is_null().all())
    print_rows(hits.columns, hits.iter_rows(), form)


@commands.command(epilog="Example: patstore status")
def status(pipeline: options.Pipeline = "default", warehouse: options.WarehousePath = None) -> None:
    """Show what is stored, and what is stale."""
    target = opened(warehouse)
    found = target.status(pipeline)
    lines = [f"{target.path} ({target.path.stat().st_size / 1e6:.1f} MB)"]
    lines += [f"{count:>12,}  {name}" for name, count in found.counts.items()]
    lines += [f"Models trained here: {', '.join(found.models) or 'none'}."]
    lines += [
        f"Model for this recipe: {found.model or 'none yet'}.",
        f"Last run: {found.last_run or 'none'}.",
    ]
    lines += [f"Waiting: {name}: {count:,}." for name, count in found.stale.items()] or ["Nothing is stale."]
    print(*map(printable, lines), sep="\n")


@commands.command(epilog="Example: patstore check")
def check(warehouse: options.WarehousePath = None) -> None:
    """Read every table, and run the SQL data checks."""
    checks = opened(warehouse).check()
    failed = [result for result in checks if result.violations]
    for result in failed:
        if result.advice:
            print(
                *(f"DAMAGED: the table {name} can't be read. {why}" for name, why in result.examples),
                sep="\n",
            )
            print(result.advice)
            raise Exit(1)
        print(
            f"FAILED {result.name}: {result.rule} It is broken by {counted(result.violations, 'row')}, such as:"
        )
        print(*(f"  {row}" for row in result.examples), sep="\n")
    print(f"{len(checks) - len(failed)} of {len(checks)} checks passed.")
    raise Exit(int(bool(failed)))


@commands.command(epilog="Example: patstore remove --old")
def remove(
    songs: Annotated[list[str] | None, Argument(help="Song ids. Their annotations are kept.")] = None,
    runs: Annotated[
        list[int] | None, Option("--run", help="A train, discover or evaluate run. Repeatable.")
    ] = None,
    models: Annotated[
        list[str] | None, Option("--model", help="A model, with its motifs. Repeatable.")
    ] = None,
    old: Annotated[
        bool,
        Option("--old", help="Replaced `discover` results, and what was built for recipes no longer in use."),
    ] = False,
    warehouse: options.WarehousePath = None,
) -> None:
    """Drop songs, runs or models, and give the space back."""
    freed = opened(warehouse).remove(*songs or [], runs=runs or (), models=models or (), old=old)
    log.info("Done. The warehouse is %.1f MB smaller.", freed / 1e6)
    if songs:
        log.info(
            "`discover` finds their families' motifs again. A song returns if its file is ingested again."
        )


def parse_passage(text: str) -> tuple[str, int, int]:
    if match := re.fullmatch(r"(.+):\s*(\d{1,9})\s*[-–:]\s*(\d{1,9})\s*", text):
        return match[1], int(match[2]), int(match[3])
    raise InputError(f"A passage is written SONG:FIRST-LAST, such as tune:4-9, not {text!r}.")
