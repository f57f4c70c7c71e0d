"""The `patstore` command. Results go to standard output, and everything else to standard error."""

import io
import logging
import signal
import sys
from typing import Annotated

from typer import Exit, Option, Typer

from patstore.cli import pipeline, repertoire, review, warehouse
from patstore.cli.printing import printable
from patstore.errors import PatstoreError
from patstore.runtime.garbage import collect_less_often
from patstore.runtime.progress import log

app = Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.add_typer(pipeline.commands)
app.add_typer(repertoire.commands)
app.add_typer(review.commands)
app.add_typer(warehouse.commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"patstore {version('patstore')}")
        raise Exit


@app.callback(epilog="Start with: patstore demo")
def _patstore(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find the motifs that a music analyst would mark in a collection of melodies."""


class _PlainMessages(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(printable, record.getMessage().split("\n")))


def _interrupt(*_: object) -> None:
    """Stop and roll back. A second Ctrl-C kills at once, which is as safe for the warehouse."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise KeyboardInterrupt


def _write_any_text() -> None:
    """Pipes and files get UTF-8, though Windows would give them cp1252. A terminal escapes what it can't show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def main() -> None:
    collect_less_often()
    _write_any_text()
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainMessages())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    signal.signal(signal.SIGINT, _interrupt)
    try:
        app(prog_name="patstore")
    except Exception as error:
        # Libraries turn Ctrl-C into errors of their own.
        if signal.getsignal(signal.SIGINT) is not _interrupt:
            sys.exit(130)
        if not isinstance(error, PatstoreError | OSError):
            raise
        if isinstance(error, OSError) and error.filename:
            log.error("Error: %s: %s.", error.filename, error.strerror)
        else:
            log.error("Error: %s", error)
        sys.exit(1)
